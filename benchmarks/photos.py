"""Finding numbers: the photo sets beside PP-OCRv6, pages of words alone, and memory."""

import argparse
import multiprocessing
import re
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import digitry
from benchmarks.common import (
    CORES,
    PaddleOCR,
    digits_of,
    load_set,
    numbers_found,
    peak_megabytes,
    percent,
    table_text,
)
from benchmarks.page import kept
from benchmarks.results import add_peer_options, parts_parser, run_parts, section
from digitry.batch.inputs import Input
from digitry.batch.stream import stream
from digitry.reading.notation import value_of
from digitry.synth.fonts.faces import matplotlib_fonts
from digitry.synth.pages.handheld import snapshot

SETS = ("photo-water", "photo-receipts", "photo-pumps", "photo-instruments")
FACES = (
    "DejaVuSans", "DejaVuSerif", "DejaVuSansMono", "STIXGeneral", "cmr10",
    "DejaVuSans-Bold", "STIXGeneralItalic", "cmss10", "cmtt10", "DejaVuSerif-Bold",
)  # fmt: skip
TIMED = 7
"""How many photos of a set the peer reads when it is only timed."""
EXAMPLE = Path(__file__).parents[1] / "examples" / "meter.jpg"


def share_found(name: str, texts: list[list[str]], labels: list[str]) -> float:
    if name == "photo-pumps":  # Its labels are whole litres.
        values = ([value for text in own if (value := value_of(text)) is not None] for own in texts)
        return percent(
            any(abs(value - float(label)) <= 1 for value in own)
            for own, label in zip(values, labels, strict=True)
        )
    found, wanted = np.sum([numbers_found(*pair) for pair in zip(texts, labels, strict=True)], axis=0)
    return float(100 * found / wanted)


def peer_numbers(texts: tuple[str, ...], label: str) -> list[str]:
    """A line of the peer's counts as words or as one number, with look-alikes or not, as suits it best."""
    wanted, numbers = set(map(digits_of, label.split())), []
    for text in texts:
        ways = [way for reading in PaddleOCR.readings(text) for way in (reading.split(), [reading])]
        numbers += max(ways, key=lambda way: sum(digits_of(word) in wanted for word in way))
    return numbers


