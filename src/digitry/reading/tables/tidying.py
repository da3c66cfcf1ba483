"""A grid checked against its writing, which the network sees only in coarse outline. Lengths are in ems.

`words` have the columns left, top, right, bottom, digits and capital.
"""

from typing import NamedTuple

import numpy as np

from digitry.reading.tables.boundaries import RULED, SLACK
from digitry.reading.tables.grid import Grid

HEIGHT = 0.7
"""Of a word's box."""
SPACE = 0.42
"""Words that are closer belong together."""
LEADING = 0.8
"""Lines with less room between them may be those of one cell."""
OVERHANG = 0.5
"""A word that reaches further than this on both sides of a boundary lies across it."""
HANG = 0.15, 1.7
"""By how much the rest of a wrapped label is indented."""
SHORTEST_CAPTION = 4
MOSTLY, LONGER = 0.6, 1.2


class Filling(NamedTuple):
    """What each place of a grid holds."""

    written: np.ndarray
    numeric: np.ndarray
    """Whether all its words have digits."""
    extents: np.ndarray
    """The box round its words, or NaN."""

    @classmethod
    def of(cls, grid: Grid, words: np.ndarray) -> "Filling":
        places, (written, wordy) = grid.places(words), np.zeros((2, *grid.shape), bool)
        written[places] = True
        np.logical_or.at(wordy, places, words[:, 4] == 0)
        extents = np.full((4, *grid.shape), np.nan)
        for side, extreme in enumerate((np.fmin, np.fmin, np.fmax, np.fmax)):
            extreme.at(extents[side], places, words[:, side])
        return cls(written, written & ~wordy, extents.transpose(1, 2, 0))


def tidied(grid: Grid, words: np.ndarray) -> Grid:
    for step in (_without_captions, _without_idle_columns, _with_whole_cells, _with_whole_labels):
        if len(words := words[grid.holds(words)]):
            grid = step(grid, words)
    return grid


def _without_captions(grid: Grid, words: np.ndarray) -> Grid:
    """A lone line of prose above the first rule or beneath the last is no row, unless a frame takes it in."""
    rows, edge = grid.places(words)[0], grid.columns.edges[1]
    among_numbers = Filling.of(grid, words).numeric[:, 0].mean() > 0.5

    def is_caption(row: int) -> bool:
        own = words[rows == row]
        if not len(own) or own[:, 4].any() or (grid.ruled and (grid.columns.rules[:, row] > RULED).sum() > 1):
            return False
        own = own[np.argsort(own[:, 0])]
        start, ends = own[0, 0], np.maximum.accumulate(own[:, 2])
        alien = ends[-1] > edge + OVERHANG or (among_numbers and ends[-1] - start > SHORTEST_CAPTION)
        return bool(start < edge - OVERHANG and alien and (own[1:, 0] - ends[:-1] < 2 * SPACE).all())

    filled, ruled, first, end = np.unique(rows), grid.rows.ruled, 0, grid.shape[0]
    if len(filled) > 3 and not (ruled[0] and ruled[1:].any()) and is_caption(0):
        first = 1
    if len(filled) > 2 and ruled[filled[-2] + 1] and is_caption(filled[-1]):
        end = filled[-2] + 1
    return grid.redrawn(ys=grid.rows.edges[first : end + 1])


def _without_idle_columns(grid: Grid, words: np.ndarray) -> Grid:
    """An unruled boundary goes if it parts nothing in the body, and others are ruled or words cross it."""
    (written, numeric, extents), columns, body = Filling.of(grid, words), grid.columns, grid.heading <= 0.5
    inner, ends, starts = columns.edges[1:-1], extents[:, :-1, 2], extents[:, 1:, 0]
    apart = starts - ends > SPACE
    crossed = (starts - ends <= SPACE) | (ends > inner + SLACK) | (starts < inner - SLACK)
    used, titled = written[body].sum(axis=0) > 0, apart[~body].any(axis=0)
    both = used[:-1] & used[1:]
    walled = grid.ruled and 2 * columns.ruled[1:-1].sum() >= len(inner)
    idle = ~apart[body].any(axis=0) & ~columns.ruled[1:-1] & body.any()
    # Numbers that a detector has run together lie across their boundary in row after row.
    idle &= (written[body, :-1] & written[body, 1:]).sum(axis=0) <= written[body].any(axis=1).sum() / 4
    idle &= np.where(titled, walled & ~both, walled | crossed[body].any(axis=0))
    # A crease cuts what is, put together, no longer than the other numbers.
    cut = (starts - ends < SLACK) | (ends > inner + OVERHANG) | (starts < inner - OVERHANG)
    whole = np.fmax(ends, extents[:, 1:, 2]) - np.fmin(starts, extents[:, :-1, 0])
    usual = np.percentile(np.r_[np.ptp(extents[numeric][:, ::2], axis=1), 0], 75)
    cut &= (whole < LONGER * usual) & (numeric[:, :-1] | numeric[:, 1:])
    idle |= cut.sum(axis=0) > max(MOSTLY * len(cut), 2)
    return grid.redrawn(xs=columns.edges[np.r_[True, ~idle, True]]) if idle.any() else grid


