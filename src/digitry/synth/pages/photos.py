"""Photographs of sheets, from any distance and angle, with the place of every word."""

import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from digitry.synth import effects
from digitry.synth.effects import Scene, between, pick
from digitry.synth.pages import clutter
from digitry.synth.pages.scribe import Scribe
from digitry.synth.pages.sheet import SIDE, USUAL_HEIGHT, Sheet, Word
from digitry.synth.pages.sheets import draw_sheet

Shape = tuple[int, int]
SHAPE = (128, 192)
# How often the sheet's usual digits have each range of heights in a photo.
_HEIGHTS = ((7.0, 13.0),) * 9 + ((13.0, 22.0),) * 8 + ((3.5, 7.0),) + ((0.9, 3.5),) * 2 + ((22.0, 110.0),) * 2


def _grain(picture: np.ndarray, rng: Generator) -> np.ndarray:
    """The fibres of paper, or the blotchy noise of a phone in dim light, however blank the picture."""
    return picture + between(rng, 0.003, 0.02) * effects.clouds(picture.shape, rng, between(rng, 1, 3.5))


_WEAR: Scene = (
    (0.25, effects.fade), (0.08, effects.crumble), (0.05, effects.emboss), (0.3, effects.mottle),
    (0.15, effects.specks), (0.15, effects.scratches),
)  # fmt: skip
_LENS: Scene = ((0.5, effects.light), (0.15, effects.shadow), (0.15, effects.glare), (0.03, effects.shake))
_SENSOR: Scene = (
    (0.4, effects.noise),
    (0.3, _grain),
    (0.12, effects.sharpen),
    (0.15, effects.jpeg),
    (0.015, effects.harden),
)
_SHEETS_IN_TURN = 40


class Photo(NamedTuple):
    """A uint8 picture. `owners` are the sheet's, at the centre of each cell."""

    grey: np.ndarray
    owners: np.ndarray
    corners: np.ndarray
    """(words, 4, 2): of each word, the start and the end of its middle line, then its top and its bottom."""
    words: list[Word]
    rules: np.ndarray
    """(rules, 2, 2): the two ends of each."""


def photos(
    scribe: Scribe, rng: Generator, cell: int, views: int = 48, shape: Shape = SHAPE
) -> Iterator[Photo]:
    """Photos without end, with cells of `cell` pixels. Each sheet is photographed about `views` times."""
    recent: deque[tuple[Sheet, list[np.ndarray]]] = deque(maxlen=_SHEETS_IN_TURN)
    while True:
        sheet = draw_sheet(scribe, rng)
        levels = [sheet.ink]
        for _ in range(4):
            levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        recent.append((sheet, levels))
        for _ in range(math.ceil(views * len(recent) / _SHEETS_IN_TURN)):
            yield _photograph(*pick(rng, recent), rng, cell, shape)


def _camera(scale: float, shape: Shape, rng: Generator) -> np.ndarray:
    """The homography from a sheet to a photo. Most photos are about upright."""
    angle = pick(rng, (0.02, 0.02, 0.1, 0.35, 0.85, 0.9)) * between(rng, -1, 1)
    angle += math.pi / 2 * pick(rng, (1, 2, 3)) * (rng.random() < 0.24)
    cos, sin = math.cos(angle), math.sin(angle)
    slant = pick(rng, (0, 0.3, 1))
    shear, squeeze, x_away, y_away = (slant * (rng.random(4) - rng.random(4))).tolist()
    reach = min(0.5 * shape[0] / scale, SIDE / 2)
    x, y = (between(rng, reach, SIDE - reach) for _ in range(2))
    flat = np.array([[cos, -sin], [sin, cos]]) @ np.array([[1 + 0.3 * squeeze, 0.3 * shear], [0, 1]]) * scale
    placed = np.vstack([np.column_stack([flat, -flat @ (x, y)]), (0, 0, 1)])
    away = 0.0014 / max(1, 2 * scale)
    leaning = np.array([[1, 0, 0], [0, 1, 0], [away * x_away, away * y_away, 1]])
    return np.array([[1, 0, shape[1] / 2], [0, 1, shape[0] / 2], [0, 0, 1]]) @ leaning @ placed


