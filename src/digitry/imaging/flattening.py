"""A photographed page made flat, along its rules and its lines of writing."""

from dataclasses import dataclass

import cv2
import numpy as np

from digitry.imaging.rules import BEYOND, Ridges
from digitry.imaging.straightening import Links, Straightening

WORKING_HEIGHT = 13
"""A picture is shrunk until its writing is this many pixels tall."""
FEWEST_PIXELS, MOST_PIXELS = 250_000, 30_000_000
"""Faint rules do not survive shrinking below the first."""
SETTLED, NEAR = 1.5, 8
"""In pixels. A fit that moves little by the first needs no other, and by the second no new lines."""
SLOPES = 0.2, 0.08, 0.03
"""In each round, how steep the way from a word to its neighbour may be."""
ASTRAY = 0.15
"""A far neighbour may be in another line. Its link's error grows by this share of that slope."""
MOST_NEIGHBOURS = 1000
LINE_ERRORS = 0.5, 1.0, 40.0
"""In pixels: of a line among the writing, of a grid's beyond it, and of what may be the grain of a desk."""
FEW_WORDS, MANY_WORDS = 6, 30
FEWEST_WALLS, WALL = 3, 4
"""A page has upright rules if so many have at least so many links each."""
TALLEST_ROW = 10
"""In heights. Numbers further apart are above one another by chance."""
FURTHER = 3
"""A number is also linked to the one so many places below it, since the next one says little of a slant."""
STRIP = 8
"""A picture so many times as long as wide has no room for a tilt, and turning it would take much."""
AGREEING = np.cos(np.radians(6))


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
        return self.straightening.forward(_shrunk(points, self.scale)) + self.straightening.reach


def _shrunk(points: np.ndarray, scale: complex) -> np.ndarray:
    return points.real / scale.real + 1j * points.imag / scale.imag


def _transposed(points: np.ndarray) -> np.ndarray:
    return 1j * points.conjugate()


def flatten_page(
    grey: np.ndarray, words: np.ndarray, numeric: np.ndarray, height: float, direction: complex
) -> FlatPage:
    """Straighten a picture in a few rounds, each of which sees lines that the last one missed.

    `words` are the corners of its writing, which is `height` pixels tall and runs in `direction`. Those
    that are `numeric` may stand in columns.
    """
    least, most = (min(np.sqrt(pixels / grey.size), 1) for pixels in (FEWEST_PIXELS, MOST_PIXELS))
    size = [max(8, round(side * np.clip(WORKING_HEIGHT / height, least, most))) for side in grey.shape[::-1]]
    scale = complex(grey.shape[1] / size[0], grey.shape[0] / size[1])
    even, inverted = _evenly_lit(cv2.resize(grey, size, interpolation=cv2.INTER_AREA))
    words, height = _shrunk(words, scale), height / scale.imag
    tilt = max(_tilt(even) * 1j ** np.arange(4), key=lambda way: (way / direction).real)
    # A few words outweigh the edges of a desk.
    wrong = len(words) >= FEW_WORDS and (tilt / direction).real < AGREEING
    tilt = direction if wrong else tilt
    if max(size) > STRIP * min(size):
        tilt = max(1j ** np.arange(4), key=lambda way: (way / tilt).real)
    straightening = Straightening.turning(even.shape, tilt)

    def page_of(straightening: Straightening) -> FlatPage:
        flat = straightening.flat(even, BEYOND)
        return FlatPage(Ridges(flat), Ridges(cv2.transpose(flat)), straightening, scale, inverted)

    if len(words) >= MANY_WORDS:  # They alone put a scan straight, which saves a picture.
        nothing = words[:0, 0], words[:0, 0]
        straightening, _ = _refitted(straightening, (nothing, nothing), words, numeric, height, SLOPES[1])
    page, lines = page_of(straightening), None
    for slope in SLOPES:
        lines = lines or _lines(page, words)
        straightening, used = _refitted(straightening, lines, words, numeric, height, slope)
        moves = straightening.forward(used) - page.straightening.forward(used)
        moved = np.percentile(abs(moves - moves.mean()), 95) if len(moves) else 0
        if moved < SETTLED:
            break
        if moved > NEAR or slope == SLOPES[-1]:
            page, lines = page_of(straightening), None
    return page


def _lines(page: FlatPage, words: np.ndarray) -> tuple[Links, Links]:
    """The level and the upright links, in the picture. Strokes of words that line up are left out."""
    back, reach = page.straightening.back, page.straightening.reach
    (left, right), (top, bottom) = page.level.links(), map(_transposed, page.upright.links())
    written = np.zeros(page.level.coarse.shape, np.uint8)
    corners = page.straightening.forward(words) + reach
    cv2.fillPoly(written, list(np.stack([corners.real, corners.imag], axis=-1).astype(np.int32)), 1)
    along = np.linspace(top, bottom, 5)
    clear = written[along.imag.astype(int), along.real.astype(int)].sum(axis=0) < 2
    return (back(left - reach), back(right - reach)), (back(top[clear] - reach), back(bottom[clear] - reach))


