"""What can be done to a table, beyond typing in it. Each edit gives a new sheet.

Splitting, joining and dropping are written for rows. For columns, the sheet is mirrored in its diagonal.
"""

import secrets
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Literal

import numpy as np

from digitry.errors import DigitryError
from digitry.reading.boxes import points
from digitry.reading.patterns import Expectation
from digitry.reading.results import Box
from digitry.reading.tables.columns import Column
from digitry.reading.tables.geometry import as_boxes
from digitry.reading.tables.results import is_dash
from digitry.reading.tables.review.pictures import STEPS, Eyes, parting
from digitry.reading.tables.review.sheets import Sheet, Slot
from digitry.reading.tables.values import written

STRAY, STRAY_BESIDE_WORDS = 0.08, 0.005
"""The half of a cell with less than this share of its ink is empty. One of several words may be a dash."""
UNSURE = 0.5


class Edit:
    """It is applied at a row and a column. Whatever leaves a sheet with no cells drops it from its page."""

    def apply(self, sheet: Sheet, row: int, column: int, eyes: Eyes) -> Sheet:
        raise NotImplementedError

    def label(self, row: int, column: int) -> str:
        """What was done, as it would follow "Undo"."""
        raise NotImplementedError

    def suits(self, other: Sheet, sheet: Sheet, row: int) -> bool:
        """Whether the edit would mean the same in an `other` table."""
        return other.shape[1] == sheet.shape[1]


@dataclass(frozen=True)
class _LineEdit(Edit):
    what: Literal["row", "column"]

    def __post_init__(self) -> None:
        if self.what not in ("row", "column"):
            raise DigitryError(f"{self.what!r}: must be 'row' or 'column'")

    @property
    def across(self) -> bool:
        return self.what == "column"

    def suits(self, other: Sheet, sheet: Sheet, row: int) -> bool:
        """Where tables differ in length, the same number is not the same row, unless it is a heading."""
        aligned = self.across or other.shape == sheet.shape or row < min(other.header_rows, sheet.header_rows)
        return aligned and super().suits(other, sheet, row)

    def apply(self, sheet: Sheet, row: int, column: int, eyes: Eyes) -> Sheet:
        line = column if self.across else row
        slots = self._rows([self._turned(slot) for slot in sheet.slots], line, eyes)
        slots = [self._turned(slot) for slot in slots]
        if self.across:
            return sheet.with_slots(slots, columns=self._columns(sheet.columns, line))
        grown = sheet.with_slots(slots).shape[0] - sheet.shape[0]
        # A row that is joined with the first of the body stays a heading.
        inside = line < sheet.header_rows - isinstance(self, Join)
        return sheet.with_slots(slots, header_rows=sheet.header_rows + grown * inside)

    def _turned(self, slot: Slot) -> Slot:
        return _mirrored(slot) if self.across else slot

    def _rows(self, slots: list[Slot], row: int, eyes: Eyes) -> list[Slot]:
        raise NotImplementedError

    def _columns(self, columns: tuple[Column, ...], column: int) -> tuple[Column, ...]:
        raise NotImplementedError

    def _reread(self, slots: list[Slot], eyes: Eyes) -> list[Slot]:
        """A new cell is sure where the reader sees its text in it. One with none takes what it sees."""
        readings = eyes.read([self._turned(slot).box for slot in slots])
        checked = []
        for slot, reading in zip(slots, readings, strict=True):
            same = reading.text == "".join(slot.text.split())
            if reading.text and same:
                slot = slot._replace(text=reading.text, confidence=reading.confidence, sure=reading.sure)
            checked.append(slot._replace(text=slot.text or reading.text))
        return checked


class Drop(_LineEdit):
    """Take out a row or a column. A merged cell that reaches beyond it shrinks."""

    def label(self, row: int, column: int) -> str:
        return f"dropping {self.what} {(column if self.across else row) + 1}"

    def _rows(self, slots: list[Slot], row: int, eyes: Eyes) -> list[Slot]:
        return _without_row(slots, row)

    def _columns(self, columns: tuple[Column, ...], column: int) -> tuple[Column, ...]:
        return columns[:column] + columns[column + 1 :]


