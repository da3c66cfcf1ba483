"""The ruled lines of a page: where they are, and the straightening that they ask for."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from digitry.engine.threads import map_on_threads
from digitry.imaging.straightening import Links, Straightening

WORKING_PIXELS = 1_400_000
"""A larger picture is shrunk to this size."""
FAINTEST, NOISES = 1.2, 2.2
"""A line is darker than its sides by this many grey levels of 200, and by this many times the noise."""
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

    @cached_property
    def near(self) -> np.ndarray:
        """The depth of the deepest ridge within `SLACK` rows that goes on for some way."""
        return cv2.morphologyEx(cv2.dilate(self.depth, _line(2 * SLACK + 1).T), cv2.MORPH_OPEN, _line(13))

    @cached_property
    def present(self) -> np.ndarray:
        return (self.near > self.least).view(np.uint8)

    def long(self, length: int) -> np.ndarray:
        """A mask of the lines that are at least this long, with their shorter breaks mended."""
        long = cv2.morphologyEx(self.present, cv2.MORPH_OPEN, _line(length))
        return cv2.dilate(long, _line(length // 2 | 1))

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


@dataclass(frozen=True)
class FlatPage:
    """A picture shrunk by `scale` and straightened, with its lines."""

    level: Ridges
    upright: Ridges
    straightening: Straightening
    scale: complex
    """The pixels of the picture for each of the shrunken one, in x and in y."""
    inverted: bool
    """Whether the picture has light ink on a dark ground."""

    def source(self, points: np.ndarray) -> np.ndarray:
        """Where points of the page lie in the picture."""
        small = self.straightening.back(points - self.straightening.reach)
        return small.real * self.scale.real + 1j * small.imag * self.scale.imag

    def place(self, points: np.ndarray) -> np.ndarray:
        """Where points of the picture lie on the page."""
        small = points.real / self.scale.real + 1j * points.imag / self.scale.imag
        return self.straightening.forward(small) + self.straightening.reach

    def ruling(self, direction: complex) -> Links:
        """Pieces of the lines that run about in `direction`, in the picture's pixels."""
        level = abs((direction / self.straightening.direction).real) > 0.7
        start, end = self.level.links() if level else _transposed(self.upright.links())
        return self.source(start), self.source(end)


def _transposed(links: Links) -> Links:
    return 1j * links[0].conjugate(), 1j * links[1].conjugate()


def flatten_page(grey: np.ndarray, pixels: float = WORKING_PIXELS, threads: int | None = 1) -> FlatPage:
    """Straighten a picture along its lines, in two rounds: the second sees those that the first missed."""
    shrink = min(1.0, math.sqrt(pixels / grey.size), 4000 / max(grey.shape))
    size = [max(8, round(side * shrink)) for side in grey.shape[::-1]]
    even, inverted = _evenly_lit(cv2.resize(grey, size, interpolation=cv2.INTER_AREA))
    straightening = Straightening.turning(even.shape, _tilt(even))
    for remaining in (2, 1, 0):
        flat = straightening.flat(even, BEYOND)
        level, upright = map_on_threads(Ridges, (flat, cv2.transpose(flat)), threads)
        if remaining:
            across, down = map_on_threads(Ridges.links, (level, upright), threads)
            links = (*across, *_transposed(down))
            ends = [straightening.back(end - straightening.reach) for end in links]
            straightening = straightening.fitted((ends[0], ends[1]), (ends[2], ends[3]))
    return FlatPage(
        level, upright, straightening, complex(grey.shape[1] / size[0], grey.shape[0] / size[1]), inverted
    )


def _evenly_lit(grey: np.ndarray) -> tuple[np.ndarray, bool]:
    """The picture with dark ink on paper of about 200, and whether it had to be inverted for that."""
    picture = cv2.GaussianBlur(grey.astype(np.float32), (5, 5), 0.8)
    # Ink is the rarer tone, so it strays further from the median than the paper does.
    detail = (picture - cv2.medianBlur(grey, 15))[::2, ::2].clip(-40, 40)
    inverted = bool(np.vdot(detail * detail, detail) > 0)
    picture = 255 - picture if inverted else picture
    return picture * (220 / (cv2.blur(picture, (61, 61)) + 20)), inverted


def _tilt(picture: np.ndarray) -> complex:
    """The direction, within 45° of level, that most edges run along or across."""
    smooth = cv2.GaussianBlur(picture, (7, 7), 1.3)
    slopes = cv2.Scharr(smooth, -1, 1, 0)[::3, ::3] + 1j * cv2.Scharr(smooth, -1, 0, 1)[::3, ::3]
    steep = slopes[abs(slopes) > np.percentile(abs(slopes), 80)]
    fourfold = complex(np.sum((steep / abs(steep)) ** 4))
    return (fourfold / abs(fourfold)) ** 0.25 if fourfold else 1 + 0j
