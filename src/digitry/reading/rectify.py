"""From the detector's spots to the level patches that the readers are shown."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from digitry.reading.detect import Detection
from digitry.reading.phrases import ALIKE, IN_LINE
from digitry.reading.spots import MAYBE_NUMERIC, Spot, pairs

ROWS, HEIGHTS, MARGIN = 40, 1.42, 0.45
"""A patch has this many rows for this many heights of its writing, and this margin at each end."""
ROOMY_ROWS, PROMINENT = 54, 2
"""The reader frames displays and this many of the largest numbers for itself, in a larger patch. Their
digits may be too faint or too odd for the detector to measure."""
UNIT_GAP, UNIT_LENGTH = 1.1, 4.5
"""A word that is this near to a number and no longer than this, in heights, may be its unit."""


class Patch(NamedTuple):
    """A picture of one line. Its point z is `origin + z * step` in a picture of `size`, which is (x, y)."""

    grey: np.ndarray
    size: tuple[int, int]
    origin: complex = 0
    step: complex = 1
    spot: Spot | None = None
    """None for a crop, which was not searched."""

    @property
    def framed(self) -> bool:
        """Whether the writing is known to fill it."""
        return self.spot is not None and len(self.grey) == ROWS

    @classmethod
    def whole(cls, grey: np.ndarray) -> "Patch":
        return cls(grey, (grey.shape[1], grey.shape[0]))


def rectify(detection: Detection, everything: bool) -> list[Patch]:
    """A patch for each spot, or without `everything` for those that may be a number or its unit."""
    spots = detection.spots
    if not spots:
        return []
    near = pairs(spots, UNIT_GAP)
    numeric = np.array([everything or spot.numeric >= MAYBE_NUMERIC for spot in spots])
    short, wanted = np.array([spot.length < UNIT_LENGTH * spot.height for spot in spots]), numeric.copy()
    beside = (near.drop < IN_LINE) & (near.ratio > ALIKE) & (near.gap < UNIT_GAP)
    for own, other in ((near.first, near.second), (near.second, near.first)):
        wanted[other[beside & numeric[own] & short[other]]] = True
    sizes = [
        spot.height * min(spot.length / spot.height, 3) * spot.score**16 * spot.numeric for spot in spots
    ]
    largest = np.argsort(sizes)[-PROMINENT:].tolist()
    return [
        cut_patch(detection.levels, spots[n], roomy=n in largest or spots[n].displayed > 0.5)
        for n in np.flatnonzero(wanted).tolist()
    ]


def cut_patch(
    levels: Sequence[np.ndarray], spot: Spot, before: float = 0.0, after: float = 0.0, *, roomy: bool = False
) -> Patch:
    """A level picture of a spot, from a `pyramid`, with further margins in heights."""
    size, rows = spot.height * HEIGHTS / ROWS, ROOMY_ROWS if roomy else ROWS
    origin, step = (
        complex(spot.corners(MARGIN + before, (HEIGHTS * rows / ROWS - 1) / 2)[0]),
        spot.direction * size,
    )
    columns = min(math.ceil((spot.length + (2 * MARGIN + before + after) * spot.height) / size), 32_000)
    number = min(max(math.floor(math.log2(size) + 0.4), 0), len(levels) - 1)
    first, across = (origin + step * (0.5 + 0.5j)) / 2**number - (0.5 + 0.5j), step / 2**number
    # OpenCV warps no picture with a side of over 32,767 pixels, so it gets only the part that matters.
    reach = [first + across * corner for corner in (0, columns, 1j * rows, columns + 1j * rows)]
    grey, xs, ys = levels[number], [point.real for point in reach], [point.imag for point in reach]
    left, top = (
        min(max(int(min(own)) - 2, 0), side - 1) for own, side in ((xs, grey.shape[1]), (ys, grey.shape[0]))
    )
    part = grey[top : max(int(max(ys)), top) + 3, left : max(int(max(xs)), left) + 3]
    matrix = np.array(
        [[across.real, -across.imag, first.real - left], [across.imag, across.real, first.imag - top]]
    )
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    level = cv2.warpAffine(part, matrix, (columns, rows), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return Patch(level, (levels[0].shape[1], levels[0].shape[0]), origin, step, spot)
