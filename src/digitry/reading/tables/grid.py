"""From the layout network's maps to grids, by pure functions. Lengths are in ems."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from digitry.reading.tables.layout import CELL, EM, Maps, painted

DOUBTFUL = 0.3, 0.7
"""A gap whose probability peaks between these may or may not be one."""
SOLID, CERTAIN = 0.6, 0.85
"""The mean probability within its box from which a region is a table, and is one beyond doubt."""
RULED = 0.6
"""The share of a boundary that a rule must cover."""
WALL = 0.85
SLACK = 0.3
"""How far a rule may lie from its gap."""
MARGIN, NEAR, FARTHEST_BORDER = 0.2, 1.5, 20
"""How far a table goes beyond its region: with no border, to any, and to one that its rules reach."""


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

    def keeping(self, kept: np.ndarray, pieces: np.ndarray) -> "Axis":
        """With only the rows of the numbers `kept`. Of the edges between two, the best ruled one stays."""
        ruling = self.rules.mean(axis=1)
        inner = [a + 1 + int(ruling[a + 1 : b + 1].argmax()) for a, b in pairwise(kept.tolist())]
        edges = [kept[0], *inner, kept[-1] + 1]
        return Axis(
            self.edges[edges], self.rules[edges][:, pieces], self.joins[edges][:, pieces], self.doubtful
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

    def keeping(self, rows: np.ndarray, columns: np.ndarray) -> "Grid":
        """With only the rows and columns of these numbers."""
        return Grid(
            self.rows.keeping(rows, columns),
            self.columns.keeping(columns, rows),
            self.heading[rows],
            self.certain,
        )


def find_grids(maps: Maps, words: np.ndarray, rules: np.ndarray) -> list[Grid]:
    """Each table's grid, in reading order. `words` and `rules` are boxes: left, top, right and bottom."""
    mask = cv2.morphologyEx((maps.table > 0.5).view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 1), np.uint8))
    grids = []
    for left, top, wide, tall, _ in cv2.connectedComponentsWithStats(mask, connectivity=4)[2][1:].tolist():
        # A ragged rim is no part of the region.
        part = mask[top : top + tall, left : left + wide]
        down, across = (np.flatnonzero(part.mean(axis=axis) > 0.25) for axis in (1, 0))
        if len(down) >= CELL and len(across) > 1:
            box = left + across[0], top + down[0], left + across[-1] + 1, top + down[-1] + 1
            if maps.table[box[1] : box[3], box[0] : box[2]].mean() > SOLID:
                grids.append(_grid(maps, box, words, rules))
    return _in_reading_order(grids)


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
    ys, row_doubt = _edges(maps.row_gap[fine].mean(axis=1), *spans, lines, words[:, :4])
    xs, column_doubt = _edges(maps.column_gap[coarse].mean(axis=0), *spans[::-1], lines[::-1], words[:, swap])
    rows = Axis(ys, _cover(lines[0], ys, xs), _sampled(maps.merged_down, ys, xs), row_doubt)
    columns = Axis(xs, _cover(lines[1], xs, ys), _sampled(maps.merged_across.T, xs, ys), column_doubt)
    heading = _means(maps.heading[fine].mean(axis=1)[None], ys * EM - top)[0]
    return Grid(rows, columns, heading, bool(maps.table[fine].mean() > CERTAIN))


def _runs(mask: np.ndarray) -> Iterator[tuple[int, int]]:
    """Those that touch neither end."""
    for start, end in np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist():
        if start > 0 and end < len(mask):
            yield start, end


