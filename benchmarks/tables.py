"""Tables: government reports, old weather tables, sudoku grids, and pages of handwritten cells."""

import argparse
import io
import itertools
import re
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

import digitry
from benchmarks.common import digits_right, load_set, peak_megabytes, percent, table_text, text_right
from benchmarks.results import parts_parser, run_parts, section
from benchmarks.table_scores import (
    f1,
    in_place,
    labelled_pages,
    long_picture,
    long_table,
    matches,
    placed,
    scanned,
)
from digitry.batch.inputs import Input
from digitry.batch.stream import map_chunks, run_chunk
from digitry.plots.figures import figure_and_axes, save_figure
from digitry.reading.tables.reader import TableReader, load_page
from digitry.reading.tables.results import Tables
from digitry.synth.effects import clouds
from digitry.synth.pages.handheld import snapshot

SURENESS = "Right among the sure", "Sure among the right"
PAPER, EMPTY = 235, 0.12
FEWEST_OF_A_FORMAT = 8
ROUNDS, PEER_PAGES = (4, 1), (8, 4)
"""As PDF and scanned: how often digitry reads the set, and how many of its pages Camelot does."""


def lay_out(
    crops: list[np.ndarray], kinds: np.ndarray, rng: Generator, ruled: bool
) -> tuple[bytes, np.ndarray]:
    """A photographed page as a JPEG, and for each cell the number of its crop, or -1 if it is empty.

    Its lines may be faint, and have breaks. A page that is not `ruled` has only a notebook's level lines.
    The crops of a column have one width, and one of the `kinds`.
    """
    chosen = np.full((rng.integers(6, 19), rng.integers(3, 9)), -1)
    pictures, widths = {}, []
    sizes = np.array([crop.shape[1] for crop in crops])
    for column in range(chosen.shape[1]):
        first = rng.choice(np.flatnonzero(kinds >= 0))
        width, alike = sizes[first], np.flatnonzero((sizes == sizes[first]) & (kinds == kinds[first]))
        widths.append(width + int(rng.integers(2, 6) if ruled else rng.integers(25, 60)))
        for row in np.flatnonzero(rng.random(len(chosen)) > EMPTY):
            chosen[row, column] = number = rng.choice(alike)
            # The cells come from many photos, so each is brought to one paper. Their rims show old borders.
            level = np.minimum(crops[number] * (PAPER / np.median(crops[number])), PAPER + 4)
            pictures[row, column] = level if ruled else level[3:-3, 4:-4]
    xs, ys = np.cumsum([50, *widths]), 90 + 36 * np.arange(len(chosen) + 1)
    page = np.full((ys[-1] + 70, xs[-1] + 50), float(PAPER), np.float32)
    for (row, column), picture in pictures.items():
        top, left = (
            ys[row] + (37 - len(picture)) // 2,
            xs[column] + (widths[column] + 1 - picture.shape[1]) // 2,
        )
        page[top : top + picture.shape[0], left : left + picture.shape[1]] = picture
    lines = np.zeros_like(page)
    lines[ys, xs[0] : xs[-1] + 1] = 1
    lines[ys[0] : ys[-1] + 1, xs] += ruled
    breaks = (clouds(page.shape, rng, 9) < rng.uniform(1, 3)).astype(np.float32)
    page *= 1 - rng.uniform(0.2, 0.8) * np.minimum(lines, 1) * breaks
    grey = page.astype(np.uint8)
    cv2.putText(grey, "Daily register", (50, 62), cv2.FONT_HERSHEY_DUPLEX, 0.7, 50, 1, cv2.LINE_AA)
    cv2.putText(
        grey, "Checked and signed", (50, ys[-1] + 32), cv2.FONT_HERSHEY_SIMPLEX, 0.45, 70, 1, cv2.LINE_AA
    )
    zoom, content = rng.uniform(1.1, 1.7), io.BytesIO()
    photo = snapshot(cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC), rng)
    Image.fromarray(photo).save(content, "JPEG", quality=88)
    return content.getvalue(), chosen


