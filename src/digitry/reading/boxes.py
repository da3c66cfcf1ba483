"""The boxes of numbers, as complex points x + iy, and moved from one picture to another."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from digitry.reading.results import Box, Character, Number


def points(box: Box) -> np.ndarray:
    return np.array([complex(x, y) for x, y in box])


def as_box(corners: Sequence[complex] | np.ndarray) -> Box:
    return tuple([(float(corner.real), float(corner.imag)) for corner in corners])


def placed_box(box: Box, bounds: tuple[int, ...]) -> Box:
    """A box within the region that has these left, top, right and bottom, in whole pixels of the picture."""
    left, top, right, bottom = bounds
    wide, tall = right - left, bottom - top
    return tuple([(left + _within(x, wide), top + _within(y, tall)) for x, y in box])


def _within(place: float, length: int) -> int:
    return 0 if place < 0 else length if place > length else round(place)


def height_of(number: Number) -> float:
    a, b, c, d = (complex(*corner) for corner in number.box)
    return abs(c + d - a - b) / 2


def moved(number: Number, origin: complex, step: complex) -> Number:
    """The number with each point z of its boxes at `origin + z * step`."""

    def move(box: Box) -> Box:
        return as_box([origin + complex(x, y) * step for x, y in box])

    characters = tuple([Character(own.text, own.confidence, move(own.box)) for own in number.characters])
    return replace(number, characters=characters, box=move(number.box))
