"""What to show the readers of each cell of a scanned table. Boxes are in the table's ems."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from digitry.reading.tables.cells import Arrangement, Span

RULE = 0.12
"""How far from a rule's middle a cell's picture begins."""
TAIL, LEADING = 1.1, 0.2
"""A tail is shorter than the first. Lines of print are further apart than the second."""
THICK_RULE = 0.35
"""A mark this near to a boundary may be the side of its rule."""
SAMPLE, CREASED = 16, 0.25
"""Of so many of a column's lines, a crease is seen in this share."""
LONGEST = 30
"""A longer line is read in parts, since a page is never quite flat."""


@dataclass
class Phrase:
    """A cell's line, or a part of it, which may be seen as far as `limits` to the left and the right."""

    line: int
    box: np.ndarray
    limits: list[float]
    word: int
    """The number on the page of its longest word."""


class Contents(NamedTuple):
    inside: np.ndarray
    phrases: list[Phrase]
    dashes: np.ndarray
    """The boxes of those that share no line with a word."""
    strays: list[np.ndarray]
    """The same for the marks that the detector missed."""


def contents(table: Arrangement, detected: int, marks: np.ndarray) -> dict[Span, Contents]:
    """Words whose number is `detected` or more are dashes. `marks` are like letters, and part of no word."""
    spans, by_place, found = list(table.cells), _by_place(table, marks), {}
    for span, inside in zip(spans, table.boxes(spans) + np.array([RULE, RULE, -RULE, -RULE]), strict=True):
        phrases, dashes = [], []
        for number, line in enumerate(table.cells[span]):
            words = table.words[line]
            if (words[:, -1] < detected).any():
                phrases += _phrases(words, detected, number, inside)
            else:
                dashes += line
        phrases = _without_tails(phrases, inside)
        places = np.ndindex(span.rows, span.columns) if by_place else ()
        own = [mark for y, x in places for mark in by_place.get((span.row + y, span.column + x), ())]
        strays = [mark for mark in own if not _taken_in(mark, phrases)]
        found[span] = Contents(inside, phrases, table.words[dashes, :4], strays)
    return found


def creased_columns(cells: dict[Span, Contents], rules: np.ndarray) -> set[int]:
    """The columns with a line down through their writing. A fold or a book's gutter may hide digits there."""
    upright = rules[rules[:, 0] == rules[:, 2]]
    x, top, _, bottom = upright[np.argsort(upright[:, 0])].T
    boxes: dict[int, list[np.ndarray]] = defaultdict(list)
    for span, cell in cells.items():
        boxes[span.column] += [phrase.box for phrase in cell.phrases if span.columns == 1]

    def is_struck(box: np.ndarray) -> bool:
        near, middle = (
            slice(*x.searchsorted((box[0] + THICK_RULE, box[2] - THICK_RULE))),
            (box[1] + box[3]) / 2,
        )
        return bool(((top[near] <= middle) & (bottom[near] > middle)).any())

    samples = {column: own[:: len(own) // SAMPLE + 1] for column, own in boxes.items()}
    return {
        column for column, own in samples.items() if sum(map(is_struck, own)) > max(CREASED * len(own), 2)
    }


def _by_place(table: Arrangement, marks: np.ndarray) -> dict[tuple[int, int], list[np.ndarray]]:
    """The marks of each place of the grid, but for those on its boundaries."""
    grid = table.grid
    marks = marks[grid.holds(marks)]
    x, y = (marks[:, :2] + marks[:, 2:]).T / 2
    clear = np.ones(len(marks), bool)
    for axis, own in ((grid.rows, y), (grid.columns, x)):
        clear &= axis.edges.searchsorted(own - THICK_RULE) == axis.edges.searchsorted(own + THICK_RULE)
    found = defaultdict(list)
    places = zip(grid.rows.place(y[clear]).tolist(), grid.columns.place(x[clear]).tolist(), strict=True)
    for box, place in zip(marks[clear], places, strict=True):
        found[place].append(box)
    return found


def _phrases(words: np.ndarray, detected: int, line: int, inside: np.ndarray) -> list[Phrase]:
    if len(words) == 1:
        return [Phrase(line, words[0, :4].copy(), inside[::2].tolist(), int(words[0, -1]))]
    parts = (words[:, 0] - words[0, 0]) // LONGEST
    phrases: list[Phrase] = []
    for own in np.split(words, np.flatnonzero(np.diff(parts)) + 1):
        weights = (own[:, 2] - own[:, 0]).clip(0.1) * (own[:, -1] < detected)
        if weights.any():
            top, bottom = np.average(own[:, [1, 3]], axis=0, weights=weights)
            box = np.array([own[:, 0].min(), top, own[:, 2].max(), bottom])
            phrases.append(Phrase(line, box, inside[::2].tolist(), int(own[weights.argmax(), -1])))
            if len(phrases) > 1:
                phrases[-2].limits[1] = phrases[-1].limits[0] = (phrases[-2].box[2] + box[0]) / 2
    return phrases


def _without_tails(phrases: list[Phrase], inside: np.ndarray) -> list[Phrase]:
    """The detector may take the tail of a handwritten digit, or of one in the next row, for a line."""
    if len(phrases) < 2:
        return phrases
    main = max((phrase.box for phrase in phrases), key=lambda box: (box[2:] - box[:2]).prod())

    def is_tail(box: np.ndarray) -> bool:
        touching = (
            max(box[1] - main[3], main[1] - box[3]) < LEADING or box[1] < inside[1] or box[3] > inside[3]
        )
        return box is not main and box[2] - box[0] < TAIL and touching

    return [phrase for phrase in phrases if not is_tail(phrase.box)]


def _taken_in(mark: np.ndarray, phrases: list[Phrase]) -> bool:
    """A phrase grows to take in a mark on its line, such as a bracket or a digit."""
    level = [phrase.box for phrase in phrases if phrase.box[1] < (mark[1] + mark[3]) / 2 < phrase.box[3]]
    if level:
        nearest = min(level, key=lambda box: max(box[0] - mark[2], mark[0] - box[2]))
        nearest[0], nearest[2] = min(nearest[0], mark[0]), max(nearest[2], mark[2])
    return bool(level)
