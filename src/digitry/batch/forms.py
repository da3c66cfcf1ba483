"""The forms in which a batch gives its results: plain text, JSON and CSV."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from digitry.batch.csv import csv_line

if TYPE_CHECKING:
    from digitry.batch.stream import Outcome

    Lines = Callable[[Outcome], Sequence[str] | Iterator[str]]

# Control characters in a file's name would break a table's lines, or drive the terminal.
ESCAPES = {code: repr(chr(code))[1:-1] for code in [*range(32), *range(127, 160)]}

json_line = json.JSONEncoder(ensure_ascii=False).encode


def printable(text: str) -> str:
    return text.translate(ESCAPES)


def no_lines(outcome: "Outcome") -> list[str]:
    return []


@dataclass(frozen=True)
class Form:
    """How an outcome becomes `lines` of results, and `remarks` for the user where it is no error."""

    name: str
    lines: "Lines" = no_lines
    remarks: "Lines" = no_lines
    heading: str = ""
    kept: Callable[[Any], list[Any]] | None = None
    """Gives what is wanted of a page's tables, to be joined at the end."""


def _json(outcome: "Outcome") -> list[str]:
    return [json_line(outcome.to_dict())]


def _row(outcome: "Outcome") -> list[str]:
    result, cells = outcome.result, ["", "", "error"]
    if not outcome.error:
        cells = [
            " ".join(getattr(result, "plain", result.text).split()),
            f"{result.confidence:.3f}",
            "sure" if result.sure else "unsure",
        ]
    return ["\t".join(map(printable, [outcome.label, *cells]))]


def _sure_text(outcome: "Outcome") -> list[str]:
    """Only what is sure, so `$(digitry read meter.jpg)` is safe. Each number of a page stands alone."""
    result = outcome.result
    if outcome.error:
        return []
    if result.sure:
        return [getattr(result, "plain", result.text)]
    lines = ([part.plain for part in line if part.sure] for line in _lines_apart(result))
    return [" ".join(line) for line in lines if line]


def _lines_apart(result: Any) -> list[list[Any]]:
    """The lines of a reading whose parts each stand alone, as on a page."""
    return result.lines if getattr(result, "counts", None) else []


def _doubts(outcome: "Outcome") -> list[str]:
    result = outcome.result
    if not result.text:
        return [f"{outcome.file}: nothing to read"]
    parts = [part for line in _lines_apart(result) for part in line] or [result]
    return [
        f"{outcome.file}: unsure: {part.text} (confidence {part.confidence:.3f})"
        for part in parts
        if not part.sure
    ]


def table_remarks(outcome: "Outcome") -> Iterator[str]:
    if not outcome.result:
        yield f"{outcome.label}: no table found"
    for number, table in enumerate(outcome.result, 1):
        name = outcome.label + f", table {number}" * (len(outcome.result) > 1)
        if unsure := sum(not cell.sure for _, _, cell in table.places()):
            yield f"{name}: {unsure} of {table.shape[0] * table.shape[1]} cells unsure, marked with ?"
        elif not table.text:
            yield f"{name}: the table is empty"
        yield from (f"{name}: {doubt}" for doubt in table.doubts)
        if example := next(table.ambiguous(), None):
            yield f"{name}: whether the comma in {example.text} marks decimals is open; give --min or --max"


def _csv_form(
    columns: tuple[str, ...], parts: Callable[[Any], list[dict[str, Any]]], last: tuple[str, ...] = ()
) -> Form:
    """A row for each of a result's `parts`, and one for a picture that has none."""
    columns = ("file", *columns, "error", "page", *last)
    heading = csv_line(columns)
    return Form("csv", partial(_csv, columns, parts), heading=heading)


def _csv(
    columns: tuple[str, ...], parts: Callable[[Any], list[dict[str, Any]]], outcome: "Outcome"
) -> list[str]:
    rows = [{}] if outcome.error else parts(outcome.result) or [outcome.result.to_dict()]
    shared = {"file": outcome.file, "error": outcome.error, "page": outcome.page}
    return [csv_line([*map((row | shared).get, columns)]) for row in rows]


def _glyphs(result: Any) -> list[dict[str, Any]]:
    return [vars(result)]


def _numbers(reading: Any) -> list[dict[str, Any]]:
    return reading.to_rows()


def _cells(tables: Any) -> list[dict[str, Any]]:
    return [
        {**vars(cell), "text": cell.marked, "table": number, "row": row + 1, "column": column + 1}
        for number, table in enumerate(tables, 1)
        for row, column, cell in table.places()
    ]


JSON = Form("json", _json)
ROWS = Form("rows", _row)
SURE_TEXT = Form("text", _sure_text, _doubts)
GLYPHS_CSV = _csv_form(("text", "confidence", "sure"), _glyphs)
NUMBERS_CSV = _csv_form(
    ("name", "text", "value", "confidence", "sure"), _numbers, ("unit", "label", "position")
)
CELLS_CSV = _csv_form(("row", "column", "text", "value", "confidence", "sure"), _cells, ("table", "unit"))
