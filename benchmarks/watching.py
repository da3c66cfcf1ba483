"""Dials, and watching a meter: on real pictures, through a generated month, and what it costs."""

import json
import logging
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import cv2
import numpy as np
import psutil
from PIL import Image, ImageDraw, ImageFont

import digitry
from benchmarks.common import ENVIRONMENT, load_set, percent, table_text
from benchmarks.results import parts_parser, run_parts, section
from digitry.imaging.load import load_colours
from digitry.synth.dials import meter
from digitry.teaching.dial import apart

CAMERA_WATER = {
    "rotate": -35,
    "crop": "270,192,300,90",
    "dial": ["534,342,112,112", "446,452,112,112", "303,478,112,112", "172,400,112,112"],
}
DRAWN = {"crop": meter.CROP, "dial": meter.DIALS, "pattern": "#####"}
DAY = 24 * 60


@section("Dials")
def dials(_) -> Iterator[str]:
    """`read_dial` is given the photos of dial-water, whose labels are in tenths on a scale from 0 to 10. The
    figures are percentages."""
    dataset = load_set("dial-water")
    readings = [digitry.read_dial(source) for source in dataset.sources]
    values, sure = np.array([each.value for each in readings]), np.array([each.sure for each in readings])
    errors = apart(values, np.array(dataset.labels, float)).round(6)
    rows = [
        (name, len(own), *(percent(own <= limit) for limit in (0.1, 0.2, 0.5)))
        for name, own in (("All", errors), ("Sure", errors[sure]))
    ]
    yield table_text(("Readings", "Dials", "Within 0.1", "Within 0.2", "Within 0.5"), rows)


def moved(picture: np.ndarray, shift: np.ndarray, degrees: float) -> np.ndarray:
    height, width, _ = picture.shape
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    matrix[:, 2] += shift
    return cv2.warpAffine(picture, matrix, (width, height))


@section("A real camera")
def camera(_) -> Iterator[str]:
    """`watch` reads the frames of camera-water with one crop, a rotation and four dials. It then reads each
    of them ten times, shifted by up to 30 pixels and turned by up to 3°. Errors are in m³."""
    dataset, rng = load_set("camera-water"), np.random.default_rng(0)
    frames, truths = (
        [np.asarray(load_colours(each)) for each in dataset.sources],
        np.array(dataset.labels, float),
    )
    knocked = [moved(frame, rng.uniform(-30, 30, 2), rng.uniform(-3, 3)) for frame in frames * 10]
    rows = []
    for name, own, reference in ("As taken", frames, None), ("Shifted and turned", knocked, frames[0]):
        seen = list(digitry.watch(own, reference=reference, **CAMERA_WATER))
        errors = abs(np.array([each.value for each in seen], float) - np.resize(truths, len(own)))
        sure = np.array([each.sure for each in seen])
        right = errors <= 0.005
        rows.append(
            (
                name,
                len(own),
                *map(int, (right.sum(), sure.sum(), (sure & ~right).sum())),
                f"{errors.max():.5f}",
            )
        )
    yield table_text(("Frames", "Count", "Within 0.005", "Sure", "Sure and further off", "Worst"), rows)