def _edges(
    gaps: np.ndarray, span: np.ndarray, breadth: np.ndarray, lines: tuple[np.ndarray, ...], words: np.ndarray
) -> tuple[np.ndarray, bool]:
    """The boundaries of the rows, and whether any is in doubt. For columns, swap x and y in the boxes.

    `gaps` has a probability for each pixel of `span`. A boundary lies on a rule if its gap has one, and
    otherwise where it crosses the fewest words.
    """
    rules, crossing = lines
    lengths = (np.minimum(rules[:, 2], breadth[1]) - np.maximum(rules[:, 0], breadth[0])).clip(0)
    places = (rules[:, 1] + rules[:, 3]) / 2
    order = np.flatnonzero(lengths)[np.argsort(places[lengths > 0])]
    places, shares = places[order], lengths[order] / np.ptp(breadth)
    total = np.r_[0, np.cumsum(shares)]
    support = total[places.searchsorted(places + SLACK)] - total[places.searchsorted(places - SLACK)]
    beside = words[(words[:, 2] > breadth[0]) & (words[:, 0] < breadth[1])]
    tops, bottoms = np.sort(beside[:, 1]) - SLACK / 2, np.sort(beside[:, 3]) + SLACK / 2
    edges = []
    for start, end in _runs(gaps > 0.5):
        first, last = places.searchsorted(span[0] + np.array([start / EM - SLACK, end / EM + SLACK]))
        if first < last and support[first:last].max() > RULED / 2:
            near = first + np.flatnonzero(support[first:last] >= 0.9 * support[first:last].max())
            edges.append(places[near[len(near) // 2]])
        else:
            spots = span[0] + (np.arange(start, end) + 0.5) / EM
            crossed = tops.searchsorted(spots) - bottoms.searchsorted(spots)
            edges.append(spots[np.argmin(crossed + abs(spots - spots.mean()) / (1 + np.ptp(spots)))])
    # A rule all the way is a boundary too, if it has writing on both sides and goes through little of it.
    edges += _walls(places[support > WALL], np.array([span[0], *edges, span[1]]), beside)
    borders, middles = places[support > RULED], (beside[:, 1] + beside[:, 3]) / 2
    crossing = crossing[(crossing[:, 1] > breadth[0] - NEAR) & (crossing[:, 1] < breadth[1] + NEAR), ::2]
    ends = [
        sign * _border(sign * end, sign * borders, sign * middles, np.sort(sign * crossing))
        for sign, end in zip((-1, 1), span, strict=True)
    ]
    weak = any(gaps[start:end].max() < DOUBTFUL[1] for start, end in _runs(gaps > DOUBTFUL[0]))
    return np.unique(
        [ends[0], *(edge for edge in edges if ends[0] + SLACK < edge < ends[1] - SLACK), ends[1]]
    ), weak


def _walls(rules: np.ndarray, edges: np.ndarray, words: np.ndarray) -> list[float]:
    found = []
    middles = (words[:, 1] + words[:, 3]) / 2
    for run in np.split(rules, np.flatnonzero(np.diff(rules) > SLACK) + 1) if len(rules) else ():
        place, after = float(np.median(run)), edges.searchsorted(run[0])
        if 0 < after < len(edges) and min(place - edges[after - 1], edges[after] - place) > 1:
            own = words[(middles > edges[after - 1]) & (middles < edges[after])]
            before, behind = (own[:, 3] < place + SLACK).sum(), (own[:, 1] > place - SLACK).sum()
            found += [place] * int(min(before, behind) > max(len(own) - before - behind, 1))
    return found


def _border(end: float, rules: np.ndarray, words: np.ndarray, crossing: np.ndarray) -> float:
    """The first rule after `end`, unless a word comes first. `crossing` rules must reach a far one."""
    limit = words[words > end + 2 * SLACK].min(initial=end + FARTHEST_BORDER)
    found = rules[(rules > end - 2 * SLACK) & (rules < limit)]
    if not len(found):
        return end + MARGIN
    border = float(np.median(found[found < found.min() + SLACK]))
    reaching = (crossing[:, 0] < border - 2 * SLACK) & (crossing[:, 1] >= border - 2 * SLACK)
    return border if border < end + NEAR or reaching.any() else end + MARGIN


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
