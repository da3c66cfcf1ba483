"""What a made-up table holds: its columns, headings, sections and entries, before any has a place."""

from dataclasses import dataclass
from random import Random

from digitry.synth.pages.layouts_sketch import Line, Token, phrase

WIDTHS = {"text": (6, 24), "word": (2.5, 7), "number": (1.1, 5), "pair": (4.5, 7), "digit": (0.55, 0.6)}
"""Of each kind of column's writing."""
COUNTS = (1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 5, 6, 6, 7, 7, 8, 9, 10, 11, 13, 18, 30)


@dataclass
class Entry:
    """A cell, from `row` and `column` over `rows` and `columns` of them."""

    row: int
    column: int
    tokens: Line
    align: float
    rows: int = 1
    columns: int = 1
    indent: float = 0
    section: bool = False
    """Whether it is a title within the body."""


def choose_columns(dice: Random, genre: str, room: float, pad: float) -> tuple[list[str], list[float]]:
    """The kind and the width of each column, as many as fit."""
    kinds: list[str] = []
    widths: list[float] = []
    count = dice.randint(8, 40) if genre == "dense" else dice.choice(COUNTS)
    count = dice.choice((4, 6, 9, 9, 9, 12)) if genre == "puzzle" else count
    labels, alike = (
        dice.choice((0, 1, 1, 1, 1, 2) if genre == "report" else (0, 0, 1)),
        dice.choice((0.3, 0.9)),
    )
    for number in range(count):
        if genre == "puzzle":
            kind = "digit"
        elif genre == "wordy" and count > 1:
            kind = dice.choice(("text", "text", "text", "word", "number"))
        elif number < labels and count > 1:
            kind = dice.choice(("text", "text", "word") if genre == "report" else ("word",))
        else:
            kind = dice.choice(("number",) * 20 + ("word", "word", "pair", "digit", "text") * (count > 1))
        width = dice.uniform(*WIDTHS[kind])
        if kinds[-1:] == [kind] and kind != "text" and dice.random() < alike:
            width = widths[-1]
        if sum(widths) + width + 2 * pad * (len(widths) + 1) <= room:
            kinds.append(kind)
            widths.append(width)
    return kinds, widths


def headings(dice: Random, kinds: list[str], levels: int, align: float, longest: int) -> list[Entry]:
    """A tree of headings, `levels` deep. One with none beneath it reaches down to the body."""
    entries: list[Entry] = []
    digits, capital = dice.choice((0.05, 0.05, 0.05, 1)), dice.choice((0.95, 0.95, 0.95, 0.2))

    def branch(level: int, first: int, end: int) -> None:
        usual = dice.choice((2, 2, 3, 4, 5, 40))
        while first < end:
            span = 1 if level == levels - 1 else min(end - first, dice.choice((usual, usual, usual, 1, 2, 3)))
            if span > 1:
                tokens = phrase(dice, dice.randint(1, min(2 * span, 7)), digits=dice.choice((0.1, 0.1, 0.8)))
                entries.append(Entry(level, first, tokens, dice.choice((0.5,) * 9 + (0,)), 1, span))
                branch(level + 1, first, first + span)
            else:
                tokens = phrase(dice, 1 if digits == 1 else dice.randint(1, longest), capital, digits)
                own = align if kinds[first] != "text" else dice.choice((0, align % 1))
                entries.append(Entry(level, first, tokens, own, levels - level))
            first += span

    if levels:
        stub = phrase(dice, dice.randint(1, 3)) if dice.random() < 0.7 else []
        entries.append(Entry(0, 0, stub, dice.choice((0, 0, align % 1)), levels if stub else 1))
        branch(0, 1, len(kinds))
    return entries


def units(dice: Random, kinds: list[str], row: int, align: float) -> list[Entry]:
    """A row of headings with no tree above it, such as one of units or of the columns' numbers."""
    token = Token(dice.uniform(1, 2.5), dice.random() < 0.3, dice.random() < 0.5)
    return [Entry(row, column, [token], align) for column in range(dice.randint(0, 1), len(kinds))]


