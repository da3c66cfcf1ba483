"""From the layout network's maps to grids, by pure functions. Lengths are in ems."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from digitry.reading.tables.boundaries import NEAR, RULED, SLACK, boundaries, runs
from digitry.reading.tables.layout import CELL, EM, Maps, painted

SOLID, CERTAIN = 0.6, 0.85
"""The mean probability within its box from which a region is a table, and is one beyond doubt."""
SMALLER = 0.75
"""Writing of this share of a grid's own size is another's."""
CLOSED, OPEN, FEWEST_WALLS = 0.75, 0.6, 4
"""The shares of a grid's upright rules, of which it has at least so many, that cross a row of it, or none."""


@dataclass(frozen=True)
class Axis:
    """The boundaries of a table's rows, or of its columns."""

    edges: np.ndarray
    rules: np.ndarray
    """(edges, pieces): how much of each edge is ruled, between each two edges of the other axis."""
    joins: np.ndarray
    """(edges, pieces): the probability that one merged cell lies on both sides."""
    doubtful: bool

    @property
    def ruled(self) -> np.ndarray:
        return (self.rules > RULED).mean(axis=1) >= 0.5

    def place(self, points: np.ndarray) -> np.ndarray:
        return self.edges[1:-1].searchsorted(points)

    def around(self, kept: np.ndarray) -> np.ndarray:
        """The edges of the rows of the numbers `kept`. Between two, the best ruled or last edge stays."""
        ruling = self.rules.mean(axis=1)
        inner = [b - int(ruling[b:a:-1].argmax()) for a, b in pairwise(kept.tolist())]
        first, last = kept[0], kept[-1] + 1
        return self.edges[[first if self.ruled[first] else 0, *inner, last if self.ruled[last] else -1]]

    def redrawn(self, edges: np.ndarray, pieces: np.ndarray) -> "Axis":
        """With other edges, of which the new ones are bare, and only these pieces of each."""
        old = self.edges.searchsorted(edges).clip(max=len(self.edges) - 1)
        same = (self.edges[old] == edges)[:, None]
        return Axis(
            edges, self.rules[old][:, pieces] * same, self.joins[old][:, pieces] * same, self.doubtful
        )


@dataclass(frozen=True)
class Grid:
    rows: Axis
    columns: Axis
    heading: np.ndarray
    """For each row, the probability that it is a heading."""
    certain: bool

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows.edges) - 1, len(self.columns.edges) - 1

    @property
    def ruled(self) -> bool:
        return all(
            axis.ruled.mean() > 0.5 or axis.ruled[1:-1].all() & (len(axis.edges) > 2)
            for axis in (self.rows, self.columns)
        )

    def holds(self, boxes: np.ndarray) -> np.ndarray:
        x, y = (boxes[:, :2] + boxes[:, 2:4]).T / 2
        xs, ys = self.columns.edges, self.rows.edges
        return (x > xs[0]) & (x < xs[-1]) & (y > ys[0]) & (y < ys[-1])

    def places(self, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The row and the column of each box."""
        x, y = (boxes[:, :2] + boxes[:, 2:4]).T / 2
        return self.rows.place(y), self.columns.place(x)

    def redrawn(self, ys: np.ndarray | None = None, xs: np.ndarray | None = None) -> "Grid":
        """With other edges. Each new row or column takes after the one that was at its middle."""
        ys, xs = self.rows.edges if ys is None else ys, self.columns.edges if xs is None else xs
        rows, columns = self.rows.place((ys[1:] + ys[:-1]) / 2), self.columns.place((xs[1:] + xs[:-1]) / 2)
        return Grid(
            self.rows.redrawn(ys, columns), self.columns.redrawn(xs, rows), self.heading[rows], self.certain
        )


def find_grids(maps: Maps, words: np.ndarray, rules: np.ndarray) -> list[Grid]:
    """Each table's grid, in reading order. `words` and `rules` are as the network has them."""
    mask = cv2.morphologyEx((maps.table > 0.5).view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 1), np.uint8))
    regions: list[tuple[tuple[int, ...], Grid]] = []
    for left, top, wide, tall, _ in sorted(
        cv2.connectedComponentsWithStats(mask, connectivity=4)[2][1:].tolist()
    ):
        # A ragged rim is no part of the region.
        part = mask[top : top + tall, left : left + wide]
        down, across = (np.flatnonzero(part.mean(axis=axis) > 0.25).tolist() for axis in (1, 0))
        if len(down) < CELL or len(across) < 2:
            continue
        box: tuple[int, ...] = left + across[0], top + down[0], left + across[-1] + 1, top + down[-1] + 1
        if maps.table[box[1] : box[3], box[0] : box[2]].mean() > SOLID:
            grid = _grid(maps, box, words, rules)
            if regions and _is_one_table(regions[-1][1], grid):
                box = (*regions.pop()[0][:2], *box[2:])
                grid = _grid(maps, box, words, rules)
            regions.append((box, grid))
    grids = []
    for box, whole in regions:
        parts = _closed_parts(whole, box, words)
        grids += [_grid(maps, own, words, _rules_of(own, whole, rules)) for own in parts] or [whole]
    return _in_reading_order(grids)