class Split(_LineEdit):
    """Make two of a row or a column, at the gap in its ink. The words go to the side on which they stand."""

    def label(self, row: int, column: int) -> str:
        return f"splitting {self.what} {(column if self.across else row) + 1}"

    def _rows(self, slots: list[Slot], row: int, eyes: Eyes) -> list[Slot]:
        parted = [slot for slot in slots if slot.rows == range(row, row + 1)]
        marks = [eyes.marks(self._turned(slot).box, self.across) for slot in parted]
        step = parting(marks)
        settled = [
            slot._replace(row=slot.row + (slot.row > row), row_span=slot.row_span + (row in slot.rows))
            for slot in slots
            if slot.rows != range(row, row + 1)
        ]
        unread: list[Slot] = []
        for slot, (ink, _) in zip(parted, marks, strict=True):
            boxes = _strips(slot.box, [0, step / STEPS, 1])
            halves = [slot._replace(box=boxes[0]), slot._replace(key=_new_key(), row=row + 1, box=boxes[1])]
            share = ink[:step].sum() / ink.sum() if ink.any() else 1.0
            stray = STRAY_BESIDE_WORDS if " " in slot.text else STRAY
            if min(share, 1 - share) < stray or (slot.sure and not slot.text):
                empty = int(share > 0.5)
                halves[empty] = halves[empty].emptied()
                settled += halves
                continue
            texts, wording = _divided(slot.text, share), _has_letters(slot.text)
            # A lone word, such as a heading above both, stays whole. A lone number is read anew.
            for half, text in zip(halves, texts or (slot.text * wording, ""), strict=True):
                fresh = half.emptied()._replace(text=text, confidence=UNSURE, sure=False)
                (settled if wording and not written(text) else unread).append(fresh)
        return settled + self._reread(unread, eyes)

    def _columns(self, columns: tuple[Column, ...], column: int) -> tuple[Column, ...]:
        return (*columns[: column + 1], Column(), *columns[column + 1 :])


class Join(_LineEdit):
    """Make one of a row or a column and the next."""

    def label(self, row: int, column: int) -> str:
        line = (column if self.across else row) + 1
        return f"joining {self.what}s {line} and {line + 1}"

    def _rows(self, slots: list[Slot], row: int, eyes: Eyes) -> list[Slot]:
        if not any(slot.rows.stop > row + 1 for slot in slots):
            raise DigitryError(f"{self.what} {row + 1} is the last, so there is none to join it with")
        # Cells that meet but are not equally wide are first taken apart.
        uppers = {slot.columns for slot in slots if slot.rows.stop == row + 1}
        lowers = {slot.columns for slot in slots if slot.row == row + 1}
        odd = [
            slot
            for slot in slots
            if row + 1 in (slot.row, slot.rows.stop) and slot.columns in uppers ^ lowers
        ]
        slots = [part for slot in slots for part in (_apart(slot, slots) if slot in odd else [slot])]
        below = {slot.column: slot for slot in slots if slot.row == row + 1}
        settled, unread = list[Slot](), list[Slot]()
        for slot in slots:
            if slot.rows.stop == row + 1:
                joined = _joined(slot, below[slot.column])
                pieces = slot.text, below[slot.column].text
                if all(pieces) and not _has_letters(joined.text):
                    joined = joined._replace(confidence=UNSURE, sure=False, answered=False)
                    (settled if is_dash(pieces[1]) else unread).append(joined)
                else:
                    settled.append(joined)
            elif slot.row != row + 1:
                settled.append(slot)
        # Two numbers side by side can be read as one, so only a person can say that they are one.
        guesses = [own._replace(confidence=UNSURE, sure=False) for own in self._reread(unread, eyes)]
        return _without_row(settled + guesses, row + 1)

    def _columns(self, columns: tuple[Column, ...], column: int) -> tuple[Column, ...]:
        kept = columns[column] if columns[column] != Column() else columns[column + 1]
        return (*columns[:column], kept, *columns[column + 2 :])


@dataclass(frozen=True)
class Unmerge(Edit):
    """Give each place of a merged cell a cell of its own. The text stays at the top left."""

    def label(self, row: int, column: int) -> str:
        return "unmerging a cell"

    def suits(self, other: Sheet, sheet: Sheet, row: int) -> bool:
        return Drop("row").suits(other, sheet, row)

    def apply(self, sheet: Sheet, row: int, column: int, eyes: Eyes) -> Sheet:
        merged, mirrored = sheet.at(row, column), list(map(_mirrored, sheet.slots))
        strips = map(_mirrored, _apart(merged, list(sheet.slots)))
        parts = [_mirrored(part) for strip in strips for part in _apart(strip, mirrored)]
        return sheet.with_slots([slot for slot in sheet.slots if slot != merged] + parts)


@dataclass(frozen=True)
class Head(Edit):
    """Say how many rows at the top are headings."""

    rows: int

    def label(self, row: int, column: int) -> str:
        return "choosing the headings"

    def suits(self, other: Sheet, sheet: Sheet, row: int) -> bool:
        return super().suits(other, sheet, row) and self.rows <= other.shape[0]

    def apply(self, sheet: Sheet, row: int, column: int, eyes: Eyes) -> Sheet:
        if not 0 <= self.rows <= sheet.shape[0]:
            raise DigitryError(f"the table has {sheet.shape[0]} rows, so {self.rows} cannot be headings")
        return replace(sheet, header_rows=self.rows)


