"""Finding one small glyph in a large picture, past shadows, ruled lines and the edges of the paper."""

from collections.abc import Sequence
from typing import TypeAlias

import cv2
import numpy as np

from digitry.imaging.shrinking import shrink

Box: TypeAlias = tuple[int, int, int, int]
"""Left, top, right and bottom, the last two just outside."""

_SEARCH = 384  # the longer side of the copy that is searched
_LARGEST = 0.6  # of the picture's shorter side; a larger glyph is close enough already


def gather(pieces: Sequence[Sequence[int]], weights: Sequence[float], shape: tuple[int, ...]) -> Box:
    """The box around the heaviest piece and those that belong to it: the heavier, the further they may lie.

    A piece is its left, top, width and height. Scraps at the picture's border are left out.
    """
    order = sorted(range(len(pieces)), key=weights.__getitem__, reverse=True)[:40]
    boxes = [(x, y, x + wide, y + tall) for x, y, wide, tall in map(pieces.__getitem__, order)]
    shares = [weights[piece] / weights[order[0]] for piece in order]
    left, top, right, bottom = boxes[0]
    for _ in range(2 if len(boxes) > 2 else 1):  # the second round finds what hangs on a later piece
        for (x0, y0, x1, y1), share in zip(boxes[1:], shares[1:], strict=True):
            gap = max(x0 - right, left - x1, y0 - bottom, top - y1) / max(right - left, bottom - top)
            at_border = x0 == 0 or y0 == 0 or x1 == shape[1] or y1 == shape[0]
            if gap < min(share * (0.5 if at_border else 2.5), 1) - 0.1:
                left, top, right, bottom = min(left, x0), min(top, y0), max(right, x1), max(bottom, y1)
    return left, top, right, bottom