def _rules_of(part: tuple[int, ...], whole: Grid, rules: np.ndarray) -> np.ndarray:
    """Without those beyond where it was cut from `whole`, along which it would grow back."""
    box = np.array(part) / EM * (CELL, 1, CELL, 1) + np.array([-3, -3, 3, 3]) * SLACK
    xs, ys = whole.columns.edges, whole.rows.edges
    cut = (box - (xs[0], ys[0], xs[-1], ys[-1])) * (1, 1, -1, -1) > 0
    beyond = np.hstack([rules[:, 2:] < box[:2], rules[:, :2] > box[2:]])
    return rules[~(beyond & cut).any(axis=1)]


def _is_one_table(first: Grid, second: Grid) -> bool:
    """A lone column belongs to the table close beside it, if it has the same rows."""
    return (
        first.shape[0] == second.shape[0]
        and min(first.shape[1], second.shape[1]) == 1
        and abs(second.columns.edges[0] - first.columns.edges[-1]) < NEAR
        and bool(abs(first.rows.edges - second.rows.edges)[1:-1].max(initial=0) < 2 * SLACK)
    )


def _closed_parts(grid: Grid, box: tuple[int, ...], words: np.ndarray) -> list[tuple[int, ...]]:
    """A closed grid ends where its rules do, unless the writing beyond lines up with it, as headings would.

    Gives the regions that are left, in the units of `box`, or none if the whole stays.
    """
    words = words[grid.holds(words), :4]
    sizes = words[:, 3] - words[:, 1]
    for turned, (axis, other) in enumerate(((grid.rows, grid.columns), (grid.columns, grid.rows))):
        walls, own = other.rules[other.ruled], words[:, [1, 0, 3, 2]] if turned else words
        if len(walls) < FEWEST_WALLS or not len(words):
            continue
        shown, stays = walls.mean(axis=0), np.ones(len(axis.edges) - 1, bool)
        framed, places = other.ruled[[0, -1]].all(), axis.place(own[:, [1, 3]].mean(axis=1))
        for start, end in runs((shown < OPEN) & (walls[[0, -1]].min(axis=0) < RULED)):
            # With no frame, only what hangs below the rules is suspect. Above them may be headings that span.
            if framed or (end == len(stays) and not turned):
                taken = (places >= start) & (places < end)
                fitting = sizes[taken] > SMALLER * np.median(sizes[shown[places] >= shown[places].mean()])
                stays[start:end] = _lines_up(own[taken], fitting, other)
        if stays.all() or (shown > CLOSED).mean() < 0.5:
            continue
        low, high, scale = (0, 2, EM / CELL) if turned else (1, 3, EM)
        parts = []
        for start, end in runs(stays):
            part = list(box)
            part[low] = max(round((axis.edges[start] + SLACK) * scale), box[low])
            part[high] = min(round((axis.edges[end] - SLACK) * scale), box[high])
            parts += [tuple(part)] * int((shown[start:end] > CLOSED).any() and part[high] > part[low] + 1)
        return parts
    return []


