"""From a picture of a number to what the line network sees. Training and reading share this."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from digitry.errors import DigitryError

HEIGHT = 32
"""Rows of every view."""
STRIDE = 4
"""Columns of a view for each frame of the network's output."""
SIGNS = "+-.,:/"
"""What every line may hold besides the figures of its alphabet."""
BREAK = " "
"""Stands between two words on one line."""
RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
LETTERS, UNREAD = "▯", "�"
"""A run of letters, which a number reader does not spell, and writing that a reader cannot make out."""
MARKS = "()<>≤≥±~°'\"×Ee%$€£¥" + RAISED + LETTERS + UNREAD
"""What else a number reader sees in or against a number."""
PUNCTUATION = SIGNS + "()[]<>≤≥±~°'\"×%$€£¥;#&*@=?!_µ§«»¿¡" + RAISED + UNREAD
"""What a word reader sees besides its letters and the digits."""
ALIKE = {
    **dict.fromkeys("−–—", "-"), "·": ".", "′": "'", "’": "'", "‘": "'", "″": '"', "”": '"', "“": '"',
    "⁄": "/",
    "¼": "¹/4", "½": "¹/2", "¾": "³/4", "⅓": "¹/3", "⅔": "²/3", "⅛": "¹/8", "⅜": "³/8", "⅝": "⁵/8",
    "⅞": "⁷/8",
    "ﬁ": "fi", "ﬂ": "fl", **dict(zip("₀₁₂₃₄₅₆₇₈₉", "0123456789", strict=True)),
}  # fmt: skip
"""What readers make of the characters that they have no class for."""
TURN = 0.55
"""A meter's wheel has its next digit once it has turned this far. Until then the lower count is the safer."""
_SURVEY_PIXELS = 250_000
"""`find_writing` shrinks a picture to about this size."""


@dataclass(frozen=True)
class Levelling:
    """How a view loses its ground, its polarity and its contrast. A model stores these numbers.

        d = view − box(view, ground)
        z = d / √(box(d², contrast) + share · mean(d²) + floor² + (d / limit)²)
        result = z if Σz³ ≥ 0, else −z

    `box` is the mean of a square of that side, with the view mirrored at its edges. Ink comes out positive.
    """

    ground: int = 25
    contrast: int = 33
    share: float = 0.15
    floor: float = 1.0
    """In grey levels of 255. It keeps a blank picture blank."""
    limit: float = 4.0

    def __post_init__(self) -> None:
        sides = all(isinstance(side, int) and 0 < side < 256 for side in (self.ground, self.contrast))
        if not (sides and 0 <= self.share < 100 and 0 < self.floor < 256 and 0.1 < self.limit < 1000):
            raise DigitryError(f"{self} is out of range")

    def __call__(self, view: np.ndarray) -> np.ndarray:
        grey = view.astype(np.float32)
        detail = grey - cv2.blur(grey, (self.ground, self.ground), borderType=cv2.BORDER_REFLECT)
        power = detail * detail
        spread: np.ndarray = cv2.blur(power, (self.contrast, self.contrast), borderType=cv2.BORDER_REFLECT)
        spread += power * self.limit**-2 + (self.share * cv2.mean(power)[0] + self.floor**2)
        level = detail / np.sqrt(spread)
        # Ink is the rarer tone, so it is the one that strays further from the mean.
        return level if np.vdot(level * level, level) >= 0 else -level


