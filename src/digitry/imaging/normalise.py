"""The one way in which a picture of a glyph becomes a network's input, in training and in reading.

A large picture is first searched for a small glyph (`page.close_in`). Then the picture is cropped to
whatever has edges, fitted to 32×32, stretched to full contrast, and turned so that ink is bright. Nothing is
thresholded, and where clutter reaches the borders, as on a meter's wheel or a sign, nothing is cropped.
"""

import cv2
import numpy as np

from digitry.imaging.page import Box, close_in, gather, shrink

SIZE = 32
PREPROCESSING = {"name": "glyph", "version": 1, "size": SIZE}
"""What a model records about `normalise_glyph`. A change that alters its results needs a new version."""

_CLOSE_UP = 200  # pictures smaller than this are taken as they are; larger ones are searched and shrunk
_FIT = 28  # the glyph's longer side, where the picture has a margin to spare
_EDGE = 0.22  # of the strongest edge: weaker ones do not count as part of the glyph
_LEAST_CONTRAST = 6  # grey levels; less is a blank
_SQUARE = np.ones((3, 3), np.uint8)


def normalise_glyph(grey: np.ndarray) -> np.ndarray:
    """A uint8 grey picture of one glyph as (32, 32) float32: ink near 1 on 0, or all 0 for a blank."""
    grey = np.ascontiguousarray(grey)
    if max(grey.shape) >= _CLOSE_UP:
        grey = shrink(close_in(grey), 128)
    view = _fit(grey, _content(grey))
    pixels = np.zeros((SIZE, SIZE), np.float32)
    top, left = (SIZE - view.shape[0]) // 2, (SIZE - view.shape[1]) // 2
    pixels[top : top + view.shape[0], left : left + view.shape[1]] = _levelled(view)
    return pixels


def _content(grey: np.ndarray) -> Box:
    """The box around all that has edges, but for specks; the whole picture unless the rest is quiet."""
    height, width = grey.shape
    whole = (0, 0, width, height)
    smoothed = max(height, width) > 64
    edges = cv2.morphologyEx(cv2.blur(grey, (3, 3)) if smoothed else grey, cv2.MORPH_GRADIENT, _SQUARE)
    ranked = np.sort(edges[::2, ::2], axis=None, kind="stable")
    noise, peak = int(ranked[len(ranked) // 3]), int(edges.max())
    if peak < 3 * noise + 2:
        return whole
    edges = cv2.subtract(edges, 1.5 * noise)  # type: ignore[call-overload]
    _, strong = cv2.threshold(edges, _EDGE * (peak - 1.5 * noise), 1, cv2.THRESH_BINARY)
    _, _, pieces, _ = cv2.connectedComponentsWithStats(strong, ltype=cv2.CV_16U)
    if len(pieces) < 2:
        return whole
    left, top, right, bottom = gather(pieces[1:], pieces[1:, cv2.CC_STAT_AREA], grey.shape)
    if cv2.norm(edges[top:bottom, left:right], cv2.NORM_L2SQR) < 0.7 * cv2.norm(edges, cv2.NORM_L2SQR):
        return whole
    spread = min(1 + smoothed, (min(right - left, bottom - top) - 1) // 2)  # edges lie outside the ink
    return (
        left + spread * (left > 0),
        top + spread * (top > 0),
        right - spread * (right < width),
        bottom - spread * (bottom < height),
    )


def _fit(grey: np.ndarray, box: Box) -> np.ndarray:
    """The box and its surroundings, as far as the picture has any, at no more than 32 pixels a side."""
    height, width = grey.shape
    left, top, right, bottom = box
    wide, tall = right - left, bottom - top
    side = max(wide, tall) * SIZE / _FIT
    # A narrow picture is stretched a little, which gives its figure more pixels.
    squeeze = max((min(width, height) / side) ** 0.5, 0.75) if min(width, height) < side else 1.0
    if wide < tall:
        side = min(side, height)
        across, down = side * squeeze, side
    else:
        side = min(side, width)
        across, down = side, side * squeeze
    (left, right), (top, bottom) = _span(left, right, across, width), _span(top, bottom, down, height)
    columns = min(max(round((right - left) * SIZE / across), 1), SIZE)
    rows = min(max(round((bottom - top) * SIZE / down), 1), SIZE)
    method = cv2.INTER_AREA if side > 1.3 * SIZE else cv2.INTER_LINEAR
    return cv2.resize(grey[top:bottom, left:right].astype(np.float32), (columns, rows), interpolation=method)


def _span(low: int, high: int, length: float, limit: int) -> tuple[int, int]:
    """Widen an interval to about `length`, evenly where there is room between 0 and `limit`."""
    size = min(max(round(length), high - low), limit)
    start = min(max((low + high - size) // 2, 0), limit - size)
    return start, start + size


def _levelled(view: np.ndarray) -> np.ndarray:
    """Stretch the contrast of the middle to 0-1, with the rarer tone, which is the ink, at 1."""
    rows, columns = view.shape
    middle = np.sort(view[rows // 10 : rows - rows // 10, columns // 8 : columns - columns // 8], axis=None)
    rim = np.sort(np.concatenate([view[0], view[-1], view[:, 0], view[:, -1]]))
    count = len(middle)
    edge = float(rim[len(rim) // 2] + rim[(len(rim) - 1) // 2]) / 2
    ground = (edge + float(middle[count // 2] + middle[(count - 1) // 2]) / 2) / 2
    low, high = float(middle[count // 100]), float(middle[-1 - count // 100])
    if high - low < _LEAST_CONTRAST:
        low, high = float(middle[0]), float(middle[-1])
    if max(high, edge) - min(low, edge) < _LEAST_CONTRAST:
        return np.zeros_like(view)
    if high + low > 2 * ground:
        paper, ink = min(float(middle[count // 8]), edge), high
    else:
        paper, ink = max(float(middle[-1 - count // 8]), edge), low
    view -= paper
    view /= np.float32(ink - paper if abs(ink - paper) > 1 else np.inf)
    return np.minimum(np.maximum(view, 0, out=view), 1, out=view)
