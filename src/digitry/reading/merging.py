"""One line as both readers saw it: the number reader's digits and marks, and the word reader's letters."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from digitry.imaging.lines import LETTERS, RAISED, SIGNS, UNREAD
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
    if not spelt:
        return [Written(word, True) for word in counted]
    spelt = [part for word in spelt for part in _factors(word)]
    printed = not any(UNREAD in text_of(word) for word in spelt)
    numbers, taken = [], set[int]()
    for part in (part for word in counted for part in _parted(word, spelt)):
        if not (digits := [glyph for glyph in part if parse(glyph.character)]):
            continue
        firm = [glyph for glyph in part if glyph.character != LETTERS]
        left, right = firm[0].corners[0].real, firm[-1].corners[1].real
        there = {n for n, word in enumerate(spelt) if word[0].x < right and word[-1].x > left}
        if there - taken or not (there or (printed and len(digits) == 1)):
            numbers += _settled(part, [spelt[n] for n in sorted(there - taken)], parse)
            taken |= there
    for word in (word for n, word in enumerate(spelt) if n not in taken):
        # Digits that the number reader took for letters are in doubt.
        numbers.append(
            Written(_voted(word, word[0].vote / 2) if counted and parse(text_of(word)) else word, False)
        )
    return sorted(numbers, key=lambda word: word.glyphs[0].x)


def _settled(word: Glyphs, said: list[Glyphs], parse: Parse) -> list[Written]:
    """What stands where the number reader saw `word`, and the word reader the words `said`."""
    glyphs = [glyph for own in said for glyph in own]
    text, rival = text_of(word), text_of(glyphs)
    # The word reader knows only print.
    if not said or UNREAD in rival or on_wheels(word) or rival == text:
        return [Written(word, True)]
    vote, other = word[0].vote, min(glyph.vote for glyph in glyphs)
    bare, theirs = text.replace(LETTERS, ""), parse(rival)
    if not theirs and (bare != text or other > vote or len(rival) > len(text) + 1):
        return [Written(own, False) for own in said]
    # The number reader is the better judge of whether there are letters at all.
    lost_letters = bare != text and rival.strip(SIGNS).isdecimal()
    if theirs and not lost_letters and (ours := parse(bare)) and ours.text == theirs.text:
        spoilt = max(glyph.spoilt for glyph in word)
        return [Written([glyph._replace(vote=vote, spoilt=spoilt) for glyph in glyphs], True)]
    # They disagree, and each is one more view against the other.
    if other > vote and not lost_letters:
        return [Written(_voted(own, other * (1 - vote / 2)), True) for own in said]
    return [Written(_voted(_with_ends(word, glyphs), vote * (1 - other / 2)), True)]


def _with_ends(word: Glyphs, said: Glyphs) -> Glyphs:
    """A number with the letters that were `said` before and after it."""
    firm = [glyph for glyph in word if glyph.character != LETTERS]
    letters = [glyph for glyph in said if not glyph.character.isdecimal()]
    before = [glyph for glyph in letters if glyph.x < firm[0].corners[0].real]
    after = [glyph for glyph in letters if glyph.x > firm[-1].corners[1].real]
    first, last = word.index(firm[0]), word.index(firm[-1]) + 1
    before, after = (own if any(map(str.isalpha, text_of(own))) else [] for own in (before, after))
    return (before or word[:first]) + word[first:last] + (after or word[last:])


def _voted(word: Glyphs, vote: float) -> Glyphs:
    return [glyph._replace(vote=vote) for glyph in word]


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
            there = [other for other in spelt if other[-1].x > left and other[0].x < right]
            apart = [
                own for own in there if own[0].x > left and own[-1].x < right and UNREAD not in text_of(own)
            ]
            if apart and (
                apart == there or any(own[0].x < glyph.x < own[-1].corners[1].real for own in apart)
            ):
                parts.append([])
                continue
        parts[-1].append(glyph)
    return parts
