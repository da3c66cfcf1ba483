"""The wheels of a mechanical counter, as on water, gas and electricity meters."""

import math
from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from numpy.random import Generator

from digitry.imaging.lines import TURN
from digitry.synth.effects import between, grain, pick
from digitry.synth.ink.drawing import BASELINE, DIGIT_HEIGHT, HEIGHT, MARGIN, TOP, Drawing, Mark, blank, press

_ROWS = np.arange(HEIGHT, dtype=np.float32)[:, None]


def wheel_positions(count: float, wheels: int) -> list[float]:
    """Where each wheel stands, from 0 to 10, when the counter has reached `count`.

    The last wheel turns steadily. Each other wheel turns only while the one to its right goes from 9 to 0.

    >>> wheel_positions(199.5, 4)
    [0.0, 1.5, 9.5, 9.5]
    """
    positions = [count % 10]
    for place in range(1, wheels):
        positions.append(count // 10**place % 10 + max(positions[-1] - 9, 0.0))
    return positions[::-1]


def _joint(width: int, rng: Generator) -> np.ndarray:
    """What shows between two wheels: a gap, a bar of the housing, or the teeth that carry."""
    joint = np.zeros((HEIGHT + 24, width), np.float32)
    kind = rng.random()
    if kind < 0.36:
        joint[:] = pick(rng, (1, 1, 1, 0.6, -0.4)) * between(rng, 0.4, 1.1)
    elif kind < 0.92:
        joint[:] = between(rng, -0.1, 0.3)
        if kind < 0.75:
            period = between(rng, 9, 20)
            teeth = np.arange(len(joint))[:, None] % period < period * between(rng, 0.3, 0.65)
            start = int(width * between(rng, 0, 0.4))
            joint[:, start : start + max(2, int(width * between(rng, 0.2, 0.7)))] += teeth * rng.random()
        joint[:, -int(between(rng, 1, 4)) :] = between(rng, 0.3, 1.1)
        if rng.random() < 0.4:
            joint[:, :1] = between(rng, 0.2, 0.9)
    return joint


def draw_drums(
    positions: Sequence[float], digits: Mapping[str, np.ndarray], rng: Generator, decimals: int = 0
) -> Drawing:
    """A counter with its wheels at `positions`. `digits` holds the ink of 0 to 9, `DIGIT_HEIGHT` tall.

    The last `decimals` wheels have another colour. Each mark has its wheel's digit, which changes at `TURN`.
    """
    face = int(digits["0"].shape[1] + between(rng, 4, 15))
    gap = int(between(rng, 2, 9) if rng.random() < 0.45 else between(rng, 8, 19))
    step = DIGIT_HEIGHT * (1.06 + 0.45 * rng.random() ** 1.8) * (1 if rng.random() < 0.92 else -1)
    ink = blank(2 * MARGIN + len(positions) * (face + gap) + gap)
    joint, marks = _joint(gap, rng), []
    whole = len(positions) - decimals
    decimal_ground, decimal_ink = pick(rng, ((0, 0.55), (0, 0.7), (0.35, 1), (0.5, 1), (1, 0), (0.7, 0)))
    left = MARGIN + gap
    ink[:, MARGIN:left] = joint[:HEIGHT] * rng.random()
    for place, (position, tone) in enumerate(zip(positions, grain((1, len(positions)), rng)[0], strict=True)):
        wheel = ink[:, left : left + face]
        named = math.floor(position + 1 - TURN)
        for digit in (named - 1, named, named + 1):
            shape = digits[str(digit % 10)]
            press(wheel, shape, (face - shape.shape[1]) / 2, TOP + (digit - position) * step)
        if place >= whole:
            wheel[:] = decimal_ground + (decimal_ink - decimal_ground) * wheel
        wheel += 0.04 * tone
        turn = int(rng.random() * 24)
        ink[:, left + face : left + face + gap] = joint[turn : turn + HEIGHT] * between(rng, 0.6, 1.15)
        spare = (face - digits["0"].shape[1]) / 2
        marks.append(Mark(str(named % 10), left + spare, left + face - spare, position - named, wheel=True))
        left += face + gap
    return Drawing(_house(ink, MARGIN + gap // 2, left, rng), marks[0].left - 2, marks[-1].right + 2, marks)


def _house(ink: np.ndarray, left: int, right: int, rng: Generator) -> np.ndarray:
    """Curve the wheels, shade them towards their rims, and hide all but a window."""
    height = (_ROWS - HEIGHT / 2) / DIGIT_HEIGHT
    if rng.random() < 0.6:
        columns = np.arange(ink.shape[1], dtype=np.float32)
        side = between(rng, -5, 5) + between(rng, 0, 10) * (columns / len(columns) - 0.5)
        rows = _ROWS + between(rng, 0, 9) * height**3 + 0 * columns
        ink = cv2.remap(ink, columns + side * height**2, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    ink += between(rng, -0.2, 0.7) * np.minimum((height - between(rng, -0.3, 0.3)) ** 2, 1) * (1 - ink)
    reach = between(rng, 3, 17)
    shift = between(rng, -0.6, 0.6) * reach
    top, bottom = max(int(TOP - reach + shift), 0), int(BASELINE + reach + shift)
    housing = pick(rng, (0.0, 0.1, 0.5, 1.0, 1.0)) + between(rng, -0.2, 0.2)
    ink[:top] = ink[bottom:] = ink[:, :left] = ink[:, right:] = housing
    if rng.random() < 0.5:
        cv2.rectangle(ink, (left, top), (right, bottom), between(rng, 0.3, 1.1), int(between(rng, 1, 3)))
    return ink
