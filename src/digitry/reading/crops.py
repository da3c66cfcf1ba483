"""The regions of a fixed camera's picture, and turning that picture upright."""

import math
import re
from dataclasses import dataclass
from numbers import Integral, Real

import cv2
import numpy as np

from digitry.errors import DigitryError
from digitry.reading.patterns import Expectation

_SPELT = re.compile(
    r"(?:(?P<name>[^=]+)=)?(?P<box>(?:\s*-?\d{1,9}\s*,){3}\s*-?\d{1,9}\s*)(?::(?P<pattern>.+))?"
)
MOST_PIXELS = 200_000_000


@dataclass(frozen=True)
class Crop:
    """A region in which to search for one number, in pixels of the upright picture.

    What it is told of that number replaces what `read` is told of them all.
    """

    x: int
    y: int
    width: int
    height: int
    name: str | None = None
    pattern: str | None = None
    decimals: int | None = None
    minimum: float | None = None
    maximum: float | None = None

    def __post_init__(self) -> None:
        box = (self.x, self.y, self.width, self.height)
        if not all(isinstance(number, Integral) for number in box) or min(self.width, self.height) < 1:
            raise DigitryError(
                f"crop {box}: needs whole numbers of pixels, with a width and a height above 0"
            )

    @classmethod
    def of(cls, crop: "Crop | str | tuple[int, int, int, int]") -> "Crop":
        """From `[NAME=]X,Y,W,H[:PATTERN]`, or from four numbers."""
        if isinstance(crop, Crop):
            return crop
        if isinstance(crop, tuple | list) and len(crop) == 4:
            return cls(*crop)
        if not isinstance(crop, str) or (match := _SPELT.fullmatch(crop)) is None:
            raise DigitryError(
                f"crop {crop!r}: give X,Y,W,H in whole pixels, or NAME=X,Y,W,H:PATTERN,"
                " as in gas=40,60,200,50:#####"
            )
        x, y, width, height = map(int, match["box"].split(","))
        return cls(x, y, width, height, match["name"], match["pattern"])

    def expectation(self, general: Expectation) -> Expectation:
        own = {name: getattr(self, name) for name in ("pattern", "decimals", "minimum", "maximum")}
        return Expectation(
            **{name: getattr(general, name) if own[name] is None else own[name] for name in own}
        )

    def within(self, shape: tuple[int, ...]) -> tuple[int, int, int, int]:
        """The left, top, right and bottom of the part that lies in a picture of `shape`."""
        left, top = max(self.x, 0), max(self.y, 0)
        right, bottom = min(self.x + self.width, shape[1]), min(self.y + self.height, shape[0])
        if left >= right or top >= bottom:
            raise DigitryError(
                f"the crop {self.x},{self.y},{self.width},{self.height} lies outside the picture, which is"
                f" {shape[1]} pixels wide and {shape[0]} high"
            )
        return left, top, right, bottom


def checked_angle(degrees: float | None) -> float:
    if degrees is None:
        return 0.0
    if not isinstance(degrees, Real) or not math.isfinite(degrees):
        raise DigitryError(f"rotate: must be a number of degrees, not {degrees!r}")
    return float(degrees) % 360


def turning(shape: tuple[int, ...], degrees: float) -> tuple[np.ndarray, tuple[int, int]]:
    """The affine matrix that turns a picture clockwise, and the height and width that hold all of it."""
    size = np.array(shape[1::-1])
    matrix = cv2.getRotationMatrix2D(((size[0] - 1) / 2, (size[1] - 1) / 2), -degrees, 1)
    grown = np.ceil((abs(matrix[:, :2]) @ size).round(6)).astype(int)
    matrix[:, 2] += (grown - size) / 2
    return matrix, (int(grown[1]), int(grown[0]))


def turn(grey: np.ndarray, degrees: float) -> np.ndarray:
    """The picture turned clockwise, on a canvas that holds all of it."""
    if degrees % 90 == 0:
        return np.ascontiguousarray(np.rot90(grey, -int(degrees // 90))) if degrees else grey
    matrix, grown = turning(grey.shape, degrees)
    if math.prod(grown) > MOST_PIXELS or max(grown) >= 2**15:
        raise DigitryError(f"is too large to rotate by {degrees:g}°; scale it down")
    rim = np.median(np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]]))
    return cv2.warpAffine(grey, matrix, grown[::-1], borderValue=(float(rim),))