def padded_width(width: int) -> int:
    """The width that a view is filled to with zeros. Few widths mean few shapes for the engine to plan."""
    step = 16 if width <= 128 else 1 << (int(width - 1).bit_length() - 3)
    return max(32, -(-width // step) * step)


class Window(NamedTuple):
    """The part of a picture that a view shows: a band with upright sides, in pixels."""

    left: float
    right: float
    middle: float
    """The height of the band's middle line, halfway along."""
    height: float
    slope: float = 0.0
    stretch: float = 1.0
    """How much wider than in the picture the view shows things."""
    inverse: bool = False
    """Whether to overrule levelling's guess at which tone is the ink."""

    @classmethod
    def whole(cls, shape: tuple[int, ...]) -> "Window":
        return cls(0, shape[1], shape[0] / 2, shape[0])

    @property
    def columns(self) -> int:
        """The width of the view."""
        return max(2, round((self.right - self.left) * self.stretch * HEIGHT / self.height))

    def narrowed(self, widest: int) -> "Window":
        """The same part, squeezed if need be to a view of `widest` columns."""
        return self._replace(stretch=self.stretch * widest / self.columns) if self.columns > widest else self

    def scaled(self, scale: float) -> "Window":
        """The same part of a picture that has been resized."""
        left, right, middle, height = (scale * measure for measure in self[:4])
        return self._replace(left=left, right=right, middle=middle, height=height)

    def place(self, x: float, y: float) -> tuple[float, float]:
        """Where a point of the view lies in the picture."""
        return self.places([(x, y)])[0]

    def places(self, points: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
        left, right, middle, height, slope, _, _ = self
        wide, tall = (right - left) / self.columns, height / HEIGHT
        top = middle - (height + slope * (right - left)) / 2
        return [(left + x * wide, top + y * tall + slope * x * wide) for x, y in points]


def cut(grey: np.ndarray, window: Window) -> np.ndarray:
    """The view through `window`: uint8, `HEIGHT` rows. What lies outside the picture is plain ground."""
    width, columns = window.right - window.left, window.columns
    reach = (window.height + abs(window.slope) * width) / 2
    top = min(max(int(window.middle - reach), 0), grey.shape[0] - 1)
    left = min(max(int(window.left), 0), grey.shape[1] - 1)
    part = grey[
        top : max(top + 1, int(window.middle + reach + 0.99)), left : max(left + 1, int(window.right + 0.99))
    ]
    if not window.slope and part.shape == (window.height, width):
        shrinking = columns < width or window.height > HEIGHT
        return cv2.resize(
            part, (columns, HEIGHT), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
        )
    # Shrink by averaging first, since a warp only samples.
    rows_before, columns_before = part.shape
    step_x, step_y = width / columns, window.height / HEIGHT
    if max(step_x, step_y) > 1.3:
        size = (max(1, round(columns_before / max(step_x, 1))), max(1, round(rows_before / max(step_y, 1))))
        part = cv2.resize(part, size, interpolation=cv2.INTER_AREA)
    scale_x, scale_y = part.shape[1] / columns_before, part.shape[0] / rows_before
    x = window.left + step_x / 2 - left
    y = window.middle - (window.height - step_y + window.slope * (width - step_x)) / 2 - top
    matrix = np.array([
        [step_x * scale_x, 0, x * scale_x - 0.5],
        [window.slope * step_x * scale_y, step_y * scale_y, y * scale_y - 0.5],
    ])  # fmt: skip
    some = np.sort(part[::3, ::3], axis=None, kind="stable")
    ground = int(some[len(some) // 2])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(part, matrix, (columns, HEIGHT), flags=flags, borderValue=(ground,))


def find_writing(grey: np.ndarray) -> Window | None:
    """A window around the writing on a plain ground, with a small margin; None for a blank picture.

    Writing is where the picture changes both across and down. Rules, borders and shadows change one way only.
    """
    scale = min(1.0, (_SURVEY_PIXELS / grey.size) ** 0.5)
    size = (max(1, round(grey.shape[1] * scale)), max(1, round(grey.shape[0] * scale)))
    small = cv2.GaussianBlur(
        cv2.resize(grey, size, interpolation=cv2.INTER_AREA).astype(np.float32), (5, 5), 0
    )
    corners = abs(cv2.Sobel(small, cv2.CV_32F, 1, 1))
    peak, usual = float(corners.max()), float(np.median(corners[::2, ::2]))
    if peak < 1:
        return None
    writing = np.maximum(corners - min(max(0.2 * peak, 6 * usual), 0.6 * peak), 0)
    # Rows are cut off by their share of the ink, so that a far speck does not count.
    share = np.cumsum(writing.sum(axis=1)) / writing.sum()
    top, bottom = int(share.searchsorted(0.02)), int(share.searchsorted(0.98)) + 1
    columns = np.flatnonzero(writing[top:bottom].any(axis=0))
    tall, across, down = max(bottom - top, 4), grey.shape[1] / size[0], grey.shape[0] / size[1]
    left, right = max(int(columns[0]) - tall, 0), min(int(columns[-1]) + 1 + tall, size[0])
    height = min(1.35 * tall, size[1])
    middle = min(max((top + bottom) / 2, height / 2), size[1] - height / 2)
    return Window(left * across, right * across, middle * down, height * down)