def close_in(grey: np.ndarray) -> np.ndarray:
    """A close-up of the glyph with its background levelled, or the same picture if none stands out."""
    for _ in range(3):  # a glyph that is tiny in the searched copy is looked at again
        small = shrink(grey, _SEARCH)
        detail = cv2.subtract(small, cv2.medianBlur(small, max(small.shape) // 11 | 1), dtype=cv2.CV_32F)
        dark = float((detail * detail * detail).sum()) < 0
        found = _strokes(255 - small if dark else small)
        if found is None:
            break
        ink, reach = found
        lines = _ruling(ink)
        writing = cv2.subtract(ink, lines)
        box = _glyph_box(writing, int(ink.max()))
        if box is None:
            break
        left, top, right, bottom = box
        size, scale = max(right - left, bottom - top), max(grey.shape) / max(small.shape)
        around = writing[max(top - size, 0) : bottom + size, max(left - size, 0) : right + size]
        alone = cv2.norm(writing[top:bottom, left:right]) > 0.7 * cv2.norm(around)
        if not alone:
            break
        large = size > _LARGEST * min(small.shape)
        if large and size > max(small.shape) / 3:
            margin = min(left, top, small.shape[1] - right, small.shape[0] - bottom)
            return ink if margin > reach / 2 else grey
        x, y, half = (left + right) / 2, (top + bottom) / 2, 1.1 * size + 4
        rows, columns = (slice(max(0, int((at - half) * scale)), int((at + half) * scale)) for at in (y, x))
        grey = grey[rows, columns]
        if large:  # on a narrow strip, where the glyph's own strokes would pass for ruling
            break
        if size > 8 or scale < 2:
            near = shrink(grey, 120)
            reach = max(reach * scale * max(near.shape) / max(grey.shape), max(near.shape) / 8)
            near = _unruled(_top_hat(255 - near if dark else near, min(reach, max(near.shape) / 3)))
            return cv2.convertScaleAbs(near, alpha=255 / max(int(near.max()), 64))
    return grey


def _top_hat(bright: np.ndarray, reach: float) -> np.ndarray:
    """What is brighter than its surroundings and narrower than `reach`. The edge of a shadow is neither."""
    side = max(int(reach), 3) | 1
    # What the border cuts off, such as a sliver of the table, is taken to go on beyond it.
    wider = cv2.copyMakeBorder(bright, side, side, side, side, cv2.BORDER_REPLICATE)
    return cv2.morphologyEx(wider, cv2.MORPH_TOPHAT, np.ones((side, side), np.uint8))[side:-side, side:-side]


def _strokes(bright: np.ndarray) -> tuple[np.ndarray, float] | None:
    """The ink, and a width that its strokes do not reach; None if broader things make the edges."""
    bright = cv2.GaussianBlur(bright, (3, 3), 0)
    fine, broad = (_top_hat(bright, max(bright.shape) / parts) for parts in (22, 5))

    def sharpness(ink: np.ndarray) -> float:
        edges = cv2.morphologyEx(ink, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        return float(cv2.norm(edges, cv2.NORM_L2SQR))

    if sharpness(cv2.subtract(broad, fine)) > 0.4 * sharpness(fine):
        return None
    return cv2.subtract(fine, float(np.median(fine[::4, ::4]))), max(bright.shape) / 22  # type: ignore[call-overload]


def _ruling(ink: np.ndarray) -> np.ndarray:
    """A picture that covers the ruled lines in `ink`: those that have a parallel, or cross the picture."""
    cover = np.zeros_like(ink)
    mask = cv2.threshold(ink, max(0.25 * int(ink.max()), 2), 255, cv2.THRESH_BINARY)[1]
    least = int(min(0.45 * max(ink.shape), 0.9 * min(ink.shape)))
    found = cv2.HoughLinesP(mask, 1, np.pi / 360, least // 2, minLineLength=least, maxLineGap=least // 20)
    if found is None:
        return cover
    starts, ends = found.reshape(-1, 2, 2)[:300].astype(float).transpose(1, 0, 2)
    lengths = np.linalg.norm(ends - starts, axis=1)
    heading = (ends - starts) / np.maximum(lengths, 1)[:, None]
    normal = heading[:, ::-1] * (1, -1)
    apart = np.abs(((starts[:, None] - starts) * normal).sum(axis=2)) > least / 6
    paired = (apart & (np.abs(heading @ heading.T) > 0.99)).any(axis=0)
    crossing = (np.abs(ends - starts) > 0.85 * np.array(ink.shape[::-1])).any(axis=1)
    ridge = cv2.dilate(ink, np.ones((5, 5), np.uint8))
    for start, end in zip(starts[paired | crossing], ends[paired | crossing], strict=True):
        x, y = np.linspace(start, end, 25).round().astype(int).T
        tips = [np.rint(tip).astype(int).tolist() for tip in (2 * start - end, 2 * end - start)]
        cv2.line(cover, tips[0], tips[1], 1.15 * float(np.quantile(ridge[y, x], 0.75)), 4)
    return cover


def _glyph_box(ink: np.ndarray, peak: int) -> Box | None:
    """The box of the strongest writing, the middle of the picture counting most; None if there is none."""
    level = max(0.3 * int(ink.max()), 0.1 * peak, 1)
    mask = cv2.threshold(ink, level, 1, cv2.THRESH_BINARY)[1]
    joint = np.ones((max(ink.shape) // 60 | 1,) * 2, np.uint8)  # mends the gaps where lines were taken out
    count, labels, pieces, centres = cv2.connectedComponentsWithStats(
        cv2.morphologyEx(mask, cv2.MORPH_CLOSE, joint)
    )
    if count < 2:
        return None
    inked = mask > 0
    weights = np.bincount(labels[inked], ink[inked].astype(float) ** 1.5, count)[1:]
    pieces, sides = pieces[1:], np.array(ink.shape[::-1])
    at_border = ((pieces[:, :2] == 0) | (pieces[:, :2] + pieces[:, 2:4] == sides)).any(axis=1)
    off_centre = np.abs(centres[1:] / sides - 0.5).max(axis=1)
    weights *= (1 - 3 * off_centre**2) * np.where(at_border, 0.3, 1)
    return gather(pieces[:, :4].tolist(), weights.tolist(), ink.shape)


def _unruled(ink: np.ndarray) -> np.ndarray:
    """Subtract straight lines that run right across a close-up, at any slight angle, both ways."""
    for _ in range(2):
        rows, columns = ink.shape
        best, lines = 0.0, np.zeros_like(ink)
        for slope in np.linspace(-0.3, 0.3, 61):
            shear = np.array([[1, 0, 0], [slope, 1, -slope * (columns - 1) / 2]])
            level = cv2.warpAffine(ink, shear, (columns, rows), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
            # The glyph covers under half of a row, so a low quantile of the row is the line alone.
            profile = np.sort(level, axis=1, kind="stable")[:, columns * 2 // 5, None]
            if (strength := cv2.norm(profile, cv2.NORM_L2SQR)) > best:
                best, lines = (
                    strength,
                    cv2.warpAffine(profile.repeat(columns, axis=1), shear, (columns, rows)),
                )
        ink = cv2.transpose(cv2.addWeighted(ink, 1, lines, -1.15, 0))
    return ink
