"""From a table as it was read to its result: what the user knows, what its columns teach, and its sums."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from digitry.reading.patterns import Expectation
from digitry.reading.tables.cells import Span
from digitry.reading.tables.columns import Column, Form, expect, figures, form_of, taught
from digitry.reading.tables.drafts import Draft, Entry
from digitry.reading.tables.results import Cell, Table, is_dash
from digitry.reading.tables.sums import culprits
from digitry.reading.tables.values import Amount, amounts

DEEPEST_HEADING = 3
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
    entries = [[Entry()] * width for _ in range(height)]
    for span, entry in draft.entries.items():
        entries[span.row][span.column] = entry
    header_rows = _header_rows(entries, draft.arrangement.header_rows)
    expectations = [knowledge.of(column) for column in range(width)]
    for column, expectation in enumerate(expectations):
        own = [row[column] for row in entries[header_rows:]]
        if expectation:
            own = [expect(entry, expectation, expectation != knowledge.general) for entry in own]
        if knowledge.learn and expectation.pattern is None and expectation.decimals is None:
            own = [_best(*pair, expectation) for pair in zip(own, taught(own), strict=True)]
        for row, entry in zip(entries[header_rows:], own, strict=True):
            row[column] = entry
    found = amounts([[entry.text for entry in row] for row in entries], header_rows)
    for column, expectation in enumerate(expectations):
        for row in range(header_rows, height) if expectation else ():
            found[row][column] = _within(found[row][column], entries[row][column], expectation)
    if knowledge.learn:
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
    """The network sees no text. A row like the body is part of it, and words above numbers are their heading."""
    body = [
        [own for row in entries[proposed:] if (own := figures(row[column]))]
        for column in range(len(entries[0]))
    ]
    numeric = [column for column, own in enumerate(body) if 2 * len(own) >= len(entries) - proposed]
    for number, row in enumerate(entries[:proposed]):
        own = {column: figures(row[column]) for column in numeric if row[column].text}
        if not own or not all(own.values()) or 2 * len(own) <= len(numeric):
            continue
        whole = [int(text) for text in own.values() if text.isdecimal()]
        counting = len(whole) == len(own) > 2 and len(set(np.diff(whole))) == 1
        alike = all(
            form_of(text)[1] == form.rest if (form := Form.of(body[column])) else True
            for column, text in own.items()
        )
        if alike and not counting and not (len(whole) == len(own) and all(year in YEARS for year in whole)):
            return number
    while proposed < min(DEEPEST_HEADING, len(entries) - 1):
        own = [entries[proposed][column] for column in numeric]
        words = sum(
            entry.ink and not any(map(str.isdigit, entry.text)) and not is_dash(entry.text) for entry in own
        )
        read = any(map(str.isalpha, "".join(entry.text for entry in own)))
        if 2 * words <= len(own) or any(map(figures, own)) or not (read or words == len(own) > 1):
            break
        proposed += 1
    return proposed


def _check_sums(entries: list[list[Entry]], found: list[list[Amount]]) -> None:
    if all(entry.exact or not entry.ink for row in entries for entry in row):
        return
    values = np.array([[np.nan if value is None else value for value, _ in row] for row in found], float)
    decimals = [
        [
            len(repr(value).partition(".")[2]) and form_of(figures(entry))[1].count("#")
            for entry, (value, _) in zip(*rows, strict=True)
        ]
        for rows in zip(entries, found, strict=True)
    ]
    confidences = np.array([[entry.confidence for entry in row] for row in entries])
    unknown = np.isnan(values) & np.array([[not entry.sure for entry in row] for row in entries])
    for row, column in culprits(values, 10.0 ** -np.array(decimals), confidences, unknown):
        entries[row][column] = replace(entries[row][column])
        entries[row][column].doubt()
