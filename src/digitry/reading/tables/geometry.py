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
    x, y = (part.round().astype(int).ravel().tolist() for part in (corners.real, corners.imag))
    points = list(zip(x, y, strict=True))
    return [tuple(points[start : start + 4]) for start in range(0, len(points), 4)]


def type_size(heights: np.ndarray, numeric: np.ndarray) -> float:
    """The usual size of the type, from the heights of some words' boxes."""
    weights = np.where(numeric, WEIGHT_OF_NUMBERS, 1)
    return max(float(np.median(np.repeat(heights, weights))) / HEIGHT, 1.0)