def peer_turn(sources: list) -> tuple[list[tuple[str, ...]], float]:
    """The peer's lines, and its seconds at the better of a photo on each core and all cores on each."""
    turns = []
    for threads in 1, CORES:
        read = partial(PaddleOCR(threads).engine, use_det=True, use_cls=True, use_rec=True)
        read(sources[0])
        with ThreadPoolExecutor(CORES // threads) as pool:
            start = time.perf_counter()
            results = [result.txts or () for result in pool.map(read, sources)]
            turns.append((time.perf_counter() - start, results))
    seconds, results = min(turns)
    return results, seconds


@section("Whole photos", peers=["rapidocr"])
def photos(options: argparse.Namespace) -> Iterator[str]:
    """A labelled number is found if a number with the same digits is read; points and signs do not count
    here. A pump's label is in whole litres, so a number within 1 of it counts. Both sides start from the
    files with their models loaded. PP-OCRv6 runs with its detector, at the better of a photo on each core
    and all cores on each photo, and is timed between two turns of digitry."""
    reader, rows, remarks = digitry.load(options.model), [], []

    def ours(sources: list, **wishes: str) -> tuple[list[digitry.Reading], float]:
        job, start = partial(reader.read_many, threads=1, **wishes), time.perf_counter()
        readings = [outcome.result for outcome in stream(job, (Input("", source) for source in sources))]
        return readings, time.perf_counter() - start

    for name in SETS:
        data = load_set(name, options.limit)
        sources, labels = list(data.sources), list(data.labels)
        ours(sources[:1])
        readings, before = ours(sources)
        peer_right = peer_speed = None
        if not options.no_peers:
            # In a process of its own, since the threads that it leaves would keep ours from forking.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as apart:
                results, seconds = apart.submit(
                    peer_turn, sources[: TIMED if options.keep_peers else None]
                ).result()
            texts = list(map(peer_numbers, results, labels))
            peer_right, peer_speed = share_found(name, texts, labels[: len(texts)]), len(texts) / seconds
        if options.keep_peers:
            peer_right = kept(photos.title, name, "PP-OCRv6")
        speed = 2 * len(data) / (before + ours(sources)[1])
        right = share_found(name, [reading.text.split() for reading in readings], labels)
        ratio = peer_speed and f"{speed / peer_speed:.1f}×"
        rows.append([name, len(data), right, peer_right, speed, ratio])
        if name == "photo-water":
            chosen, _ = ours(sources, pattern="#####")
            alone = [reading.text == label for reading, label in zip(chosen, labels, strict=True)]
            sure = [own for own, reading in zip(alone, chosen, strict=True) if reading.sure]
            remarks.append(
                f"With `--pattern '#####'`, {sum(alone)} of the {len(data)} meters give the right reading and"
                f" nothing else. {len(sure)} are sure, and {sum(sure)} of those are right."
            )
    yield table_text(["Set", "Photos", "Found, %", "PP-OCRv6", "Photos a second", "Against PP-OCRv6"], rows)
    yield from remarks


def word_pages(count: int) -> Iterator[tuple[np.ndarray, int]]:
    """Pages of Python's manual with no digit, and how many words each has. Half are photographed."""
    rng = np.random.default_rng(0)
    words = iter(
        re.findall(r"(?<!\S)[A-Za-z]+[,.:]?(?!\S)", " ".join(topics[name] for name in sorted(topics)))
    )
    for number in range(count):
        size = int(rng.integers(17, 34))
        font = ImageFont.truetype(matplotlib_fonts() / f"{FACES[number % len(FACES)]}.ttf", size)
        style = (str, str.upper, str.title)[number % 3]
        page, written = Image.new("L", (900, 1100), 245), 0
        for y in range(50, 1020, round(size * rng.uniform(1.25, 1.8))):
            line: list[str] = []
            while font.getlength(" ".join([*line, word := style(next(words))])) < 800:
                line.append(word)
            ImageDraw.Draw(page).text((50, y), " ".join(line), 30, font)
            written += len(line)
        yield snapshot(np.asarray(page), rng) if number % 4 < 2 else np.asarray(page), written


@section("Pages with no numbers")
def words(options: argparse.Namespace) -> Iterator[str]:
    """`read` is given pages of English prose with no digits, in ten typefaces, half of them photographed.
    Every number that it finds there is false."""
    reader, total, numbers = digitry.load(options.model), 0, []
    for page, count in word_pages(options.limit or 30):
        total, numbers = total + count, [*numbers, *reader.read(page).numbers]
    sure = sum(number.sure for number in numbers)
    yield table_text(["Words", "Sure numbers", "Unsure numbers"], [[total, sure, len(numbers) - sure]])


@section("Memory for large inputs")
def memory(options: argparse.Namespace) -> Iterator[str]:
    """The example meter is enlarged, or repeated as the pages of a PDF. The figure is the most memory that
    the command's process held. In a batch, each core holds a picture of its own."""
    with tempfile.TemporaryDirectory() as scratch, Image.open(EXAMPLE) as example:
        folder = Path(scratch)
        example.resize((8660, 5774)).save(folder / "50-megapixels.jpg")
        for count in (20, 200):
            example.save(folder / f"{count}-pages.pdf", save_all=True, append_images=[example] * (count - 1))
        commands = [
            "read 50-megapixels.jpg",
            "read 50-megapixels.jpg --annotate out.jpg",
            "table 50-megapixels.jpg",
            "read 20-pages.pdf --threads 1",
            "read 200-pages.pdf --threads 1",
        ]
        rows = []
        for command in commands:
            rows.append([f"`digitry {command}`", peak_megabytes(*command.split(), folder=folder)])
    yield table_text(["Command", "Peak MB"], rows)


def main() -> None:
    parts = photos, words, memory
    parser = parts_parser(__doc__, parts)
    parser.add_argument("--model", default="numbers")
    parser.add_argument("--limit", type=int, help="the most pictures to take from a set")
    add_peer_options(parser)
    run_parts(parser.parse_args(), parts)


if __name__ == "__main__":
    main()
