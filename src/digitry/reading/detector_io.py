"""What the detector sees of a picture, and what it says of each cell. Training and reading share this."""

import cv2
import numpy as np

CELL = 4
"""The side of a cell, in pixels."""
FOLD = 2
"""Squares of this many pixels a side reach the network as one pixel of several channels."""
PREPROCESSING = {"version": 1, "cell": CELL, "fold": FOLD}

# The outputs for a cell. WORD is the logit that it is on a word's middle line. OFFSET leads to the nearest
# point of that line, in cells. HEIGHT is log₂ of the digits' height over USUAL_HEIGHT. AXIS is
# (cos 2θ, sin 2θ) for a line at the angle θ, whichever way it reads. DIGIT, HAND and DISPLAY are logits of
# the kind of writing, and RULES those of a line on the paper that is nearer to level, and nearer to upright.
# The product of HEADING with a direction is taught as the logit that a word reads that way. A network this
# small learns little of it beyond the odds, so reading asks the readers instead.
WORD, DIGIT, OFFSET, HEIGHT, AXIS = 0, 1, slice(2, 4), 4, slice(5, 7)
HEADING, HAND, DISPLAY, RULES = slice(7, 9), 9, 10, slice(11, 13)
OUTPUTS = 13
USUAL_HEIGHT = 12.0
INSET = 0.3
"""A word's middle line ends this many heights short of its ink, which widens the gaps between words."""

_GROUND, _CONTRAST, _FLOOR = (17, 17), (25, 25), 4.0


def levelled(grey: np.ndarray) -> np.ndarray:
    """Each pixel's difference from those around it, over the local contrast. Dark ink comes out positive."""
    detail: np.ndarray = cv2.subtract(cv2.boxFilter(grey, cv2.CV_32F, _GROUND), grey, dtype=cv2.CV_32F)
    power = detail * detail
    spread: np.ndarray = cv2.scaleAdd(power, 1 / 16, cv2.blur(power, _CONTRAST))
    spread += _FLOOR**2
    detail /= np.sqrt(spread, out=spread)
    return detail


def folded(level: np.ndarray) -> np.ndarray:
    """A levelled picture as the network takes it. Its sides are multiples of `FOLD`."""
    runs = level.view(f"V{FOLD * level.itemsize}")  # NumPy moves these far faster than their single pixels.
    squares = np.stack([runs[row::FOLD] for row in range(FOLD)], axis=-1)
    return squares.view(level.dtype)
