"""The tables of many pages, joined where they have the same columns. Each row says where it came from."""

import pickle
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from io import SEEK_END, BytesIO
from typing import IO, NamedTuple

from digitry.reading.notation import Value
from digitry.reading.tables.results import DOUBT, Table, is_dash

ALIKE = 0.8
"""Headings that were read from pixels are the same if their letters are this similar."""
RECENT = 20
"""A table that matches no other exactly is compared with so many of the latest."""
PLACE = ["file", "page", "row"]

Merge = Sequence[int]
"""A merged cell's row and column, and how many of each it covers."""


class Record(NamedTuple):
    """All that is kept of a table until it is written. It is JSON data."""

    rows: list[list[str]]
    """As in the CSV."""
    values: list[list[Value | None]]
    header_rows: int
    merged: list[Merge]
    headings: list[str]
    named: bool
    """Whether the user has named columns, so that `headings` stand for the table's own rows of them."""
    doubts: list[str]

    @classmethod
    def of(cls, table: Table) -> "Record":
        spans = [(row, column, cell.row_span, cell.column_span) for row, column, cell in table.places()]
        merged: list[Merge] = [span for span in spans if span[2:] != (1, 1)]
        values = [[cell.value for cell in row] for row in table.cells]
        rows, named = table.marked_rows, any(table.names)
        return cls(rows, values, table.header_rows, merged, table.headings, named, list(table.doubts))

    @property
    def headed(self) -> bool:
        return self.named or self.header_rows > 0

    @property
    def kinds(self) -> list[bool | None]:
        """For each column, whether it holds numbers rather than words. None if that is not clear."""
        found = []
        for column in zip(*self.rows[self.header_rows :], strict=True):
            own = [any(map(str.isdigit, text)) for text in column if text.strip(DOUBT) and not is_dash(text)]
            found.append(True if own and all(own) else False if len(own) > 1 and not any(own) else None)
        return found


class Line(NamedTuple):
    """One row of a sheet. Cells with no value are text."""

    texts: Sequence[str | int]
    values: Sequence[Value | None] = ()
    heading: bool = False
    merged: Sequence[Merge] = ()
    """The merged cells that begin in it, with their rows counted from it."""


class Page(NamedTuple):
    file: str
    page: int
    record: Record | None
    flag: str = ""


@dataclass
class Group:
    """Tables with the same columns, of which `first` gives the heading."""

    first: Record | None
    kinds: list[bool | None]
    places: list[int] = field(default_factory=list)
    """Of its pages, in the ledger's file."""
    tables: int = 0

    @property
    def width(self) -> int:
        return len(self.first.headings) if self.first else 0

    def takes(self, record: Record, exact: bool) -> bool:
        if self.first is None or self.width != len(record.headings):
            return self.first is None
        if record.headed and self.first.headed:
            return all(map(str.__eq__ if exact else _same_heading, self.first.headings, record.headings))
        pairs = zip(self.kinds, record.kinds, strict=False)
        return all(own == its or None in (own, its) for own, its in pairs)


def _same_heading(first: str, second: str) -> bool:
    """A misread letter makes no other table, but another year does."""
    doubtful = DOUBT in first[:1] + second[:1]
    first, second = ("".join(text.removeprefix(DOUBT).casefold().split()) for text in (first, second))
    if first == second:
        return True
    digits = [list(filter(str.isdigit, text)) for text in (first, second)]
    return (
        doubtful
        and (digits[0] == digits[1] or not all(digits))
        and (
            SequenceMatcher(None, first, second).ratio() > ALIKE
            or first.startswith("column")
            or second.startswith("column")
        )
    )


