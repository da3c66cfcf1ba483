"""Words into cells: which cells are merged, and which words each holds. Lengths are in ems."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from digitry.reading.tables.boundaries import RULED
from digitry.reading.tables.grid import Grid, find_grids
from digitry.reading.tables.layout import shipped_layout
from digitry.reading.tables.tidying import HEIGHT, LEADING, OVERHANG, SPACE, Filling, lines_of, tidied

PAD = 3
"""The blank border that the network sees round a page."""
OFF_CENTRE = 0.6
"""In columns, how far two centred headings may together be from the middles of their spans."""
MOST_EMS = 4_000_000
"""The largest page that is laid out, in square ems. One of A4 in small print has 15,000."""


class Span(NamedTuple):
    """A cell: its top left place in the grid, and how many rows and columns it covers."""

    row: int
    column: int
    rows: int = 1
    columns: int = 1


@dataclass(frozen=True)
class Arrangement:
    """A table's structure."""

    grid: Grid
    cells: dict[Span, list[list[int]]]
    """Every cell, with the numbers of its words, line by line."""
    header_rows: int
    words: np.ndarray
    """For each of those numbers: the word's box, its two kinds, and its number on the page."""

    def boxes(self, spans: Sequence[Span]) -> np.ndarray:
        xs, ys = self.grid.columns.edges, self.grid.rows.edges
        row, column, rows, columns = np.array(spans, int).reshape(-1, 4).T
        return np.column_stack([xs[column], ys[row], xs[column + columns], ys[row + rows]])


class Plan(NamedTuple):
    """A page's tables. A point's place in ems is `(point - origin) / em`."""

    tables: list[Arrangement]
    origin: complex
    em: float

    def in_ems(self, boxes: np.ndarray) -> np.ndarray:
        return (boxes - (self.origin.real, self.origin.imag) * 2) / self.em

    def in_pixels(self, boxes: np.ndarray) -> np.ndarray:
        return boxes * self.em + (self.origin.real, self.origin.imag) * 2


def lay_out(
    boxes: np.ndarray, kinds: np.ndarray, rules: np.ndarray, em: float, detected: bool = False
) -> Plan:
    """The tables among words and rules, whose boxes are left, top, right and bottom on a flat page.

    `kinds` says of each word whether it has digits, and whether it is known to start with a capital. Words
    that were `detected` in a picture may each be several, of neighbouring cells.
    """
    everything = np.concatenate([boxes, rules])
    if not len(everything):
        return Plan([], 0, em)
    low, high = everything[:, :2].min(axis=0), everything[:, 2:].max(axis=0)
    em = max(em, float(np.sqrt(np.prod(high - low) / MOST_EMS)))
    plan = Plan([], complex(*(low - PAD * em)), em)
    words, rules = np.column_stack([plan.in_ems(boxes), kinds]), plan.in_ems(rules)
    maps = shipped_layout().maps(words, rules, *((high - low) / em + 2 * PAD))
    free = np.ones(len(words), bool)
    for grid in find_grids(maps, words, rules):
        grid = tidied(grid, words[free])
        own = np.flatnonzero(free & grid.holds(words))
        inside = np.column_stack([words[own], own])
        if table := arrange(grid, _parted(grid, inside) if detected else inside):
            plan.tables.append(table)
            free[own] = False
    return plan


def _parted(grid: Grid, words: np.ndarray) -> np.ndarray:
    """The words, cut at each boundary of columns that they lie across, unless a merged cell does too."""
    columns, edges = grid.columns, grid.columns.edges
    firsts, lasts = columns.place(words[:, 0] + OVERHANG) + 1, columns.place(words[:, 2] - OVERHANG)
    rows, parts = grid.rows.place(words[:, [1, 3]].mean(axis=1)), [words[firsts > lasts]]
    for word in np.flatnonzero(firsts <= lasts).tolist():
        crossed, row = np.arange(firsts[word], lasts[word] + 1), rows[word]
        may_span = columns.ruled[crossed] | (grid.heading[row] > 0.5)
        apart = ((columns.joins[crossed, row] < 0.5) | ~may_span) & (words[word, 4] > 0)
        ends = [
            words[word, 0],
            *edges[crossed[apart | (columns.rules[crossed, row] > RULED)]],
            words[word, 2],
        ]
        parts.append(np.repeat(words[word, None], len(ends) - 1, axis=0))
        parts[-1][:, 0], parts[-1][:, 2] = ends[:-1], ends[1:]
    return np.concatenate(parts)


