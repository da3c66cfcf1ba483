"""Averaging pictures down. OpenCV halves one several times faster than it shrinks it by any other factor."""

import cv2
import numpy as np


def halved(grey: np.ndarray) -> np.ndarray:
    """An odd last row or column is left out."""
    rows, columns = grey.shape[0] // 2, grey.shape[1] // 2
    return cv2.resize(grey[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)


def shrink(grey: np.ndarray, side: int) -> np.ndarray:
    """The picture averaged down, if need be, until its longer side is `side`."""
    while max(grey.shape) >= 4 * side and min(grey.shape) > 1:
        grey = halved(grey)
    scale = side / max(grey.shape)
    if scale >= 1:
        return grey
    size = (max(1, round(grey.shape[1] * scale)), max(1, round(grey.shape[0] * scale)))
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
