"""What happens to a line after it is written: strokes through it, a faded digit, a blot, rules beside it."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from digitry.imaging.lines import BREAK, UNREAD
from digitry.synth import effects
from digitry.synth.effects import between, pick
from digitry.synth.ink import strokes
from digitry.synth.ink.drawing import BASELINE, DIGIT_HEIGHT, HEIGHT, MIDDLE, TOP, Drawing, Mark, in_runs
from digitry.synth.ink.pen import Pen

_CORE = 10
"""A stroke that passes within this many rows of a character's middle strikes it out."""


def _centre(mark: Mark) -> float:
    return (mark.left + mark.right) / 2


def _draw(drawing: Drawing, curves: Sequence[np.ndarray], rng: Generator, tone: float = 1.0) -> None:
    line = effects.curve_mask(drawing.ink.shape, curves, pick(rng, (1, 2, 2, 3)))
    np.maximum(drawing.ink, line * tone, out=drawing.ink)


def strike(drawing: Drawing, rng: Generator) -> None:
    """One or two strokes through all of the line, or through one character."""
    whole, one = rng.random() < 0.7, pick(rng, drawing.marks)
    left, right = (drawing.left, drawing.right) if whole else (one.left, one.right)
    reach = between(rng, 1, 14 if whole else 5)
    x = np.array([left - reach, right + reach])
    y = (
        MIDDLE
        + between(rng, -3, 3)
        + np.array([1, -1]) * pick(rng, (0, 3, 10, 16, 24)) * between(rng, -0.5, 1)
    )
    lines = [np.c_[x, y + offset] for offset in pick(rng, ((0,), (0,), (-3, 3), (-5, 4)))]
    _draw(drawing, [*lines, np.c_[x, y[::-1]]] if not whole and rng.random() < 0.5 else lines, rng)
    drawing.marks = [mark._replace(spoilt=left <= _centre(mark) <= right) for mark in drawing.marks]


def tick(drawing: Drawing, rng: Generator) -> None:
    """An underline, or part of the ring of someone who checked the figure. It spoils what it runs through."""
    x, y = np.linspace(drawing.left - 8, drawing.right + 8, 9), np.full(9, BASELINE + between(rng, 1, 7))
    if rng.random() < 0.5:
        bow = between(rng, 5, 25) * np.linspace(between(rng, -1, 0), between(rng, 0.3, 1), 9) ** 2
        y = MIDDLE + pick(rng, (1, -1)) * (between(rng, 15, 24) - bow)
    _draw(drawing, [np.c_[x, y]], rng, between(rng, 0.5, 1.2))
    through = abs(np.interp(list(map(_centre, drawing.marks)), x, y) - MIDDLE) < _CORE
    if through.sum() > len(through) / 2:
        drawing.marks = [
            mark._replace(spoilt=hit) for mark, hit in zip(drawing.marks, through.tolist(), strict=True)
        ]


def fade_digit(drawing: Drawing, rng: Generator) -> None:
    """A digit, mostly at an end, of which only a trace is left."""
    place = pick(rng, (0, -1, -1, -1, int(rng.random() * len(drawing.marks))))
    mark = drawing.marks[place]
    drawing.ink[:, int(mark.left) : int(mark.right) + 1] *= 0.035 * 5 ** rng.random()
    drawing.marks[place] = mark._replace(spoilt=True)


def blot(drawing: Drawing, rng: Generator) -> None:
    """A character under a blot or a scrawl, so that nobody can tell what it was."""
    place = int(rng.random() * len(drawing.marks))
    mark = drawing.marks[place]
    wide = mark.right - mark.left
    if not 12 < wide < 36:
        return
    if rng.random() < 0.5:
        axes = int(wide * between(rng, 0.45, 0.65)), int(between(rng, 12, 18))
        cv2.ellipse(drawing.ink, (int(_centre(mark)), MIDDLE), axes, between(rng, -20, 20), 0, 360, 1, -1)
    else:
        for _ in range(2):
            path = strokes.scribble(rng)
            path = (path - np.nanmin(path, axis=0)) / (np.nanmax(path, axis=0) - np.nanmin(path, axis=0))
            Pen(between(rng, 2, 4)).draw(drawing.ink, path * (wide, DIGIT_HEIGHT) + (mark.left, TOP), rng)
    drawing.marks[place] = mark._replace(character=UNREAD)
    drawing.marks = in_runs(drawing.marks)


def rule(drawing: Drawing, rng: Generator) -> None:
    """The lines and the shading of a close-set table, also between the numbers of the line."""
    ink, tone, thick = drawing.ink, between(rng, 0.3, 1.1), pick(rng, (1, 2, 2, 3, 4))
    top, bottom = int(TOP - between(rng, 4, 16)), int(BASELINE + between(rng, 3, 18))
    if rng.random() < 0.3:
        shade = between(rng, 0.1, 0.45)
        ink[top:bottom] = shade + (1 - shade) * ink[top:bottom]
    for row in (top - thick, bottom):
        if rng.random() < 0.5:
            ink[row : row + thick] = tone
    places = [drawing.left - between(rng, 3, 14), drawing.right + between(rng, 3, 14)]
    places = [place for place in places if rng.random() < 0.45]
    if not any(mark.character.isalpha() for mark in drawing.marks):
        places += [_centre(mark) for mark in drawing.marks if mark.character == BREAK]
    lean = between(rng, -1, 1)
    uprights = [np.array([(x - lean, 0), (x + lean, HEIGHT)]) for x in places]
    np.maximum(ink, tone * effects.curve_mask(ink.shape, uprights, min(thick, 3)), out=ink)
