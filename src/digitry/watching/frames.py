"""What every source gives."""

from collections.abc import Generator
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from digitry.errors import DigitryError
from digitry.imaging.colour import load_rgb
from digitry.imaging.load import Picture

Time = datetime | float
"""A moment, or the seconds into a video."""


@dataclass(frozen=True)
class Frame:
    """An RGB picture, or the reason why there is none."""

    time: Time
    picture: np.ndarray | DigitryError
    file: str | None = None


Frames = Generator[Frame, None, None]
After = tuple[float, str | None] | None
"""The time and the file of the last frame that an earlier run read."""


def seconds(time: Time) -> float:
    return time.timestamp() if isinstance(time, datetime) else time


def moment(timestamp: float) -> datetime:
    """In local time, to the millisecond that a log keeps."""
    return datetime.fromtimestamp(round(timestamp, 3), UTC).astimezone()


def decoded(picture: Picture, name: str) -> np.ndarray | DigitryError:
    try:
        return load_rgb(picture, name)
    except DigitryError as error:
        return DigitryError(str(error))  # Its traceback would keep the picture's bytes.