def _run_on(grid: Grid, words: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """For each row: whether its label, in small letters among capitals, is the rest of the one above."""
    tops, bottoms = np.full((2, grid.shape[0]), np.nan)
    begins, own = np.full(grid.shape[0], -1), np.flatnonzero(columns == 0)
    np.fmin.at(tops, rows[own], words[own, 1])
    np.fmax.at(bottoms, rows[own], words[own, 3])
    for word in own[np.lexsort((-words[own, 0], -words[own, 1].round(1)))]:
        begins[rows[word]] = word
    capital, small = (
        (begins >= 0) & test[begins] for test in (words[:, 5] > 0, words[:, 4] + words[:, 5] == 0)
    )
    if capital.sum() <= 2 * small.sum():
        return np.zeros(len(tops), bool)
    return small & (tops - np.r_[np.nan, bottoms[:-1]] < LEADING) & (grid.rows.rules[:-1, 0] < RULED)


def arrange(grid: Grid, words: np.ndarray) -> Arrangement | None:
    """The table that these words make in `grid`, unless too little is left of it."""
    down, across = grid.places(words)
    kept = []
    for axis, other, places, counts in (
        (grid.rows, grid.columns, down, grid.ruled),
        (grid.columns, grid.rows, across, True),
    ):
        # Between rules, an empty row or column stands. At an end, the crossing rules must go on through it.
        heights, crossed = np.diff(axis.edges), other.rules.mean(axis=0)
        stands = axis.ruled[:-1] & axis.ruled[1:] & counts
        stands[[0, -1]] &= crossed[[0, -1]] >= np.median(crossed) / 2
        stands &= heights > max(HEIGHT, min(np.median(heights) / 2, 1.5))
        stands[places] = True
        kept.append(np.flatnonzero(stands))
    if len(words):
        run_on = np.flatnonzero(_run_on(grid, words, down, across))
        grid.rows.joins[run_on, 0] = 1
        kept[0] = np.setdiff1d(kept[0], np.setdiff1d(run_on, down[across > 0]))
    rows, columns = map(len, kept)
    if (
        rows * columns < 3
        or (rows == 1 and not grid.ruled)
        or (columns == 1 and words[:, 4].sum() < rows / 2)
    ):
        return None
    grid = grid.redrawn(grid.rows.around(kept[0]), grid.columns.around(kept[1]))
    members: dict[tuple[int, int], list[int]] = defaultdict(list)
    for word, place in enumerate(zip(*(own.tolist() for own in grid.places(words)), strict=True)):
        members[place].append(word)
    header_rows = int(np.argmin(np.r_[grid.heading[:-1] > 0.5, False]))
    spans = _spans(*_links(grid, Filling.of(grid, words), header_rows))
    cells = {
        span: lines_of(
            words,
            [
                word
                for row in range(span.row, span.row + span.rows)
                for column in range(span.column, span.column + span.columns)
                for word in members.get((row, column), ())
            ],
        )
        for span in spans
    }
    return Arrangement(grid, cells, header_rows, words)


def _links(grid: Grid, filling: Filling, header_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """For each place, whether it is one cell with the place to its right, and with the place below.

    The network proposes. No cell goes through a rule, or takes in two that each hold writing of their own.
    """
    written, numeric, extents = filling
    inner, ends, starts = grid.columns.edges[1:-1], extents[:, :-1, 2], extents[:, 1:, 0]
    both, figures = written[:, :-1] & written[:, 1:], numeric[:, :-1] & numeric[:, 1:]
    proposed = grid.columns.joins[1:-1].T > 0.5
    astride = (ends > inner + OVERHANG) | (starts < inner - OVERHANG)
    close = starts - ends < np.where(proposed, 2 * SPACE, SPACE)
    prose = ~numeric[:, :-1] & ~numeric[:, 1:]
    # Headings are set tight, so there a space alone does not make one cell.
    running = prose & (astride | (np.arange(len(both)) >= header_rows)[:, None])
    across = np.where(
        both, close & (running | (proposed & ~figures)), proposed | (astride & (prose | (not grid.ruled)))
    )
    across &= grid.columns.rules[1:-1].T < RULED
    down = (grid.rows.joins[1:-1] > 0.5) & (grid.rows.rules[1:-1] < RULED)
    in_body = np.arange(1, grid.shape[0]) >= header_rows
    walled = grid.rows.ruled[1:-1] | ~in_body | (grid.rows.joins[1:-1, 0] == 1)
    wrapped = (extents[1:, :, 1] - extents[:-1, :, 3] < LEADING) & walled[:, None]
    down &= ~(written[:-1] & written[1:]) | (wrapped & ~(numeric[:-1] & numeric[1:] & in_body[:, None]))
    across = _parting_writing(across, written, 0.5)
    for row in range(header_rows - 1):
        _centre_headings(across[row], grid, filling, row)
    if header_rows:
        down[header_rows - 1] = False
    return across, _parting_writing(down.T, written.T, 1).T


def _centre_headings(across: np.ndarray, grid: Grid, filling: Filling, row: int) -> None:
    """Share out the columns between two headings, with no rule to go by, so that each is over its middle."""
    edges, (left, _, right, _) = grid.columns.edges, filling.extents[row].T
    groups = np.split(np.arange(len(across) + 1), np.flatnonzero(~across) + 1)
    titles = [(own[0], own[-1] + 1, own[filling.written[row, own]]) for own in groups]
    titles = [own for own in titles if len(own[2])]
    for number in range(len(titles) - 1):
        (start, _, first), (_, end, second) = titles[number : number + 2]
        splits = np.arange(first[-1] + 1, second[0] + 1)
        errors = abs(edges[start] + edges[splits] - left[first[0]] - right[first[-1]]) / 2
        errors += abs(edges[splits] + edges[end] - left[second[0]] - right[second[-1]]) / 2
        walled = (grid.columns.rules[start + 1 : end, row] > RULED).any()
        centred = errors.min() < OFF_CENTRE * (edges[end] - edges[start]) / (end - start)
        if centred and not walled and filling.written[row + 1, start:end].all():
            split = splits[errors.argmin()]
            across[start : end - 1] = np.arange(start + 1, end) != split
            titles[number + 1] = split, end, second


def _parting_writing(across: np.ndarray, written: np.ndarray, share: float) -> np.ndarray:
    """Two headings may both claim the empty places between them. The first gets this `share` of them."""
    for row in np.flatnonzero(across.any(axis=1)).tolist():
        places = np.flatnonzero(written[row]).tolist()
        for first, second in pairwise(places):
            if second > first + 1 and across[row, first:second].all():
                across[row, first + round(share * (second - first - 1))] = False
    return across


def _spans(across: np.ndarray, down: np.ndarray) -> list[Span]:
    """Rectangles that follow the links, each as wide and then as tall as it can be."""
    height, width = len(across), down.shape[1]
    right, below = np.pad(across, ((0, 0), (0, 1))).tolist(), np.pad(down, ((0, 1), (0, 0))).tolist()
    taken, spans = set[tuple[int, int]](), []
    for row, column in np.ndindex(height, width):
        if (row, column) in taken:
            continue
        last, end = row, column
        while right[row][end] and (row, end + 1) not in taken:
            end += 1
        while (
            all(below[last][column : end + 1])
            and all(right[last + 1][column:end])
            and not right[last + 1][end]
        ):
            last += 1
        taken.update((y, x) for y in range(row, last + 1) for x in range(column, end + 1))
        spans.append(Span(row, column, last + 1 - row, end + 1 - column))
    return spans


def joined(lines: Sequence[Sequence[str]]) -> str:
    """A cell's text, from the words of each line as they stand from the left."""
    text = ""
    for line in lines:
        ways = (
            [] if all(map(str.isascii, line)) else [unicodedata.bidirectional(own) for own in "".join(line)]
        )
        backward = ways.count("R") + ways.count("AL") > ways.count("L")
        hyphenated = text.endswith("-") and text[-2:-1].isalpha()
        text += " " * (bool(text) and not hyphenated) + " ".join(reversed(line) if backward else line)
    return text
