"""One line as both readers saw it: the digits and marks of the number reader, and the word reader's letters."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from digitry.imaging.lines import LETTERS, RAISED, UNREAD
from digitry.reading.notation import Notation
from digitry.reading.voting import Glyph, on_wheels, text_of

Glyphs = list[Glyph]
Parse = Callable[[str], Notation | None]
_TIMES = re.compile(rf"(?<=\d)[xX×@*=](?=[$€£¥]?\d)(?!10[{RAISED}])")


class Written(NamedTuple):
    """A word. It can be a number only if the number reader has `counted` digits there."""

    glyphs: Glyphs
    counted: bool


def merged(counted: Sequence[Glyphs], spelt: Sequence[Glyphs], parse: Parse) -> list[Written]:
    """The words of a line, from those of the number reader and those of the word reader."""
    counted = [_without_captions(word) for word in counted]
    if not spelt:
        return [Written(word, True) for word in counted]
    spelt = [part for word in spelt for part in _factors(word)]
    numbers, taken = [], set[int]()
    for word in (part for word in counted for part in _parted(word, spelt)):
        digits = [glyph for glyph in word if parse(glyph.character)]
        if not digits:
            continue
        left, right = digits[0].corners[0].real, digits[-1].corners[1].real
        own = [
            n for n, other in enumerate(spelt) if n not in taken and other[0].x < right and other[-1].x > left
        ]
        if not own and any(spelt[n][0].x < right and spelt[n][-1].x > left for n in taken):
            continue
        numbers += _settled(word, [spelt[n] for n in own], parse)
        taken.update(own)
    # Digits that the number reader took for letters are in doubt.
    others = [
        _voted(word, word[0].vote / 2) if counted and parse(text_of(word)) else word
        for n, word in enumerate(spelt)
        if n not in taken
    ]
    return sorted(numbers + [Written(word, False) for word in others], key=lambda word: word.glyphs[0].x)


def _settled(word: Glyphs, said: list[Glyphs], parse: Parse) -> list[Written]:
    """What stands where the number reader saw `word`, and the word reader the words `said`."""
    glyphs = [glyph for own in said for glyph in own]
    text, rival = text_of(word), text_of(glyphs)
    if not said or UNREAD in rival or on_wheels(word):  # The word reader knows only print.
        return [Written(word, True)]
    vote, other = word[0].vote, min(glyph.vote for glyph in glyphs)
    ours, theirs = parse(text.replace(LETTERS, "")), parse(rival)
    if (
        ours
        and theirs
        and ours.text == theirs.text
        and (LETTERS not in text or rival.strip(".,:") != text.replace(LETTERS, ""))
    ):
        spoilt = max(glyph.spoilt for glyph in word)
        return [Written([glyph._replace(vote=vote, spoilt=spoilt) for glyph in glyphs], True)]
    if not theirs and (LETTERS in text or other > vote or len(rival) > len(text) + 1):
        return [Written(own, False) for own in said]
    # They disagree, and each is one more view against the other.
    if other > vote and LETTERS not in text[:1] + text[-1:]:
        return [Written(_voted(own, other * (1 - vote / 2)), True) for own in said]
    return [Written(_voted(word, vote * (1 - other / 2)), True)]


def _voted(word: Glyphs, vote: float) -> Glyphs:
    return [glyph._replace(vote=vote) for glyph in word]


def _without_captions(word: Glyphs) -> Glyphs:
    """Wheels have no letters, so those beside a counter are printed on its housing."""
    digits = [glyph for glyph in word if glyph.character.isdecimal()]
    return word[word.index(digits[0]) : word.index(digits[-1]) + 1] if on_wheels(digits) else word


def _factors(word: Glyphs) -> list[Glyphs]:
    """2x3.50 is two numbers, and a word between them."""
    edges = [0, *(edge for match in _TIMES.finditer(text_of(word)) for edge in match.span()), len(word)]
    return [word[start:end] for start, end in pairwise(edges)]


def _parted(word: Glyphs, spelt: Sequence[Glyphs]) -> list[Glyphs]:
    """A number reader's word, cut at those of its runs of letters that the word reader has as words."""
    parts: list[Glyphs] = [[]]
    for place, glyph in enumerate(word):
        if glyph.character in LETTERS + "×":
            left = word[place - 1].corners[1].real if place else -1e9
            right = word[place + 1].corners[0].real if word[place + 1 :] else 1e9
            own = [other for other in spelt if other[-1].x > left and other[0].x < right]
            if (
                own
                and own[0][0].x > left
                and own[-1][-1].x < right
                and UNREAD not in text_of(own[0] + own[-1])
            ):
                parts.append([])
                continue
        parts[-1].append(glyph)
    return parts