def _lines_up(words: np.ndarray, fitting: np.ndarray, columns: Axis) -> bool:
    """Whether half of the columns hold `fitting` words, and little of the writing lies across them."""
    starts, ends = columns.place(words[:, 0] + SLACK), columns.place(words[:, 2] - SLACK)
    fitting, widths = fitting & (starts >= ends), words[:, 2] - words[:, 0]
    return (
        2 * len(set(starts[fitting])) >= len(columns.edges) - 1 and widths @ fitting > CLOSED * widths.sum()
    )


def _in_reading_order(grids: list[Grid]) -> list[Grid]:
    """From the top, and from the left among those that stand side by side."""
    bands: list[list[Grid]] = []
    for grid in sorted(grids, key=lambda grid: grid.rows.edges[0]):
        if not bands or grid.rows.edges[0] > bands[-1][0].rows.edges[[0, -1]].mean():
            bands.append([])
        bands[-1].append(grid)
    return [grid for band in bands for grid in sorted(band, key=lambda grid: grid.columns.edges[0])]


def _grid(maps: Maps, box: tuple[int, ...], words: np.ndarray, rules: np.ndarray) -> Grid:
    left, top, right, bottom = box
    fine, coarse = (
        np.s_[top:bottom, left:right],
        np.s_[top // CELL : -(-bottom // CELL), left * CELL : right * CELL],
    )
    level = rules[:, 2] - rules[:, 0] >= rules[:, 3] - rules[:, 1]
    swap = [1, 0, 3, 2]
    lines = rules[level], rules[~level][:, swap]
    spans = np.array([top, bottom]) / EM, np.array([left, right]) * CELL / EM
    ys, row_doubt = boundaries(maps.row_gap[fine].mean(axis=1), *spans, lines, words[:, :5])
    xs, column_doubt = boundaries(
        maps.column_gap[coarse].mean(axis=0), *spans[::-1], lines[::-1], words[:, [*swap, 4]]
    )
    rows = Axis(ys, _cover(lines[0], ys, xs), _sampled(maps.merged_down, ys, xs), row_doubt)
    columns = Axis(xs, _cover(lines[1], xs, ys), _sampled(maps.merged_across.T, xs, ys), column_doubt)
    heading = _means(maps.heading[fine].mean(axis=1)[None], ys * EM - top)[0]
    return Grid(rows, columns, heading, bool(maps.table[fine].mean() > CERTAIN))


def _means(rows: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The mean of each row between each two edges."""
    total = np.pad(np.cumsum(rows, axis=1), ((0, 0), (1, 0)))
    starts = np.round(edges[:-1]).clip(0, rows.shape[1] - 1).astype(int)
    ends = np.round(edges[1:]).clip(starts + 1, rows.shape[1]).astype(int)
    return (total[:, ends] - total[:, starts]) / (ends - starts)


def _sampled(chances: np.ndarray, edges: np.ndarray, crossing: np.ndarray) -> np.ndarray:
    """A map of the shape (cells, pixels), along each edge. The middle of a piece counts, where writing is."""
    along = chances[(edges * EM / CELL).astype(int).clip(0, len(chances) - 1)]
    quarter = np.diff(crossing) / 4
    return _means(along, np.column_stack([crossing[:-1] + quarter, crossing[1:] - quarter]).ravel() * EM)[
        :, ::2
    ]


def _cover(rules: np.ndarray, edges: np.ndarray, crossing: np.ndarray) -> np.ndarray:
    places = (rules[:, 1] + rules[:, 3]) / 2
    nearest = ((edges[1:] + edges[:-1]) / 2).searchsorted(places)
    boxes = np.column_stack([rules[:, 0] * EM, nearest, rules[:, 2] * EM, nearest + 1])
    shown = painted(boxes[abs(edges[nearest] - places) < SLACK], (len(edges), int(crossing[-1] * EM) + 2))
    return _means(shown, crossing * EM)
