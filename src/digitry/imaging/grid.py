"""Finding a table among the lines of a straightened page.

Given the columns, the table reaches as far up and down as most of them do, and its rows are the lines that
cross them there. Given the rows, the same gives the columns. A few rounds of that settle on a grid.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from digitry.imaging.rules import SLACK, FlatPage, Ridges

NARROWEST = 9
"""Lines closer than this many pixels are one double line."""
KINK = 16
"""Two pieces that are closer than this, and of which one starts where the other ends, are one line."""
COVERED, HINTED = 0.55, 0.25
"""The share of its length that a line must show, and that will do where the spacing calls for a line."""
WEAKEST = 0.1
"""A line that is fainter than this share of the others is the paper's own, or shows through from behind."""
REACHED = 0.4
"""The share of the crossing lines that must reach a place for it to be in the table."""
ROUNDS, SEEDS = 3, 4


@dataclass(frozen=True)
class Grid:
    """The places of a table's lines on a `FlatPage`, as numbers of rows and columns of pixels."""

    rows: np.ndarray
    columns: np.ndarray
    support: float
    """The share of the lines' length that shows."""

    @property
    def cells(self) -> int:
        return (len(self.rows) - 1) * (len(self.columns) - 1)

    @property
    def merit(self) -> float:
        return float(np.ptp(self.rows) * np.ptp(self.columns)) * self.cells**0.5 * self.support**3

    def overlaps(self, other: "Grid") -> bool:
        sides = ((self.rows, other.rows), (self.columns, other.columns))
        return all(min(own[-1], its[-1]) - max(own[0], its[0]) > NARROWEST for own, its in sides)

    def cell_numbers(self, points: np.ndarray) -> np.ndarray:
        """The cell that each point x + iy lies in, counted along the rows; -1 outside the grid."""
        row, column = self.rows.searchsorted(points.imag) - 1, self.columns.searchsorted(points.real) - 1
        inside = (row >= 0) & (row < len(self.rows) - 1) & (column >= 0) & (column < len(self.columns) - 1)
        return np.where(inside, row * (len(self.columns) - 1) + column, -1)

    def sparing(self, boxes: np.ndarray) -> "Grid":
        """The grid without the lines that strike through these boxes of writing, as a fold may."""
        boxes = boxes[self.cell_numbers(boxes.mean(axis=1)) >= 0]
        return Grid(_sparing(self.rows, boxes.imag), _sparing(self.columns, boxes.real), self.support)


def _sparing(lines: np.ndarray, places: np.ndarray) -> np.ndarray:
    starts, ends = places.min(axis=1, keepdims=True), places.max(axis=1, keepdims=True)
    struck = ((starts < lines[1:-1]) & (ends > lines[1:-1])).sum(axis=0)
    held = ((starts > lines[:-1]) & (ends < lines[1:])).sum(axis=0)
    return lines[[True, *((struck < 2) | (struck <= held[:-1] + held[1:])), True]]


def find_grids(page: FlatPage) -> list[Grid]:
    """The separate grids of a page, the most prominent first."""
    grown = (_grow(page, *seed) for seed in _seeds(page))
    grids: list[Grid] = []
    for grid in sorted(filter(None, grown), key=lambda grid: -grid.merit):
        if not any(grid.overlaps(better) for better in grids):
            grids.append(grid)
    return grids


