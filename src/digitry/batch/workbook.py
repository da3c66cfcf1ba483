"""Tables as an Excel workbook, with every cell as it was written."""

import io
import re
from collections.abc import Iterable

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from digitry.batch.csv_output import encoded
from digitry.errors import DigitryError
from digitry.reading.table_results import DOUBT, Cell

# What a spreadsheet can show just as it stands, given the number of decimals.
PLAIN_NUMBER = re.compile(r"(?!-0\.?0*$)-?(?:0|[1-9][0-9]*)(?:\.([0-9]+))?")
MOST_DIGITS = 15
UNSURE = {"bg_color": "#FFE699"}

Rows = Iterable[Iterable[Cell | str | int]]


def workbook_bytes(rows: Rows, labels: int = 0, heading: bool = False) -> bytes:
    """One sheet. `-7.20` is a number, `007` and `1/2` stay text, and what starts with `?` is highlighted.

    The first `labels` columns, and the first row if it is a `heading`, are text whatever they say.
    """
    content = io.BytesIO()
    try:
        with xlsxwriter.Workbook(content, {"constant_memory": True}) as book:
            _fill(book, rows, labels, heading)
    except FileCreateError as error:  # The rows wait in temporary files.
        raise DigitryError(f"the workbook cannot be put together: {error}") from error
    return content.getvalue()


def _fill(book: xlsxwriter.Workbook, rows: Rows, labels: int, heading: bool) -> None:
    sheet = book.add_worksheet("Table")
    unsure, bold = book.add_format(UNSURE), book.add_format({"bold": True})
    decimals = [
        book.add_format({"num_format": ("0." + "0" * count).rstrip(".")}) for count in range(MOST_DIGITS)
    ]
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    sheet.freeze_panes(int(heading), 0)
    widths: dict[int, int] = {}
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            text = cell.marked if isinstance(cell, Cell) else encoded(str(cell)).decode()
            widths[column], number = max(widths.get(column, 6), len(text)), PLAIN_NUMBER.fullmatch(text)
            if not text:
                continue
            if column < labels or (heading and not row):
                refused = sheet.write_string(row, column, text, bold if heading and not row else None)
            elif number and sum(map(str.isdigit, text)) <= MOST_DIGITS:
                refused = sheet.write_number(row, column, float(text), decimals[len(number[1] or "")])
            else:
                refused = sheet.write_string(row, column, text, unsure if text.startswith(DOUBT) else None)
            if refused:
                raise DigitryError("the table is too large for a workbook; write it as CSV")
    for column, width in widths.items():
        sheet.set_column(column, column, min(width, 50) + 2)
