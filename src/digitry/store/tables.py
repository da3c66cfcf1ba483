"""The text formats of data sets: label files, and CSVs of class-then-pixels."""

import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np

from digitry.errors import DigitryError
from digitry.imaging.folders import is_picture
from digitry.store.arrays import check_unpacked_size, from_arrays
from digitry.store.dataset import Dataset

DELIMITERS = "\t;,|"
LABEL_HEADINGS = ("label", "text", "class", "digit", "target", "value", "number", "reading", "y")
# Titles and headings may come before the data, within this many lines.
HEAD_LINES = 50
MAX_LINE = 1 << 24
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]


def clean(text: str) -> str:
    """Text without the white space around it, and with accents composed as most systems write them."""
    return unicodedata.normalize("NFC", text.strip())


def read_rows(origin: str, file: IO[bytes]) -> Iterator[Row]:
    """The rows of a UTF-8 table that hold anything, without empty cells at their ends, or `#` comments."""
    text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
    lines = iter(lambda: text.readline(MAX_LINE), "")
    start = 1
    try:
        head = list(itertools.islice(lines, HEAD_LINES))
        reader = csv.reader(itertools.chain(head, lines), delimiter=_delimiter(head), skipinitialspace=True)
        for cells in reader:
            while cells and not cells[-1].strip():
                cells.pop()
            if cells and not (len(cells) == 1 and cells[0].startswith("#") and not is_picture(cells[0])):
                yield Row(start, cells)
            start = reader.line_num + 1
    except UnicodeDecodeError as error:
        raise DigitryError(
            f"{origin}: is not UTF-8 text; save it as UTF-8 (in Excel, 'CSV UTF-8')"
        ) from error
    except csv.Error as error:
        raise DigitryError(f"{origin}, line {start}: {error}") from error


def _delimiter(lines: list[str]) -> str:
    """The delimiter found in most lines. Ties go to the one least likely to be part of a number."""
    bare = [re.sub(r'"[^"]*"', "", line) for line in lines]
    return max(DELIMITERS, key=lambda delimiter: sum(delimiter in line for line in bare))


def names_pictures(rows: list[Row]) -> bool:
    """Whether a table that starts with these rows is a label file."""
    return any(is_picture(cell.strip()) for row in rows for cell in row.cells)


def read_labels(origin: str, rows: list[Row]) -> list[tuple[int, str, str]]:
    """The line, file name and label of each row of a label file.

    The file column is the one that names pictures. The label column is the only other one, or else the one
    with a heading such as `label` or `text`. Labels are text, so `007` stays `007`.
    """
    first = next((index for index, row in enumerate(rows) if names_pictures([row])), None)
    if first is None:
        raise DigitryError(f"{origin}: names no pictures; each line needs a file name and a label: 7.png,7")
    headings = [clean(cell).lower() for cell in rows[first - 1].cells] if first else []
    body = [row for row in rows[first:] if not first or row.cells != rows[first - 1].cells]
    file_column = next(index for index, cell in enumerate(body[0].cells) if is_picture(cell.strip()))
    label_column = _label_column(origin, headings, body, file_column)
    labelled = []
    for row in body:
        name, label = (
            clean("".join(row.cells[column : column + 1])) for column in (file_column, label_column)
        )
        if not is_picture(name):
            raise DigitryError(f"{origin}, line {row.line}: expected a picture's file name, found {name!r}")
        if "\n" in label or "\r" in label:
            raise DigitryError(
                f"{origin}, line {row.line}: the label runs over several lines; close its quote"
            )
        labelled.append((row.line, name, label))
    return labelled


def _label_column(origin: str, headings: list[str], body: list[Row], file_column: int) -> int:
    filled = {column for row in body for column, cell in enumerate(row.cells) if cell.strip()} - {file_column}
    if not filled:
        raise DigitryError(f"{origin}: has no labels; part the columns with tabs, commas or semicolons")
    if len(filled) == 1:
        return min(filled)
    named = [headings.index(heading) for heading in LABEL_HEADINGS if heading in headings]
    if named and max(filled) < len(headings):
        return named[0]
    widest = max(body, key=lambda row: len(row.cells))
    raise DigitryError(
        f"{origin}, line {widest.line}: cannot tell which of {widest.cells[:6]} is the label; "
        "head its column 'label', and put quotes round a label that holds a comma"
    )


def read_pixel_rows(origin: str, rows: Iterator[Row]) -> Dataset:
    """Read a table with one picture a row: its class, then the pixels of a square, row by row."""
    headings: list[str] = []
    for first in rows:
        cells = [clean(cell).lower() for cell in first.cells]
        numbers = sum(bool(NUMBER.fullmatch(cell)) for cell in cells)
        # pandas heads unnamed columns 0, 1, 2…
        counting = cells[1:-1] in ([str(n + shift) for n in range(len(cells) - 2)] for shift in (0, 1))
        if len(cells) > 4 and numbers > len(cells) / 2 and not counting:
            break
        headings = cells
    else:
        raise DigitryError(
            f"{origin}: is neither a label file nor a table of a class and its pixels in each row"
        )
    width = len(first.cells)
    if len(headings) != width:
        headings = []
    # An unheaded first column holds row numbers or nothing.
    skip = int(bool(headings) and headings[0] in ("", "id", "index"))
    column = next((headings.index(name) for name in LABEL_HEADINGS if name in headings), skip)
    labels, pictures = [], []
    for row in itertools.chain([first], rows):
        if len(row.cells) != width:
            raise DigitryError(
                f"{origin}, line {row.line}: has {len(row.cells)} values, but line {first.line} has {width}"
            )
        labels.append(_class_name(row.cells.pop(column)))
        pictures.append(_pixels(origin, row.line, row.cells[skip:]))
        check_unpacked_size(origin, 4 * width * len(labels))
    return from_arrays(origin, np.array(pictures), np.array(labels))


def _class_name(cell: str) -> str:
    """A class as text. `numpy.savetxt` writes 7 as 7.000000000000000000e+00, and pandas as 7.0."""
    name = clean(cell)
    if (
        re.fullmatch(r"\d+[.,]0+|\d\.\d+e\+0\d", name)
        and (number := float(name.replace(",", "."))).is_integer()
    ):
        return str(int(number))
    return name


def _pixels(origin: str, line: int, cells: list[str]) -> np.ndarray:
    try:
        return np.array(cells, np.float32)
    except ValueError:
        bad = next((cell for cell in cells if not NUMBER.fullmatch(cell.strip())), None)
        if bad is not None:
            raise DigitryError(f"{origin}, line {line}: the pixel {bad!r} is not a number") from None
        return np.array([cell.replace(",", ".") for cell in cells], np.float32)