def _seeds(page: FlatPage) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The tops and bottoms, and the lefts and rights, of areas in which long lines cross."""
    level, upright = page.level.long(31), cv2.transpose(page.upright.long(31))
    _, webs = cv2.connectedComponents(level | upright)
    crossings = cv2.connectedComponentsWithStats(level & upright)[3][1:].round().astype(int)
    owners = webs[crossings[:, 1], crossings[:, 0]]
    counts = np.bincount(owners[owners > 0])
    for rank, web in enumerate(np.argsort(-counts)[:SEEDS]):
        if counts[web] >= 4:
            x, y = crossings[owners == web].T
            (left, right), (top, bottom) = ((part.min(), part.max()) for part in (x, y))
            yield np.array([top, bottom]), np.array([left, right])
            # A table may be joined to a frame or to a neighbour, so parts of the largest web get a try too.
            for down, across in ((0.25, 0.25), (0, 0), (0, 0.5), (0.5, 0), (0.5, 0.5)) if rank == 0 else ():
                yield (
                    (top + (bottom - top) * np.array([down, down + 0.5])).astype(int),
                    (left + (right - left) * np.array([across, across + 0.5])).astype(int),
                )


def _grow(page: FlatPage, rows: np.ndarray, columns: np.ndarray) -> Grid | None:
    if min(np.ptp(rows), np.ptp(columns)) < NARROWEST:
        return None
    places, coverage, _ = _candidates(page.upright, rows[0], rows[-1])
    columns = places[(coverage > 0.65) & (places >= columns[0] - 4) & (places <= columns[-1] + 4)]
    for _ in range(ROUNDS):
        before = rows, columns
        if len(columns) < 2 or len(rows := _lines(page.level, page.upright, columns, rows)) < 2:
            return None
        columns = _lines(page.upright, page.level, rows, columns)
        if np.array_equal(rows, before[0]) and np.array_equal(columns, before[1]):
            break
    if len(columns) < 2 or len(rows) + len(columns) < 5:
        return None
    shown = (
        page.level.present[rows, columns[0] : columns[-1]].mean(),
        page.upright.present[columns, rows[0] : rows[-1]].mean(),
    )
    return Grid(rows, columns, float(np.mean(shown)))


def _candidates(ridges: Ridges, start: int, end: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows that may hold a line from `start` to `end`, with the share of it that shows, and its depth."""
    profile = ridges.depth[:, start : end + 1 : 2].mean(axis=1)
    peaks = np.flatnonzero(
        (profile >= cv2.dilate(profile[:, None], np.ones((7, 1), np.uint8)).ravel()) & (profile > 0)
    )
    shown = ridges.present[peaks, start : end + 1]
    hinted = shown.mean(axis=1) > HINTED
    peaks, shown = peaks[hinted], shown[hinted]
    coverage = shown.mean(axis=1)
    # A fold in the paper can kink a line, which then runs on a little to one side.
    for first in np.flatnonzero(np.diff(peaks) < KINK):
        pair, both = slice(first, first + 2), (shown[first] | shown[first + 1]).mean()
        if both > max(0.9, 0.8 * coverage[pair].sum()):
            coverage[first + coverage[pair].argmax()] = both
    return peaks, coverage, ridges.near[peaks, start : end + 1].mean(axis=1)


