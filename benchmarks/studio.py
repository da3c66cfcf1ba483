"""The studio's speed: from a stroke to its confidence, pictures a second, and many clients while it trains.

It starts a studio of its own on loopback, in a temporary folder. The clients share the machine with it.
"""

import argparse
import http.client
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.common import load_set, table_text
from benchmarks.results import parts_parser, run_parts, section

HOST = "127.0.0.1"
PICTURES = 500
SETS = {"classify": "digit-mnist", "read": "line-logbook"}
# Three digits, 7 2 4, as strokes in shares of the pad.
STROKES = [
    [(0.14, 0.25), (0.32, 0.25), (0.21, 0.76)],
    [(0.4, 0.35), (0.47, 0.24), (0.56, 0.34), (0.4, 0.76), (0.58, 0.76)],
    [(0.73, 0.24), (0.65, 0.6), (0.86, 0.6)],
    [(0.8, 0.4), (0.8, 0.78)],
]
# From the time stamp of a pointer event until the bars have changed and the next frame has been drawn.
STOPWATCH = """() => {
    const view = document.getElementById("draw-view");
    let moved;
    for (const type of ["pointerdown", "pointerrawupdate"]) {
        view.addEventListener(type, (event) => (moved = event.timeStamp), true);
    }
    window.arm = () => void (window.answered = new Promise((resolve) => (window.answer = resolve)));
    new MutationObserver(() => {
        const [changed, resolve] = [performance.now() - moved, window.answer];
        requestAnimationFrame(() => setTimeout(() => resolve([changed, performance.now() - moved])));
    }).observe(view.querySelector("[data-part=verdict]"), { childList: true });
}"""


@dataclass
class Studio:
    port: int
    process: psutil.Process

    def ask(self, method: str, path: str, body: Any = None) -> Any:
        with closing(http.client.HTTPConnection(HOST, self.port)) as connection:
            content = None if body is None else json.dumps(body)
            connection.request(method, f"/api/{path}", content, {"Content-Type": "application/json"})
            return json.loads(connection.getresponse().read() or "null")

    def megabytes(self) -> list[float]:
        """Resident in the server and its helpers together, and in the training process."""
        sizes = [0.0, 0.0]
        for each in self.process, *self.process.children():
            sizes["digitry.studio.jobs.trainee" in each.cmdline()] += each.memory_info().rss / 1e6
        return sizes


@dataclass
class Tally:
    milliseconds: list[float] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    megabytes: list[list[float]] = field(default_factory=list)
    """At each second."""


@contextmanager
def started() -> Iterator[Studio]:
    with tempfile.TemporaryDirectory() as folder:
        command = [
            sys.executable,
            "-m",
            "digitry",
            "studio",
            "--no-browser",
            "--port=0",
            f"--folder={folder}",
        ]
        with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                ports = (re.search(rf"http://{HOST}:(\d+)", line) for line in server.stderr)
                yield Studio(int(next(filter(None, ports))[1]), server)
            finally:
                server.terminate()


@section("Drawing")
def strokes(_: argparse.Namespace, studio: Studio) -> Iterator[str]:
    """A mouse draws on the pad in headless Chromium, which has no GPU and shares the cores with the studio.

    The milliseconds run from a pointer event until the page has changed, and until that frame is drawn.
    """
    from playwright.sync_api import sync_playwright

    rows = []
    with sync_playwright() as playwright:
        offline = f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}"
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu", "--disable-quic", offline]
        )
        for model, drawing in ("numbers", STROKES), ("digits", STROKES[:1] * 3):
            page = browser.new_page()
            page.goto(f"http://{HOST}:{studio.port}/")
            page.get_by_label("Model").select_option(model)
            page.evaluate(STOPWATCH)
            box, times = page.locator(".pad").bounding_box(), []
            for stroke in drawing:
                path = np.concatenate([np.linspace(*ends, 10, endpoint=False) for ends in pairwise(stroke)])
                for number, (x, y) in enumerate(path):
                    page.evaluate("arm()")
                    page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
                    if not number:
                        page.mouse.down()
                    times.append(page.evaluate("answered"))
                page.mouse.up()
            spread = np.percentile(times, [50, 95, 100], axis=0).T.ravel().tolist()
            rows.append([model, page.locator(".reading").inner_text(), len(times), *spread])
            page.close()
    spreads = [f"{what} {share}" for what in ("Changed", "Drawn") for share in ("median", "95%", "worst")]
    yield table_text(["Model", "Read", "Movements", *spreads], rows)


