"""Between boxes (left, top, right, bottom) and corners (complex, clockwise from the top left)."""

import numpy as np

from digitry.reading.results import Box
from digitry.reading.tables.tidying import HEIGHT

WEIGHT_OF_NUMBERS = 3
"""A page's type is measured for its tables' sake, so a number counts as so many words."""


def bounds(corners: np.ndarray) -> np.ndarray:
    x, y = corners.real, corners.imag
    return np.column_stack([x.min(axis=1), y.min(axis=1), x.max(axis=1), y.max(axis=1)])


def corners_of(boxes: np.ndarray) -> np.ndarray:
    return boxes[:, [0, 2, 2, 0]] + 1j * boxes[:, [1, 1, 3, 3]]


def as_boxes(corners: np.ndarray) -> list[Box]:
    """In whole pixels."""
    x, y = (part.round().astype(int).tolist() for part in (corners.real, corners.imag))
    return [tuple(zip(*own, strict=True)) for own in zip(x, y, strict=True)]


def type_size(heights: np.ndarray, numeric: np.ndarray) -> float:
    """The usual size of the type, from the heights of some words' boxes."""
    weights = np.where(numeric, WEIGHT_OF_NUMBERS, 1)
    return max(float(np.median(np.repeat(heights, weights))) / HEIGHT, 1.0)
