"""Finding the writing of a picture: one small network, run over ever larger copies of it."""

import cmath
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from digitry.engine import map_on_threads
from digitry.imaging.shrinking import halved
from digitry.reading.crops import turn
from digitry.reading.detector import Detector
from digitry.reading.detector_io import CELL, HEIGHT, OUTPUTS, RULES, USUAL_HEIGHT, WORD
from digitry.reading.orientation import LEVEL, aligned, oriented, page_direction
from digitry.reading.phrases import distinct, join_phrases
from digitry.reading.spots import Spot, gather

SMALLEST, LARGEST = 9.3, 23.5
"""The heights of the words that each copy answers for. The picture itself also answers for smaller ones."""
LEGIBLE = 5.0
SEARCHED_PIXELS = 3_300_000
"""A larger copy, and the picture itself, are searched only where the next copy hints at small writing."""
ON_A_RULE = -0.8
"""The logit from which a cell is on one. A rule between two cells gives each about a half."""
CANDIDATE, HINT = -0.6, -1.0
"""The logits from which a cell is part of a word, and is such a hint."""
SLIGHT_TILT, LARGEST_TURNED = 28, 12_000
"""A tilt of fewer degrees is left as it is, as is one of a picture whose sides add up to more pixels."""
# Tiles come in few shapes, since the engine makes a plan for each. Their rims overlap and are thrown away.
SIDES, RIM = (64, 128, 192, 256), 16
FLAT = 6
"""A tile whose greys differ by less than this is blank."""
_NO_CELLS = np.zeros(0, complex), np.zeros((0, OUTPUTS), np.float32)

Span = tuple[int, int, slice]
"""One side of a tile: its first pixel, its length, and those of its cells that count."""
Tile = tuple[Span, Span]


@dataclass(frozen=True)
class Detection:
    """What is where in a picture, in its own pixels as complex points."""

    levels: Sequence[np.ndarray]
    """The picture, and copies of half the size each."""
    spots: list[Spot]
    """Phrases, each with the way that it reads."""
    direction: complex = 1
    """That of most of the writing."""
    upside_down: float = 0.0
    """The probability that it is the opposite one."""


def detect(
    detector: Detector,
    grey: np.ndarray,
    legibility: Callable[[Sequence[np.ndarray], Sequence[Spot]], list[float]],
    *,
    settled: bool = False,
    tabular: bool = False,
    threads: int | None = None,
) -> Detection:
    """`legibility` judges spots in a `pyramid`, unless it is `settled` that the picture is the right way up.

    The detector sees upright writing best, so a picture that is far from that is searched as a turned copy.
    """
    search = first = _Search(detector, grey, threads)
    judge = partial(legibility, first.levels)
    direction, doubt = page_direction(search.words, settled, judge)
    degrees = math.degrees(cmath.phase(direction))
    if abs(degrees - 90 * round(degrees / 90)) < SLIGHT_TILT or sum(grey.shape) > LARGEST_TURNED:
        degrees = 90 * round(degrees / 90)
    origin, step = 0j, cmath.rect(1, math.radians(degrees))
    if degrees:
        upright = turn(grey, -degrees % 360)
        origin = (complex(*grey.shape[::-1]) - complex(*upright.shape[::-1]) * step) / 2
        search = _Search(detector, upright, threads)
    phrases = join_phrases([aligned(word, direction / step) for word in search.words], search.ruled, tabular)
    spots = [spot.moved(origin, step) for spot in phrases if not settled or spot.direction.real > LEVEL]
    return Detection(first.levels, oriented(spots, direction, doubt, judge), direction, doubt)


def pyramid(grey: np.ndarray) -> list[np.ndarray]:
    """The picture, and copies of half the size each, until one could not hold a word that is too large."""
    levels = [grey]
    while min(levels[-1].shape) > 28:
        levels.append(halved(levels[-1]))
    return levels


