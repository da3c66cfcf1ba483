"""Tables: government reports, old weather tables, sudoku grids, and pages of handwritten cells."""

import argparse
import io
import itertools
import re
import time
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

import digitry
from benchmarks.common import (
    chosen_parts,
    digits_right,
    load_set,
    parts_parser,
    percent,
    print_table,
    text_right,
)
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
from digitry.imaging.load import count_pages
from digitry.plots.figures import figure_and_axes, save_figure
from digitry.reading.tables.reader import TableReader, load_page
from digitry.reading.tables.results import Tables
from digitry.synth.effects import clouds
from digitry.synth.pages.handheld import snapshot

PAPER, EMPTY = 235, 0.12
FEWEST_OF_A_FORMAT = 8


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


def read_all(sources: list, options: argparse.Namespace, learn: bool = True) -> tuple[list[Tables], float]:
    """Each page's tables, and how many pages were read a second. On one thread, that is by its CPU time."""
    reader = TableReader.of(model=options.model, threads=1)
    reader = replace(reader, knowledge=replace(reader.knowledge, learn=learn))
    reader.read(load_page(sources[0]))
    clock = time.process_time if options.threads == 1 else time.perf_counter
    work, start = partial(run_chunk, reader.read_many, load=load_page), clock()
    chunks = map_chunks(work, (Input("", source) for source in sources), options.threads, None)
    pages = [outcome.result for chunk in chunks for outcome in chunk]
    return pages, len(pages) / (clock() - start)


def sureness(cells: list[tuple[bool, bool]]) -> list[float]:
    """From whether each cell is right and sure: right among the sure, and sure among the right."""
    return [percent(right for right, sure in cells if sure), percent(sure for right, sure in cells if right)]


def reports(options: argparse.Namespace) -> None:
    pdfs, truth = labelled_pages("page-reports", options.limit)
    rows = []
    for name, sources in (("As PDF", pdfs), ("Scanned", list(map(scanned, pdfs)))):
        pages, speed = read_all(sources, options)
        pairs = list(zip(pages, truth, strict=True))
        score = f1([[table.rows for table in page] for page in pages], truth)
        false = sum(len(page) for page, wanted in pairs if not wanted)
        rows.append(
            [name, score, false, *sureness([cell for pair in pairs for cell in matches(*pair)]), speed]
        )
    print_table(
        [
            "page-reports",
            "F1",
            "Tables on pages with none",
            "Right among sure",
            "Sure among right",
            "Pages a second",
        ],
        rows,
    )


def weather(options: argparse.Namespace) -> None:
    photos, truth = labelled_pages("page-weather", options.limit)
    pages, speed = read_all(photos, options)
    pairs = [(page, wanted) for page, [wanted] in zip(pages, truth, strict=True)]
    score = (
        100
        * sum(in_place(*pair)[0] for pair in pairs)
        / sum(len(row) for _, wanted in pairs for row in wanted)
    )
    row = ["page-weather", score, *sureness([cell for pair in pairs for cell in placed(*pair)]), speed]
    print_table(["Set", "In place", "Right among sure", "Sure among right", "Pages a second"], [row])


def sudoku(options: argparse.Namespace) -> None:
    data = load_set("grid-sudoku", options.limit)
    pages, speed = read_all(list(data.sources), options)
    tables = [page.largest for page in pages]
    wanted = [[[digit.strip("0") for digit in row] for row in label.split()] for label in data.labels]
    right = [table.rows == rows for table, rows in zip(tables, wanted, strict=True)]
    wrong_but_sure = sum(table.sure and not own for table, own in zip(tables, right, strict=True))
    print_table(
        ["Set", "9×9", "All 81 cells", "Sure", "Sure and wrong", "Photos a second"],
        [
            [
                "grid-sudoku",
                percent(table.shape == (9, 9) for table in tables),
                percent(right),
                percent(table.sure for table in tables),
                wrong_but_sure,
                speed,
            ]
        ],
    )


def logbook(options: argparse.Namespace) -> None:
    data = load_set("line-logbook")
    pictures, labels = list(data.pictures()), [*data.labels, ""]
    alone = digitry.load(options.model).read_many(pictures, threads=options.threads)
    rows = []
    for name, count, ruled in (("Ruled", 100, True), ("Lined", 30, False)):
        pages = logbook_pages(pictures, options.limit or count, ruled)
        found, speed = read_all([content for content, _ in pages], options)
        tables = [page.largest for page in found]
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
                speed,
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
    print_table([*headings, "Written cells sure", "Right among those", "Pages a second"], rows)


def formats(options: argparse.Namespace) -> None:
    """Ruled pages on which each column has one format, read with and without what the columns teach."""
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
        found, _ = read_all([content for content, _ in pages], options, learn)
        cells = [
            (text_right(cell.text, data.labels[chosen[row, column]]), cell.sure)
            for page, (_, chosen) in zip(found, pages, strict=True)
            if page.largest.shape == chosen.shape
            for row, column, cell in page.largest.places()
            if chosen[row, column] >= 0
        ]
        rows.append([name, len(cells), sum(not right for right, _ in cells), *sureness(cells)])
    print_table(["Columns", "Written cells", "Errors", "Right among sure", "Sure among right"], rows)


def growth(options: argparse.Namespace) -> None:
    """Seconds of one core, for a job and for one ten times as large."""

    def tiff(pages: int) -> bytes:
        content, page = io.BytesIO(), Image.new("L", (200, 280), 255)
        page.save(content, "TIFF", save_all=True, append_images=[page] * (pages - 1), compression="tiff_lzw")
        return content.getvalue()

    def every_page(content: bytes) -> None:
        for page in range(1, (count_pages(content) or 1) + 1):
            digitry.read_tables(content, page=page, threads=1)

    jobs = (
        ("Rows of one table, in a PDF", 200, lambda rows: long_table(rows, 1), every_page),
        ("Rows of one table, in a picture", 200, long_picture, every_page),
        ("Pages of a PDF, of 10 rows each", 100, lambda pages: long_table(10, pages), every_page),
        (
            "Pages of a TIFF, only loaded",
            120,
            tiff,
            lambda content: sum(1 for _ in digitry.load_pages(content)),
        ),
    )
    rows = []
    for name, size, make, job in jobs:
        rows.append([name])
        job(make(3))
        for count in (size, 10 * size):
            content, start = make(count), time.process_time()
            job(content)
            rows[-1] += [count, f"{time.process_time() - start:.2f}"]
    print_table(["What grows", "Count", "Seconds", "Count", "Seconds"], rows)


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
    parts = reports, weather, sudoku, logbook, formats, growth
    parser = parts_parser(__doc__, parts)
    parser.add_argument("--model", default="numbers")
    parser.add_argument("--limit", type=int, help="the most pictures or pages of each kind")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--plot", type=Path, help="draw the errors left against the cells reviewed")
    options = parser.parse_args()
    for part in chosen_parts(options, parts):
        part(options)


if __name__ == "__main__":
    main()