def _lines(own: Ridges, other: Ridges, crossing: np.ndarray, before: np.ndarray) -> np.ndarray:
    """The lines of `own` in the table that has the lines `crossing`, and that overlaps `before` most."""
    places, coverage, depths = _candidates(own, crossing[0], crossing[-1])
    # Writing that is lined up can pass for a broken line, but it stops short of the crossing lines.
    inset = (np.diff(crossing) // 8).clip(2, 5)
    ends = np.array([own.near[places[:, None], end] for end in (crossing[:-1] + inset, crossing[1:] - inset)])
    joints, enough = (
        np.percentile(ends, 60, axis=(0, 2)) if len(places) else depths,
        np.maximum(0.55 * depths, 0.7 * own.least),
    )
    joined, spanning = joints > enough, (ends.min(axis=0) > enough[:, None]).mean(axis=1) >= 0.3
    firm = joined & (coverage > COVERED) & spanning
    if firm.sum() < 1:
        return places[firm]
    start, end = _extent(other, crossing, places[firm], before)
    inside = (places >= start - 6) & (places <= end + 6)
    if not (firm & inside).any():
        return places[:0]
    firm &= inside & (joints > WEAKEST * np.percentile(joints[firm & inside], 75))
    merit = dict(zip(places.tolist(), (joints * coverage).tolist(), strict=True))
    lines = _with_hinted(
        _without_doubles(places[firm].tolist(), merit), places[joined & inside & ~firm].tolist()
    )
    lines = _without_neighbours(_without_folds(lines, merit), other.near[crossing])
    # Lines that go on well past the last one bound a row with no border, or one that the picture cuts off.
    least = max(0.55 * float(np.median(np.diff([start, end] if len(lines) < 2 else lines))), 2 * NARROWEST)
    least = least if len(lines) > 1 else 2 * NARROWEST
    return np.array([start] * (lines[0] - start > least) + lines + [end] * (end - lines[-1] > least))


def _extent(ridges: Ridges, lines: np.ndarray, crossing: np.ndarray, before: np.ndarray) -> tuple[int, int]:
    """From where to where most of `lines` run."""
    present = ridges.present[lines]
    reached = present.mean(axis=0) >= (REACHED if len(lines) > 3 else 0.6)
    for place in crossing.tolist():  # A thick line hides the thin ones that cross it.
        reached[max(place - 3, 0) : place + 4] = True
    edges = np.flatnonzero(np.diff(reached, prepend=False, append=False)).reshape(-1, 2).tolist()
    runs: list[list[int]] = []
    for start, end in edges:
        if end - start < 2 * NARROWEST:
            continue
        # A heading across all the columns interrupts the inner lines, and not the outer ones.
        if runs and present[[0, -1], runs[-1][1] : start].mean(axis=1).min() > 0.9:
            runs[-1][1] = end
        else:
            runs.append([start, end])
    start, end = max(runs, key=lambda run: min(run[1], before[-1]) - max(run[0], before[0]), default=(0, 1))
    return start, end - 1


def _without_doubles(lines: list[int], merit: dict[int, float]) -> list[int]:
    while len(lines) > 1:
        gaps = np.diff(lines)
        usual = float(np.median(np.repeat(gaps, gaps)))
        place = int(gaps.argmin())
        weaker, stronger = sorted(lines[place : place + 2], key=merit.__getitem__)
        # A column may be narrow, but then both its lines are as firm as any.
        share = 0.4 if merit[weaker] < 0.5 * merit[stronger] else 0.3
        if gaps[place] >= max(NARROWEST, min(share * usual, 3 * NARROWEST if share > 0.3 else 2 * NARROWEST)):
            break
        lines.remove(weaker)
    return lines


def _without_folds(lines: list[int], merit: dict[int, float]) -> list[int]:
    """Drop the weak lines that split one of a table's even gaps."""
    usual = float(np.median(np.diff(lines))) if len(lines) > 5 else 0.0
    folds = [
        line
        for before, line, after in zip(lines, lines[1:], lines[2:], strict=False)
        if abs(after - before - usual) < 0.15 * usual and merit[line] < 0.6 * min(merit[before], merit[after])
    ]
    return [line for line in lines if line not in folds]


def _without_neighbours(lines: list[int], crossing: np.ndarray) -> list[int]:
    """Drop a frame or a rule that runs close beside the table: the `crossing` lines fade out before it."""
    if len(lines) < 4:
        return lines
    depths, gaps = np.median(crossing, axis=0), np.diff(lines)
    middles = np.array(
        [
            depths[first + gap // 3 : first + gap - gap // 3].min()
            for first, gap in zip(lines, gaps, strict=False)
        ]
    )
    beside = (gaps < 0.7 * np.median(gaps)) & (middles < 0.4 * np.median(middles))
    return lines[int(beside[0]) : len(lines) - int(beside[-1])]


def _with_hinted(lines: list[int], hinted: list[int]) -> list[int]:
    """Add the faint lines that stand just where the even spacing of the others has a hole."""
    if len(lines) < 4:
        return lines
    gaps, added = np.diff(lines), []
    usual = float(np.percentile(gaps, 45, method="lower"))
    if gaps[abs(gaps - usual) < 0.2 * usual].sum() < 0.4 * gaps.sum():
        return lines
    for first, last in pairwise(lines):
        parts = round((last - first) / usual)
        if parts > 1 and abs((last - first) / parts - usual) < 0.2 * usual:
            for wanted in np.linspace(first, last, parts + 1)[1:-1].tolist():
                nearest = min(hinted, key=lambda place: abs(place - wanted), default=-100)
                added += [nearest] * (abs(nearest - wanted) < 0.12 * usual)
    return sorted(lines + added)


def split_cells(page: FlatPage, grid: Grid) -> np.ndarray:
    """(rows, columns): the cells that a firm line cuts in two, as it does their neighbours. It was missed."""
    return _split(page.level, grid.rows, grid.columns) | _split(page.upright, grid.columns, grid.rows).T


def _split(ridges: Ridges, lines: np.ndarray, crossing: np.ndarray) -> np.ndarray:
    near = ridges.near[:, : crossing[-1]]
    firm = near > max(0.4 * float(np.median(near[lines, crossing[0] :])), ridges.least)
    nearby = cv2.dilate(firm.view(np.uint8), np.ones((5, 1), np.uint8))
    through = np.add.reduceat(nearby, crossing[:-1], axis=1, dtype=int) > 0.95 * np.diff(crossing)
    split = np.array([through[top + KINK : max(low - KINK, 0)].any(axis=0) for top, low in pairwise(lines)])
    return split & (split.sum(axis=1, keepdims=True) > 1)


def cell_corners(page: FlatPage, grid: Grid) -> np.ndarray:
    """(rows, columns, 4): the corners of each cell's inside on the page, clockwise from the top left."""
    top, bottom = _inner_edges(page.level, grid.rows, grid.columns)
    left, right = (edge.T for edge in _inner_edges(page.upright, grid.columns, grid.rows))
    return np.stack([left + 1j * top, right + 1j * top, right + 1j * bottom, left + 1j * bottom], axis=-1)


def _inner_edges(ridges: Ridges, lines: np.ndarray, crossing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each cell begins and ends. Each piece of line is looked for, in case some curl is left."""
    offsets, last = np.arange(-SLACK, SLACK + 1), len(ridges.depth) - 1
    band = ridges.depth[(lines[:, None] + offsets).clip(0, last), : crossing[-1]]
    depths = (np.add.reduceat(band, crossing[:-1], axis=2) / np.diff(crossing) + ridges.least) * (
        1 - 0.1 * abs(offsets)[:, None]
    )
    middles = lines[:, None] + offsets[depths.argmax(axis=1)] + 0.5
    around = (lines[:, None] + np.arange(-6, 7)).clip(0, last)
    tones = np.median(ridges.picture[around, crossing[0] : crossing[-1] : 3], axis=2)
    half = (tones < (tones.max(axis=1) + tones.min(axis=1))[:, None] / 2).sum(axis=1) / 2
    half = np.minimum(half, 0.12 * np.diff(lines).min())[:, None]
    return (middles + half)[:-1], (middles - half)[1:]