def logbook_pages(
    pictures: list[np.ndarray], count: int, ruled: bool, kinds: np.ndarray | None = None
) -> list[tuple[bytes, np.ndarray]]:
    rng = np.random.default_rng(0)
    kinds = np.zeros(len(pictures)) if kinds is None else kinds
    return [lay_out(pictures, kinds, rng, ruled) for _ in range(count)]


def read_all(sources: list, options: argparse.Namespace, learn: bool = True) -> list[Tables]:
    """Each page's tables, as the command reads them."""
    reader = TableReader.of(model=options.model, threads=1)
    reader = replace(reader, knowledge=replace(reader.knowledge, learn=learn))
    work = partial(run_chunk, reader.read_many, load=load_page)
    chunks = map_chunks(work, (Input("", source) for source in sources), options.threads, None)
    return [outcome.result for chunk in chunks for outcome in chunk]


def sureness(cells: list[tuple[bool, bool]]) -> list[float]:
    """From whether each cell is right and sure: right among the sure, and sure among the right."""
    return [percent(right for right, sure in cells if sure), percent(sure for right, sure in cells if right)]


@section("Reports")
def reports(options: argparse.Namespace) -> Iterator[str]:
    """page-reports has 76 pages with 77 tables, and 15 of its pages have none. Its scans are drawn at 200
    dots an inch, slightly askew. F1 counts pairs of neighbouring cells, whose texts must both be exactly
    right. Some labels differ from the print, as `hungary` does from `Hungary`, and those count as errors.
    """
    pdfs, truth = labelled_pages("page-reports", options.limit)
    rows = []
    for name, sources in (("As PDF", pdfs), ("Scanned", list(map(scanned, pdfs)))):
        pairs = list(zip(read_all(sources, options), truth, strict=True))
        score = f1([[table.rows for table in page] for page, _ in pairs], truth)
        false = sum(len(page) for page, wanted in pairs if not wanted)
        rows.append([name, score, false, *sureness([cell for pair in pairs for cell in matches(*pair)])])
    yield table_text(["Pages", "F1", "Tables on pages with none", *SURENESS], rows)


@section("Old weather tables")
def weather(options: argparse.Namespace) -> Iterator[str]:
    """page-weather has 8 photos of barometer tables of about 1900, with about 800 values each. The score is
    the percentage of values that are right and in their place. A book's gutter hides some of them, and some
    labels correct the print.
    """
    photos, truth = labelled_pages("page-weather", options.limit)
    pairs = [(page, wanted) for page, [wanted] in zip(read_all(photos, options), truth, strict=True)]
    values = sum(len(row) for _, wanted in pairs for row in wanted)
    score = 100 * sum(in_place(*pair)[0] for pair in pairs) / values
    yield table_text(
        ["In place", *SURENESS], [[score, *sureness([cell for pair in pairs for cell in placed(*pair)])]]
    )


@section("Sudoku grids")
def sudoku(options: argparse.Namespace) -> Iterator[str]:
    """grid-sudoku has 60 phone photos of newspaper grids. Its authors report 82.5% with all 81 cells
    right.
    """
    data = load_set("grid-sudoku", options.limit)
    tables = [page.largest for page in read_all(list(data.sources), options)]
    wanted = [[[digit.strip("0") for digit in row] for row in label.split()] for label in data.labels]
    right = [table.rows == rows for table, rows in zip(tables, wanted, strict=True)]
    sure = [own for table, own in zip(tables, right, strict=True) if table.sure]
    row = [percent(table.shape == (9, 9) for table in tables), percent(right), len(sure), sure.count(False)]
    yield table_text(["Shape is 9×9, %", "All 81 cells right, %", "Sure grids", "Of those, wrong"], [row])


