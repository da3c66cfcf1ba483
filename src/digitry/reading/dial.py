"""Needle dials: one small network gives a needle's angle, as a probability for each sixtieth of a turn."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np

from digitry.engine import Network
from digitry.errors import DigitryError
from digitry.imaging.colour import load_rgb
from digitry.imaging.load import Picture
from digitry.reading.classifier import checked_confidence
from digitry.reading.crops import Crop
from digitry.reading.results import Box
from digitry.reading.storing import store, stored_network
from digitry.store.model_file import StoredModel, model_path, read_model

SHIPPED_PATH = model_path("numbers").with_name("dial.safetensors")
SIZE, ANGLES = 48, 60
PREPROCESSING = "dial-1"
TOLERANCE = 0.2
"""A reading is right within this of the truth, on the scale of 0 to 10. Confidence is the chance of that."""
MIN_CONFIDENCE = 0.9
PEAK = 3
"""A reading is the mean of the likeliest angle and this many to each side."""
VIEWS = ((1, 1), (1, -1), (-1, 1), (-1, -1))
"""A picture as it is and mirrored, as steps down and across. Each leaves a scale's ten ticks in place."""
_TURN = np.exp(2j * np.pi * np.arange(ANGLES) / ANGLES)
_SPELT = re.compile(
    r"(?:(?P<name>[^=]+)=)?(?P<box>(?:\s*-?\d{1,9}\s*,){3}\s*-?\d{1,9}\s*)(?::(?P<way>c?cw))?"
)


@dataclass(frozen=True)
class Dial:
    """The box round a dial's scale, in pixels of the upright picture. The scale's 0 is at the top."""

    x: int
    y: int
    width: int
    height: int
    name: str | None = None
    clockwise: bool = True

    @classmethod
    def of(cls, dial: "Dial | str | tuple[int, int, int, int]") -> "Dial":
        """From `[NAME=]X,Y,W,H[:ccw]`, or from four numbers."""
        if isinstance(dial, Dial):
            return dial
        if isinstance(dial, tuple | list) and len(dial) == 4:
            return cls(*dial)
        if not isinstance(dial, str) or (match := _SPELT.fullmatch(dial)) is None:
            raise DigitryError(
                f"dial {dial!r}: give X,Y,W,H in whole pixels, with NAME= before it if you like,"
                " and :ccw after it if the dial counts anticlockwise"
            )
        x, y, width, height = map(int, match["box"].split(","))
        return cls(x, y, width, height, match["name"], match["way"] != "ccw")

    def __post_init__(self) -> None:
        try:
            self.crop  # noqa: B018
        except DigitryError as error:
            raise DigitryError(str(error).replace("crop", "dial", 1)) from None

    @property
    def crop(self) -> Crop:
        return Crop(self.x, self.y, self.width, self.height)

    def check(self, shape: tuple[int, ...]) -> None:
        """Refuse a dial whose axle is not in a picture of `shape`, or which is far larger than that."""
        middle = self.y + self.height / 2, self.x + self.width / 2
        inside = all(0 <= place < side for place, side in zip(middle, shape, strict=False))
        if not inside or max(self.width, self.height) > 2 * max(shape):
            raise DigitryError(
                f"the dial {self.x},{self.y},{self.width},{self.height} lies outside the picture, which is"
                f" {shape[1]} pixels wide and {shape[0]} high"
            )


@dataclass(frozen=True)
class DialReading:
    """Where a needle points, from 0 up to 10. `confidence` is the chance that this is within 0.2."""

    value: float
    confidence: float
    sure: bool
    box: Box
    name: str | None = None

    @property
    def text(self) -> str:
        return f"{round(self.value, 1) % 10:.1f}"

    def to_dict(self) -> dict[str, Any]:
        return {"text": self.text, **vars(self), "box": [list(corner) for corner in self.box]}


def levelled(rgb: np.ndarray) -> np.ndarray:
    """The network's input: `SIZE` pixels square, each colour about its own mean, at unit contrast."""
    small = cv2.resize(rgb, (SIZE, SIZE), interpolation=cv2.INTER_AREA).astype(np.float32)
    mean, spread = cv2.meanStdDev(small)
    gain = 1 / (np.sqrt(np.mean(spread**2)) + 2)  # Two grey levels more, so that noise stays faint.
    return cv2.transform(small, gain * np.column_stack([np.eye(3), -mean]))


