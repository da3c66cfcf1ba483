"""The structure of a picture's tables: its words and rules on a flat page, and the cells that they make."""

from dataclasses import dataclass

import cv2
import numpy as np

from digitry.imaging.flattening import FlatPage, flatten_page
from digitry.imaging.rules import COARSE
from digitry.reading.tables.cells import Plan, lay_out
from digitry.reading.tables.geometry import type_size
from digitry.reading.tables.paper import is_squared, unboxed
from digitry.reading.tables.tidying import HEIGHT

SHORTEST_RULES = 2.6, 1.9
"""In heights of the writing: level, and upright."""
WEAKEST = 0.08
"""A rule fainter than this share of the plain ones is the paper's own, or shows through from behind."""
BLANK_LINES = 50
"""A form with no writing is taken to be so many lines across."""
DASH_LENGTHS, DASH_THICKNESS, LETTER_HEIGHTS = (0.25, 1.9), 0.4, (0.55, 2)
"""In heights of the writing."""
PALEST_WALL = 0.1
THINNEST = 0.2
"""A mark that fills less of its box is what is left of a corner of rules."""
PALEST_MARK, PALEST_RULE = 0.35, 0.025
"""A mark and a rule have these shares of the usual darkness of the words."""


@dataclass(frozen=True)
class Survey:
    flat: FlatPage
    plan: Plan
    boxes: np.ndarray
    """Of the words on the flat page: first those that were given, and then the dashes."""
    marks: np.ndarray
    """The boxes of what is like a letter, and is no part of a word."""
    inks: np.ndarray
    """How dark each word that was given is."""
    rules: np.ndarray


def survey(grey: np.ndarray, words: np.ndarray, numeric: np.ndarray, direction: complex) -> Survey:
    """`words` are the corners of the writing, which runs in `direction`. `numeric` says which have digits."""
    heights = abs(words[:, 3] - words[:, 0])
    height = HEIGHT * (type_size(heights, numeric) if len(words) else max(grey.shape) / BLANK_LINES)
    flat = flatten_page(grey, words, numeric, height, direction)
    height /= flat.scale.imag
    boxes = _level_boxes(flat.place(words))
    side = round(height) | 1
    ink = cv2.morphologyEx(flat.level.coarse, cv2.MORPH_BLACKHAT, np.ones((side, side), np.uint8))
    inks = COARSE * np.array([ink[place].max(initial=0) for place in _slices(boxes)], float)
    darkness = float(np.median(inks)) if len(inks) else 0.0
    rules = _rules(flat, boxes, height, darkness)

    def inked(share: float, noises: float) -> np.ndarray:
        return ink > int(max(share * darkness, noises * flat.level.least) / COARSE)

    marks, dashes = _marks(inked(PALEST_MARK, 6), boxes, rules, height)
    boxes, rules = unboxed(boxes, numeric, rules, inked(PALEST_WALL, 3), height)
    if is_squared(boxes[numeric], rules, height):
        rules = rules[:0]
    boxes = np.concatenate([boxes, dashes])
    # A dash stands for a number, and not, like a currency sign, before one.
    kinds = np.column_stack([np.r_[numeric, np.ones(len(dashes))], np.zeros(len(boxes))])
    return Survey(
        flat, lay_out(boxes, kinds, rules, height / HEIGHT, detected=True), boxes, marks, inks, rules
    )


def _level_boxes(corners: np.ndarray) -> np.ndarray:
    """Each word's own length and height, however it slants."""
    centres, along, down = corners.mean(axis=1), corners[:, 1] - corners[:, 0], corners[:, 3] - corners[:, 0]
    level = abs(along.real) >= abs(along.imag)
    halves = np.where(level, abs(along) + 1j * abs(down), abs(down) + 1j * abs(along)) / 2
    low, high = centres - halves, centres + halves
    return np.column_stack([low.real, low.imag, high.real, high.imag])


def _rules(flat: FlatPage, words: np.ndarray, height: float, darkness: float) -> np.ndarray:
    swap, words = [1, 0, 3, 2], words + np.array([0, -0.1, 0, 0.1]) * height
    level, depths = flat.level.pieces(words, height, SHORTEST_RULES[0] * height)
    upright, others = flat.upright.pieces(words[:, swap], height, SHORTEST_RULES[1] * height)
    rules, plain = np.concatenate([level, upright[:, swap]]), np.r_[depths, others]
    return rules[plain >= max(WEAKEST * np.percentile(np.r_[plain, 0], 75), PALEST_RULE * darkness)]


def _marks(
    inked: np.ndarray, words: np.ndarray, rules: np.ndarray, height: float
) -> tuple[np.ndarray, np.ndarray]:
    """The boxes of the marks that are no word and no rule: those as tall as letters, and the dashes."""
    if not len(words):
        return words, words
    mask = inked.astype(np.uint8)
    whole, covered = mask.copy(), np.zeros_like(mask)
    level = rules[:, 1] == rules[:, 3]
    for place in _slices(
        rules + np.where(level[:, None], (-height / 2, -3, height / 2, 3), (-3, -height / 2, 3, height / 2))
    ):
        mask[place] = 0
    for place in _slices(words + np.array([-0.2, -0.4, 0.2, 0.4]) * height):
        covered[place] = 1
    x, y, wide, tall, area = cv2.connectedComponentsWithStats(mask)[2][1:].T
    boxes = np.column_stack([x, y, x + wide, y + tall]).astype(float)
    free = (covered[y + tall // 2, x + wide // 2] == 0) & (area > THINNEST * wide * tall)
    letters = (
        free & (tall > LETTER_HEIGHTS[0] * height) & (tall < LETTER_HEIGHTS[1] * height) & (wide < 6 * height)
    )
    thin = (tall <= max(DASH_THICKNESS * height, 4)) & (wide > 1.2 * tall)
    dashes = boxes[free & thin & (wide > DASH_LENGTHS[0] * height) & (wide < DASH_LENGTHS[1] * height)]
    # A piece of a broken rule, or a dot of a leader, has others in line with it.
    around = np.array([-1, -0.2, 1, 0.2]) * height
    alone = [
        np.count_nonzero(whole[wider] > covered[wider]) <= np.count_nonzero(whole[own])
        for own, wider in zip(_slices(dashes), _slices(dashes + around), strict=True)
    ]
    dashes = dashes[np.array(alone, bool)]
    dashes[:, [1, 3]] = dashes[:, [1, 3]].mean(axis=1, keepdims=True) + np.array([-0.5, 0.5]) * height
    return boxes[letters], dashes


def _slices(boxes: np.ndarray) -> list[tuple[slice, slice]]:
    return [
        np.s_[top:bottom, left:right]
        for left, top, right, bottom in boxes.round().clip(0).astype(int).tolist()
    ]