@section("Handwritten pages")
def logbook(options: argparse.Namespace) -> Iterator[str]:
    """Pages are laid out from the real cells of line-logbook, and photographed with tilt, curl and shadow.
    Ruled pages have a grid that may be faint or broken, and lined pages have only level lines. A cell is
    right if its digits are, and is scored only on pages of the right shape. The figures are percentages.
    """
    data = load_set("line-logbook")
    pictures, labels = list(data.pictures()), [*data.labels, ""]
    alone = digitry.load(options.model).read_many(pictures, threads=options.threads)
    rows = []
    for name, count, ruled in (("Ruled", 100, True), ("Lined", 30, False)):
        pages = logbook_pages(pictures, options.limit or count, ruled)
        tables = [page.largest for page in read_all([content for content, _ in pages], options)]
        shaped = [table.shape == chosen.shape for table, (_, chosen) in zip(tables, pages, strict=True)]
        kept = list(itertools.compress(zip(tables, pages, strict=True), shaped))
        cells = [cell for table, _ in kept for row in table.cells for cell in row]
        numbers = np.concatenate([chosen.ravel() for _, (_, chosen) in kept])
        right = np.array([digits_right(cell.text, labels[n]) for cell, n in zip(cells, numbers, strict=True)])
        sure, written = np.array([cell.sure for cell in cells]), numbers >= 0
        crops = percent(digits_right(alone[number].text, labels[number]) for number in numbers[written])
        empty = percent(not cell.ink for cell in itertools.compress(cells, ~written))
        rows.append(
            [
                name,
                len(pages),
                percent(shaped),
                percent(right[written]),
                crops,
                empty,
                percent(sure[written]),
                percent(right[sure & written]),
            ]
        )
        if ruled and options.plot:
            plot_review(
                np.array([cell.confidence for cell in cells])[written],
                right[written],
                sure[written],
                options.plot,
            )
    headings = [
        "Pages",
        "Count",
        "Right shape",
        "Written cells right",
        "The same as crops",
        "Empty cells empty",
    ]
    yield table_text([*headings, "Written cells sure", "Right among those"], rows)


@section("What a column teaches")
def formats(options: argparse.Namespace) -> Iterator[str]:
    """Forty such ruled pages, whose columns each have one format, are read without and with what the columns
    teach. A text is wrong if any digit or mark is.
    """
    data = load_set("line-logbook")
    pictures = list(data.pictures())
    kinds = [
        (re.sub(r"\d", "#", label), picture.shape[1])
        for label, picture in zip(data.labels, pictures, strict=True)
    ]
    counts = Counter(kinds)
    numbers = np.array([kinds.index(kind) if counts[kind] >= FEWEST_OF_A_FORMAT else -1 for kind in kinds])
    pages, rows = logbook_pages(pictures, options.limit or 40, True, numbers), []
    for name, learn in (("Off", False), ("On", True)):
        found = read_all([content for content, _ in pages], options, learn)
        cells = [
            (text_right(cell.text, data.labels[chosen[row, column]]), cell.sure)
            for page, (_, chosen) in zip(found, pages, strict=True)
            if page.largest.shape == chosen.shape
            for row, column, cell in page.largest.places()
            if chosen[row, column] >= 0
        ]
        rows.append([name, len(cells), sum(not right for right, _ in cells), *sureness(cells)])
    yield table_text(["Columns", "Written cells", "Wrong texts", *SURENESS], rows)


