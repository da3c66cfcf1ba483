"""A line of ink that knows where its characters are, and the cut-out shapes that it is made from."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

HEIGHT = 80
DIGIT_HEIGHT = 32
TOP = (HEIGHT - DIGIT_HEIGHT) // 2
BASELINE = TOP + DIGIT_HEIGHT
MIDDLE = HEIGHT // 2
MARGIN = 24
"""Blank columns before the first character and after the last."""


class Mark(NamedTuple):
    """A character to be read, and the columns it covers.

    `roll` is how far a meter's wheel has turned past this digit, from -0.45 to 0.55.
    """

    character: str
    left: float
    right: float
    roll: float = 0.0


@dataclass
class Drawing:
    """Float32 ink, `HEIGHT` rows tall, whose digits stand between the rows `TOP` and `BASELINE`.

    `left` and `right` bound all of the writing, with any words and units, which have no marks.
    """

    ink: np.ndarray
    left: float
    right: float
    marks: list[Mark] = field(default_factory=list)


class Stamp(NamedTuple):
    """One character's ink. `top` is its first row below the digits' top; `advance` moves on to the next."""

    ink: np.ndarray
    left: int
    top: int
    advance: float


def blank(width: float) -> np.ndarray:
    """Ink for a drawing, with nothing on it yet."""
    return np.zeros((HEIGHT, int(width) + 1), np.float32)


def press(ink: np.ndarray, shape: np.ndarray, left: float, top: float) -> None:
    """Put `shape` onto `ink`, leaving out whatever falls outside."""
    x, y = round(left), round(top)
    target = ink[max(y, 0) : max(y + shape.shape[0], 0), max(x, 0) : max(x + shape.shape[1], 0)]
    if target.size:
        y, x = max(-y, 0), max(-x, 0)
        np.maximum(target, shape[y : y + target.shape[0], x : x + target.shape[1]], out=target)