class Body:
    """The habits of one table's body."""

    def __init__(self, dice: Random, genre: str, kinds: list[str], widths: list[float], ruled: bool) -> None:
        self.dice, self.kinds, self.widths = dice, kinds, widths
        printed = genre in ("report", "wordy")
        numbers = 0.5 if genre == "puzzle" else dice.choice((1, 1, 1, 0.5, 0.5, 0, 0.7))
        self.aligns = [dice.choice((0, 0, 0, 0.5)) if kind in ("text", "word") else numbers for kind in kinds]
        self.empty = dice.uniform(0.3, 0.8) if genre == "puzzle" else dice.choice((0, 0, 0, 0.1, 0.15, 0.4))
        self.sparse = [column > 0 and dice.random() < 0.05 for column in range(len(kinds))]
        self.dashes = [dice.choice((0,) * 12 + (0.15, 0.5, 1)) * (genre != "puzzle") for _ in kinds]
        self.wraps = dice.choice((0.3, 0.7, 0.9) if genre == "wordy" else (0, 0.1, 0.15, 0.4)) * printed
        self.sections = dice.choice((0, 0.1, 0.1, 0.25)) * (printed and kinds[0] in ("text", "word"))
        self.section_align = dice.choice((0, 0, 0, 0, 0.5))
        self.groups = dice.choice((0,) * 12 + (2, 2, 3, 5)) * (len(kinds) > 2 and genre != "puzzle")
        self.indent = dice.choice((0, 0.5, 1, 1.5)) * (self.sections > 0 or dice.random() < 0.15)
        self.spans = 0.04 * (ruled and genre != "puzzle" and dice.random() < 0.2)
        self.varied = dice.choice(((1,), (1, 1, 1, 0.8), (1, 1, 0.8, 0.8, 0.6, 0.4)))
        self.capital = dice.choice((0.97, 0.97, 0.97, 0.5, 0.05))
        self.dated = dice.choice((0.06, 0.06, 0.06, 0.4, 1))
        self.estimates = genre == "report" and not self.groups and dice.random() < 0.07

    def tokens(self, column: int) -> Line:
        dice, kind, width = self.dice, self.kinds[column], self.widths[column]
        if (column or kind != "text") and dice.random() < (0.85 if self.sparse[column] else self.empty):
            return []
        if column and dice.random() < self.dashes[column]:
            return [Token(min(width, dice.choice((0.35, 0.5, 1))))]
        if kind == "text":
            lines = dice.choice((1.6, 2, 3, 5)) if dice.random() < self.wraps else 0.9
            return phrase(dice, max(1, int(width / 2.9 * dice.uniform(0.2, lines))), self.capital, self.dated)
        if kind == "pair":
            return [Token(width * dice.uniform(0.2, 0.4), True), Token(width * 0.5, dice.random() < 0.8)]
        if kind == "word":
            return [Token(width * dice.uniform(0.45, 1), False, dice.random() < self.capital)]
        return [Token(max(width * dice.choice(self.varied), 0.55), dice.random() < 0.98)]

    def entries(self, first: int, count: int) -> list[Entry]:
        dice, width, found = self.dice, len(self.kinds), []
        row, end = first, first + count
        while row < end:
            if row < end - 1 and dice.random() < self.sections * (4 if row == first else 1):
                start = int(bool(self.section_align) and dice.random() < 0.5)
                tokens = phrase(dice, dice.randint(1, dice.choice((2, 3, 7))))
                found.append(Entry(row, start, tokens, self.section_align, 1, width - start, section=True))
                row += 1
            tall = min(dice.choice((self.groups, self.groups, dice.randint(1, 4))), end - row)
            tall = tall if self.groups else 1 + (self.estimates and row < end - 1)
            indent = self.indent * dice.choice((1, 1, 1, 0, 2)) * (self.aligns[0] == 0)
            found.append(Entry(row, 0, self.tokens(0), self.aligns[0], tall, indent=indent))
            for own in range(row, row + tall):
                column = 1
                while column < width:
                    span = min(dice.choice((2, 2, 3)), width - column) if dice.random() < self.spans else 1
                    align = self.aligns[column] if span == 1 else 0.5
                    tokens = self.tokens(column) if span == 1 else [Token(2 * self.widths[column], True)]
                    found.append(Entry(own, column, tokens, align, 1, span))
                    column += span
            row += tall
        return found
