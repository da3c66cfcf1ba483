"""A table under review: its cells, what a person has said of them, and which are still in doubt."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from digitry.errors import DigitryError
from digitry.reading.patterns import Expectation
from digitry.reading.results import Box
from digitry.reading.tables.columns import Column, expect
from digitry.reading.tables.drafts import Entry
from digitry.reading.tables.results import Cell, Table
from digitry.reading.tables.values import written


class Place(NamedTuple):
    """A page's id, and a table, a row and a column of that page, each counted from 0."""

    page: int
    table: int = 0
    row: int = 0
    column: int = 0


class Slot(NamedTuple):
    """A cell. Its `key` stays with it wherever it moves, and names its sample."""

    key: str
    row: int
    column: int
    row_span: int
    column_span: int
    box: Box
    text: str = ""
    confidence: float = 1.0
    sure: bool = True
    answered: bool = False
    """Whether a person has typed or confirmed the text."""
    excused: bool = False
    """Whether they confirmed it though it breaks its column's pattern or range."""

    @property
    def rows(self) -> range:
        return range(self.row, self.row + self.row_span)

    @property
    def columns(self) -> range:
        return range(self.column, self.column + self.column_span)

    def emptied(self) -> "Slot":
        return Slot(self.key, self.row, self.column, self.row_span, self.column_span, self.box)


@dataclass(frozen=True)
class Sheet:
    """The slots cover every place of the grid once, and are in reading order."""

    slots: tuple[Slot, ...]
    columns: tuple[Column, ...]
    header_rows: int = 0
    doubts: tuple[str, ...] = ()
    """What is unsure about its structure, in words."""

    @classmethod
    def of(cls, table: Table, name: str) -> "Sheet":
        """Each key is `name`, and the row and the column in which the cell was read."""
        shown = set(map(id, table.uncovered()))
        slots = (
            Slot(
                *(f"{name}-{row + 1}-{column + 1}", row, column, cell.row_span, cell.column_span, cell.box),
                *(cell.text, cell.confidence, cell.sure),
            )
            for row, column, cell in table.places()
            if id(cell) in shown
        )
        names = [*table.names, *[""] * table.shape[1]][: table.shape[1]]
        return cls(tuple(slots), tuple(map(Column, names)), table.header_rows, table.doubts)

    @cached_property
    def shape(self) -> tuple[int, int]:
        return max((slot.rows.stop for slot in self.slots), default=0), len(self.columns)

    def at(self, row: int, column: int) -> Slot:
        """The cell that covers a place."""
        for slot in self.slots:
            if row in slot.rows and column in slot.columns:
                return slot
        raise DigitryError(f"row {row}, column {column}: is outside the table, whose shape is {self.shape}")

    @cached_property
    def expectations(self) -> list[Expectation]:
        return [column.expectation(Expectation()) for column in self.columns]

    def objection(self, slot: Slot) -> str:
        """How a cell breaks its column's pattern or range, in words. Empty if it does not, or is excused."""
        wanted = self.expectations[slot.column]
        if not wanted or slot.excused or slot.row < self.header_rows or _meets(slot.text, wanted):
            return ""
        if wanted.pattern and not _meets(slot.text, Expectation(wanted.pattern)):
            return f"does not fit the pattern {wanted.pattern}"
        ends = (("at least", wanted.minimum), ("at most", wanted.maximum))
        return "should be a number of " + " and ".join(
            f"{word} {end:.15g}" for word, end in ends if end is not None
        )

    def is_doubtful(self, slot: Slot) -> bool:
        return not slot.sure or bool(self.objection(slot))

    def doubtful(self) -> Iterator[Slot]:
        return filter(self.is_doubtful, self.slots)

    @cached_property
    def bare(self) -> Table:
        """The table without its values, which take most of the time."""
        cells: dict[tuple[int, int], Cell] = {}
        for slot in self.slots:
            if slot.row_span * slot.column_span > 1:
                covered = Cell("", None, 1.0, True, False, slot.box)
                cells |= dict.fromkeys(product(slot.rows, slot.columns), covered)
            sure = not self.is_doubtful(slot)
            cells[slot.row, slot.column] = Cell(
                *(slot.text, None, slot.confidence, sure, bool(slot.text) or not sure, slot.box, None),
                *(slot.row_span, slot.column_span),
            )
        height, width = self.shape
        return Table(
            tuple(tuple(cells[row, column] for column in range(width)) for row in range(height)),
            header_rows=self.header_rows,
            doubts=self.doubts,
            names=tuple(column.name for column in self.columns),
        )

    @property
    def table(self) -> Table:
        """As `read_tables` gives one, with every correction in it."""
        table = self.bare.corrected({})
        cells = [list(row) for row in table.cells]
        for row, column, cell in table.places():  # A range may settle what 1,234 means.
            wanted, number = self.expectations[column], cell.value is None and written(cell.text)
            if wanted and number and not number.bracketed and row >= self.header_rows:
                cells[row][column] = replace(cell, value=wanted.value(number.figures))
        return replace(table, cells=tuple(map(tuple, cells)))

    def with_slots(self, slots: list[Slot], **changes: Any) -> "Sheet":
        return replace(self, slots=tuple(sorted(slots, key=lambda slot: (slot.row, slot.column))), **changes)

    def to_json(self) -> dict[str, Any]:
        columns = list(map(vars, self.columns))
        return {
            "slots": self.slots,
            "columns": columns,
            "header_rows": self.header_rows,
            "doubts": self.doubts,
        }

    @classmethod
    def from_json(cls, kept: dict[str, Any]) -> "Sheet":
        slots = tuple(Slot._make((*own[:5], tuple(map(tuple, own[5])), *own[6:])) for own in kept["slots"])
        columns = tuple(Column(**column) for column in kept["columns"])
        return cls(slots, columns, kept["header_rows"], tuple(kept["doubts"]))


def _meets(text: str, expectation: Expectation) -> bool:
    """As in `digitry table --column`: an empty cell or a dash passes, and a word does not."""
    return expect(Entry(text, ink=bool(text)), expectation, numbers_only=True).sure
