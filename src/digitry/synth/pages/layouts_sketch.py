"""A page with no pixels: the boxes of its words, its rules, and the truth about its tables.

Lengths are in ems. A word's box is as tall as its digits or capitals.
"""

from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

SPACE, TYPEWRITER_SPACE, WIDEST_SPACE, HALF_HEIGHT = 0.27, 0.62, 5, 0.35
LETTERS = (1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 9, 11)
"""Lengths of words, about as common as in English."""

Extent = tuple[float, float]


class Token(NamedTuple):
    """A word before it has a place."""

    width: float
    numeric: bool = False
    capital: bool = False


Line = list[Token]


@dataclass
class Truth:
    """One table: from where to where the writing of each row and column reaches."""

    rows: list[Extent]
    columns: list[Extent]
    header_rows: int
    merged: list[tuple[int, int, int, int]]
    """The first row, last row, first column and last column of each merged cell."""


def phrase(dice: Random, count: int, capital: float = 0.9, digits: float = 0.06) -> Line:
    return [
        Token(
            dice.choice(LETTERS) * (0.42 + 0.13 * dice.random()),
            dice.random() < digits,
            dice.random() < (0.2 if place else capital),
        )
        for place in range(count)
    ]


def length(line: Line) -> float:
    return sum(token.width for token in line) + SPACE * (len(line) - 1)


def wrap(tokens: Line, width: float) -> list[Line]:
    lines: list[Line] = []
    used = width
    for token in tokens:
        if used + token.width > width:
            lines.append([])
            used = 0
        lines[-1].append(token if token.width <= width else token._replace(width=width))
        used += token.width + SPACE
    return lines


@dataclass
class Sketch:
    dice: Random
    words: list[tuple[float, float, float, float, bool, bool]] = field(default_factory=list)
    """Left, top, right, bottom, whether it has digits, and whether it starts with a capital."""
    rules: list[tuple[float, float, float, float]] = field(default_factory=list)
    tables: list[Truth] = field(default_factory=list)
    typewritten: bool = False
    """Whether a space is as wide as a letter."""

    def put(
        self, line: Line, x: float, y: float, room: float = 0, align: float = 0, justify: bool = False
    ) -> Extent:
        """Set a line with its middle at `y`. `align` is 0 for the left of `room`, and 1 for its right."""
        spare, space = room - length(line), SPACE
        if self.typewritten and len(line) > 1:
            space = TYPEWRITER_SPACE
            shrink = max(1 - (space - SPACE) * (len(line) - 1) / sum(token.width for token in line), 0.3)
            line = [token._replace(width=token.width * shrink) for token in line]
        if justify and len(line) > 1:
            space += min(spare / (len(line) - 1), WIDEST_SPACE)
        else:
            x += spare * align
        start = x
        for width, numeric, capital in line:
            self.words.append((x, y - HALF_HEIGHT, x + width, y + HALF_HEIGHT, numeric, capital > numeric))
            x += width + space
        return start, x - space

    def prose(
        self, x: float, y: float, width: float, count: int, align: float = 0, digits: float = 0.06
    ) -> float:
        """Set a paragraph of `count` words, and give its bottom."""
        dice = self.dice
        pitch, justify = dice.choice((1.15, 1.2, dice.uniform(1.05, 2.1))), not align and dice.random() < 0.4
        lines = wrap(phrase(dice, count, digits=digits), width)
        for number, line in enumerate(lines):
            self.put(line, x, y + (number + 0.5) * pitch, width, align, justify and number < len(lines) - 1)
        return y + len(lines) * pitch

    def blank(self) -> "Sketch":
        return Sketch(self.dice, typewritten=self.typewritten)

    def level(self, left: float, right: float, y: float) -> None:
        self.rules.append((left, y, right, y))

    def upright(self, x: float, top: float, bottom: float) -> None:
        self.rules.append((x, top, x, bottom))

    def frame(self, left: float, top: float, right: float, bottom: float) -> None:
        for x, y in ((left, top), (right, bottom)):
            self.level(left, right, y)
            self.upright(x, top, bottom)

    def paste(self, other: "Sketch", x: float, y: float, scale: float) -> None:
        """Take in a sketch that was made at the origin, in type of `scale` times the size."""
        self.words += [
            (x + left * scale, y + top * scale, x + right * scale, y + bottom * scale, numeric, capital)
            for left, top, right, bottom, numeric, capital in other.words
        ]
        self.rules += [
            (x + left * scale, y + top * scale, x + right * scale, y + bottom * scale)
            for left, top, right, bottom in other.rules
        ]
        for table in other.tables:
            rows = [(y + top * scale, y + bottom * scale) for top, bottom in table.rows]
            columns = [(x + left * scale, x + right * scale) for left, right in table.columns]
            self.tables.append(Truth(rows, columns, table.header_rows, table.merged))
