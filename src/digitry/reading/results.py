"""What `read` gives back."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from digitry.reading.notation import Value, for_scripts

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
    unit: str | None = None
    label: str | None = None
    """The words that stand before or above it."""
    position: float | None = None
    """On a counter: the count with the last wheel's fraction."""
    position_confidence: float | None = None
    """A last wheel between two digits leaves `text` in doubt, but not `position`."""

    @property
    def plain(self) -> str:
        """The text, but with brackets, an exponent or a fraction worked out."""
        return for_scripts(self.text, self.value)

    def to_dict(self) -> dict[str, Any]:
        characters = [character.to_dict() for character in self.characters]
        return {**vars(self), "characters": characters, "box": [list(corner) for corner in self.box]}


@dataclass(frozen=True)
class Word:
    """Writing between two spaces, as it is written. Where it could not be read, `text` has U+FFFD."""

    text: str
    confidence: float
    sure: bool
    box: Box
    number: Number | None = None
    """The number that it is, if it is one."""

    @property
    def plain(self) -> str:
        return self.text

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "confidence": self.confidence,
            "sure": self.sure,
            "box": list(map(list, self.box)),
        }


@dataclass(frozen=True)
class Reading:
    """All the numbers of a picture and, if they were asked for, its `words`, the numbers among them."""

    numbers: tuple[Number, ...] = ()
    words: tuple[Word, ...] | None = None
    counts: tuple[int, ...] | None = None
    """For a whole page: how many of the words, or else of the numbers, are on each line."""

    @property
    def _parts(self) -> tuple[Number, ...] | tuple[Word, ...]:
        return self.numbers if self.words is None else self.words

    @property
    def lines(self) -> list[list[Number | Word]]:
        parts: Iterator[Number | Word] = iter(self._parts)
        return [[next(parts) for _ in range(count)] for count in self.counts or [len(self._parts)]]

    @property
    def text(self) -> str:
        """The best guess, sure or not, and `""` if there is none."""
        return "\n".join(" ".join(part.text for part in line if part.text) for line in self.lines)

    @property
    def plain(self) -> str:
        """The text as plain output gives it, which is safe to calculate with."""
        return "\n".join(" ".join(part.plain for part in line if part.text) for line in self.lines)

    @property
    def confidence(self) -> float:
        """That of the most doubtful part."""
        return min((part.confidence for part in self._parts), default=0.0)

    @property
    def sure(self) -> bool:
        return bool(self._parts) and all(part.sure for part in self._parts)

    @property
    def value(self) -> Value | None:
        """The value of the picture's one number; None if it has several numbers, or none."""
        return self.numbers[0].value if len(self.numbers) == 1 else None

    def __repr__(self) -> str:
        return f"<Reading {self.text!r}, confidence {self.confidence}, {'sure' if self.sure else 'unsure'}>"

    def to_dict(self) -> dict[str, Any]:
        numbers = [number.to_dict() for number in self.numbers]
        words = {} if self.words is None else {"words": [word.to_dict() for word in self.words]}
        return {
            "text": self.text,
            "confidence": self.confidence,
            "sure": self.sure,
            "numbers": numbers,
            **words,
        }

    def to_rows(self) -> list[dict[str, Any]]:
        """A row of a table for each number."""
        return [vars(number) for number in self.numbers]
