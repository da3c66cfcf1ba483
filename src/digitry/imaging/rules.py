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
TROUGH = 1.7
"""A line is less than so many times as dark beside what is ten pixels away as beside what is five away."""
SLACK = 2
"""How many pixels a line may stray from its place."""
BEYOND = 150.0
"""The tone around the picture. It is darker than paper, so that the picture's edge makes no ridge."""
COARSE = 2
"""Greys to a step of the 8-bit copy, in which ink is measured. Paper beside a dark fill can pass 255."""
_ALONG, _STEP = 3, 5
"""Lines are followed in every third column, and a link's end is the mean of so many of those."""


def _line(length: int) -> np.ndarray:
    return np.ones((1, length), np.uint8)


class Ridges:
    """The level lines of a picture. For the upright ones, give the picture transposed."""

    def __init__(self, picture: np.ndarray) -> None:
        self.coarse = cv2.convertScaleAbs(picture, alpha=1 / COARSE)
        count = picture.shape[1] // _ALONG
        thirds = cv2.resize(picture[:, : count * _ALONG], (count, len(picture)), interpolation=cv2.INTER_AREA)
        smooth = self._smooth = cv2.filter2D(thirds, -1, np.array([[2, 3, 2]], np.float32) / 7)
        self._shown = abs(thirds - BEYOND) > 1e-3
        padded = cv2.copyMakeBorder(smooth, 5, 5, 0, 0, cv2.BORDER_REPLICATE)
        # The darker of the two sides counts, so the edge of a shadow is no line.
        thin, thick = (
            np.minimum(padded[5 - gap : -5 - gap], padded[5 + gap :][: len(smooth)]) for gap in (2, 5)
        )
        sides = np.maximum(np.maximum(thin, thick, out=thin), smooth, out=thin)
        self._depth = np.subtract(sides, smooth, out=sides)
        """How much darker each place is than those above and below."""
        bends = abs(padded[1:-9:3, ::3] + padded[9:-1:3, ::3] - 2 * smooth[::3, ::3]) / 2
        # Writing may cover most of a page, so the noise is judged by its quietest part.
        noise = 4 * float(np.percentile(np.append(bends[self._shown[::3, ::3]], 0), 20))
        self.least = max(FAINTEST, NOISES * noise)

    def links(self) -> Links:
        """Short pieces along the crest of each long line."""
        crest = (self._depth > self.least) & (self._depth >= cv2.dilate(self._depth, _line(7).T))
        count, labels = cv2.connectedComponents(cv2.dilate(crest.view(np.uint8), _line(2).T))
        y, x = np.divmod(np.flatnonzero(crest), crest.shape[1])
        owners = labels[y, x].astype(np.int64)
        long = np.bincount(owners, minlength=count) >= 3.2 * _STEP
        x, y, owners = (part[long[owners]] for part in (x, y, owners))
        keys, pieces, counts = np.unique(
            owners * 100_000 + x // _STEP, return_inverse=True, return_counts=True
        )
        across, down = (np.bincount(pieces, own + 0.5) / counts for own in (x, y))
        centres, clean = _ALONG * across + 1j * down, abs(counts - _STEP) <= 1
        # Beside a shadow's edge lies a wide trough, which falls as fast far from its crest as near it.
        near, far = (
            np.bincount(
                pieces,
                np.minimum(*(self._smooth[(y + step).clip(0, len(crest) - 1), x] for step in (-gap, gap)))
                - self._smooth[y, x],
            )
            for gap in (5, 10)
        )
        clean &= far < TROUGH * near
        linked = (keys[2:] - keys[:-2] == 2) & clean[2:] & clean[:-2]
        return centres[:-2][linked], centres[2:][linked]

    def pieces(self, words: np.ndarray, height: float, shortest: float) -> tuple[np.ndarray, np.ndarray]:
        """The rules and the edges of fills, as short level boxes, and how plain each is.

        They are at least `shortest` long, clear of the boxes of `words`, which are `height` tall.
        """
        step, rows = _ALONG * max(round(height / 2 / _ALONG), 1), len(self.coarse)
        count = self.coarse.shape[1] // step
        if not count:
            return np.zeros((0, 4)), np.zeros(0)

        def means(values: np.ndarray, each: int) -> np.ndarray:
            return cv2.resize(values[:, : count * each], (count, rows), interpolation=cv2.INTER_AREA)

        def strips_of(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """The mean of each short strip, and the least that it has along it."""
            least = cv2.erode(cv2.dilate(values, _line(3).T), _line(step + 1 | 1))[:, step // 2 :: step]
            return means(values, step) * np.float32(COARSE), least[:, :count] * np.float32(COARSE)

        shown = means(cv2.erode(self._shown.view(np.uint8), np.ones((7, 3), np.uint8)), step // _ALONG)
        depths = means(self._depth, step // _ALONG) * shown
        # A line goes on unbroken, which a row or a column of letters does not.
        dark, darkest = strips_of(
            cv2.morphologyEx(self.coarse, cv2.MORPH_BLACKHAT, np.ones((11, 11), np.uint8))
        )
        unbroken = darkest + self.least > UNBROKEN * dark
        steps, least = strips_of(cv2.morphologyEx(self.coarse, cv2.MORPH_GRADIENT, _line(3).T))
        steps = (steps - max(PALEST_FILL, 4 * self.least)) * (least > UNBROKEN * steps) * shown / 2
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