class Month:
    """A household's meter at a frame a minute, by a window, with a camera that creeps and is knocked."""

    def __init__(self, days: int, resting: bool) -> None:
        self.days, self.resting, self.rng = days, resting, np.random.default_rng(int(resting))
        self.value, self.kind = 997.3, ""
        self._noise = self.rng.normal(0, 3, (2 * meter.HEIGHT, meter.WIDTH, 3)).astype(np.int16)

    def __iter__(self) -> Iterator[tuple[float, bytes]]:
        rng, shift, degrees, flow, down = self.rng, np.zeros(2), 0.0, 0.0, 0
        for minute in range(self.days * DAY):
            hour = minute % DAY / 60
            if rng.random() < (0.2 if flow else 0.012 if 6 < hour < 23 else 0.001):
                flow = 0 if flow else rng.uniform(0.001, 0.02)
            self.value += flow * rng.uniform(0.7, 1)
            shift, degrees = (shift + rng.normal(0, 0.05, 2)).clip(-25, 25), degrees + rng.normal(0, 0.005)
            if rng.random() < 1 / (3 * DAY):
                shift, degrees = rng.uniform(-25, 25, 2), rng.uniform(-3, 3)
            down = down - 1 if down else int(rng.uniform(5, 360)) * (rng.random() < 1 / (3 * DAY))
            self.kind = "outage" if down else "legible"
            yield 60.0 * minute, b"" if down else self._photo(minute // DAY, hour, shift, degrees)

    def _photo(self, day: int, hour: float, shift: np.ndarray, degrees: float) -> bytes:
        """A frame is legible unless it is named here for what spoils it."""
        rng, picture = self.rng, meter.water_meter(self.value, resting=self.resting)
        if 14 < hour < 15.5 and day % 2 == 0:
            self._glare(picture, (hour - 14) / 1.5 * meter.WIDTH, 60 + day * 37 % 220)
        light, luck = float(np.interp(hour, (4, 6.5, 21, 23.5), (0.02, 1, 1, 0.02))), rng.random()
        if light < 0.25:
            self.kind = "night"
        if luck < 0.005:
            picture, self.kind = cv2.blur(picture, (13, 13)), "blurred"
        elif luck < 0.008:
            picture, self.kind = (
                meter.water_meter(rng.uniform(0, 99999))[::-1, ::-1, ::-1].copy(),
                "something else",
            )
        top = int(rng.integers(meter.HEIGHT))
        picture = cv2.convertScaleAbs(moved(picture, shift, degrees), alpha=light * rng.uniform(0.85, 1))
        picture = cv2.add(picture, self._noise[top : top + meter.HEIGHT], dtype=cv2.CV_8U)
        content = cv2.imencode(
            ".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), (cv2.IMWRITE_JPEG_QUALITY, 75)
        )[1].tobytes()
        if luck > 0.997:
            content, self.kind = content[: len(content) // 2], "half a picture"
        return content

    def _glare(self, picture: np.ndarray, x: float, y: float) -> None:
        """A spot of sun, which spoils a frame where it takes half the contrast of a box."""
        across, down = np.arange(meter.WIDTH) - x, np.arange(meter.HEIGHT) - y
        veil = (1.5 * np.outer(np.exp(-((down / 30) ** 2)), np.exp(-((across / 30) ** 2)))).clip(0, 1)
        picture[:] = picture + (255 - picture) * veil[..., None].astype(np.float32)
        if any(veil[y : y + h, x : x + w].max() > 0.5 for x, y, w, h in (meter.CROP, *meter.DIALS)):
            self.kind = "glare"


@section("A generated month")
def month(options) -> Iterator[str]:
    """`watch --counter` follows a drawn meter at a frame a minute, through carries, glare, night, drift,
    knocks and outages. The meter's last place is 0.001."""
    held = []
    scene, frames, sure, wrong, events = (
        Month(options.days, options.resting),
        Counter(),
        Counter(),
        Counter(),
        Counter(),
    )
    for seen in digitry.watch(
        scene, reference=meter.water_meter(scene.value), counter=True, max_rate=1.5, threads=1, **DRAWN
    ):
        frames[scene.kind] += 1
        if seen.time % (60 * DAY) == 60 * (DAY - 1):
            held.append(round(psutil.Process().memory_info().rss / 1e6))
        sure[scene.kind] += seen.sure
        wrong[scene.kind] += seen.sure and abs(seen.value - scene.value) > 0.001
        if options.verbose and (
            (seen.sure and abs(seen.value - scene.value) > 0.001)
            or (not seen.sure and scene.kind == "legible")
        ):
            print(
                f"{seen.time / 3600:.2f} h, {scene.kind}: {scene.value:.4f} read as {seen.text}",
                seen.reason or "and sure",
            )
        events[seen.event or (seen.reason if scene.kind == "legible" else None)] += 1
    rows = [(kind, count, 100 * sure[kind] / count, wrong[kind]) for kind, count in frames.most_common()]
    yield table_text((f"{options.days} days", "Frames", "Sure, %", "Sure and off by over 0.001"), rows)
    del events[None]
    yield f"The process, which also draws, held {held[0]} MB after a day and {held[-1]} MB at the end."
    if options.verbose:
        print(f"The meter went to {scene.value:.3f}. Events, and doubts of legible frames: {dict(events)}")


@section("A video")
def video(_) -> Iterator[str]:
    """`watch` reads one crop of a drawn 720p video, whose value changes three times a second. The time
    includes decoding."""
    texts = [f"{20 + 0.37 * (frame // 10):.2f}" for frame in range(1200)]
    bench = cv2.resize(meter.water_meter(0), (1280, 720))
    with tempfile.TemporaryDirectory() as folder:
        path, rng = Path(folder, "bench.mp4"), np.random.default_rng(0)
        writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 30, (1280, 720))
        for text in texts:
            display = Image.new("RGB", (540, 140), (170, 185, 160))
            ImageDraw.Draw(display).text((270, 70), text, (20, 20, 20), ImageFont.load_default(110), "mm")
            bench[166:306, 345:885] = display
            writer.write(moved(bench, rng.normal(0, 0.5, 2), 0))
        writer.release()
        start, busy = time.perf_counter(), time.process_time()
        seen = list(digitry.watch(path, crop=(355, 171, 520, 130), threads=2))
        wall, busy = time.perf_counter() - start, time.process_time() - busy
    right = percent(each.sure and each.text == text for each, text in zip(seen, texts, strict=True))
    row = "720p", len(seen), len(seen) / wall, len(seen) / busy, right
    yield table_text(("Video", "Frames", "A second", "A second of CPU time", "Sure and right, %"), [row])


@section("The cost of watching")
def idle(_) -> Iterator[str]:
    """`watch` reads wheels and three dials from a 640×480 snapshot every 10 seconds, for a minute. Its start
    is left out of the CPU time."""
    content = cv2.imencode(".jpg", cv2.resize(meter.water_meter(530.123), (640, 480))[..., ::-1])[1].tobytes()

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + content)

    server = HTTPServer(("127.0.0.1", 0), Camera)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    crop, *dials = (",".join(str(side * 4 // 3) for side in box) for box in (meter.CROP, *meter.DIALS))
    command = [
        sys.executable,
        "-m",
        "digitry",
        "watch",
        f"http://127.0.0.1:{server.server_port}/",
        "--counter",
    ]
    command += ["--every=10", f"--crop={crop}", *(f"--dial={dial}" for dial in dials)]
    with psutil.Popen(command, stdout=subprocess.PIPE, env=ENVIRONMENT) as process:
        marks = []
        for _ in range(6):
            last = json.loads(process.stdout.readline())
            marks.append((time.monotonic(), sum(process.cpu_times()[:2]), process.memory_info().rss))
        process.terminate()
    server.shutdown()
    wall, busy, _ = np.subtract(marks[-1], marks[1])
    row = (
        "A frame in 10 s",
        round(max(mark[2] for mark in marks) / 1e6),
        f"{100 * busy / wall:.2f}",
        str(last["value"]),
    )
    yield table_text(("Watching", "MB", "% of a core", "Value"), [row])


PARTS = (dials, camera, month, video, idle)

if __name__ == "__main__":
    parser = parts_parser(__doc__, PARTS)
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--resting", action="store_true", help="a last wheel that moves only at the carry")
    parser.add_argument("--verbose", action="store_true", help="list the month's wrong and lost frames")
    arguments = parser.parse_args()
    logging.getLogger("digitry").setLevel(logging.ERROR)
    run_parts(arguments, PARTS)
