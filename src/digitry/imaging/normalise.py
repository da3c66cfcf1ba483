"""The one way in which a picture of a glyph becomes a network's input, in training and in reading.

A large picture is first searched for a small glyph (`page.close_in`). Then the picture is cropped to
whatever has edges, fitted to 32×32, stretched to full contrast, and turned so that ink is bright. Nothing is
thresholded, and where clutter reaches the borders, as on a meter's wheel or a sign, nothing is cropped.
"""

import cv2
import numpy as np

from digitry.imaging.page import Box, close_in, gather
from digitry.imaging.shrinking import shrink

SIZE = 32
PREPROCESSING = {"name": "glyph", "version": 1, "size": SIZE}
"""What a model records about `normalise_glyph`. A change that alters its results needs a new version."""

_CLOSE_UP = 200  # pictures smaller than this are taken as they are; larger ones are searched and shrunk
_FIT = 28  # the glyph's longer side, where the picture has a margin to spare
_EDGE = 0.22  # of the strongest edge: weaker ones do not count as part of the glyph
_DOT = 8  # pixels of edge that even a speck has around it
_LEAST_CONTRAST = 6  # grey levels; less is a blank
_SQUARE, _STROKE, _PATCH = (np.ones((side, side), np.uint8) for side in (3, 7, 15))


def normalise_glyph(grey: np.ndarray) -> np.ndarray:
    """A uint8 grey picture of one glyph as (32, 32) float32: ink near 1 on 0, or all 0 for a blank."""
    grey = np.ascontiguousarray(grey)
    if max(grey.shape) >= _CLOSE_UP:
        grey = shrink(close_in(grey), 128)
    return _fit(grey, _content(grey))


def _content(grey: np.ndarray) -> Box:
    """The box around all that has edges, but for specks; the whole picture unless the rest is quiet."""
    height, width = grey.shape
    whole = (0, 0, width, height)
    smoothed = max(height, width) > 64
    edges = cv2.morphologyEx(cv2.blur(grey, (3, 3)) if smoothed else grey, cv2.MORPH_GRADIENT, _SQUARE)
    ranked = _ranked(edges[::2, ::2].astype(np.float32))
    noise, peak = int(ranked[len(ranked) // 3]), cv2.norm(edges, cv2.NORM_INF)
    if peak < 3 * noise + 2:
        return whole
    edges = cv2.subtract(edges, 1.5 * noise)  # type: ignore[call-overload]
    _, strong = cv2.threshold(edges, _EDGE * (peak - 1.5 * noise), 1, cv2.THRESH_BINARY)
    outlines, _ = cv2.findContours(strong, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not outlines:
        return whole
    pieces = list(map(cv2.boundingRect, outlines))
    areas = [cv2.countNonZero(strong[y : y + tall, x : x + wide]) for x, y, wide, tall in pieces]
    left, top, right, bottom = gather(pieces, [max(area - _DOT, 1) for area in areas], grey.shape)
    # A box at the border may be a frame, beside which the glyph's own edges are weak.
    share = 0.96 if left == 0 or top == 0 or right == width or bottom == height else 0.75
    if cv2.norm(edges[top:bottom, left:right], cv2.NORM_L2SQR) < share * cv2.norm(edges, cv2.NORM_L2SQR):
        return whole
    spread = min(1 + smoothed, (min(right - left, bottom - top) - 1) // 2)  # edges lie outside the ink
    return (
        left + spread * (left > 0),
        top + spread * (top > 0),
        right - spread * (right < width),
        bottom - spread * (bottom < height),
    )


def _fit(grey: np.ndarray, box: Box) -> np.ndarray:
    """The box in the middle of 32×32, with its surroundings as far as the picture has any."""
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
    (left, right, x, columns), (top, bottom, y, rows) = (
        _span(left, right, across, width),
        _span(top, bottom, down, height),
    )
    method = cv2.INTER_AREA if side > 1.3 * SIZE else cv2.INTER_LINEAR
    view = cv2.resize(grey[top:bottom, left:right].astype(np.float32), (columns, rows), interpolation=method)
    pixels = np.zeros((SIZE, SIZE), np.float32)
    pixels[y : y + rows, x : x + columns] = _levelled(view)
    return pixels


def _span(low: int, high: int, length: float, limit: int) -> tuple[int, int, int, int]:
    """Widen an interval evenly to `length`, which fills the input.

    Returns the part of it between 0 and `limit`, and that part's place and size in the input.
    """
    size = max(round(length), high - low)
    start = (low + high - size) // 2
    first, last = max(start, 0), min(start + size, limit)
    count = max(round((last - first) * SIZE / size), 1)
    return first, last, min(round((first - start) * SIZE / size), SIZE - count), count


def _levelled(view: np.ndarray) -> np.ndarray:
    """The view with its paper at 0 and its ink at 1, judged by its middle, since clutter keeps to the rim."""
    rows, columns = view.shape
    middle = slice(rows // 10, rows - rows // 10), slice(columns // 8, columns - columns // 8)
    tones = _ranked(view[middle])
    rim = _ranked(np.concatenate([view[0], view[-1], view[:, 0], view[:, -1]]))
    low, high, ground = float(tones[0]), float(tones[-1]), _median(rim)
    contrast = max(high, ground) - min(low, ground)
    if contrast < _LEAST_CONTRAST:
        return np.zeros_like(view)
    view -= ground
    lead = (low + high) / 2 - ground  # positive if the ink is the brighter
    spread = float(rim[-1 - len(rim) // 8] - rim[len(rim) // 8])
    if max(spread, abs(_median(tones) - ground)) < 0.15 * contrast:  # on a clean ground
        view /= np.float32((high if lead > 0 else low) - ground)
    else:
        # Filling in the narrow dark parts evens a picture out if they are the ink, and likewise the bright.
        closed, opened = (
            cv2.meanStdDev(cv2.morphologyEx(view, operation, _STROKE)[middle])[1].item()
            for operation in (cv2.MORPH_CLOSE, cv2.MORPH_OPEN)
        )
        if lead + (4 if spread < 0.15 * contrast else 12) * (closed - opened) < 0:
            view = -view
        # Most of the uneven light goes. Some stays, and with it the glyph if the ink was misjudged.
        view -= 0.7 * cv2.morphologyEx(view, cv2.MORPH_OPEN, _PATCH)
        tones = _ranked(view[middle])
        paper, ink = tones[len(tones) // 10], tones[-1 - len(tones) // 100]
        view -= paper
        view /= max(ink - paper, np.float32(1))
    return np.minimum(np.maximum(view, 0, out=view), 1, out=view)


def _ranked(values: np.ndarray) -> np.ndarray:
    ranked = values.flatten()
    ranked.sort()
    return ranked


def _median(ranked: np.ndarray) -> float:
    return (ranked.item(len(ranked) // 2) + ranked.item((len(ranked) - 1) // 2)) / 2