def view(pixels: np.ndarray, down: int, across: int) -> np.ndarray:
    """Pictures of shape (n, height, width, colours), as one of `VIEWS`."""
    return pixels[:, ::down, ::across]


def angles_in_view(down: int, across: int) -> np.ndarray:
    """Where each angle of a picture lies in that view of it."""
    return (down * across * np.arange(ANGLES) + (down < 0) * ANGLES // 2) % ANGLES


class DialReader:
    """The network, and the logistic curve that turns its evidence into a confidence."""

    def __init__(
        self, network: Network, calibration: Sequence[float], recipe: Mapping[str, Any] | None = None
    ) -> None:
        if network.cost((SIZE, SIZE, 3)).output_shape != (ANGLES,):
            raise DigitryError(f"the network does not give {ANGLES} angles")
        self.network, self.calibration, self.recipe = network, np.array(calibration), dict(recipe or {})

    def evidence(self, pictures: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Each RGB picture's value, and a row of what speaks for it: a sharp peak, and views that agree."""
        pixels = np.stack([levelled(picture) for picture in pictures])
        seen = np.concatenate([view(pixels, *each) for each in VIEWS])
        scores = self.network.predict(seen, threads=1).reshape(len(VIEWS), len(pixels), ANGLES)
        scores = np.stack([own[:, angles_in_view(*each)] for own, each in zip(scores, VIEWS, strict=True)])
        odds = np.exp(scores - scores.max(2, keepdims=True), dtype=float)
        odds /= odds.sum(2, keepdims=True)
        best = odds.mean(0).argmax(1)
        near = abs((np.arange(ANGLES) - best[:, None] + ANGLES // 2) % ANGLES - ANGLES // 2) <= PEAK
        peaks = (odds * near) @ _TURN
        peak, mass = peaks.mean(0), (odds * near).sum(2).mean(0)
        width, discord = 1 - abs(peak) / mass, np.angle(peaks / peak).std(0)
        features = np.log(np.column_stack([mass, 1 - mass, width, discord]).clip(0) + 1e-3)
        return np.angle(peak) * 5 / np.pi % 10, features

    def values(self, pictures: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Each RGB picture's value from 0 to 10, clockwise, and the confidence in it."""
        values, features = self.evidence(pictures)
        return values, 1 / (1 + np.exp(-features @ self.calibration[:-1] - self.calibration[-1]))

    def save(self, path: str | os.PathLike[str]) -> None:
        store(path, "dial", self.network, PREPROCESSING, calibration=self.calibration, recipe=self.recipe)

    @classmethod
    def restore(cls, stored: StoredModel) -> "DialReader":
        settings = stored.metadata
        return cls(stored_network(stored, PREPROCESSING), settings["calibration"], settings["recipe"])


@cache
def shipped() -> DialReader:
    return DialReader.restore(read_model(SHIPPED_PATH))


def read_needles(
    pictures: Sequence[np.ndarray], dials: Sequence[Dial], min_confidence: float | None = None
) -> tuple[DialReading, ...]:
    """The reading of each dial, given its own RGB picture."""
    line = MIN_CONFIDENCE if min_confidence is None else checked_confidence(min_confidence)
    readings = []
    for dial, value, chance in zip(dials, *shipped().values(pictures), strict=True):
        left, top, right, bottom = dial.x, dial.y, dial.x + dial.width, dial.y + dial.height
        box = ((left, top), (right, top), (right, bottom), (left, bottom))
        # In whole hundredths, so that 9.999 becomes 0.
        value, confidence = (
            round(100 * float(value if dial.clockwise else -value)) % 1000 / 100,
            round(float(chance), 4),
        )
        readings.append(DialReading(value, confidence, confidence >= line, box, dial.name))
    return tuple(readings)


def read_dial(image: Picture, *, clockwise: bool = True, min_confidence: float | None = None) -> DialReading:
    """Read the one dial that fills a path, bytes, a PIL image or an array. Colour helps."""
    rgb = load_rgb(image)
    return read_needles([rgb], [Dial(0, 0, rgb.shape[1], len(rgb), None, clockwise)], min_confidence)[0]
