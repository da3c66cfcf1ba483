"""What the words of a page are to one another: their order, and each number's unit and label."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from digitry.imaging.lines import UNREAD
from digitry.reading.boxes import height_of
from digitry.reading.notation import CURRENCIES, UNITS
from digitry.reading.results import Word

SAME_LINE = 0.6
"""Neighbours on a line have their middles less than this many heights apart, up or down."""
CLOSE = 1.5
"""The widest space within a phrase, in heights."""
ABOVE = 3.0
"""A label stands at most this many heights above its number."""
SAME_INK = 0.6
"""Two words are one thing read twice if this share of the shorter lies within the other."""


class Placed(NamedTuple):
    """A word, and its edges on a page whose writing is turned level."""

    word: Word
    left: float
    right: float
    middle: float
    height: float


def _placed(word: Word, direction: complex) -> Placed:
    corners = [complex(*corner) / direction for corner in word.box]
    xs = [corner.real for corner in corners]
    return Placed(word, min(xs), max(xs), sum(corners).imag / 4, max(height_of(word), 1))


def in_lines(words: Sequence[Word], direction: complex) -> list[list[Placed]]:
    """Lines from the top down, each from left to right. What two patches have both read is kept once."""
    lines: list[list[Placed]] = []
    for own in sorted(_once_each([_placed(word, direction) for word in words]), key=lambda own: own.middle):
        beside = min(lines[-1], key=lambda other: abs(other.left - own.left)) if lines else own
        if lines and own.middle - beside.middle < SAME_LINE * min(own.height, beside.height):
            lines[-1].append(own)
        else:
            lines.append([own])
    return [sorted(line, key=lambda own: own.left) for line in lines]


def _once_each(words: list[Placed]) -> list[Placed]:
    """Of two that lie on the same ink, keep the one that says more, and more firmly."""
    if len(words) < 2:
        return words
    words.sort(key=lambda own: own.middle)
    left, right, middle, height = np.array([own[1:] for own in words]).T
    merit, dropped = np.array([own.word.confidence**3 * len(own.word.text) for own in words]), set()
    starts, ends = (middle.searchsorted(middle + way * height / 2).tolist() for way in (-1, 1))
    for number, near in enumerate(map(slice, starts, ends)):
        overlap = np.minimum(right[near], right[number]) - np.maximum(left[near], left[number])
        for other in near.start + np.flatnonzero(
            overlap > SAME_INK * np.minimum(right[near] - left[near], right[number] - left[number])
        ):
            if other != number:
                dropped.add(min(number, other, key=lambda own: (merit[own], own)))
    return [own for number, own in enumerate(words) if number not in dropped]


def _close(first: Placed, second: Placed) -> bool:
    return second.left - first.right < CLOSE * max(first.height, second.height)


def with_units(line: Sequence[Placed]) -> list[Placed]:
    """Give each number the currency that stands before it as a word of its own, or else the unit after it."""
    line, taken = list(line), -1
    for place, own in enumerate(line):
        if (number := own.word.number) is None or number.unit:
            continue
        before, after = line[max(place - 1, 0)], line[min(place + 1, len(line) - 1)]
        if place - 1 > taken and before.word.text in CURRENCIES and _close(before, own):
            unit = before.word.text
        elif (unit := after.word.text.rstrip(".,;:)")) in UNITS and _close(own, after):
            taken = place + 1
        else:
            continue
        line[place] = own._replace(word=replace(own.word, number=replace(number, unit=unit)))
    return line


def with_labels(lines: Sequence[Sequence[Placed]]) -> list[list[Placed]]:
    """Give each number the phrase that stands before it on its line, or else the one just above it."""
    labelled = []
    for row, line in enumerate(lines):
        own_line, label, unit = [], None, None
        for phrase in _phrases(line):
            own, number = phrase[0], phrase[0].word.number
            if number is None:
                label = _label(phrase, unit) or label
            else:
                found = number.label or label or _above(own, lines[max(row - 2, 0) : row])
                phrase = [own._replace(word=replace(own.word, number=replace(number, label=found)))]
                unit = number.unit
            own_line += phrase
        labelled.append(own_line)
    return labelled


def _phrases(line: Sequence[Placed]) -> list[list[Placed]]:
    """Each number alone, and the words between them in runs that stand close."""
    phrases: list[list[Placed]] = []
    for own in line:
        if (
            phrases
            and not own.word.number
            and not phrases[-1][-1].word.number
            and _close(phrases[-1][-1], own)
        ):
            phrases[-1].append(own)
        else:
            phrases.append([own])
    return phrases


def _label(phrase: Sequence[Placed], unit: str | None = None) -> str | None:
    """A phrase without the unit of the number before it, and the currency of the one after."""
    texts = [own.word.text for own in phrase]
    texts = texts[texts[0] == unit : -1 if texts[-1] in CURRENCIES else None]
    text = " ".join(texts).strip(" :=")
    return text if any(map(str.isalpha, text)) and UNREAD not in text else None


def _above(own: Placed, lines: Sequence[Sequence[Placed]]) -> str | None:
    for line in reversed(lines):
        for phrase in _phrases(line):
            if phrase[0].left < own.right and phrase[-1].right > own.left:
                near = own.middle - phrase[0].middle < ABOVE * max(own.height, phrase[0].height)
                return _label(phrase) if near and not phrase[0].word.number else None
    return None


def has_label(label: str | None, wanted: str) -> bool:
    """Whether the words of `wanted` stand together in `label`, whatever their case, accents and punctuation.

    >>> has_label("Grand Total (RM)", "TOTAL"), has_label("Subtotal", "total")
    (True, False)
    """

    def words(text: str) -> str:
        bare = (
            own for own in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(own)
        )
        return f" {' '.join(''.join(own if own.isalnum() else ' ' for own in bare).split())} "

    return label is not None and words(wanted) in words(label)
