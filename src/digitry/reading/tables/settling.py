"""From a table as it was read to its result: what the user knows, what its columns teach, and its sums."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from digitry.reading.patterns import Expectation
from digitry.reading.tables.cells import Span
from digitry.reading.tables.columns import Column, Form, expect, figures, form_of, taught
from digitry.reading.tables.drafts import Draft, Entry
from digitry.reading.tables.habits import guessed
from digitry.reading.tables.results import Cell, Table, is_dash
from digitry.reading.tables.sums import culprits
from digitry.reading.tables.values import Amount, amounts

DEEPEST_HEADING, RARE = 3, 0.05
YEARS = range(1600, 2200)


@dataclass(frozen=True)
class Knowledge:
    """What is known of a table before it is read."""

    general: Expectation = Expectation()  # noqa: RUF009 (it is frozen)
    columns: Sequence[Column] = ()
    learn: bool = True
    """Whether the columns' forms and the sums are used."""

    def of(self, column: int) -> Expectation:
        return self.columns[column].expectation(self.general) if column < len(self.columns) else self.general


def review(draft: Draft, knowledge: Knowledge) -> Table:
    height, width = draft.arrangement.grid.shape
    entries = [[Entry() for _ in range(width)] for _ in range(height)]
    for span, entry in draft.entries.items():
        entries[span.row][span.column] = entry
    header_rows = _header_rows(entries, draft.arrangement.header_rows)
    expectations = [knowledge.of(column) for column in range(width)]
    for column, expectation in enumerate(expectations):
        own = [row[column] for row in entries[header_rows:]]
        if expectation:
            own = [expect(entry, expectation, expectation != knowledge.general) for entry in own]
        if knowledge.learn and expectation.pattern is None and expectation.decimals is None:
            own = [_best(*pair, expectation) for pair in zip(own, guessed(taught(own)), strict=True)]
        for row, entry in enumerate(own, header_rows):
            entries[row][column] = entry
    found = amounts([[entry.text for entry in row] for row in entries], header_rows)
    for column, expectation in enumerate(expectations):
        for row in range(header_rows, height) if expectation else ():
            found[row][column] = _within(found[row][column], entries[row][column], expectation)
    if knowledge.learn:
        _check_units_digits(entries[header_rows:])
        _check_sums(entries[header_rows:], found[header_rows:])

    spans = {span[:2]: span for span in draft.entries}
    places = [spans.get((row, column), Span(row, column)) for row, column in np.ndindex(height, width)]
    whole, *boxes = draft.place([Span(0, 0, height, width), *places])
    cells = [
        Cell(entry.text, value, round(entry.confidence, 4), entry.sure, entry.ink, box, unit, *span[2:])
        for span, box in zip(places, boxes, strict=True)
        for entry, (value, unit) in [(entries[span.row][span.column], found[span.row][span.column])]
    ]
    doubts = list(draft.doubts)
    if len(knowledge.columns) > width:
        doubts.append(f"it has {width} columns, and {len(knowledge.columns)} were named")
    rows = tuple(tuple(cells[start : start + width]) for start in range(0, len(cells), width))
    names = tuple(column.name for column in knowledge.columns[:width])
    return Table(rows, draft.arrangement.grid.ruled, header_rows, whole, tuple(doubts), names)


def _best(before: Entry, after: Entry, expectation: Expectation) -> Entry:
    """The column's form may not lead out of the user's range."""
    return (
        before
        if after.text != before.text and expectation and not expectation.accept(figures(after))
        else after
    )


def _within(amount: Amount, entry: Entry, expectation: Expectation) -> Amount:
    """The user's range may settle what 1,234 means."""
    own = figures(entry)
    settled = expectation.value(own) if amount.value is None and own and "(" not in entry.text else None
    return amount if settled is None else amount._replace(value=settled)


def _header_rows(entries: Sequence[Sequence[Entry]], proposed: int) -> int:
    """The network sees no text. A row like the body is part of it, and words above numbers head them."""
    body = [list(filter(None, map(figures, column))) for column in zip(*entries[proposed:], strict=True)]
    numeric = [column for column, own in enumerate(body) if 2 * len(own) >= len(entries) - proposed]
    forms = [Form.of(body[column]) for column in numeric]
    rows = [[row[column] for column in numeric] for row in entries[: max(proposed, DEEPEST_HEADING)]]
    for number, row in enumerate(rows[:proposed]):
        if _is_data(row, forms):
            return number
    while proposed < min(len(rows), len(entries) - 1) and _is_wording(rows[proposed]):
        proposed += 1
    return proposed


def _is_data(row: Sequence[Entry], forms: Sequence[Form | None]) -> bool:
    """Whether it has numbers of its columns' forms, which are neither years nor a count of the columns."""
    pairs = [(figures(entry), form) for entry, form in zip(row, forms, strict=True) if entry.text]
    if 2 * len(pairs) <= len(row) or not all(text for text, _ in pairs):
        return False
    whole = [int(text) for text, _ in pairs if text.isdecimal()]
    counting = len(whole) > 2 and len(set(np.diff(whole))) == 1
    if len(whole) == len(pairs) and (counting or all(year in YEARS for year in whole)):
        return False
    return all(form is None or form_of(text)[1] == form.rest for text, form in pairs)


def _is_wording(row: Sequence[Entry]) -> bool:
    """Whether it has words, or writing that is no number, over most of the columns."""
    words = [entry.text for entry in row if entry.ink and not figures(entry) and not is_dash(entry.text)]
    spelt = sum(sum(map(str.isalpha, text)) > sum(map(str.isdigit, text)) for text in words)
    return not any(map(figures, row)) and (2 * spelt > len(row) or len(words) == len(row) > 1)


def _check_units_digits(entries: list[list[Entry]]) -> None:
    """Where nearly all of a table's decimals have a digit before the point, one with none has lost it."""
    decimals = [(entry, own) for row in entries for entry in row if "." in (own := figures(entry))]
    bare = [entry for entry, own in decimals if own[0] == "." and not entry.exact]
    for entry in bare if len(bare) < RARE * len(decimals) else ():
        entry.doubt()


def _check_sums(entries: list[list[Entry]], found: list[list[Amount]]) -> None:
    if all(entry.exact or not entry.ink for row in entries for entry in row):
        return
    values = np.array([[np.nan if value is None else value for value, _ in row] for row in found], float)
    decimals = np.array([[form_of(figures(entry))[1].count("#") for entry in row] for row in entries])
    decimals *= np.array([[isinstance(value, float) for value, _ in row] for row in found])
    confidences = np.array([[entry.confidence for entry in row] for row in entries])
    unknown = np.isnan(values) & np.array([[not entry.sure for entry in row] for row in entries])
    for row, column in culprits(values, 10.0**-decimals, confidences, unknown):
        entries[row][column].doubt()
