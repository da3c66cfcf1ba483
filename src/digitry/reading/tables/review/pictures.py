"""A page's picture: as it is kept, and as the edits consult it."""

import io
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image

from digitry.imaging.load import load_image
from digitry.reading.boxes import points
from digitry.reading.detect import pyramid
from digitry.reading.reader import NumberReader
from digitry.reading.resolving import ModelName, resolve
from digitry.reading.results import Box, Reading
from digitry.reading.tables.ink import cut_cell

SIDE, THUMBNAIL_SIDE = 3600, 200
"""A page is kept at up to this many pixels, which is an A4 sheet at 300 an inch."""
STEPS = 100
"""Ink is measured at so many places along a cell."""
FAINTEST, RULE = 25, 0.9
"""Ink is this much darker than its paper. A line of it through this share of a cell is a rule."""
BLANK, NARROWEST_GAP, ROOMY = 0.12, 3, 25
"""A place is blank with this share of the most ink. So many blank steps are a gap, or room for a cell."""
STRAY, RIM = 0.04, 15
"""Less than this share of the ink may be a tail from next door. A rule within so many steps is the border."""


def jpeg(picture: Image.Image, side: int) -> bytes:
    """The picture, shrunk to fit in a square."""
    content, small = io.BytesIO(), picture.copy()
    small.thumbnail((side, side))
    small.save(content, "JPEG", quality=88)
    return content.getvalue()


class Marks(NamedTuple):
    """The shares of writing and of rules at each of the `STEPS`."""

    ink: np.ndarray
    rules: np.ndarray


class Scan:
    """The kept picture of a page, whose boxes are in pixels of an original that was `width` wide."""

    def __init__(self, content: Callable[[], bytes], width: int) -> None:
        self._content, self._width = content, width

    @cached_property
    def _levels(self) -> list[np.ndarray]:
        return pyramid(load_image(self._content()))

    def cut(self, box: Box) -> np.ndarray:
        return cut_cell(self._levels, points(box) * self._levels[0].shape[1] / self._width)

    def marks(self, box: Box, across: bool) -> Marks:
        """What lies at each step down a cell, or `across` it."""
        cell = self.cut(box)
        depth = cv2.morphologyEx(cell, cv2.MORPH_BLACKHAT, np.ones((len(cell) // 3 | 1,) * 2, np.uint8))
        depth = depth if across else depth.T
        dark, faint = depth > max(depth.max() / 3, FAINTEST), depth > FAINTEST
        upright, level = _ruled(faint), _ruled(faint.T)
        profiles = np.array([(dark & ~upright & ~level[:, None]).mean(axis=0), upright])
        return Marks(*cv2.resize(profiles, (STEPS, 2), interpolation=cv2.INTER_AREA))


def _ruled(dark: np.ndarray) -> np.ndarray:
    """The columns of pixels that a rule takes, though it may slant a little."""
    wide = cv2.dilate(dark.astype(np.uint8), np.ones((1, 3), np.uint8))
    return np.convolve(wide.mean(axis=0) > RULE, np.ones(3, bool), "same")


class Eyes:
    """A page's picture, with the reader that takes a second look at its cells."""

    def __init__(self, scan: Scan, model: ModelName | NumberReader) -> None:
        self.marks, self._scan, self._model = scan.marks, scan, model

    def read(self, boxes: Sequence[Box], **known: Any) -> list[Reading]:
        reader = resolve(self._model, NumberReader)
        return reader.read_many(map(self._scan.cut, boxes), single=True, **known)


def parting(cells: Sequence[Marks]) -> int:
    """Where to part some cells: on the middlemost rule that runs through most of them, or by their ink."""
    ink, rules = np.mean(cells, axis=0) if cells else np.zeros((2, STEPS))
    ruled = RIM + np.flatnonzero(rules[RIM:-RIM] > 0.5)
    return int(ruled[abs(ruled - STEPS / 2).argmin()]) if len(ruled) else _clearest(ink)


def _clearest(ink: np.ndarray) -> int:
    """The middle of the widest gap, or else a step in an empty end, or else where the ink is least.

    >>> [_clearest(np.repeat(ink, 10)) for ink in ([0, 1, 1, 0, 0, 1, 0, 1, 1, 0], [0, 1, 1, 1] + [0] * 6)]
    [40, 55]
    """
    inked = np.flatnonzero(ink > BLANK * ink.max())
    if not len(inked):
        return STEPS // 2
    gaps, before, after = np.diff(inked, append=inked[-1]) - 1, int(inked[0]), STEPS - 1 - int(inked[-1])
    beside = np.cumsum(ink[inked]) / ink[inked].sum()
    gaps[np.minimum(beside, 1 - beside) < STRAY] = 0
    if gaps.max() >= NARROWEST_GAP:
        return int(inked[gaps.argmax()] + 1 + gaps.max() // 2)
    if max(before, after) >= ROOMY:
        return before * 3 // 4 if before > after else STEPS - after * 3 // 4
    return ROOMY + int(ink[ROOMY:-ROOMY].argmin())
