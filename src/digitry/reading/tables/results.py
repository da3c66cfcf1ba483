"""What `read_tables` gives back."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import TYPE_CHECKING, Any

from digitry.errors import DigitryError
from digitry.reading.notation import Value
from digitry.reading.results import Box
from digitry.reading.tables.values import Amount, amounts, written

if TYPE_CHECKING:
    import pandas

DOUBT = "?"


@dataclass(frozen=True)
class Cell:
    """One cell. `text` is the best guess at what is written, sure or not, and `value` is its number.

    A merged cell stands at its top left place. The other places that it covers are empty.
    """

    text: str
    value: Value | None
    confidence: float
    sure: bool
    ink: bool
    """Whether anything is written in it."""
    box: Box
    unit: str | None = None
    row_span: int = 1
    column_span: int = 1

    @property
    def marked(self) -> str:
        """As in the CSV: an unsure text starts with `?`, so writing that went unread is `?` alone."""
        return self.text if self.sure else DOUBT + self.text

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "box": [list(corner) for corner in self.box]}


@dataclass(frozen=True)
class Table:
    """The cells of a table by rows, all equally long. A picture with no table gives no rows."""

    cells: tuple[tuple[Cell, ...], ...] = ()
    ruled: bool = False
    """Whether lines part both its rows and its columns."""
    header_rows: int = 0
    box: Box = ()
    doubts: tuple[str, ...] = ()
    """What is unsure about its structure, in words."""
    names: tuple[str, ...] = ()
    """What the user calls its columns, from the left."""

    @property
    def rows(self) -> list[list[str]]:
        return [[cell.text for cell in row] for row in self.cells]

    @property
    def marked_rows(self) -> list[list[str]]:
        return [[cell.marked for cell in row] for row in self.cells]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.cells), len(self.cells[0]) if self.cells else 0

    @property
    def text(self) -> str:
        """The rows as lines, with tabs between the cells; `""` if nothing was read."""
        return "\n".join(map("\t".join, self.rows)) if any(map(any, self.rows)) else ""

    @property
    def confidence(self) -> float:
        """That of the most doubtful cell."""
        return min(cell.confidence for row in self.cells for cell in row) if self.text else 0.0

    @property
    def sure(self) -> bool:
        return bool(self.text) and not self.doubts and all(cell.sure for row in self.cells for cell in row)

    @property
    def headings(self) -> list[str]:
        """One name for each column: the user's, or else all the headings above it, or else `column 3`."""
        above: list[list[Cell]] = [[] for _ in range(self.shape[1])]
        for _, column, cell in self.places(self.header_rows):
            for own in above[column : column + cell.column_span]:
                own.append(cell)
        found = [
            DOUBT * any(cell.text and not cell.sure for cell in own)
            + " ".join(cell.text for cell in own if cell.text)
            for own in above
        ]
        given = [*self.names, *[""] * len(found)]
        return [given[number] or name or f"column {number + 1}" for number, name in enumerate(found)]

    def places(self, rows: int | None = None) -> Iterator[tuple[int, int, Cell]]:
        """Each cell of the first `rows` with its row and its column, counted from 0."""
        return (
            (row, column, cell)
            for row, own in enumerate(self.cells[:rows])
            for column, cell in enumerate(own)
        )

    def uncovered(self) -> Iterator[Cell]:
        """The cells, without the places that a merged one covers."""
        covered: set[tuple[int, int]] = set()
        for row, column, cell in self.places():
            if (row, column) not in covered:
                yield cell
                covered.update(
                    product(range(row, row + cell.row_span), range(column, column + cell.column_span))
                )

    def ambiguous(self) -> Iterator[Cell]:
        """The cells of the body, such as 1,234, that have no value since their comma may mean two things."""
        cells = (cell for row in self.cells[self.header_rows :] for cell in row if cell.value is None)
        return (
            cell
            for cell in cells
            if (own := written(cell.text)) and len(own.choices) > 1 and not own.bracketed
        )

    def corrected(self, typed: Mapping[tuple[int, int], str]) -> "Table":
        """With what a person has typed for some rows and columns, which is sure, and with new values."""
        cells = [list(row) for row in self.cells]
        for row, column, cell in self.places():
            if (row, column) in typed:
                text = typed[row, column].strip()
                cells[row][column] = replace(
                    cell, text=text, value=None, unit=None, confidence=1.0, sure=True
                )
        found = amounts([[cell.text for cell in row] for row in cells], self.header_rows)
        return replace(
            self, cells=tuple(tuple(map(_valued, *pair)) for pair in zip(cells, found, strict=True))
        )

    def to_pandas(self, *, unsure: bool = False) -> "pandas.DataFrame":
        """The body under its `headings`. An empty cell is missing, and so is an unsure one unless `unsure`.

        A column is numeric if all that it holds are numbers and dashes. Otherwise it has the texts.
        """
        try:
            import pandas
        except ImportError as error:
            raise DigitryError("to_pandas needs pandas: pip install pandas") from error
        columns = []
        for column in range(self.shape[1]):
            cells = [row[column] for row in self.cells[self.header_rows :]]
            taken = [cell if cell.text and (cell.sure or unsure) else None for cell in cells]
            filled = [cell for cell in taken if cell and not is_dash(cell.text)]
            numeric = all(cell.value is not None and not is_code(cell.text) for cell in filled)
            own = [cell and (cell.value if numeric else cell.text) for cell in taken]
            columns.append(pandas.to_numeric(pandas.Series(own)) if numeric else pandas.Series(own))
        return pandas.DataFrame(dict(enumerate(columns))).set_axis(self.headings, axis="columns")

    def __repr__(self) -> str:
        unsure = sum(not cell.sure for row in self.cells for cell in row)
        return f"<Table of {self.shape[0]}×{self.shape[1]} cells, {unsure} unsure>"

    def to_dict(self) -> dict[str, Any]:
        return {
            **{name: getattr(self, name) for name in ("text", "confidence", "sure", "ruled", "header_rows")},
            "doubts": list(self.doubts),
            "box": [list(corner) for corner in self.box],
            "headings": self.headings,
            "rows": self.rows,
            "cells": [[cell.to_dict() for cell in row] for row in self.cells],
        }


class Tables(list[Table]):
    """The tables of one page, in reading order."""

    @property
    def largest(self) -> Table:
        """The one with the most cells, or an empty table."""
        return max(self, key=lambda table: table.shape[0] * table.shape[1], default=Table())

    @property
    def sure(self) -> bool:
        return bool(self) and all(table.sure for table in self)

    def to_dict(self) -> dict[str, Any]:
        """`sure` and `confidence` are the whole page's, and the rest but `tables` is the largest table's."""
        largest, tables = self.largest, [table.to_dict() for table in self]
        own = next((found for table, found in zip(self, tables, strict=True) if table is largest), None)
        return {
            **{
                name: (own or largest.to_dict())[name]
                for name in ("text", "ruled", "header_rows", "rows", "cells")
            },
            "confidence": min((table["confidence"] for table in tables), default=0.0),
            "sure": self.sure,
            "tables": tables,
        }


def _valued(cell: Cell, amount: Amount) -> Cell:
    return cell if cell.value is not None else replace(cell, value=amount.value, unit=amount.unit)


def is_dash(text: Sequence[str]) -> bool:
    return bool(text) and all(character in "-‐‑‒–—―−" for character in text)


def is_code(text: str) -> bool:
    """Whether a number has zeros in front, which a spreadsheet would drop."""
    digits = text.lstrip("+-")
    return digits[:1] == "0" and digits[1:2].isdigit()
