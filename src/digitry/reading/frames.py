"""What a line network says about each frame, a strip of a view four columns wide."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from digitry.imaging.lines import BREAK, HEIGHT

BLANK = 0
DIGITS = "0123456789"
USUAL_HEIGHT = 22.0
GAIN = 4.0
"""Scales the measures, so that an error which matters is about 1."""
TRAITS = ("wheel", "spoilt")


@dataclass(frozen=True)
class Layout:
    """The order of the network's outputs.

    First come the scores of the classes: the CTC blank, each character of the alphabet, each mark, and
    `BREAK`. Then two measures of the writing near the frame: the row of its middle, and the height of its
    digits. A reader of the digits 0 to 9 has ten more, which say how far a meter's wheel has rolled past each
    digit, supposing that it shows that one. A reader of numbers with marks ends with a logit for each of the
    `TRAITS`: the frame is on a counter's wheel, and on a digit that is struck out or all but gone.
    """

    alphabet: str
    marks: str = ""
    numeric: bool = True

    @cached_property
    def characters(self) -> str:
        """The character of each class but the blank."""
        return self.alphabet + self.marks + BREAK

    @cached_property
    def classes(self) -> int:
        return len(self.characters) + 1

    @cached_property
    def digit_classes(self) -> list[int]:
        """The classes of the digits that can stand on wheels: 0 to 9, or none."""
        return self.encode(DIGITS) if self.numeric and set(DIGITS) <= set(self.alphabet) else []

    @cached_property
    def has_traits(self) -> bool:
        return self.numeric and bool(self.marks)

    @cached_property
    def names(self) -> list[str]:
        """Of all the outputs."""
        rolls = [f"roll {digit}" for digit in DIGITS if self.digit_classes]
        return ["blank", *self.characters, "middle", "height", *rolls, *TRAITS * self.has_traits]

    @property
    def outputs(self) -> int:
        return len(self.names)

    def encode(self, text: str) -> list[int]:
        return [self.characters.index(character) + 1 for character in text]

    def chances(self, outputs: np.ndarray) -> np.ndarray:
        """For each frame, the probability of each class."""
        scores = outputs[..., : self.classes]
        odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
        return odds / odds.sum(axis=-1, keepdims=True)

    def band(self, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each frame, the row of the digits' middle and their height in rows."""
        middle, height = outputs[..., self.classes], outputs[..., self.classes + 1]
        return HEIGHT / 2 + GAIN * middle, USUAL_HEIGHT * np.exp(height.clip(-6, 3) / GAIN)

    @staticmethod
    def band_outputs(middle: float, height: float) -> tuple[float, float]:
        """The outputs that `band` reads as these measures."""
        return (middle - HEIGHT / 2) / GAIN, GAIN * float(np.log(height / USUAL_HEIGHT))

    def rolls(self, outputs: np.ndarray) -> np.ndarray:
        """(frames, 10), in steps from one digit to the next."""
        return outputs[..., self.classes + 2 : self.classes + 2 + len(self.digit_classes)] / GAIN

    def traits(self, outputs: np.ndarray) -> np.ndarray:
        """For each frame, the probability of each of the `TRAITS`, which is 0 if the reader has none."""
        if not self.has_traits:
            return np.zeros((*outputs.shape[:-1], len(TRAITS)), np.float32)
        return 0.5 + 0.5 * np.tanh(outputs[..., -len(TRAITS) :] / 2)
