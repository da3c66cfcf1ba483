"""CSV that is safe to open in a spreadsheet."""

import codecs
import csv
import io
import os
import re
from collections.abc import Iterable

from digitry.files import replacing

# A sign before a plain number is harmless: -7.2, +1,234.50, -1e-05, -$5, -12%. So are dashes alone.
SIGNED_NUMBER = re.compile(
    r"-+|[-+][$£€¥]? ?([0-9]+|(?=[.,][0-9]))([., ][0-9]+)*([eE][-+]?[0-9]+)?( ?[%€£°])?"
)
# Spreadsheets set to semicolons start a new cell after one, whatever the quotes say.
FORMULA_START = re.compile(r"(^|(?<=[;\t\r\n]))(?=[\s\"]*[-+=@＝＋－＠])")


def safe_cell(value: object) -> str:
    """A cell that no spreadsheet runs as a formula: `=1+1` becomes `'=1+1`, and `-7.2` stays a number."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    text = str(value)
    return text if SIGNED_NUMBER.fullmatch(text) else FORMULA_START.sub("'", text)


def csv_line(cells: Iterable[object]) -> str:
    """One row of CSV, without a line ending."""
    line = io.StringIO()
    csv.writer(line).writerow(map(safe_cell, cells))
    return line.getvalue().removesuffix("\r\n")


def write_csv(path: str | os.PathLike[str], rows: Iterable[Iterable[object]], marked: bool = False) -> None:
    """A `marked` file starts with a byte order mark, without which spreadsheets garble its accents."""
    with replacing(path) as file:
        file.write(codecs.BOM_UTF8 * marked)
        file.writelines(encoded(csv_line(row) + "\n") for row in rows)


def encoded(text: str) -> bytes:
    """UTF-8. A file's name that is not text is escaped as JSON would escape it."""
    return text.encode(errors="backslashreplace")
