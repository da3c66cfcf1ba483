"""Tables as an Excel workbook: numbers are numbers, and every cell looks as it was written."""

import io
import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from digitry.batch.csv import encoded
from digitry.batch.tables import Ledger, Line, Record
from digitry.errors import DigitryError
from digitry.reading.notation import Value
from digitry.reading.tables.results import DOUBT, Cell, Table, is_code

FIGURES = re.compile(r"(?P<before>\D*?)(?P<figures>[.,·]?\d(?:[\d.,·'’\s]*\d)?)(?P<after>\D*)")
POWER = re.compile(r"(?P<mantissa>[\d.,]*)(?:[eE][-+−]?\d+|\s*[×x]?\s*10(?:\^[-+]?\d+|[⁺⁻⁰¹²³⁴-⁹]+))$")
MOST_DIGITS = 15
"""A spreadsheet keeps no more."""
MOST_OPEN_SHEETS = 100
"""Each sheet that is written row by row holds a file open."""
WIDEST = 50
UNSURE, HEADING = {"bg_color": "#FFE699"}, {"bold": True, "text_wrap": True, "valign": "bottom"}


def workbook_bytes(table: Table | Sequence[Sequence[Cell]] | Ledger) -> bytes:
    """A sheet for a table, for the rows of its cells, or for each group of a ledger.

    `1,234.50`, `12%` and `(402)` are numbers. `007` and `1/2` stay text. What starts with `?` is highlighted.
    """
    if isinstance(table, Ledger):
        ledger = table
    else:
        ledger = Ledger(several=False)
        ledger.add(
            "", None, [Record.of(table if isinstance(table, Table) else Table(tuple(map(tuple, table))))]
        )
    content = io.BytesIO()
    # Rows that are written out one by one cannot be merged with one another.
    streamed = len(ledger.groups) <= MOST_OPEN_SHEETS and not ledger.merges_rows
    try:
        with xlsxwriter.Workbook(content, {"constant_memory": streamed}) as book:
            writer = _Writer(book)
            for number, lines in enumerate(ledger.sheets(flat=False), 1):
                writer.fill("Table" if len(ledger.groups) == 1 else f"Table {number}", lines)
    except FileCreateError as error:  # The rows wait in temporary files.
        raise DigitryError(f"the workbook cannot be put together: {error}") from error
    return content.getvalue()


def _literal(text: str) -> str:
    return "".join(f'"{part}"' if part != '"' else '\\"' for part in re.findall(r'"|[^"]+', text))


def number_format(text: str, value: Value) -> tuple[float, str] | None:
    """The number to store for a cell, and the format that shows it as written. None if it must stay text.

    >>> [number_format(*cell) for cell in (("$1,234.50", 1234.5), ("12.5%", 12.5), ("(402)", -402))]
    [(1234.5, '"$"#,##0.00'), (0.125, '0.0%'), (-402, '0;"("0")"')]
    """
    if power := POWER.search(text):
        decimals = len(re.split("[.,]", power["mantissa"] + ".")[1])
        return value, ("0." + "0" * decimals).rstrip(".") + "E+00"
    match = FIGURES.fullmatch(text)
    if match is None or any(map(str.isnumeric, match["before"] + match["after"])):
        return value, "General"
    figures, digits = match["figures"], "".join(filter(str.isdigit, match["figures"]))
    if is_code(figures) or len(digits) > MOST_DIGITS or (not value and set("-−(") & set(text)):
        return None
    last = re.split(r"\D", figures)[-1]
    decimals = (
        len(last)
        if last != figures and abs(value) != int(digits)
        else len(last) * (not value and last != figures)
    )
    grouped = len(re.findall(r"\D", figures)) > bool(decimals)
    whole = "#,##0" if grouped else "0" if figures[0].isdigit() else "#"
    shape = whole + ("." + "0" * decimals) * bool(decimals)
    before, percent, after = _literal(match["before"]), "", match["after"]
    if "%" in after:
        space, percent, after = after.partition("%")
        value, percent = (
            float(f"{value}e-2") if "e" not in str(value) else value / 100,
            _literal(space) + percent,
        )
    look = before + shape + percent + _literal(after)
    if value >= 0:
        return value, look
    unsigned = re.sub(r"[-−–()]", "", look).replace('""', "")
    return value, unsigned if match["before"] == "-" else f"{unsigned};{look}"


class _Writer:
    def __init__(self, book: xlsxwriter.Workbook) -> None:
        self.book, self.style = book, cache(self._style)

    def _style(
        self, look: str = "General", heading: bool = False, unsure: bool = False, merged: bool = False
    ) -> Any:
        centred = {"align": "center"} if heading else {"valign": "top"}
        parts = (
            {"num_format": look},
            HEADING if heading else {},
            UNSURE if unsure else {},
            centred if merged else {},
        )
        return self.book.add_format({name: setting for part in parts for name, setting in part.items()})

    def fill(self, name: str, lines: Iterable[Line]) -> None:
        sheet = self.book.add_worksheet(name)
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        widths: dict[int, int] = {}
        for row, line in enumerate(lines):
            if line.heading:
                sheet.freeze_panes(row + 1, 0)
            spans = {column: (rows, columns) for _, column, rows, columns in line.merged}
            for column, (rows, columns) in spans.items():
                sheet.merge_range(row, column, row + rows - 1, column + columns - 1, "", self.style())
            for column, cell in enumerate(line.texts):
                if not (text := encoded(str(cell)).decode()):
                    continue
                if spans.get(column, (1, 1))[1] == 1:
                    needed = max(map(len, text.split()), default=0) if line.heading else len(text)
                    widths[column] = max(widths.get(column, 6), needed)
                value = (
                    cell
                    if isinstance(cell, int)
                    else line.values[column]
                    if column < len(line.values)
                    else None
                )
                unsure, merged = text.startswith(DOUBT), column in spans
                if value is not None and not unsure and (number := number_format(text, value)):
                    refused = sheet.write_number(row, column, number[0], self.style(number[1], merged=merged))
                else:
                    refused = sheet.write_string(
                        row, column, text, self.style("General", line.heading, unsure, merged)
                    )
                if refused:
                    raise DigitryError("the table is too large for a workbook; write it as CSV")
        for column, width in widths.items():
            sheet.set_column(column, column, min(width, WIDEST) + 2)
