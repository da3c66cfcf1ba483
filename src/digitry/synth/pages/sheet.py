"""A flat sheet that knows where its words and its rules are."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import groupby
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from digitry.imaging.lines import BREAK, LETTERS, MARKS, SIGNS
from digitry.synth.effects import between, pick
from digitry.synth.ink.drawing import BASELINE, DIGIT_HEIGHT, TOP, Drawing, Mark, press

SIDE = 640
USUAL_HEIGHT = 22
"""Of a sheet's digits, in pixels."""
_OF_NUMBERS = set(SIGNS + MARKS + "−–—") - set("Ee" + LETTERS)


class Style(IntEnum):
    PRINT = 0
    HAND = 1
    DISPLAY = 2
    """Segments, dots and counters."""


class Word(NamedTuple):
    """Writing between two spaces."""

    left: float
    right: float
    middle: float
    height: float
    numeric: bool = False
    """Whether it has a digit, or is only signs and marks that belong with one."""
    style: Style = Style.PRINT
    text: str = ""


@dataclass
class Sheet:
    """Float32 ink. `owners` has the index of the word at each pixel, or -1. A rule is its two ends (x, y)."""

    ink: np.ndarray = field(default_factory=lambda: np.zeros((SIDE, SIDE), np.float32))
    owners: np.ndarray = field(default_factory=lambda: np.full((SIDE, SIDE), -1, np.int16))
    words: list[Word] = field(default_factory=list)
    rules: list[tuple[tuple[float, float], tuple[float, float]]] = field(default_factory=list)

    def write(
        self,
        drawing: Drawing,
        x: float,
        y: float,
        height: float,
        stretch: float = 1,
        tone: float = 1,
        style: Style = Style.PRINT,
    ) -> float:
        """Start a line at `x`, with the middle of its digits at `y`. Gives the x at which it ends."""
        down = height / DIGIT_HEIGHT
        ink = scaled(drawing.ink, down * stretch, down)
        across = ink.shape[1] / drawing.ink.shape[1]
        left, top = round(x - drawing.left * across), round(y - len(ink) / 2)
        press(self.ink, ink * tone, left, top)
        self._note(drawing.marks, left, across, top + len(ink) / 2, height, style)
        return left + drawing.right * across

    def mount(
        self, drawing: Drawing, x: float, y: float, height: float, rng: Generator
    ) -> tuple[float, float]:
        """Cover the sheet with a display or a counter. Gives its right edge and half of its height."""
        rim, side = int(between(rng, 6, 22)), between(rng, 4, 22)
        first = max(0, int(min([drawing.left, *(mark.left for mark in drawing.marks)]) - side))
        down = height / DIGIT_HEIGHT
        part = drawing.ink[TOP - rim : BASELINE + rim, first : int(drawing.right + side)].clip(-0.2, 1.2)
        ink = scaled(part, down * between(rng, 0.8, 1.35), down)
        ink = pick(rng, (ink, ink, ink, 0.25 + 0.6 * ink, 1 - ink, 0.7 + 0.25 * ink))
        left, top, across = round(x), round(y - len(ink) / 2), ink.shape[1] / part.shape[1]
        self.cover(ink, left, top)
        self._note(drawing.marks, left - first * across, across, top + len(ink) / 2, height, Style.DISPLAY)
        return left + ink.shape[1], len(ink) / 2

    def cover(self, ink: np.ndarray, left: int, top: int) -> None:
        """Hide whatever was there under `ink`."""
        own = area(left, left + ink.shape[1], top, top + len(ink))
        rows, columns = self.ink[own].shape
        self.ink[own] = ink[max(-top, 0) :, max(-left, 0) :][:rows, :columns]
        self.owners[own] = -1

    def rule(
        self, start: tuple[float, float], end: tuple[float, float], thick: int, tone: float = 0.9
    ) -> None:
        """A level or an upright line."""
        own = self.ink[area(start[0], end[0] + thick, start[1], end[1] + thick)]
        np.maximum(own, tone, out=own)
        self.rules.append(
            ((start[0] + thick / 2, start[1] + thick / 2), (end[0] + thick / 2, end[1] + thick / 2))
        )

    def _note(
        self, marks: Sequence[Mark], left: float, across: float, y: float, height: float, style: Style
    ) -> None:
        for space, group in groupby(marks, lambda mark: mark.character == BREAK):
            run = list(group)
            text = "".join(mark.character for mark in run)
            if space or not (any(map(str.isalnum, text)) or len(text) < 3):
                continue
            numeric = any(map(str.isdecimal, text)) or _OF_NUMBERS.issuperset(text)
            word = Word(
                left + run[0].left * across, left + run[-1].right * across, y, height, numeric, style, text
            )
            around = self.owners[
                area(word.left - height / 2, word.right + height / 2, y - height, y + height)
            ]
            around[around < 0] = len(self.words)
            rows = (y - 0.6 * height, y + 0.6 * height)
            self.owners[area(word.left - 0.15 * height, word.right + 0.15 * height, *rows)] = len(self.words)
            self.words.append(word)


def area(left: float, right: float, top: float, bottom: float) -> tuple[slice, slice]:
    return slice(max(round(top), 0), max(round(bottom), 0)), slice(max(round(left), 0), max(round(right), 0))


def scaled(ink: np.ndarray, across: float, down: float) -> np.ndarray:
    size = (max(1, round(ink.shape[1] * across)), max(1, round(ink.shape[0] * down)))
    return cv2.resize(
        ink, size, interpolation=cv2.INTER_AREA if min(across, down) < 0.45 else cv2.INTER_LINEAR
    )
