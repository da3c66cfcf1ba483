"""The sets of whole pages: how they are opened, scanned and scored. Also tables of any length."""

import io
import json
import re
import unicodedata
import zipfile
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np
import pypdfium2
from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont

from benchmarks.common import set_path
from digitry.reading.tables.results import Tables

Rows = list[list[str]]
SAME = str.maketrans("−–—‐‘’“”·", "----''\"\".")


def labelled_pages(name: str, limit: int | None) -> tuple[list[bytes], list[list[Rows]]]:
    """Each page's file, and its true tables."""
    path = set_path(name)
    folder = Path(path) if path.is_dir() else zipfile.Path(path)
    lines = [line.split("\t") for line in (folder / "labels.tsv").read_text("utf-8").split("\n") if line][
        :limit
    ]
    return [(folder / file).read_bytes() for file, _ in lines], [json.loads(label) for _, label in lines]


def scanned(pdf: bytes) -> bytes:
    """As an office scanner gives it: grey, at 200 dots an inch, 0.6° askew, in JPEG."""
    with pypdfium2.PdfDocument(pdf) as document:
        picture, content = document[0].render(200 / 72, grayscale=True).to_pil(), io.BytesIO()
    picture.rotate(0.6, Image.Resampling.BICUBIC, fillcolor=255).save(content, "JPEG", quality=70)
    return content.getvalue()


def plain(text: str) -> str:
    """Without white space and dot leaders, and with one shape of dash, quote and point."""
    return re.sub(r"\s", "", re.sub(r"(\.\s*){3,}", "", unicodedata.normalize("NFKC", text).translate(SAME)))


def _adjacent(tables: list[Rows]) -> Counter:
    ways = (
        (way, line)
        for rows in tables
        for way, own in enumerate((rows, zip(*rows, strict=True)))
        for line in own
    )
    return Counter((way, *pair) for way, line in ways for pair in pairwise(filter(None, map(plain, line))))


def f1(found: list[list[Rows]], truth: list[list[Rows]]) -> float:
    """Of the pairs of each written cell with the next to its right and the next below, as in ICDAR 2013."""
    pages = [(_adjacent(own), _adjacent(true)) for own, true in zip(found, truth, strict=True)]
    return (
        200
        * sum((own & true).total() for own, true in pages)
        / sum((own + true).total() for own, true in pages)
    )


def matches(page: Tables, truth: list[Rows]) -> list[tuple[bool, bool]]:
    """For each cell with text: whether a true cell has that text, each used once, and if it is sure."""
    left, found = Counter(plain(text) for rows in truth for row in rows for text in row), []
    cells = [cell for table in page for _, _, cell in table.places() if plain(cell.text)]
    for cell in sorted(cells, key=lambda cell: not cell.sure):
        left[plain(cell.text)] -= 1
        found.append((left[plain(cell.text)] >= 0, cell.sure))
    return found


def in_place(page: Tables, truth: Rows) -> tuple[int, tuple[int, int, int]]:
    """The most true values that stand in their places, and at which table and offset."""
    places = defaultdict(list)
    for number, table in enumerate(page):
        for row, column, cell in table.places():
            places[plain(cell.text).strip("[]")].append((number, row, column))
    offsets = Counter(
        (number, row - y, column - x)
        for y, line in enumerate(truth)
        for x, text in enumerate(line)
        for number, row, column in places[text]
    )
    [(offset, count)] = offsets.most_common(1) or [((0, 0, 0), 0)]
    return count, offset


def placed(page: Tables, truth: Rows) -> list[tuple[bool, bool]]:
    """For each cell in a true value's place: whether it has that value, and whether it is sure."""
    count, (number, down, across) = in_place(page, truth)
    return [
        (plain(cell.text).strip("[]") == truth[row - down][column - across], cell.sure)
        for row, column, cell in (page[number].places() if count else ())
        if 0 <= row - down < len(truth) and 0 <= column - across < len(truth[0])
    ]


def _amounts(rows: int) -> Rows:
    return [[f"{value:.2f}" for value in row] for row in np.random.default_rng(0).uniform(10, 999, (rows, 4))]


def long_table(rows: int, pages: int) -> bytes:
    """A PDF with an unruled table on each page."""
    height, content = 14 * rows + 60, io.BytesIO()
    figure = Figure((4, height / 72))
    for column, texts in enumerate(zip(*_amounts(rows), strict=True)):
        figure.text(
            0.25 + 0.2 * column,
            1 - 30 / height,
            "\n".join(texts),
            ha="right",
            va="top",
            size=9,
            linespacing=1.3,
        )
    with rc_context({"pdf.fonttype": 42}), PdfPages(content) as book:
        book.savefig(figure)
    document, whole = pypdfium2.PdfDocument.new(), io.BytesIO()
    document.import_pages(pypdfium2.PdfDocument(content.getvalue()), [0] * pages)
    document.save(whole)
    return whole.getvalue()


def long_picture(rows: int) -> bytes:
    """A screenshot of a ruled table."""
    picture, content = Image.new("L", (440, 24 * rows + 40), 255), io.BytesIO()
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(16)
    for row, texts in enumerate(_amounts(rows)):
        for column, text in enumerate(texts):
            x, y = 20 + 100 * column, 20 + 24 * row
            draw.rectangle((x, y, x + 100, y + 24), outline=150)
            draw.text((x + 92, y + 12), text, 0, font, "rm")
    picture.save(content, "PNG", compress_level=1)
    return content.getvalue()
