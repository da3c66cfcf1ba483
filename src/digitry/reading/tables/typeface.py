"""A table teaches its own type: a doubtful digit is compared with those that were plainly read.

The readers know a thousand faces, and so cannot know that in this one the 4 has a hairline and the 1 a foot.
Here each digit's odds are multiplied by a power of its likeness to the nearest example, as in a nearest
neighbour classifier.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from digitry.imaging.lines import HEIGHT, STRIDE
from digitry.reading.frames import DIGITS, Layout
from digitry.reading.recognise import Line
from digitry.reading.views import Look

PLAIN, BEYOND_DOUBT = 0.9, 0.999
"""The certainty from which a look gives examples, and from which it needs none."""
EXAMPLES, FEWEST, SEVERAL = 24, 10, 6
"""At most so many of each digit, and at least so many in all."""
PRINTED = 0.8
"""With a smaller share of print among its numbers, a table is handwritten, and has no one type."""
TALL, SHAPE, PLAY = 20, (24, 13), (2, 6)
"""In pixels: a digit's height, its picture, and how far that may be shifted to match another."""
POWERS, CLOSEST = {30: 5.0, 100: 16.0}, 0.02
"""The power of a likeness grows with the count of the examples. The second is added to each distance."""
UNSEEN, STRANGE = 1.25, 4
"""A digit with no example counts as the first times as far as the nearest. A mark that is further than the
second times the usual distance between two alike is of another kind, and is left as it is."""
MISLEADING = 0.2
"""The reader's own odds keep this share, so that the examples alone make no other reading sure."""


class Typeface:
    """The examples of one table's digits."""

    def __init__(self, lines: Sequence[Line], layout: Layout) -> None:
        self._layout, found = layout, defaultdict(list)
        seen = [(line, line.numbers[0]) for line in lines if line.numbers and _is_print(line)]
        if not layout.digit_classes or len(seen) < PRINTED * sum(bool(line.numbers) for line in lines):
            seen = []
        for line, look in seen:
            for digit, frame in _digits(look) if look.certainty > PLAIN else ():
                found[digit].append((line.patch.grey, look, frame))
        chosen = []
        for digit, own in found.items():
            best = sorted(own, key=lambda example: -example[1].certainty)[: max(len(own) // 2, EXAMPLES)]
            chosen += [(digit, *example) for example in best[:: (len(best) - 1) // EXAMPLES + 1]]
        self._digits, self._looks = np.array([own[0] for own in chosen]), [own[2] for own in chosen]
        self._usual = 0.0
        if len(chosen) >= FEWEST:
            pictures = np.array([_picture(*own[1:]) for own in chosen])
            self._examples = _unit(
                pictures[:, PLAY[0] : -PLAY[0], PLAY[1] : -PLAY[1]].reshape(len(chosen), -1)
            )
            sample = slice(None, None, len(chosen) // 24 + 1)
            alike = (self._digits[sample, None] == self._digits) & ~np.eye(len(chosen), dtype=bool)[sample]
            nearest = np.where(alike, self._distances(pictures[sample]), np.inf).min(axis=1)
            self._usual = float(np.median(nearest)) if np.isfinite(np.median(nearest)) else 0.0

    def weighed(self, line: Line) -> Line:
        """The line with its doubtful looks spelt again."""
        if not self._usual or not _is_print(line):
            return line
        return replace(line, numbers=[self._weighed(line.patch.grey, look) for look in line.numbers])

    def _weighed(self, grey: np.ndarray, look: Look) -> Look:
        if look.rolled or not look.digits or look.certainty > BEYOND_DOUBT:
            return look
        classes = self._layout.digit_classes
        frames = [
            frame
            for digit, frame in _digits(look)
            if look.chances[frame, classes[digit]] < BEYOND_DOUBT * look.chances[frame, classes].sum()
        ]
        if not frames:
            return look
        distances = self._distances(np.array([_picture(grey, look, frame) for frame in frames]))
        distances[:, [own is look for own in self._looks]] = np.inf
        ranked = np.sort(np.where(self._digits == np.arange(10)[:, None], distances[:, None], np.inf))
        # An example may itself have been misread, so among several the second nearest counts.
        nearest = np.where(np.isfinite(ranked[..., SEVERAL - 1]), ranked[..., 1], ranked[..., 0])
        least = nearest.min(axis=1, keepdims=True)
        nearest = np.where(np.isinf(nearest), UNSEEN * least, nearest)
        nearest[least[:, 0] > STRANGE * (self._usual + CLOSEST)] = 1
        chances = look.chances.copy()
        power = np.interp(len(self._digits), list(POWERS), list(POWERS.values()))
        for frame, odds in zip(frames, (nearest + CLOSEST) ** -power, strict=True):
            near = chances[max(frame - 1, 0) : frame + 2]
            own = near[:, classes] * odds + 1e-30
            own *= (near[:, classes].sum(axis=1) / own.sum(axis=1))[:, None]
            near[:, classes] = own + MISLEADING * (near[:, classes] - own)
        look = replace(look, chances=chances)
        return replace(look, spellings=look.spelt(self._layout))

    def _distances(self, pictures: np.ndarray) -> np.ndarray:
        """From each picture to each example: 1 less their correlation, at the best shift and either tone."""
        shifted = sliding_window_view(pictures, SHAPE, axis=(1, 2)).reshape(-1, SHAPE[0] * SHAPE[1])
        likeness = abs(_unit(shifted) @ self._examples.T)
        return 1 - likeness.reshape(len(pictures), -1, len(self._examples)).max(axis=1)


def _is_print(line: Line) -> bool:
    return not line.patch.spot or line.patch.spot.handwritten < 0.5


def _digits(look: Look) -> Iterator[tuple[int, int]]:
    """Each digit of a look's likeliest text, and its frame."""
    text, spelling = look.best
    return ((int(own), frame) for own, frame in zip(text, spelling.frames, strict=True) if own in DIGITS)


def _picture(grey: np.ndarray, look: Look, frame: int) -> np.ndarray:
    window, column, (start, slope) = look.window, STRIDE * (frame + 0.5), look.line
    x, y = window.place(column, start + slope * column)
    step = look.height * window.height / HEIGHT / TALL
    rows, columns = (side + 2 * play for side, play in zip(SHAPE, PLAY, strict=True))
    # Twice as fine and then halved, so that hairlines are not skipped.
    matrix = np.array([[step / 2, 0, x - step * columns / 2], [0, step / 2, y - step * rows / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    fine = cv2.warpAffine(grey, matrix, (2 * columns, 2 * rows), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(fine, (columns, rows), interpolation=cv2.INTER_AREA).astype(np.float32)


def _unit(rows: np.ndarray) -> np.ndarray:
    rows = rows - rows.mean(axis=1, keepdims=True)
    return rows / np.sqrt(np.einsum("ij,ij->i", rows, rows) + 1e-3)[:, None]