def _zoom(factor: float) -> np.ndarray:
    """From the numbers of an array's pixels, each `factor` wide, to the coordinates of their centres."""
    return np.array([[factor, 0, factor / 2], [0, factor, factor / 2], [0, 0, 1]])


def _photograph(sheet: Sheet, levels: list[np.ndarray], rng: Generator, cell: int, shape: Shape) -> Photo:
    least, most = pick(rng, _HEIGHTS)
    height = least * (most / least) ** rng.random()
    scale = height / USUAL_HEIGHT
    camera = _camera(scale, shape, rng)
    level = min(max(round(-math.log2(scale) - 0.1), 0), len(levels) - 1)
    size, cells = shape[::-1], (shape[1] // cell, shape[0] // cell)
    to_pixels = np.linalg.inv(_zoom(1)) @ camera @ _zoom(2**level)
    # From afar, writing is texture. There may be more of it all round.
    around = cv2.BORDER_REFLECT if height < 2.6 and rng.random() < 0.7 else cv2.BORDER_CONSTANT
    ink = cv2.warpPerspective(
        levels[level], to_pixels, size, borderMode=around, borderValue=(rng.random() ** 4,)
    )
    to_cells = np.linalg.inv(_zoom(cell)) @ camera @ _zoom(1)
    owners = cv2.warpPerspective(sheet.owners, to_cells, cells, flags=cv2.INTER_NEAREST, borderValue=(-1,))

    if height < 2.6:
        owners[:] = -1
    if rng.random() < 0.75:
        ink = effects.apply(_WEAR, ink, rng)
    if rng.random() < 0.12:
        ink += between(rng, 0.02, 0.1) * clutter.texture(shape, rng)
    picture = effects.paper(1 - ink if rng.random() < 0.07 else ink, rng, faintest=0.2)
    if not sheet.rules and rng.random() < 0.3:
        picture = _lay_on_something(picture, owners, cell, rng)
    picture = effects.apply(_LENS, picture, rng)
    if rng.random() < 0.4:
        picture = effects.blur(picture, rng, min(0.4 + height / 16, 2))
    if rng.random() < 0.85:
        picture = effects.apply(_SENSOR, picture, rng)

    words = sheet.words or [Word(0, 1, 0, 1)]
    left, right, middle, tall = np.array([word[:4] for word in words]).T
    centre = (left + right) / 2
    points = np.array(
        [(left, middle), (right, middle), (centre, middle - tall / 2), (centre, middle + tall / 2)]
    )
    corners = cv2.perspectiveTransform(np.ascontiguousarray(points.transpose(2, 0, 1)), camera)
    rules = np.array(sheet.rules, float).reshape(-1, 2, 2).clip(0, SIDE)
    rules = cv2.perspectiveTransform(rules, camera) if len(rules) and height > 4 else rules[:0]
    return Photo(effects.to_bytes(picture), owners, corners, words, rules)


def _lay_on_something(picture: np.ndarray, owners: np.ndarray, cell: int, rng: Generator) -> np.ndarray:
    """Let the sheet end at a straight edge, with texture beyond it. `owners` loses the words there."""
    angle, shape = between(rng, 0, math.tau), picture.shape
    y, x = (np.arange(side, dtype=np.float32) - side / 2 for side in shape)
    beyond = (x * math.cos(angle) + y[:, None] * math.sin(angle) + between(rng, -80, 30)).clip(0, 1)
    owners[beyond[cell // 2 :: cell, cell // 2 :: cell] > 0.5] = -1
    ground = between(rng, 0.05, 0.8) + 0.2 * rng.random() ** 2 * clutter.texture(shape, rng)
    return picture + beyond * (ground - picture)
