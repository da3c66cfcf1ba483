"""A line of ink that knows where its characters are, and the cut-out shapes that it is made from."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from digitry.imaging.lines import BREAK, LETTERS

HEIGHT = 80
DIGIT_HEIGHT = 32
TOP = (HEIGHT - DIGIT_HEIGHT) // 2
BASELINE = TOP + DIGIT_HEIGHT
MIDDLE = HEIGHT // 2
MARGIN = 24
"""Blank columns before the first character and after the last."""


class Token(NamedTuple):
    """A character to draw, and what a reader should make of it: any number of characters."""

    character: str
    label: str


def read_as_written(text: str) -> list[Token]:
    return [Token(character, character) for character in text]


def labelled(text: str, label: str = "") -> list[Token]:
    """`text` with one label for all that it has, by default none."""
    return [Token(character, label) for character in text]


class Mark(NamedTuple):
    """A character to be read, and the columns it covers."""

    character: str
    left: float
    right: float
    roll: float = 0.0
    """How far a meter's wheel has turned past this digit, from -0.45 to 0.55."""
    wheel: bool = False
    spoilt: bool = False
    """Whether it is struck out, or too faint to rely on."""


def marks_of(label: str, left: float, right: float) -> list[Mark]:
    """The characters of one shape, such as ¾ or a ligature, share its width."""
    step = (right - left) / max(len(label), 1)
    return [Mark(own, left + place * step, left + (place + 1) * step) for place, own in enumerate(label)]


def in_runs(marks: Iterable[Mark]) -> list[Mark]:
    """One mark for each run of letters or of space, and no space at the ends.

    Unread letters keep a mark each. With one for a run, a network learns to pass over the rest in silence.
    """
    runs: list[Mark] = []
    for mark in marks:
        if runs and mark.character == runs[-1].character and mark.character in LETTERS + BREAK:
            runs[-1] = runs[-1]._replace(right=mark.right)
        elif runs or mark.character != BREAK:
            runs.append(mark)
    return runs[:-1] if runs and runs[-1].character == BREAK else runs


@dataclass
class Drawing:
    """Float32 ink, `HEIGHT` rows tall, whose digits stand between the rows `TOP` and `BASELINE`.

    `left` and `right` bound all of the writing, with any captions, which have no marks.
    """

    ink: np.ndarray
    left: float
    right: float
    marks: list[Mark] = field(default_factory=list)

    @property
    def alone(self) -> bool:
        """Whether it is one letter or digit."""
        return len(self.marks) == 1 and self.marks[0].character.isalnum()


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


def resized(ink: np.ndarray, across: float, down: float) -> np.ndarray:
    size = (max(1, round(ink.shape[1] * across)), max(1, round(ink.shape[0] * down)))
    return cv2.resize(ink, size, interpolation=cv2.INTER_AREA)
