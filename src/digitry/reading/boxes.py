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
    return tuple(
        [(round(min(max(x + left, left), right)), round(min(max(y + top, top), bottom))) for x, y in box]
    )


def height_of(number: Number) -> float:
    corners = points(number.box)
    return float(abs(corners[2] + corners[3] - corners[0] - corners[1])) / 2


def moved(number: Number, origin: complex, step: complex) -> Number:
    """The number with each point z of its boxes at `origin + z * step`."""

    def move(box: Box) -> Box:
        return as_box([origin + complex(x, y) * step for x, y in box])

    characters = tuple([Character(own.text, own.confidence, move(own.box)) for own in number.characters])
    return replace(number, characters=characters, box=move(number.box))
