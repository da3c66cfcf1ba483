"""A table without a grid: rows and columns from where the numbers stand."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from digitry.imaging.straightening import Links, Straightening


class Marks(NamedTuple):
    """Things written on a page, as arrays: the two ends of each one's middle line, and its height."""

    starts: np.ndarray
    ends: np.ndarray
    heights: np.ndarray

    @property
    def centres(self) -> np.ndarray:
        return (self.starts + self.ends) / 2

    def on(self, straightening: Straightening) -> "Marks":
        return Marks(straightening.forward(self.starts), straightening.forward(self.ends), self.heights)


class Layout(NamedTuple):
    """The top and the bottom of each row, and the left and the right of each column, on a flat page."""

    straightening: Straightening
    rows: np.ndarray
    columns: np.ndarray

    @property
    def corners(self) -> np.ndarray:
        """(rows, columns, 4): each cell's corners in the picture, clockwise from the top left."""
        return self.straightening.back(
            self.columns[None, :, [0, 1, 1, 0]] + 1j * self.rows[:, None, [0, 0, 1, 1]]
        )

    def places(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The row and the column nearest to each point of the picture."""
        flat = self.straightening.forward(points)
        rows, columns = (
            np.maximum(bands[:, 0] - values[:, None], values[:, None] - bands[:, 1]).argmin(axis=1)
            for bands, values in ((self.rows, flat.imag), (self.columns, flat.real))
        )
        return rows, columns


def lay_out(numbers: Marks, words: Marks, turning: Straightening, ruling: Links) -> Layout:
    """Rows and columns for the numbers. `ruling` holds pieces of the paper's lines, if it has any.

    A row of `words` between two rows of numbers is kept, since it may be numbers that could not be read.
    """
    tall, straightening = float(np.median(numbers.heights)), turning
    # Only lines among the numbers are the paper's. Others may be the grain of the desk.
    spots, among = turning.forward(ruling[0]), turning.forward(numbers.centres)
    kept = np.ones(len(spots), bool)
    for own, theirs in ((spots.real, among.real), (spots.imag, among.imag)):
        kept &= (own > theirs.min() - tall) & (own < theirs.max() + tall)
    starts, ends = (
        np.concatenate([ruling[0][kept], numbers.starts]),
        np.concatenate([ruling[1][kept], numbers.ends]),
    )
    steadiness = np.repeat([0.03 * tall, 0.15 * tall], [kept.sum(), len(numbers.starts)])
    for slack in (0.2, 0.08, 0.03):
        points, centres = numbers.on(straightening).centres, numbers.centres
        left, right = _neighbours(points, tall * 0.6, slack)
        upper, lower = _neighbours(1j * points.conjugate(), tall * 1.5, 1.5 * slack)
        level = (np.concatenate([centres[left], starts]), np.concatenate([centres[right], ends]))
        errors = np.concatenate([np.full(len(left), 0.15 * tall), steadiness])
        straightening = straightening.fitted(
            level, (centres[upper], centres[lower]), (errors, 0.5 * tall), 0.01
        )
    flat, others = numbers.on(straightening), words.on(straightening)
    columns = _columns(flat, tall)
    middles = _rows(flat.centres.imag, tall)
    y, x = others.centres.imag, others.centres.real
    within = (
        ((x[:, None] > columns[:, 0]) & (x[:, None] < columns[:, 1])).any(axis=1)
        & (y > middles[0])
        & (y < middles[-1])
    )
    apart = abs(y[:, None] - middles).min(axis=1) > 1.1 * tall
    middles = np.sort(np.concatenate([middles, _rows(y[within & apart], tall)]))
    rows = _padded(np.column_stack([middles, middles]), tall)
    return Layout(straightening, rows, _padded(columns, 0.6 * tall))


def _neighbours(points: np.ndarray, offset: float, slope: float) -> tuple[np.ndarray, np.ndarray]:
    """For the points that have one, the nearest other to the right that is about level with it."""
    first, second = [], []
    for number, point in enumerate(points):
        apart = points - point
        beside = np.flatnonzero((apart.real > offset) & (abs(apart.imag) < offset + slope * apart.real))
        if len(beside):
            first.append(number)
            second.append(beside[(apart.real + 4 * abs(apart.imag))[beside].argmin()])
    return np.array(first, int), np.array(second, int)


def _rows(middles: np.ndarray, tall: float) -> np.ndarray:
    return np.array([float(np.median(row)) for row in _split(np.sort(middles), tall) if len(row)])


def _split(ordered: np.ndarray, tall: float) -> Sequence[np.ndarray]:
    """Part the values at their widest gap, until each part could be one line of writing."""
    parts, done = [ordered], []
    while parts:
        part = parts.pop()
        gaps = np.diff(part)
        if len(part) < 2 or (part[-1] - part[0] < 1.15 * tall and gaps.max() < 0.85 * tall):
            done.append(part)
        else:
            parts += np.split(part, [gaps.argmax() + 1])[::-1]
    return done


def _columns(numbers: Marks, tall: float) -> np.ndarray:
    """Bands between which hardly any number stands. A number that stands by itself gets a band of its own."""
    lefts, rights = numbers.starts.real - 0.25 * tall, numbers.ends.real + 0.25 * tall
    edges = np.sort(np.concatenate([lefts, rights]))
    middles = (edges[1:] + edges[:-1]) / 2
    cover = np.sort(lefts).searchsorted(middles) - np.sort(rights).searchsorted(middles)
    # A date or a long entry may bridge two columns, so a deep valley parts them as a gap does.
    bands, start, valley, peak = [], 0, 0, 0
    for place, count in enumerate(cover.tolist()):
        if cover[valley] <= 0.25 * min(peak, count) and valley > start:
            bands.append((start, valley))
            start, peak = valley + 1, 0
        if count >= peak:
            peak, valley = count, place
        elif count < cover[valley]:
            valley = place
    bands.append((start, len(cover)))
    centres = numbers.centres.real
    spans = np.array([(edges[start], edges[end]) for start, end in bands])
    return spans[((centres >= spans[:, :1]) & (centres <= spans[:, 1:])).any(axis=1)]


def _padded(bands: np.ndarray, margin: float) -> np.ndarray:
    """Widen each band, at most halfway to its neighbours."""
    halfway = (bands[1:, 0] + bands[:-1, 1]) / 2
    starts = np.maximum(bands[:, 0] - margin, [-np.inf, *halfway])
    return np.column_stack([starts, np.minimum(bands[:, 1] + margin, [*halfway, np.inf])])