class _Search:
    """One picture's search, from its smallest copy up."""

    def __init__(self, detector: Detector, grey: np.ndarray, threads: int | None) -> None:
        self.levels, self._detector, self._threads = pyramid(grey), detector, threads
        self._rules: dict[int, np.ndarray] = {}
        self._hints = np.zeros(0, complex)
        self._found: list[Spot] = []
        for number in reversed(range(len(self.levels))):
            self._search(number)
        self.words = distinct(self._found)

    def _search(self, number: int) -> None:
        grey, scale = self.levels[number], 2**number
        tiles = [(down, across) for down in _spans(grey.shape[0]) for across in _spans(grey.shape[1])]
        if (
            (grey.size > SEARCHED_PIXELS or not number)
            and len(tiles) > 1
            and (self._found or len(self._hints))
        ):
            tiles = [tile for tile in tiles if _holds(tile, self._hints)]
        shape = (-(-side // CELL) for side in grey.shape)
        rules = self._rules[number] = np.full((*shape, 2), -9, np.float16)
        cells = map_on_threads(
            partial(self._cells, grey, rules), tiles, self._threads if len(tiles) > 2 else 1
        )
        places, outputs = map(np.concatenate, zip(_NO_CELLS, *cells, strict=True))
        hints = places[USUAL_HEIGHT * 2 ** outputs[:, HEIGHT].clip(-3, 3) < LARGEST / 2]
        self._hints = (hints + (0.5 + 0.5j)) * CELL * 2
        likely, least = outputs[:, WORD] > CANDIDATE, SMALLEST if number else LEGIBLE
        self._found += [
            spot
            for spot in gather(places[likely], outputs[likely], scale)
            if least <= spot.height / scale <= LARGEST
        ]

    def _cells(self, grey: np.ndarray, rules: np.ndarray, tile: Tile) -> tuple[np.ndarray, np.ndarray]:
        """A tile's cells that may be on a word, as complex numbers, and their outputs. Fills in `rules`."""
        (top, height, rows), (left, width, columns) = tile
        part = grey[top : top + height, left : left + width]
        darkest, lightest, _, _ = cv2.minMaxLoc(part)
        if lightest - darkest < FLAT:
            return _NO_CELLS
        cells = self._detector.cells(part, (height, width))[rows, columns]
        top, left = top // CELL + rows.start, left // CELL + columns.start
        rules[top : top + cells.shape[0], left : left + cells.shape[1]] = cells[..., RULES]
        y, x = np.nonzero(cells[..., WORD] > HINT)
        return x + left + 1j * (y + top), np.nan_to_num(cells[y, x]).clip(-50, 50)  # Offsets size an array.

    def ruled(self, spot: Spot, point: complex) -> bool:
        """Whether a rule crosses a spot's line at `point`, in the copy that answers for its height."""
        number = min(max(math.ceil(math.log2(spot.height / LARGEST)), 0), len(self.levels) - 1)
        cell, across = point / (CELL * 2**number), int(abs(spot.direction.real) > abs(spot.direction.imag))
        x, y = max(round(cell.real) - 1, 0), max(round(cell.imag) - 1, 0)
        return bool((self._rules[number][y : y + 2, x : x + 2, across] > ON_A_RULE).any())


def _spans(length: int) -> Iterator[Span]:
    start = 0
    while length - start > SIDES[-1]:
        yield start, SIDES[-1], slice(bool(start) * RIM // CELL, (SIDES[-1] - RIM) // CELL)
        start += SIDES[-1] - 2 * RIM
    side = next(side for side in SIDES if side >= length - start)
    yield start, side, slice(bool(start) * RIM // CELL, -((start - length) // CELL))


def _holds(tile: Tile, points: np.ndarray) -> bool:
    """Whether any point is on the cells that count, or nearly so."""
    inside = np.ones(len(points), bool)
    for (start, _, cells), places in zip(tile, (points.imag, points.real), strict=True):
        inside &= (places > start + CELL * (cells.start - 2)) & (places < start + CELL * (cells.stop + 2))
    return bool(inside.any())