def _with_whole_cells(grid: Grid, words: np.ndarray) -> Grid:
    """The lines of a heading are one row. So are those between two rules, in a table that rules each row."""
    (written, numeric, extents), rows = Filling.of(grid, words), grid.rows
    bare = rows.rules[1:-1].max(axis=1, initial=0) < RULED / 2
    heads = int(np.argmin(np.r_[grid.heading[:-1] > 0.5, False]))
    in_heading = np.arange(1, grid.shape[0]) < heads
    # A heading that spans columns stands over more cells than its own row has.
    stacked = (written[:-1] & written[1:]).sum(axis=1) > MOSTLY * written[1:].sum(axis=1)
    spanning = (grid.columns.joins[1:-1, :-1] > 0.5).any(axis=0)
    gone = bare & in_heading & stacked & ~spanning & rows.ruled[heads]
    if grid.ruled and rows.ruled[1:-1].sum() > MOSTLY * len(bare):
        inner, figures = rows.edges[1:-1], (numeric[:-1] & numeric[1:]).any(axis=1)
        rest = (written[:-1] >= written[1:]).all(axis=1) & ~written[1:].all(axis=1) & ~figures
        astride = (inner + SLACK < extents[:-1, :, 3].T) | (inner - SLACK > extents[1:, :, 1].T)
        through = astride.sum(axis=0) > (written[:-1] & written[1:]).sum(axis=1)
        gone |= bare & (np.arange(len(bare)) >= heads) & (rest | through)
    return grid.redrawn(ys=rows.edges[np.r_[True, ~gone, True]]) if gone.any() else grid


def _with_whole_labels(grid: Grid, words: np.ndarray) -> Grid:
    """A line that hangs beneath a full one, with nothing beside it or indented under it, ends its label.

    A title ends where the next line's first word would have fitted.
    """
    rows, columns = grid.places(words)
    body = grid.heading[rows] <= 0.5
    labels, others = words[body & (columns == 0)], words[body & (columns > 0)]
    lines = [labels[line] for line in lines_of(labels, list(range(len(labels))))]
    if len(lines) < 3 or not len(others):
        return grid
    left, first, right, top, bottom = np.array(
        [(own[0, 0], own[0, 2] - own[0, 0], own[-1, 2], own[0, 1], own[0, 3]) for own in lines]
    ).T
    middles = np.sort(others[:, [1, 3]].mean(axis=1))
    alone = middles.searchsorted(top - SLACK) == middles.searchsorted(bottom + SLACK)
    indent, room = left[1:-1] - left[:-2], np.percentile(right[~alone], 95) if not alone.all() else np.inf
    spare = room - right[:-1] - SPACE - first[1:]
    hanging = (HANG[0] < indent) & (indent < HANG[1]) & (left[2:] < left[1:-1] - HANG[0])
    hanging &= alone[1:-1] & ~alone[:-2] & (top[1:-1] - bottom[:-2] < LEADING)
    hanging &= spare[:-1] < 0
    old, ruled, middle = grid.rows.edges, grid.rows.edges[grid.rows.ruled], (top + bottom) / 2
    hanging = np.r_[False, hanging & (np.diff(ruled.searchsorted(middle[:-1])) == 0)]
    titles = alone[:-1] & alone[1:] & (spare > 0) & ~np.isin(grid.rows.place(middle[:-1]), rows[columns > 0])
    gaps = middle.searchsorted(old) - 1  # After which line each edge lies.
    added = (hanging | (titles & (not grid.ruled))) & ~np.isin(np.arange(len(hanging)), gaps)
    kept = old[~np.isin(gaps + 1, np.flatnonzero(hanging))]
    return grid.redrawn(ys=np.sort(np.r_[kept, (bottom[:-1] + top[1:])[added] / 2]))


def lines_of(words: np.ndarray, own: list[int]) -> list[list[int]]:
    """Some words by lines from the top, and each line from the left."""
    if len(own) < 2:
        return [own] * len(own)
    lines: list[list[tuple[float, int]]] = []
    bottom, boxes = -np.inf, zip(words[own, :4].tolist(), own, strict=True)
    for (left, top, _, low), word in sorted(boxes, key=lambda pair: pair[0][1] + pair[0][3]):
        if top > bottom - (low - top) / 4:
            lines.append([])
            bottom = low
        lines[-1].append((left, word))
    return [[word for _, word in sorted(line)] for line in lines]