@section("Pages a second")
def speed(options: argparse.Namespace) -> Iterator[str]:
    """page-reports is read on all cores: four times over as PDF, and once as scans. The time includes the
    start of the worker processes. Camelot's `ml` parser, with Table Transformer and for scans RapidOCR, reads
    8 PDFs and 4 scans from evenly through the set, after one page to warm up.
    """
    pdfs, rows = labelled_pages("page-reports", options.limit)[0], []
    kinds = ("As PDF", pdfs), ("Scanned", list(map(scanned, pdfs)))
    for (name, sources), rounds, count in zip(kinds, ROUNDS, PEER_PAGES, strict=True):
        read_all(sources[:1], options)
        start = time.perf_counter()
        own = len(read_all(sources * rounds, options)) / (time.perf_counter() - start)
        rows.append([name, own])
        if options.camelot:
            version, peer = camelot_speed(
                options.camelot, sources[len(sources) // count // 2 :: len(sources) // count][:count]
            )
            rows[-1] += [f"{peer:.2f}", f"{own / peer:.0f}×"]
    yield table_text(
        ["Pages", "digitry", *([f"Camelot {version}", "Ratio"] if options.camelot else [])], rows
    )


def camelot_speed(python: str, sources: list[bytes]) -> tuple[str, float]:
    """Its version, and its pages a second. It reads only PDFs, so a scan is put into one."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.pdf") for number in range(len(sources))]
        for path, content in zip(paths, sources, strict=True):
            if content.startswith(b"%PDF"):
                path.write_bytes(content)
            else:
                Image.open(io.BytesIO(content)).save(path, resolution=200, quality=90)
        command = [python, "-I", Path(__file__).with_name("camelot_speed.py"), *paths]
        version, rate = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.split()[
            -2:
        ]
    return version, float(rate)


@section("Long tables and files")
def growth(options: argparse.Namespace) -> Iterator[str]:
    """`digitry table FILE -o out.csv --threads 1` is run on each file at three sizes. The smallest shows what
    starting costs. The TIFF's pages are small and blank.
    """

    def tiff(pages: int) -> bytes:
        content, page = io.BytesIO(), Image.new("L", (200, 280), 255)
        page.save(content, "TIFF", save_all=True, append_images=[page] * (pages - 1), compression="tiff_lzw")
        return content.getvalue()

    jobs = (
        ("Rows of one table, in a PDF", 20, partial(long_table, pages=1), 1),
        ("Rows of one table, in a picture", 20, long_picture, 1),
        ("Pages of a PDF, of 10 rows each", 10, partial(long_table, 10), 10),
        ("Pages of a TIFF", 12, tiff, 1),
    )
    rows = []
    with tempfile.TemporaryDirectory() as name:
        source, output = Path(name, "source"), Path(name, "out.csv")
        for (title, size, make, lines), factor in itertools.product(jobs, (1, 10, 100)):
            source.write_bytes(make(count := size * factor))
            output.unlink(missing_ok=True)
            start = time.perf_counter()
            peak = peak_megabytes("table", source, "-o", output, "--threads", 1)
            rows.append([title * (factor == 1), count, time.perf_counter() - start, peak])
            assert make is tiff or len(output.read_bytes().splitlines()) >= count * lines, title
    yield table_text(["What grows", "Count", "Seconds", "Peak MB"], rows)


def plot_review(confidences: np.ndarray, right: np.ndarray, sure: np.ndarray, path: Path) -> None:
    """The errors that are left when the least confident cells are checked first."""
    wrong = ~right[np.argsort(confidences, kind="stable")]
    left = 100 * (wrong.sum() - np.concatenate([[0], np.cumsum(wrong)])) / len(wrong)
    reviewed, flagged = np.linspace(0, 100, len(left)), int((~sure).sum())
    figure, axes = figure_and_axes(None, (6.4, 3.6))
    axes.plot(reviewed, left, color="#0072B2", label="least confident first")
    axes.plot([0, 100], [left[0], 0], ":", color="grey", label="in any order")
    axes.plot(reviewed[flagged], left[flagged], "o", color="#D55E00", label="the cells marked with ?")
    axes.set(
        xlabel="Written cells reviewed, %",
        ylabel="Errors left in 100 written cells",
        xlim=(0, 100),
        ylim=(0, None),
    )
    axes.legend(frameon=False)
    save_figure(figure, path)


def main() -> None:
    parts = reports, weather, sudoku, logbook, formats, speed, growth
    parser = parts_parser(__doc__, parts)
    parser.add_argument("--model", default="numbers")
    parser.add_argument("--limit", type=int, help="the most pictures or pages of each kind")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--plot", type=Path, help="draw the errors left against the cells reviewed")
    parser.add_argument(
        "--camelot", metavar="PYTHON", help="the Python of an environment with camelot-py[ml,ocr]"
    )
    run_parts(parser.parse_args(), parts)


if __name__ == "__main__":
    main()