def load(studio: Studio, requests: Sequence[tuple[str, bytes]], clients: int, seconds: float) -> Tally:
    """Each client sends one request after another, on a connection of its own."""
    tally, end = Tally(), time.perf_counter() + seconds

    def client(number: int) -> None:
        with closing(http.client.HTTPConnection(HOST, studio.port, timeout=30)) as connection:
            number *= len(requests) // clients
            while (start := time.perf_counter()) < end:
                route, picture = requests[(number := number + 1) % len(requests)]
                try:
                    connection.request("POST", f"/api/{route}", picture)
                    if "confidence" not in (answer := json.load(connection.getresponse())):
                        tally.failures.append(str(answer))
                except (OSError, ValueError, http.client.HTTPException) as error:
                    tally.failures.append(repr(error))
                    return
                tally.milliseconds.append(1000 * (time.perf_counter() - start))

    with ThreadPoolExecutor(clients) as pool:
        work = [pool.submit(client, number) for number in range(clients)]
        while time.perf_counter() < end:
            time.sleep(1)
            tally.megabytes.append(studio.megabytes())
    for each in work:
        each.result()
    return tally


def requests_for(*routes: str) -> list[tuple[str, bytes]]:
    """The routes in turn, each with pictures of its set as their files."""
    sets = [load_set(SETS[route], PICTURES).sources for route in routes]
    return [
        (route, source if isinstance(source, bytes) else Path(source).read_bytes())
        for sources in zip(*sets, strict=False)
        for route, source in zip(routes, sources, strict=True)
    ]


def summary(tally: Tally, seconds: float) -> list[Any]:
    spread = np.percentile(tally.milliseconds, [50, 99]).tolist()
    return [round(len(tally.milliseconds) / seconds), *spread, len(tally.failures)]


@section("The HTTP API")
def rates(_: argparse.Namespace, studio: Studio) -> Iterator[str]:
    """Each client posts one small picture after another for 3 s, over loopback, and shares the cores.

    One client waits for each answer, so it keeps one core busy at most.
    """
    rows, seconds = [], 3
    for route in SETS:
        requests = requests_for(route)
        for clients in 1, 8:
            rows.append(
                [route, SETS[route], clients, *summary(load(studio, requests, clients, seconds), seconds)]
            )
    yield table_text(["Route", "Pictures", "Clients", "A second", "Median ms", "99% ms", "Failures"], rows)


@section("Many clients during a training")
def crowd(options: argparse.Namespace, studio: Studio) -> Iterator[str]:
    """Clients call `read` and `classify` in turn while a CNN trains. The memory is what is resident."""
    clients, seconds = 32, options.seconds
    run = f"runs/{studio.ask('POST', 'runs', {'samples': 30_000, 'epochs': 30})['id']}"
    while not (before := studio.ask("GET", run))["records"]:
        if before["state"] != "running":
            sys.exit(f"The run did not start: {before}")
        time.sleep(0.5)
    tally = load(studio, requests_for(*SETS), clients, seconds)
    after = studio.ask("GET", run)
    studio.ask("DELETE", run)
    yield f"There are {clients} clients, for {seconds:g} s."
    rounds = len(after["records"]) - len(before["records"])
    yield table_text(
        ["Requests", "A second", "Median ms", "99% ms", "Failures", "The run", "Its rounds meanwhile"],
        [[len(tally.milliseconds), *summary(tally, seconds), after["state"], rounds]],
    )
    sixths = [
        (part[-1] + 1, *tally.megabytes[part[-1]]) for part in np.array_split(range(len(tally.megabytes)), 6)
    ]
    yield table_text(["Second", "Serving, MB", "Training, MB"], sixths)
    yield from set(tally.failures)


def main() -> None:
    parts = strokes, rates, crowd
    parser = parts_parser(__doc__, parts)
    parser.add_argument("--seconds", type=int, default=60, help="how long the crowd stays, at least 6")
    options = parser.parse_args()
    with started() as studio:
        load(studio, requests_for(*SETS), 8, 2)  # Its reading processes are then up.
        run_parts(options, parts, studio)


if __name__ == "__main__":
    main()
