"""From the lines of a page to its reading: the words and numbers that the user asks for, in order."""

import math
from collections.abc import Sequence
from dataclasses import replace

from digitry.reading.boxes import height_of, points
from digitry.reading.context import has_label, in_lines, with_labels, with_units
from digitry.reading.decode import Decoder
from digitry.reading.options import ReadOptions
from digitry.reading.patterns import Expectation
from digitry.reading.recognise import Line
from digitry.reading.results import Word

Lines = list[list[Word]]

ACCIDENT, PLAIN_SPOT = 0.3, 0.98
"""A word less likely than the first is an accident, unless the detector is as sure as the second."""
LONE_ACCIDENT = 0.5
"""In place of the first for a lone digit, since screws, rings and specks resemble one."""
FITTING = 0.1
"""A number that is less likely than this to be as expected is some other number."""
SMALL_PRINT, PARALLEL = 0.7, math.cos(math.radians(9))
"""A number under this share of another's height is small print, and on the same face if this parallel."""


def select(
    decoder: Decoder,
    lines: Sequence[Line],
    direction: complex,
    options: ReadOptions,
    expectation: Expectation,
) -> Lines:
    """The words of a page by line. Without `options.words`, these are its numbers."""
    found = [(line, [word for word in decoder.decode(line) if _is_there(word, line)]) for line in lines]
    unsteered = {_figures(word) for _, own in found for word in own} if expectation else set()
    if expectation or options.single:
        found = [(line, _as_expected(decoder, line, words, expectation)) for line, words in found]
    words = [word for _, own in found for word in own]
    if len(words) == 1 and options.label is None:
        return [words] if options.words or words[0].number else []
    placed = [with_units(line) for line in in_lines(words, direction)]
    rows = [
        [own.word for own in line]
        for line in (with_labels(placed) if options.words or options.label else placed)
    ]
    numbers = [word for row in rows for word in row if word.number]
    if options.label is not None:
        numbers = [word for word in numbers if word.number and has_label(word.number.label, options.label)]
    numbers.sort(key=lambda word: -_prominence(word))
    numbers = _fitting(numbers, expectation, unsteered) if expectation and numbers else numbers
    kept = set(map(id, numbers[:1] if options.single or options.largest else numbers))
    if options.words and options.label is None:
        return [[word if id(word) in kept else replace(word, number=None) for word in row] for row in rows]
    return [own for row in rows if (own := [word for word in row if id(word) in kept])]


def _is_there(word: Word, line: Line) -> bool:
    spot, lone = line.patch.spot, word.number and len(word.number.text) == 1 and word.number.text
    if spot is None:
        return True
    if abs(((sum(points(word.box)) / 4 - spot.centre) / spot.direction).real) > spot.length / 2:
        return False  # The patch's margin holds a sliver of the next word.
    if lone and spot.maybe_letter and line.words and lone not in line.words[0].best[0]:
        return False
    if word.confidence >= (LONE_ACCIDENT if lone else ACCIDENT):
        return True
    return spot.score >= PLAIN_SPOT and (not word.number or (len(word.text) > 1 and spot.numeric > 0.5))


def _as_expected(decoder: Decoder, line: Line, words: list[Word], expectation: Expectation) -> list[Word]:
    """The line's words, with its numbers read as one, or each by itself where that fits better."""
    numbers, others = [word for word in words if word.number], [word for word in words if not word.number]
    coded = expectation.pattern is None and any(
        own.sure and any(map(str.isdecimal, own.text)) for own in others
    )
    if not line.numbers or not (numbers or (line.patch.spot is None and not coded)):
        return words
    whole = decoder.decode_as(line, expectation)
    if len(numbers) > 1 and line.patch.spot and not (whole and whole.sure):
        parts = (
            decoder.decode_as(line.within(word.box, decoder.numbers.layout), expectation) for word in numbers
        )
        return others + [part for part in parts if part]
    if whole and not numbers:  # A pattern has made a number of a code.
        others = [word for word in others if not any(map(str.isdecimal, word.text))]
    return [*others, whole] if whole else others


def _prominence(word: Word) -> float:
    """Mostly the height of the digits. A lone or a doubtful mark counts for less."""
    return height_of(word) * min(len(word.text), 4) ** 0.3 * (1 + word.confidence)


def _figures(word: Word) -> str:
    return "".join(filter(str.isalnum, word.number.text)) if word.number else ""


def _fitting(numbers: list[Word], expectation: Expectation, unsteered: set[str]) -> list[Word]:
    """Those that are as expected, or else the first, which is unsure."""
    kept = [
        word
        for word in numbers
        if word.number and expectation.accept(word.number.text) and word.confidence >= FITTING
    ]
    if not kept:
        return numbers[:1]

    def along(word: Word) -> complex:
        start, end = points(word.box)[:2]
        return complex((end - start) / (abs(end - start) or 1))

    def stands(word: Word) -> bool:
        """Small print counts if it is sure, reads the same unsteered, and runs as the largest does."""
        parallel = (along(word) * along(kept[0]).conjugate()).real > PARALLEL
        return height_of(word) > SMALL_PRINT * height_of(kept[0]) or (
            word.sure and parallel and _figures(word) in unsteered
        )

    return list(filter(stands, kept))
