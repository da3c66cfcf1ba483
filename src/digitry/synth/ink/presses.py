"""What presses, till printers and screens do to type, as effects on the ink of a drawing."""

import cv2
import numpy as np
from numpy.random import Generator

from digitry.synth import effects
from digitry.synth.effects import between, pick
from digitry.synth.ink.drawing import BASELINE, DIGIT_HEIGHT, HEIGHT, TOP, resized


def _reweigh(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """Bolder, or lighter without losing the hairlines."""
    soft = cv2.blur(ink, (3, 3))
    if rng.random() < 0.55:
        return np.minimum(soft * between(rng, 1.3, 4), 1)
    return ink * soft * soft


def _thin(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """Every stroke pared down to its ridge, as a till prints it with one row of dots."""
    soft = cv2.blur(cv2.blur(ink, (3, 3)), (5, 5))
    return (9 * (soft / (cv2.dilate(soft, np.ones((3, 3), np.uint8)) + 0.02) - 0.76)).clip(0, 1) * (ink > 0.3)


def _fatten(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """The heavy figures of signs, and of tills that strike twice."""
    return cv2.dilate(ink, np.ones(pick(rng, ((1, 3), (1, 4), (2, 3), (3, 3), (3, 4))), np.uint8))


def _starve(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """A weak print head or a dry ribbon: strokes of one direction all but vanish."""
    kept = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones(pick(rng, ((6, 1), (6, 1), (1, 6))), np.uint8))
    return kept + between(rng, 0.15, 0.55) * (ink - kept)


def _dead_dots(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """Columns or rows that did not print at all."""
    for _ in range(ink.shape[1] // 40):
        left = int(rng.random() * ink.shape[1])
        ink[:, left : left + int(between(rng, 1, 5.5))] *= 0.3 * rng.random()
    if rng.random() < 0.2:
        top = int(between(rng, TOP, BASELINE))
        ink[top : top + pick(rng, (1, 2, 3))] *= 0.4 * rng.random()
    return ink


def _bitmap(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """The coarse dots of a till printer or a small screen."""
    across, down = between(rng, 0.33, 0.6), between(rng, 0.28, 0.6)
    dots = resized(ink, across, down)
    dots = (dots > between(rng, 0.25, 0.5) * dots.max()).astype(np.float32)
    coarse = cv2.resize(dots, ink.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    if rng.random() < 0.3:
        coarse *= 0.6 - 0.4 * np.cos(2 * np.pi * (np.arange(HEIGHT)[:, None] + 0.5) * len(dots) / HEIGHT)
    return coarse


def _screen(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """Type of a few pixels, smoothed or not, and enlarged again."""
    scale = between(rng, 6.5, 14) / DIGIT_HEIGHT
    small = resized(ink, scale, scale)
    if rng.random() < 0.35:  # hinting pulls strokes onto whole pixels
        small = (between(rng, 1.5, 5) * (small / (small.max() + 1e-3) - 0.33) + 0.5).clip(0, 1) * (
            small > 0.1
        )
    return cv2.resize(small, ink.shape[::-1], interpolation=pick(rng, (cv2.INTER_LINEAR, cv2.INTER_CUBIC)))


def _roughen(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """The ragged edges and breaks of a poor scan."""
    rough = cv2.blur(ink, (3, 3)) * (1 + between(rng, 0.15, 0.4) * effects.clouds(ink.shape, rng, 2.5))
    return (4 * (rough - between(rng, 0.2, 0.45) * ink.max())).clip(0, 1)


def _outline(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """Figures with a rim of another tone."""
    rim = cv2.dilate(ink, np.ones(pick(rng, ((3, 3), (5, 5))), np.uint8)) - ink
    body, edge = pick(rng, ((1, -0.6), (0.4, 1), (0, 1)))
    return body * ink + edge * rim


def overlay(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """Figures with a rim of the opposite tone over a busy picture, as in games and on television."""
    rim = cv2.dilate(ink, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (pick(rng, (5, 7, 9)),) * 2))
    patches = (between(rng, 0.5, 2) * effects.clouds(ink.shape, rng, between(rng, 12, 40))).round()
    return (1 - rim) * (0.55 + 0.35 * np.sin(2.4 * patches + 6 * rng.random())) + ink


def embolden(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """Ink that has spread."""
    return np.minimum(cv2.blur(ink, (3, 3)) * between(rng, 1.2, 3.5), 1)


def wash_out(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """A row whose contrast falls off towards its top or its foot, as on a display lit from one side."""
    ends = pick(rng, ((TOP, BASELINE), (BASELINE, TOP)))
    along = ((np.arange(len(ink), dtype=np.float32) - ends[0]) / (ends[1] - ends[0])).clip(0, 1)
    return ink * between(rng, 0.12, 0.5) ** along[:, None]


PRESS: effects.Scene = (
    (0.35, _reweigh),
    (0.1, _fatten),
    (0.2, _bitmap),
    (0.12, _roughen),
    (0.08, _starve),
    (0.12, effects.drop_columns),
    (0.1, _dead_dots),
    (0.025, _outline),
    (0.04, overlay),
)
TILL: effects.Scene = (
    (0.55, _thin),
    (0.25, _fatten),
    (0.7, _bitmap),
    (0.3, _starve),
    (0.35, effects.drop_columns),
    (0.25, _dead_dots),
    (0.25, _roughen),
)
PINS: effects.Scene = ((0.2, _fatten), (0.15, _starve), (0.2, effects.drop_columns), (0.1, _dead_dots))
LETTERING: effects.Scene = (
    (0.15, _fatten), (0.12, _outline), (0.03, overlay), (0.15, effects.emboss), (0.05, effects.glow),
    (0.05, wash_out),
)  # fmt: skip
"""Signs and posters."""
WEIGHTS: effects.Scene = ((0.3, _reweigh), (0.2, _fatten))
GOOD: effects.Scene = ((0.3, _reweigh), (0.05, _fatten), (0.08, _roughen), (0.25, _screen))
"""An office printer, a book or a screen."""
