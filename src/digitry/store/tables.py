"""The text formats of data sets: label files, and CSVs of class-then-pixels."""

import csv
import io
import itertools
import operator
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO

import numpy as np

from digitry.errors import DigitryError
from digitry.imaging.folders import is_picture
from digitry.store.arrays import check_count, check_unpacked_size, from_arrays
from digitry.store.dataset import Dataset

DELIMITERS = "\t;,|"
LABEL_HEADINGS = ("label", "text", "class", "digit", "target", "value", "number", "reading", "y")
INDEX_HEADINGS = ("", "id", "index")
"""Of a first column of row numbers, as pandas writes it."""
SUMMARY_ROWS = ("total", "totals", "grand total", "sum", "average", "mean")
# Titles and headings may come before the data, within this many lines.
HEAD_LINES = 50
# In characters.
MAX_ROW, MAX_LABEL_FILE = 1 << 24, 1 << 28
BYTES = {str(value): value for value in range(256)}
NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)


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
    lines = iter(lambda: text.readline(MAX_ROW + 1), "")
    start, length = 1, 0

    def measured(line: str) -> str:
        nonlocal length
        if (length := length + len(line)) > MAX_ROW:  # Within quotes, a row goes on over any number of lines.
            raise csv.Error(f"the row is over the limit of {MAX_ROW:,} characters")
        return line

    try:
        head = list(itertools.islice(lines, HEAD_LINES))
        every = map(measured, itertools.chain(head, lines))
        reader = csv.reader(every, delimiter=_delimiter(head), skipinitialspace=True)
        for cells in reader:
            while cells and not cells[-1].strip():
                cells.pop()
            if cells and not (len(cells) == 1 and cells[0].startswith("#") and not is_picture(cells[0])):
                yield Row(start, cells)
            start, length = reader.line_num + 1, 0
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


def read_labels(origin: str, table: Iterable[Row]) -> list[tuple[int, str, str]]:
    """The line, file name and label of each row of a label file.

    The file column is the one that names pictures. The label column is the only other one, or else the one
    with a heading such as `label` or `text`. Labels are text, so `007` stays `007`.
    """
    rows = _held(origin, table)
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
        labelled.append((row.line, name, _as_read(label)))
    return labelled


def _held(origin: str, table: Iterable[Row]) -> list[Row]:
    rows, size = [], 0
    for row in table:
        rows.append(row)
        check_count(origin, len(rows) - HEAD_LINES)
        if (size := size + len(row.cells) + sum(map(len, row.cells))) > MAX_LABEL_FILE:
            raise DigitryError(f"{origin}: is over the limit of {MAX_LABEL_FILE:,} characters")
    return rows


def _as_read(label: str) -> str:
    """A number as a reader gives it, where a spreadsheet has set a typographic minus or space."""
    return re.sub(r"(?<=\d)\s(?=\d)", " ", re.sub(r"^[−–](?=[.,]?\d)", "-", label))


def _label_column(origin: str, headings: list[str], body: list[Row], file_column: int) -> int:
    filled = {column for row in body for column, cell in enumerate(row.cells) if cell.strip()} - {file_column}
    # A title is no row of headings, and a row with more cells than headings has an unquoted delimiter.
    headed = len(headings) > max(file_column, *filled, 0)
    named = [headings.index(name) for name in LABEL_HEADINGS if headed and name in headings]
    if named := [column for column in named if column != file_column]:
        filled &= {named[0]}
    elif headed and len(filled) > 1 and headings[0] in INDEX_HEADINGS:
        filled -= {0}
    if not filled:
        advice = (
            f"its column {headings[named[0]]!r} is empty"
            if named
            else "part the columns with tabs, commas or semicolons"
        )
        raise DigitryError(f"{origin}: has no labels; {advice}")
    if len(filled) == 1:
        return min(filled)
    widest = max(body, key=lambda row: len(row.cells))
    raise DigitryError(
        f"{origin}, line {widest.line}: cannot tell which of {widest.cells[:6]} is the label; "
        "head its column 'label', and put quotes round a label that holds a comma"
    )