class Ledger:
    """Keeps the tables in `file`, so that their number costs little memory.

    Those of one page stay apart and bare. If there are `several` pages, they are joined. With `exact`,
    only where their headings are equal, and not where one may be a misreading of the other.
    """

    def __init__(self, several: bool, file: IO[bytes] | None = None, exact: bool = False) -> None:
        self.several, self.groups, self._exact = several, list[Group](), exact
        self.ascii, self.merges_rows = True, False
        self._file, self._latest, self._by_heading = (
            file or BytesIO(),
            list[Group](),
            dict[tuple[str, ...], Group](),
        )

    def add(self, file: str, page: int | None, records: Sequence[Record], error: str | None = None) -> None:
        for record in records:
            group = self._group(record)
            if group.first is None or (record.headed and not group.first.headed):
                group.first = record._replace(rows=record.rows[: record.header_rows], values=[])
                group.kinds = record.kinds
            group.tables += 1
            self.ascii &= all(text.isascii() for row in (*record.rows, record.headings) for text in row)
            self.merges_rows |= any(rows > 1 for _, _, rows, _ in record.merged)
            self._keep(group, Page(file, page or 1, record, "; ".join(record.doubts)))
        if not records and self.several:
            group = self._latest[-1] if self._latest else self._new_group()
            self._keep(group, Page(file, page or 1, None, f"error: {error}" if error else "no table"))

    def _new_group(self) -> Group:
        self.groups.append(Group(None, []))
        return self.groups[-1]

    def _group(self, record: Record) -> Group:
        if not self.several:
            return self._new_group()
        group = self._by_heading.get(tuple(record.headings)) if record.headed else None
        group = (
            group
            or next((own for own in reversed(self._latest) if own.takes(record, self._exact)), None)
            or self._new_group()
        )
        if record.headed:
            self._by_heading[tuple(record.headings)] = group
        return group

    def _keep(self, group: Group, page: Page) -> None:
        self._latest = [*(own for own in self._latest[-RECENT:] if own is not group), group]
        group.places.append(self._file.seek(0, SEEK_END))
        pickle.dump(page, self._file)

    def _pages(self, group: Group) -> Iterator[Page]:
        for place in group.places:
            self._file.seek(place)
            yield pickle.load(self._file)

    @property
    def tables(self) -> int:
        return sum(group.tables for group in self.groups)

    def _misfits(self) -> list[str]:
        """For each group: what to say if most tables are of one form, and it may be a misreading of that."""
        usual = max(self.groups, key=lambda group: group.tables, default=None)
        if not self.several or not usual or not usual.first or 2 * usual.tables <= self.tables:
            return [""] * len(self.groups)
        known = Counter(usual.first.headings)

        def misfit(first: Record | None) -> bool:
            if not first or len(first.headings) == usual.width:
                return False
            return not first.headed or 2 * (known & Counter(first.headings)).total() > len(first.headings)

        return [
            f"column count differs: {own.width}, not {usual.width}" * misfit(own.first) for own in self.groups
        ]

    def misfits(self) -> Iterator[Page]:
        for group, flag in zip(self.groups, self._misfits(), strict=True):
            yield from (
                page._replace(flag=flag) for page in (self._pages(group) if flag else ()) if page.record
            )

    def sheets(self, flat: bool) -> Iterator[Iterator[Line]]:
        """The lines of each group. With `flat`, joined tables have one line of headings, as CSV should."""
        for group, misfit in zip(self.groups, self._misfits(), strict=True):
            yield self._joined(group, misfit, flat) if self.several else self._bare(group)

    def csv_rows(self) -> Iterator[Sequence[str | int]]:
        """A block for each group, with an empty line between them."""
        for number, lines in enumerate(self.sheets(flat=True)):
            yield from [()] * (number > 0)
            yield from (line.texts for line in lines)

    def _bare(self, group: Group) -> Iterator[Line]:
        for page in self._pages(group):
            assert page.record is not None
            if page.record.named:
                yield Line(page.record.headings, heading=True)
            yield from _lines(page.record, page.record.header_rows * page.record.named)

    def _joined(self, group: Group, misfit: str, flat: bool) -> Iterator[Line]:
        first = group.first
        if first and first.header_rows > 1 and not (flat or first.named):
            for number, line in enumerate(_lines(first, 0)):
                yield _between([name * (not number) for name in PLACE], line, "flag" * (not number))
        else:
            yield Line([*PLACE, *(first.headings if first else ()), "flag"], heading=True)
        for file, page, record, flag in self._pages(group):
            if record is None:
                yield Line([file, page, "", *[""] * group.width, flag])
                continue
            flag = "; ".join(filter(None, (misfit, flag)))
            for number, line in enumerate(_lines(record, record.header_rows), record.header_rows + 1):
                yield _between([file, page, number], line, flag)


def _lines(record: Record, start: int) -> Iterator[Line]:
    merged: dict[int, list[Merge]] = {}
    for top, *rest in record.merged:
        merged.setdefault(top, []).append((0, *rest))
    for number, row in enumerate(record.rows[start:], start):
        heading = number < record.header_rows
        yield Line(row, () if heading else record.values[number], heading, merged.get(number, ()))


def _between(place: Sequence[str | int], line: Line, flag: str) -> Line:
    merged = [(row, column + len(place), *size) for row, column, *size in line.merged]
    return Line([*place, *line.texts, flag], [*[None] * len(place), *line.values], line.heading, merged)


def records(tables: Sequence[Table]) -> list[Record]:
    return list(map(Record.of, tables))
