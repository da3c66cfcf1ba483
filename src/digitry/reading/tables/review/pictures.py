"""A page's picture: as it is kept, and as the edits consult it."""

import io
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from PIL import Image

from digitry.imaging.load import load_image
from digitry.reading.boxes import points
from digitry.reading.detect import pyramid
from digitry.reading.models import ModelName, resolve
from digitry.reading.reader import NumberReader
from digitry.reading.results import Box, Reading
from digitry.reading.tables.ink import cut_cell

SIDE, THUMBNAIL_SIDE = 3600, 200
"""A page is kept at up to this many pixels, which is an A4 sheet at 300 an inch."""
STEPS = 100
"""Ink is measured at so many places along a cell."""
FAINTEST, RULE = 25, 0.85
"""Ink is this much darker than its paper. A line of it through this share of a cell is a rule."""
BLANK, NARROWEST_GAP, ROOMY = 0.12, 3, 25
"""A place is blank with this share of the most ink. So many blank steps are a gap, or room for a cell."""


def jpeg(picture: Image.Image, side: int) -> bytes:
    """The picture, shrunk to fit in a square."""
    content, small = io.BytesIO(), picture.copy()
    small.thumbnail((side, side))
    small.save(content, "JPEG", quality=88)
    return content.getvalue()


class Scan:
    """The kept picture of a page, whose boxes are in pixels of an original that was `width` wide."""

    def __init__(self, content: Callable[[], bytes], width: int) -> None:
        self._content, self._width = content, width

    @cached_property
    def _levels(self) -> list[np.ndarray]:
        return pyramid(load_image(self._content()))

    def cut(self, box: Box) -> np.ndarray:
        return cut_cell(self._levels, points(box) * self._levels[0].shape[1] / self._width)

    def ink(self, box: Box, across: bool) -> np.ndarray:
        """The share of ink at each step down a cell, or `across` it. Rules do not count."""
        cell = self.cut(box)
        depth = cv2.morphologyEx(cell, cv2.MORPH_BLACKHAT, np.ones((len(cell) // 3 | 1,) * 2, np.uint8))
        marks = depth > max(depth.max() / 3, FAINTEST)
        rules = (marks.mean(axis=0) > RULE) | (marks.mean(axis=1) > RULE)[:, None]
        marks &= cv2.dilate(rules.view(np.uint8), np.ones((5, 5), np.uint8)) == 0
        profile = marks.mean(axis=0 if across else 1)
        return cv2.resize(profile[None], (STEPS, 1), interpolation=cv2.INTER_AREA)[0]


class Eyes:
    """A page's picture, with the reader that takes a second look at its cells."""

    def __init__(self, scan: Scan, model: ModelName | NumberReader) -> None:
        self.ink, self._scan, self._model = scan.ink, scan, model

    def read(self, boxes: Sequence[Box], **known: Any) -> list[Reading]:
        reader = resolve(self._model, NumberReader)
        return reader.read_many(map(self._scan.cut, boxes), single=True, **known)


def parting(ink: np.ndarray) -> int:
    """The step at which to part this ink: in its widest gap, in an empty end, or where it is least.

    >>> [parting(np.repeat(ink, 10)) for ink in ([0, 1, 1, 0, 0, 1, 0, 1, 1, 0], [0, 1, 1, 1] + [0] * 6)]
    [40, 55]
    """
    inked = np.flatnonzero(ink > BLANK * ink.max())
    if not len(inked):
        return STEPS // 2
    gaps, before, after = np.diff(inked, append=inked[-1]) - 1, int(inked[0]), STEPS - 1 - int(inked[-1])
    # A stray mark at the very edge, such as a tail from next door, is not one of the two.
    beside = np.cumsum(ink[inked]) / ink[inked].sum()
    gaps[np.minimum(beside, 1 - beside) < BLANK] = 0
    if gaps.max() >= NARROWEST_GAP:
        return int(inked[gaps.argmax()] + 1 + gaps.max() // 2)
    if max(before, after) >= ROOMY:
        return before * 3 // 4 if before > after else STEPS - after * 3 // 4
    return ROOMY + int(ink[ROOMY:-ROOMY].argmin())