def _refitted(
    straightening: Straightening,
    lines: tuple[Links, Links],
    words: np.ndarray,
    numeric: np.ndarray,
    height: float,
    slope: float,
) -> tuple[Straightening, np.ndarray]:
    """The straightening that the page's lines ask for, and the points that it rests on."""
    across, down = map(list, lines)
    centres = words.mean(axis=1)
    among = [_among(own[0], centres, 3 * height) for own in (across, down)]
    # One upright line alone may be a fold, or the edge of a shadow.
    places = straightening.forward(down[0][among[1]]).real // (3 * height)
    among[1] &= (np.unique(places, return_counts=True)[1] >= WALL).sum() >= FEWEST_WALLS
    is_grid = len(words) < FEW_WORDS or min(among[0].sum(), among[1].sum()) > 2 * FEW_WORDS
    errors = [np.where(own, LINE_ERRORS[0], LINE_ERRORS[1 if is_grid else 2]) for own in among]
    long = words[abs(words[:, 1] - words[:, 0]) > 2 * height]
    across = [np.r_[across[0], long[:, 0]], np.r_[across[1], long[:, 1]]]
    errors[0] = np.r_[errors[0], 0.04 * abs(long[:, 1] - long[:, 0])]
    placed = straightening.forward(centres)
    left, right = _neighbours(placed, 0.6 * height, slope, np.inf)
    across = [np.r_[across[0], centres[left]], np.r_[across[1], centres[right]]]
    # Print keeps to its line far better than handwriting does.
    rises = abs((placed[right] - placed[left]).imag)
    usual = max(1.5 * np.median(rises), 0.5) if len(left) > 20 else 0.15 * height
    errors[0] = np.r_[errors[0], np.hypot(usual, ASTRAY * slope * abs(placed[right] - placed[left]))]
    # Numbers stand above one another by their left ends, their middles or their right ends.
    upper, lower = _neighbours(_transposed(placed[numeric]), height, 1.5 * slope, TALLEST_ROW * height)
    below = np.arange(numeric.sum())
    below[upper] = far = lower
    for _ in range(FURTHER - 1):
        far = below[far]
    ends = [words[numeric][:, side].mean(axis=1) for side in ([0, 3], [1, 2])]
    anchors = np.array([ends[0], centres[numeric], ends[1]])
    offsets = (straightening.forward(anchors[:, lower]) - straightening.forward(anchors[:, upper])).real
    if len(upper) >= FEW_WORDS:
        spreads = np.percentile(abs(offsets - np.median(offsets, axis=1, keepdims=True)), 70, axis=1)
        best = anchors[spreads.argmin()]
        tops, bottoms = best[np.r_[upper, upper]], best[np.r_[lower, far]]
        down = [np.r_[down[0], tops], np.r_[down[1], bottoms]]
        usual = max(spreads.min(), 0.08 * height)
        errors[1] = np.r_[errors[1], np.hypot(usual, ASTRAY * slope * abs(bottoms - tops))]
    fitted = straightening.fitted((across[0], across[1]), (down[0], down[1]), (errors[0], errors[1]))
    return fitted, np.r_[across[0][errors[0] < LINE_ERRORS[2]], centres]


def _among(points: np.ndarray, others: np.ndarray, reach: float) -> np.ndarray:
    """Whether each point is within about `reach` of one of the others."""
    steps = np.add.outer([-1, 0, 1], [-1j, 0, 1j]).ravel()
    return np.isin(np.round(points / (reach / 1.5)), np.round(others / (reach / 1.5))[:, None] + steps)


def _neighbours(
    points: np.ndarray, offset: float, slope: float, reach: float
) -> tuple[np.ndarray, np.ndarray]:
    """For a sample of the points, the nearest other to the right that is about level with it."""
    first = np.arange(0, len(points), len(points) // MOST_NEIGHBOURS + 1)
    x, y = points.real.astype(np.float32), points.imag.astype(np.float32)
    second = np.full(len(first), -1)
    for start in range(0, len(first), 64):
        own = first[start : start + 64, None]
        across, down = x - x[own], abs(y - y[own])
        costs = np.where((across > 2 * offset) & (down < offset + slope * across), across + 4 * down, np.inf)
        second[start : start + 64] = np.where(costs.min(axis=1) < reach, costs.argmin(axis=1), -1)
    return first[second >= 0], second[second >= 0]


def _evenly_lit(grey: np.ndarray) -> tuple[np.ndarray, bool]:
    """The picture with dark ink on paper of about 200, and whether it had to be inverted for that."""
    picture = grey.astype(np.float32)
    cv2.GaussianBlur(picture, (5, 5), 0.8, picture)
    # Ink is the rarer tone, so it strays further from the median than the paper does.
    detail = (picture[::3, ::3] - cv2.medianBlur(grey[::3, ::3], 5)).clip(-40, 40)
    if inverted := bool(np.vdot(detail * detail, detail) > 0):
        np.subtract(255, picture, out=picture)
    light = cv2.blur(picture[::3, ::3], (21, 21))
    picture *= cv2.resize(220 / (light + 20), grey.shape[::-1])
    return picture, inverted


def _tilt(picture: np.ndarray) -> complex:
    """The direction, within 45° of level, that most edges run along or across."""
    smooth = cv2.GaussianBlur(picture[::2, ::2], (5, 5), 1.0)
    slopes = cv2.Scharr(smooth, -1, 1, 0)[::2, ::2] + 1j * cv2.Scharr(smooth, -1, 0, 1)[::2, ::2]
    steep = slopes[abs(slopes) > np.percentile(abs(slopes), 80)]
    fourfold = complex(np.sum((steep / abs(steep)) ** 4))
    return (fourfold / abs(fourfold)) ** 0.25 if fourfold else 1 + 0j
