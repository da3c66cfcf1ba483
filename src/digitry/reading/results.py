"""What `read` gives back."""

from dataclasses import dataclass
from typing import Any

from digitry.reading.values import Value

Box = tuple[tuple[float, float], ...]
"""Four corners (x, y), clockwise from the text's top left, in pixels of the upright picture."""


@dataclass(frozen=True)
class Character:
    text: str
    confidence: float
    box: Box

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "box": [list(corner) for corner in self.box]}


@dataclass(frozen=True)
class Number:
    """One number. `value` is None where the text has none or several, and `name` is that of its crop.

    A crop with nothing to read gives a number whose text is empty, so that no name goes missing.
    """

    text: str
    value: Value | None
    confidence: float
    sure: bool
    characters: tuple[Character, ...]
    box: Box
    name: str | None = None

    def to_dict(self) -> dict[str, Any]:
        characters = [character.to_dict() for character in self.characters]
        return {**vars(self), "characters": characters, "box": [list(corner) for corner in self.box]}


@dataclass(frozen=True)
class Reading:
    """All the numbers of a picture. `text` is the best guess, sure or not, and `""` if there is none."""

    numbers: tuple[Number, ...] = ()

    @property
    def text(self) -> str:
        return " ".join(number.text for number in self.numbers if number.text)

    @property
    def confidence(self) -> float:
        """That of the most doubtful number."""
        return min((number.confidence for number in self.numbers), default=0.0)

    @property
    def sure(self) -> bool:
        return bool(self.numbers) and all(number.sure for number in self.numbers)

    @property
    def value(self) -> Value | None:
        """The value of the picture's one number; None if it has several numbers, or none."""
        return self.numbers[0].value if len(self.numbers) == 1 else None

    def __repr__(self) -> str:
        return f"<Reading {self.text!r}, confidence {self.confidence}, {'sure' if self.sure else 'unsure'}>"

    def to_dict(self) -> dict[str, Any]:
        numbers = [number.to_dict() for number in self.numbers]
        return {"text": self.text, "confidence": self.confidence, "sure": self.sure, "numbers": numbers}

    def to_rows(self) -> list[dict[str, Any]]:
        """A row of a table for each number."""
        return [vars(number) for number in self.numbers]
