"""Cutting a cell out of a picture, and measuring ink that is too faint for the detector."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

LEAST_ROWS, MOST_ROWS, MOST_COLUMNS = 32, 72, 1500
LEAST_INK = 0.018
"""Ink takes at least this share of the paper's light."""
CLEAR, FAINT = 0.33, 0.08
"""Shares of the table's usual ink. Below the first a mark may show through; below the second, be dirt."""
SPECK, DASH = 0.5, 0.35
"""In the digits' heights. Dirt is less tall than the first, or is flat and shorter than the second."""
BLUR = 0.045
"""The blur that `refocused` takes out, in heights of the cell."""


def cut_cell(levels: Sequence[np.ndarray], corners: np.ndarray) -> np.ndarray:
    """A straight picture of what lies within four corners, from a `pyramid`."""
    top, right, bottom, left = abs(np.roll(corners, -1) - corners).tolist()
    tall = max((left + right) / 2, 1)
    rows = min(max(round(tall), LEAST_ROWS), MOST_ROWS)
    columns = min(max(round((top + bottom) / 2 * rows / tall), 8), MOST_COLUMNS)
    number = min(max(math.floor(math.log2(tall / rows) + 0.4), 0), len(levels) - 1)
    source = np.column_stack([corners.real, corners.imag]) / 2**number - 0.5
    grey = levels[number]
    first = (source.min(axis=0) - 2).clip(0, np.array(grey.shape[::-1]) - 1).astype(int)
    last = np.maximum(source.max(axis=0), first).astype(int) + 4
    target = np.array([(0, 0), (columns, 0), (columns, rows), (0, rows)], np.float32) - 0.5
    matrix = cv2.getPerspectiveTransform(target, (source - first).astype(np.float32))
    part, flags = grey[first[1] : last[1], first[0] : last[0]], cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(part, matrix, (columns, rows), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _ink(cell: np.ndarray) -> np.ndarray:
    """The share of the light that ink takes at each pixel, without the lines that run through the cell."""
    rows, columns = cell.shape
    smooth = cv2.GaussianBlur(cell.astype(np.float32), (5, 5), rows / 45)
    # A median is no paper where writing is dense, and a closing follows the edges of shadows and fills.
    paper = cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, np.ones((rows // 3 | 1,) * 2, np.uint8))
    ink = (paper - smooth) / (paper + 20)
    for shape in ((1, int(0.7 * columns) | 1), (int(1.2 * rows) | 1, 1)):
        thick = cv2.dilate(ink, np.ones((3, 1) if shape[0] == 1 else (1, 3), np.uint8))
        ink = np.maximum(ink - cv2.morphologyEx(thick, cv2.MORPH_OPEN, np.ones(shape, np.uint8)), 0)
    return ink


def ink_of(cell: np.ndarray, writing: float) -> float:
    """The share of the light that a cell's marks take, but for lines, specks and tails from next door.

    `writing` is the height of the table's digits, as a share of the cell's.
    """
    if np.ptp(cell) <= 3:
        return 0.0
    (rows, columns), ink = cell.shape, _ink(cell)
    rim = round(0.08 * min(rows, columns))
    inner = ink[rim : rows - rim, rim : columns - rim]
    floor = 2.5 * float(np.median(inner))
    count, labels, stats, _ = cv2.connectedComponentsWithStats(
        (ink > floor + 0.35 * (inner.max() - floor)).view(np.uint8)
    )
    strongest = 0.0
    for label, (x, y, width, height, area) in zip(range(1, count), stats[1:].tolist(), strict=True):
        above, beside = min(y, rows - y - height) <= rim, min(x, columns - x - width) <= rim
        shallow = min(y + height, rows - y) < 0.27 * rows or min(x + width, columns - x) < 0.2 * min(
            rows, columns
        )
        speck = (width / DASH if width >= 1.5 * height else height / SPECK) < writing * rows
        if not speck and not ((above or beside) and shallow):
            own = ink[y : y + height, x : x + width][labels[y : y + height, x : x + width] == label]
            strongest = max(strongest, float(np.sort(own)[-min(area, rows // 4)]) - floor)
    return strongest


def refocused(cell: np.ndarray) -> np.ndarray:
    """A cell of dark ink with some blur taken out, by Richardson's and Lucy's deconvolution."""
    rows, picture = len(cell), cell.astype(np.float32) + 1
    paper = cv2.blur(
        cv2.morphologyEx(picture, cv2.MORPH_CLOSE, np.ones((rows // 2 | 1,) * 2, np.uint8)), (5, 5)
    )
    seen = (1 - picture / paper).clip(0)
    ink = seen = seen / (seen.max() + 1e-6) + 0.02
    for _ in range(10):
        ink = ink * cv2.GaussianBlur(seen / cv2.GaussianBlur(ink, (0, 0), BLUR * rows), (0, 0), BLUR * rows)
    return (220 - 200 * (ink / ink.max()) ** 1.5).astype(np.uint8)