def read_pixel_rows(origin: str, rows: Iterator[Row]) -> Dataset:
    """Read a table with one picture a row: its class, then the pixels of a square, row by row."""
    headings, first = _find_start(origin, rows)
    width = len(first.cells)
    label_column, pixel_columns = _layout(headings if len(headings) >= width else [], width)
    take_pixels = operator.itemgetter(*pixel_columns)
    least_width = 1 + max(label_column, *pixel_columns)
    labels, pictures, size = [], [], 0
    for row in itertools.chain([first], rows):
        where = f"{origin}, line {row.line}"
        if not least_width <= len(row.cells) <= max(width, len(headings)):
            raise DigitryError(f"{where}: has {len(row.cells)} values, but should have {least_width}")
        labels.append(_class_name(where, row.cells[label_column]))
        pictures.append(_pixels(where, take_pixels(row.cells)))
        check_count(origin, len(labels))
        check_unpacked_size(origin, size := size + 4 * (width + len(labels[-1])))
    return from_arrays(origin, np.array(pictures, np.float32), np.array(labels, object))


def _find_start(origin: str, rows: Iterator[Row]) -> tuple[list[str], Row]:
    """The first row of numbers, and the widest row above it, which holds the headings."""
    headings: list[str] = []
    for row in itertools.islice(rows, HEAD_LINES):
        cells = [clean(cell).lower() for cell in row.cells]
        numbers = sum(bool(NUMBER.fullmatch(cell)) for cell in cells)
        # pandas heads unnamed columns 0, 1, 2…
        inner = cells[2:-1]
        counting = len(inner) > 4 and inner in (list(map(str, range(n, n + len(inner)))) for n in range(3))
        if len(cells) > 4 and numbers > len(cells) / 2 and not counting:
            return headings, row
        headings = max(headings, cells, key=len)
    raise DigitryError(
        f"{origin}: {'holds no data' if headings else 'is empty'}; "
        "each line needs a picture's file name and its label, or a class and its pixels"
    )


def _layout(headings: list[str], width: int) -> tuple[int, list[int]]:
    """The class's column, and the pixels' columns in the order of their headings: `pixel7`, `1x28`, `7`."""
    start = int(bool(headings) and headings[0] in INDEX_HEADINGS)
    label = next((headings.index(name) for name in LABEL_HEADINGS if name in headings), start)
    numbered = {
        column: re.findall(r"\d{1,9}", name) for column, name in enumerate(headings) if column != label
    }
    pixels = [column for column, numbers in numbered.items() if numbers]
    if len(pixels) < 4:
        return label, [column for column in range(start, width) if column != label]
    return label, sorted(pixels, key=lambda column: list(map(int, numbered[column])))


def _class_name(where: str, cell: str) -> str:
    """A class as text. `numpy.savetxt` writes 7 as 7.000000000000000000e+00, and pandas as 7.0."""
    name = clean(cell)
    if not name or name.lower().rstrip(":") in SUMMARY_ROWS:
        raise DigitryError(f"{where}: {name!r} is not a class; delete the row, or give its class")
    whole = re.fullmatch(r"\d{1,9}[.,]0+|\d\.\d+e\+0\d", name)
    return f"{float(name.replace(',', '.')):.15g}" if whole else name


def _pixels(where: str, cells: Sequence[str]) -> np.ndarray:
    with suppress(KeyError):  # The usual case, for which looking up is several times faster than parsing.
        return np.frombuffer(bytes(map(BYTES.__getitem__, cells)), np.uint8)
    with suppress(ValueError), np.errstate(over="ignore"):
        if np.isfinite(pixels := np.array(cells, np.float32)).all():
            return pixels
    cells = [unicodedata.normalize("NFKC", cell).replace("−", "-") for cell in cells]
    for cell in cells:
        if not NUMBER.fullmatch(cell.strip()) or abs(float(cell.replace(",", "."))) > 1e38:
            raise DigitryError(f"{where}: the pixel {cell!r} is not a number")
    return np.array([cell.replace(",", ".") for cell in cells], np.float32)
