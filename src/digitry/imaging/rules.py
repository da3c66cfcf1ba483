"""The ruled lines of a page that is nearly straight."""

import cv2
import numpy as np

from digitry.imaging.straightening import Links

FAINTEST, NOISES = 1.2, 2.2
"""A line is darker than its sides by this many grey levels of 200, and by this many times the noise."""
PALEST_FILL = 8
"""A step of fewer grey levels is no edge of a shaded cell."""
THROUGH_WORDS = 9
"""In heights of the writing. A shorter line through words may be their own strokes, lined up."""
UNBROKEN = 0.4
"""A line keeps this share of its darkness all along."""
SLACK = 2
"""How many pixels a line may stray from its place."""
BEYOND = 150.0
"""The tone around the picture. It is darker than paper, so that the picture's edge makes no ridge."""
_STEP = 14


def _line(length: int) -> np.ndarray:
    return np.ones((1, length), np.uint8)


class Ridges:
    """The level lines of a picture. For the upright ones, give the picture transposed."""

    def __init__(self, picture: np.ndarray) -> None:
        self.picture = picture
        smooth = cv2.blur(picture, (7, 1))
        padded = cv2.copyMakeBorder(smooth, 5, 5, 0, 0, cv2.BORDER_REPLICATE)
        # The darker of the two sides counts, so the edge of a shadow is no line.
        thin, thick = (
            np.minimum(padded[5 - gap : -5 - gap], padded[5 + gap :][: len(smooth)]) for gap in (2, 5)
        )
        sides = np.maximum(np.maximum(thin, thick, out=thin), smooth, out=thin)
        self.depth = np.subtract(sides, smooth, out=sides)
        """How much darker each pixel is than those above and below."""
        bends = abs(padded[1:-9:3, ::5] + padded[9:-1:3, ::5] - 2 * smooth[::3, ::5]) / 2
        # Writing may cover most of a page, so the noise is judged by its quietest part.
        noise = 4 * float(np.percentile(np.append(bends[picture[::3, ::5] != BEYOND], 0), 20))
        self.least = max(FAINTEST, NOISES * noise)

    def links(self) -> Links:
        """Short pieces along the crest of each long line."""
        crest = (self.depth > self.least) & (self.depth >= cv2.dilate(self.depth, _line(7).T))
        count, labels = cv2.connectedComponents(cv2.dilate(crest.view(np.uint8), np.ones((2, 3), np.uint8)))
        y, x = np.divmod(np.flatnonzero(crest), crest.shape[1])
        owners = labels[y, x].astype(np.int64)
        first, last = np.full(count, crest.shape[1]), np.zeros(count, int)
        np.minimum.at(first, owners, x)
        np.maximum.at(last, owners, x)
        long = last - first + 3 >= 3.5 * _STEP
        x, y, owners = (part[long[owners]] for part in (x, y, owners))
        keys, pieces, counts = np.unique(
            owners * 10_000 + x // _STEP, return_inverse=True, return_counts=True
        )
        centres = (np.bincount(pieces, x) + 1j * np.bincount(pieces, y)) / counts + (0.5 + 0.5j)
        clean = (counts > 0.6 * _STEP) & (counts < 1.3 * _STEP)
        linked = (keys[2:] - keys[:-2] == 2) & clean[2:] & clean[:-2]
        return centres[:-2][linked], centres[2:][linked]

    def pieces(self, words: np.ndarray, height: float, shortest: float) -> tuple[np.ndarray, np.ndarray]:
        """The rules and the edges of fills, as short level boxes, and how plain each is.

        They are at least `shortest` long, clear of the boxes of `words`, which are `height` tall.
        """
        step, rows = max(round(height / 2), 2), len(self.picture)
        count = self.picture.shape[1] // step
        if not count:
            return np.zeros((0, 4)), np.zeros(0)

        def strips_of(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """The mean of each short strip, and the least that it has along it."""
            least = cv2.erode(cv2.dilate(values, _line(3).T), _line(step + 1 | 1))[:, step // 2 :: step]
            return cv2.resize(values[:, : count * step], (count, rows), interpolation=cv2.INTER_AREA), least[
                :, :count
            ]

        shown = cv2.erode((self.picture != BEYOND).view(np.uint8), _line(7).T)
        depths = strips_of(self.depth * shown)[0]
        # A line goes on unbroken, which a row or a column of letters does not.
        dark, darkest = strips_of(
            cv2.morphologyEx(self.picture, cv2.MORPH_BLACKHAT, np.ones((11, 11), np.uint8))
        )
        unbroken = darkest + self.least > UNBROKEN * dark
        steps, least = strips_of(cv2.morphologyEx(self.picture, cv2.MORPH_GRADIENT, _line(3).T) * shown)
        steps = (steps - max(PALEST_FILL, 4 * self.least)) * (least > UNBROKEN * steps) / 2
        strips = np.maximum(depths * unbroken, steps)
        near = cv2.dilate(strips, _line(2 * SLACK - 1).T)
        clear = cv2.morphologyEx(near, cv2.MORPH_CLOSE, _line(3))  # Short breaks are mended.
        for left, top, right, bottom in (words / (step, 1, step, 1) + 0.5).clip(0).astype(int).tolist():
            clear[top:bottom, left:right] = 0
        long = np.maximum(
            *(
                cv2.morphologyEx(own, cv2.MORPH_OPEN, _line(round(length / step) | 1), borderValue=(0,))
                for own, length in ((clear, shortest), (near, THROUGH_WORDS * height))
            )
        )
        strips = cv2.GaussianBlur(strips, (1, 5), 0) + np.linspace(0, 1e-3, rows, dtype=np.float32)[:, None]
        crest = strips >= cv2.dilate(strips, _line(round(0.6 * height) | 1).T)
        y, x = np.nonzero(crest & (long > self.least))
        return np.column_stack([x * step, y + 0.5, (x + 1) * step, y + 0.5]), long[y, x]
