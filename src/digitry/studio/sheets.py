"""Tables with corrections put in, as files to download."""

import codecs
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from fastapi import Response

from digitry.batch.csv import csv_line, encoded
from digitry.batch.tables import Ledger, records
from digitry.batch.workbook import workbook_bytes
from digitry.reading.tables.results import Cell, Table

Format = Literal["csv", "xlsx"]
WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def revised(table: Mapping[str, Any], typed: Mapping[tuple[int, int], str]) -> Table:
    """A table from its JSON. What was `typed` for a row and a column is sure."""
    cells = tuple(tuple(Cell(**cell) for cell in row) for row in table["cells"])
    doubts = tuple(table.get("doubts", ()))
    return Table(cells, header_rows=table.get("header_rows", 0), doubts=doubts).corrected(typed)


def one_page(tables: list[Table], format: Format) -> Response:
    ledger = Ledger(several=False)
    ledger.add("", None, records(tables))
    return _file(ledger, format)


def many_tables(pages: Iterable[tuple[str, int | None, Table]], format: Format) -> Response:
    """One file, in which each row names its file and page."""
    ledger = Ledger(several=True)
    for name, page, table in pages:
        ledger.add(name, page, records([table]))
    return _file(ledger, format)


def _file(ledger: Ledger, format: Format) -> Response:
    if format == "xlsx":
        return Response(workbook_bytes(ledger), media_type=WORKBOOK)
    content = encoded("".join(f"{csv_line(row)}\n" for row in ledger.csv_rows()))
    return Response(codecs.BOM_UTF8 * (not ledger.ascii) + content, media_type="text/csv")
