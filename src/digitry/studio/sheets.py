"""Tables with corrections put in, as files to download."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from fastapi import Response

from digitry.batch.csv_output import csv_line
from digitry.batch.stream import Outcome
from digitry.batch.tables import Ledger
from digitry.batch.workbook import workbook_bytes
from digitry.reading.table_results import Cell, Table

Format = Literal["csv", "xlsx"]
WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def revised(cells: Sequence[Sequence[Mapping[str, Any]]], typed: Mapping[tuple[int, int], str]) -> Table:
    """A table from its JSON `cells`. What was `typed` for a row and a column is sure."""
    rows = [[Cell(**cell) for cell in row] for row in cells]
    for row, line in enumerate(rows):
        for column, cell in enumerate(line):
            if (row, column) in typed:
                line[column] = replace(cell, text=typed[row, column].strip(), confidence=1.0, sure=True)
    return Table(tuple(map(tuple, rows)))


def one_table(table: Table, format: Format) -> Response:
    return _file(table.marked_rows, format)


def many_tables(pages: Iterable[tuple[str, int | None, Table]], format: Format) -> Response:
    """One file, in which each row names its file and page."""
    ledger = Ledger()
    for name, page, table in pages:
        ledger.add(Outcome(name, result=table, page=page))
    return _file(ledger.rows(), format, labels=1, heading=True)


def _file(rows: Iterable[Sequence[str | int]], format: Format, **layout: Any) -> Response:
    if format == "xlsx":
        return Response(workbook_bytes(rows, **layout), media_type=WORKBOOK)
    return Response("".join(f"{csv_line(row)}\n" for row in rows), media_type="text/csv")