@dataclass(frozen=True)
class Describe(Edit):
    """Give a column a name, a pattern and a range: a `Column`, or `NAME[=PATTERN][@MIN..MAX]`.

    Cells that break them become doubtful. Those that were unsure anyway get the best guess that does not.
    """

    column: Column | str

    def label(self, row: int, column: int) -> str:
        return f"describing column {column + 1}"

    def apply(self, sheet: Sheet, row: int, column: int, eyes: Eyes) -> Sheet:
        given = Column.of(self.column)
        known = {name: value for name, value in vars(given).items() if name != "name"}
        columns = (*sheet.columns[:column], given, *sheet.columns[column + 1 :])
        if Expectation(**known) == sheet.expectations[column]:
            return replace(sheet, columns=columns)
        slots = [slot._replace(excused=slot.excused and slot.column != column) for slot in sheet.slots]
        sheet = sheet.with_slots(slots, columns=columns)
        wrong = [slot for slot in slots if slot.column == column and not slot.sure and sheet.objection(slot)]
        readings = eyes.read(
            [slot.box for slot in wrong], **known
        )  # It refuses a pattern that it cannot read.
        better = {
            slot: slot._replace(text=reading.text, confidence=min(reading.confidence, UNSURE))
            for slot, reading in zip(wrong, readings, strict=True)
            if reading.text and written(slot.text)
        }
        return sheet.with_slots([better.get(slot, slot) for slot in slots])


@dataclass(frozen=True)
class Accept(Edit):
    """Say that the rows, the columns and the extent of a table are right."""

    def label(self, row: int, column: int) -> str:
        return "accepting the layout"

    def apply(self, sheet: Sheet, row: int, column: int, eyes: Eyes) -> Sheet:
        return replace(sheet, doubts=())


@dataclass(frozen=True)
class Discard(Edit):
    """Take a whole table out of its page."""

    def label(self, row: int, column: int) -> str:
        return "dropping a table"

    def apply(self, sheet: Sheet, row: int, column: int, eyes: Eyes) -> Sheet:
        return Sheet((), ())


def _new_key() -> str:
    return secrets.token_hex(10)


def _mirrored(slot: Slot) -> Slot:
    a, b, c, d = slot.box
    return Slot(slot.key, slot.column, slot.row, slot.column_span, slot.row_span, (a, d, c, b), *slot[6:])


def _has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def _without_row(slots: list[Slot], row: int) -> list[Slot]:
    return [
        slot._replace(row=slot.row - (slot.row > row), row_span=slot.row_span - (row in slot.rows))
        for slot in slots
        if slot.rows != range(row, row + 1)
    ]


def _strips(box: Box, shares: list[float]) -> list[Box]:
    """The parts of a box between these shares of its height."""
    a, b, c, d = points(box)
    edges = [(a + share * (d - a), b + share * (c - b)) for share in shares]
    return as_boxes(np.array([(*top, *bottom[::-1]) for top, bottom in pairwise(edges)]))


def _apart(slot: Slot, slots: list[Slot]) -> list[Slot]:
    """A cell for each of its columns, as wide as the others of that column are."""
    if slot.column_span == 1:
        return [slot]
    seen = {
        own.column: abs(complex(*own.box[1]) - complex(*own.box[0])) for own in slots if own.column_span == 1
    }
    usual = float(np.mean([*seen.values()] or [1]))
    ends = list(accumulate((max(seen.get(column, usual), 1) for column in slot.columns), initial=0.0))
    a, b, c, d = slot.box
    boxes = [(a, d, c, b) for a, b, c, d in _strips((a, d, c, b), [end / ends[-1] for end in ends])]
    empty = [
        Slot(_new_key(), slot.row, column, slot.row_span, 1, box)
        for column, box in zip(slot.columns, boxes, strict=True)
    ]
    # Where its text stood is not known, so the narrower picture may not show it.
    return [slot._replace(column_span=1, box=boxes[0], answered=False), *empty[1:]]


def _joined(upper: Slot, lower: Slot) -> Slot:
    pieces = [slot for slot in (upper, lower) if slot.text or not slot.sure] or [upper]
    return upper._replace(
        row_span=upper.row_span + lower.row_span,
        box=(*upper.box[:2], *lower.box[2:]),
        text=" ".join(slot.text for slot in pieces if slot.text),
        confidence=min(slot.confidence for slot in pieces),
        sure=all(slot.sure for slot in pieces),
        answered=all(slot.answered for slot in pieces),
        excused=all(slot.excused for slot in pieces),
    )


def _divided(text: str, share: float) -> tuple[str, str] | None:
    """The words before and after a share of the text. A single word cannot be divided.

    >>> _divided("Net sales 1,204", 0.6), _divided("1204", 0.5)
    (('Net sales', '1,204'), None)
    """
    words = text.split()
    ends = list(accumulate(map(len, words)))
    count = min(range(1, len(words)), key=lambda count: abs(ends[count - 1] - share * ends[-1]), default=0)
    return (" ".join(words[:count]), " ".join(words[count:])) if count else None
