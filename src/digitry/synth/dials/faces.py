"""The printed scale of a dial, and a needle above it."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from digitry.synth.dials.needles import Colour, Part
from digitry.synth.effects import between, pick
from digitry.synth.fonts.faces import Font, matplotlib_fonts

SIDE, RADIUS = 192, 64
"""Of a scale as it is drawn, in pixels. The room round it is for what stands beside a dial."""
FONTS = ("DejaVuSans.ttf", "DejaVuSans.ttf", "DejaVuSans-Bold.ttf", "DejaVuSansMono.ttf", "cmss10.ttf")
_BITS = 4


def direction(value: float) -> complex:
    """Where a needle at `value`, from 0 to 10 clockwise from the top, points in a picture."""
    return complex(-1j * np.exp(2j * np.pi * value / 10))


def _fixed(points: np.ndarray) -> np.ndarray:
    """Complex points as OpenCV's, with a fraction of `_BITS` bits."""
    return (np.asarray(points, complex) * 2**_BITS).view(float).reshape(-1, 2).astype(np.int32)


def fill(picture: np.ndarray, outline: np.ndarray, colour: Colour | float) -> None:
    cv2.fillPoly(picture, [_fixed(outline)], colour, cv2.LINE_AA, _BITS)


def stroke(picture: np.ndarray, path: np.ndarray, colour: Colour | float, width: int = 1) -> None:
    cv2.polylines(picture, [_fixed(path)], False, colour, width, cv2.LINE_AA, _BITS)


@cache
def _numeral(font: str, character: str, width: float, height: int) -> np.ndarray:
    glyph = Font(matplotlib_fonts() / font).glyph(character)
    assert glyph is not None
    size = max(2, round(width * height * glyph.ink.shape[1] / glyph.ink.shape[0])), height
    return cv2.resize(glyph.ink, size, interpolation=cv2.INTER_AREA)


def _stamp(ink: np.ndarray, mark: np.ndarray, at: complex) -> None:
    top, left = round(at.imag - mark.shape[0] / 2), round(at.real - mark.shape[1] / 2)
    under = ink[top : top + mark.shape[0], left : left + mark.shape[1]]
    np.maximum(under, mark, out=under)


def scale(rng: Generator, clockwise: bool = True) -> np.ndarray:
    """A ring, ticks and numerals, each there or not, as ink of 0 to 255."""
    ink, centre = np.zeros((SIDE, SIDE), np.uint8), complex(SIDE - 1, SIDE - 1) / 2
    width, ticks = pick(rng, (1, 1, 2, 2, 3)), pick(rng, (10, 10, 10, 20, 20, 50))
    inside = rng.random() < 0.3
    if rng.random() < 0.6 and not inside:
        stroke(ink, centre + RADIUS * np.exp(1j * np.linspace(0, 2 * np.pi, 60)), 255, width)
    outer = between(rng, 0.6, 0.72) if inside else between(rng, 0.95, 1.02)
    long, bold = between(rng, 0.06, 0.2), width + pick(rng, (0, 1, 2))
    for tick in range(ticks):
        length = long if tick % (ticks // 10) == 0 else long / 2
        stroke(
            ink, centre + RADIUS * direction(10 * tick / ticks) * np.array([outer - length, outer]), 255, bold
        )
    font, narrow, height = pick(rng, FONTS), pick(rng, (0.7, 0.85, 1)), int(between(rng, 12, 27))
    if rng.random() < 0.85:
        ring = RADIUS * (outer + 0.05) + height / 2 if inside else RADIUS * (outer - long - 0.03) - height / 2
        for digit in range(10):
            at = centre + ring * direction(digit if clockwise else -digit)
            _stamp(ink, _numeral(font, str(digit), narrow, height), at)
    if rng.random() < 0.4:
        start = between(rng, 0, 10)
        for place, character in enumerate(pick(rng, ("x0,1", "x0,001", "1000"))):
            at = centre + 1.2 * RADIUS * direction(start + 0.25 * place)
            _stamp(ink, _numeral(font, character, narrow, 14 if character.isdigit() else 7), at)
    return ink


def draw_needle(picture: np.ndarray, parts: list[Part], axle: complex, radius: float, value: float) -> None:
    turn = radius * direction(value)
    for outline, colour in parts:
        fill(picture, axle + turn * outline, colour)
