"""The boxes of results, as complex points x + iy."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from digitry.reading.results import Box, Number, Word


def points(box: Box) -> np.ndarray:
    return np.array([complex(x, y) for x, y in box])


def as_box(corners: Sequence[complex] | np.ndarray) -> Box:
    return tuple([(float(corner.real), float(corner.imag)) for corner in corners])


def placed_box(box: Box, bounds: tuple[int, ...]) -> Box:
    """A box within the region that has these left, top, right and bottom, in whole pixels of the picture."""
    left, top, right, bottom = bounds
    return tuple(
        [(min(max(left + round(x), left), right), min(max(top + round(y), top), bottom)) for x, y in box]
    )


def height_of(part: Number | Word) -> float:
    a, b, c, d = (complex(*corner) for corner in part.box)
    return abs(c + d - a - b) / 2


def placed(word: Word, bounds: tuple[int, ...], name: str | None) -> Word:
    """A word of a crop, with its boxes in the whole picture, and the crop's name."""
    number = word.number and placed_number(word.number, bounds, name)
    return replace(word, box=placed_box(word.box, bounds), number=number)


def placed_number(number: Number, bounds: tuple[int, ...], name: str | None) -> Number:
    characters = tuple([replace(own, box=placed_box(own.box, bounds)) for own in number.characters])
    return replace(number, characters=characters, box=placed_box(number.box, bounds), name=name)
