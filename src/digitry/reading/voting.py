"""From several looks at a line to one text, with the share of the vote and the place of each of its words."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from digitry.imaging.lines import BREAK, HEIGHT, SIGNS, STRIDE
from digitry.reading.confidence import SMALLEST_CHANCE
from digitry.reading.spelling import ROLLING, Spelling
from digitry.reading.views import Look

Votes = dict[str, float]
Ballot = tuple[Look, Mapping[str, Spelling]]
"""A look, and the texts that it is taken to spell."""
_WORD = re.compile(r"[^ ]+")
CODE, CODE_ODDS = object(), 0.04
"""The gist of letters among digits, and its weight. A smudged digit looks like a letter, and a number that is
given as unsure does less harm than one that is left out."""
NARROW = 0.45
"""The width of a sign, beside that of a digit."""


class Glyph(NamedTuple):
    """A character, with its corners in the patch: complex points, clockwise from the top left."""

    character: str
    doubt: float
    corners: tuple[complex, complex, complex, complex]
    vote: float = 0.0
    """That of its word."""
    spoilt: float = 0.0
    wheel: float = 0.0
    roll: float = 0.0
    rival: float = 0.0
    """For a counter's last wheel: the vote for the count on the other side of its turn."""

    @property
    def x(self) -> float:
        return (self.corners[0].real + self.corners[1].real) / 2


def text_of(glyphs: Sequence[Glyph]) -> str:
    return "".join([glyph.character for glyph in glyphs])


def on_wheels(glyphs: Sequence[Glyph]) -> bool:
    return sum(glyph.wheel for glyph in glyphs) > len(glyphs) / 2


def count(ballots: Sequence[Ballot]) -> Votes:
    """Each text's mean probability over the looks."""
    votes: Votes = {}
    for _, spellings in ballots:
        for text, (probability, _, rival, share) in spellings.items():
            votes[text] = votes.get(text, 0.0) + probability * (1 - share) / len(ballots)
            if share:
                votes[rival] = votes.get(rival, 0.0) + probability * share / len(ballots)
    return votes


def elect(looks: Sequence[Look], gist: Callable[[str], object]) -> list[list[Glyph]]:
    """The words of the likeliest text. Two words whose `gist` is the same count as one answer."""
    ballots = [(look, look.spellings) for look in looks]
    votes = count(ballots)
    gists = {text: tuple(map(gist, text.split())) for text in votes}
    pooled: dict[tuple[object, ...], float] = {}
    for text, vote in votes.items():
        pooled[gists[text]] = pooled.get(gists[text], 0.0) + vote
    odds = {own: vote * CODE_ODDS ** own.count(CODE) for own, vote in pooled.items()}
    shown = max(votes, key=lambda text: (odds[gists[text]], votes[text]), default="")
    if not shown:
        return []
    glyphs, total, words = place(ballots, shown, votes), min(sum(votes.values()), 1), []
    for word, own in zip(_WORD.finditer(shown), gists[shown], strict=True):
        vote = pooled[gists[shown]]
        if BREAK in shown:
            # Its neighbours may be in doubt while it is not, and it bears only its part of what no text has.
            copies = gists[shown].count(own)
            agreed = sum(vote for others, vote in pooled.items() if others.count(own) >= copies)
            vote = agreed / total ** (1 - len(word[0]) / len(shown))
        words.append([Glyph(*glyph[:3], vote, *glyph[4:]) for glyph in glyphs[word.start() : word.end()]])
    return words


def place(ballots: Sequence[Ballot], text: str, votes: Votes) -> list[Glyph]:
    """The characters of `text`, as the look that saw it best has them."""
    look, spellings = max(
        (own for own in ballots if text in own[1]), key=lambda own: own[1][text].probability
    )
    frames, window = list(spellings[text].frames), look.window
    centres = [STRIDE * (frame + 0.5) for frame in frames]
    middles, heights = look.middles[frames].tolist(), look.heights[frames].tolist()
    usual = min(look.pitch or math.inf, 0.8 * (look.height or heights[0]) * window.stretch)
    widths = [usual * (NARROW if character in SIGNS else 1) for character in text]
    # Neighbours share the room between them in proportion to their widths.
    shared = [a + (b - a) * u / (u + v) for (a, u), (b, v) in pairwise(zip(centres, widths, strict=True))]
    origin = complex(*window.place(0, 0))
    across, down = (
        complex(1, window.slope) * (window.right - window.left) / window.columns,
        1j * window.height / HEIGHT,
    )
    lows, highs, glyphs = [0, *shared], [*shared, window.columns], []
    traits, doubts = look.traits[frames].tolist(), _doubts(text, votes)
    for n, character in enumerate(text):
        left = origin + across * min(max(centres[n] - widths[n] / 2, lows[n]), highs[n])
        right = origin + across * min(centres[n] + widths[n] / 2, highs[n])
        top, bottom = down * (middles[n] - heights[n] / 2), down * (middles[n] + heights[n] / 2)
        corners, (wheel, spoilt) = (left + top, right + top, right + bottom, left + bottom), traits[n]
        roll = _roll(look, frames[n], int(character)) if wheel > 0.1 and character in "0123456789" else 0.0
        rival = votes.get(_next_count(text, n, roll), 0.0) if abs(roll) > ROLLING else 0.0
        glyphs.append(Glyph(character, doubts[n], corners, 0.0, spoilt, wheel, roll, rival))
    return glyphs


def _next_count(text: str, last: int, roll: float) -> str:
    """`text` with the count that ends at its place `last` one further, the way that its wheel has rolled."""
    characters, way = list(text), 1 if roll > 0 else -1
    for place in reversed(range(last + 1)):
        if text[place].isdecimal():
            characters[place] = str((int(text[place]) + way) % 10)
            if 0 <= int(text[place]) + way <= 9:
                break
    return "".join(characters)


def _roll(look: Look, frame: int, digit: int) -> float:
    """How far a wheel has turned past `digit`. The network knows that best of the digit that it sees."""
    if not look.rolls.size:
        return 0.0
    seen = int(look.chances[frame, 1:11].argmax())
    return (seen + float(look.rolls[frame, seen]) - digit + 5) % 10 - 5


def _doubts(text: str, votes: Votes) -> list[float]:
    """For each character, the probability of the texts that have something else in its place."""
    doubts = [max(0.0, 1 - sum(votes.values())) / len(text)] * len(text)
    for other, vote in votes.items():
        if other == text or vote < SMALLEST_CHANCE:
            continue
        if len(other) == len(text):
            places = [place for place in range(len(text)) if text[place] != other[place]]
        else:
            start = _shared_start(text, other)
            end = _shared_start(text[start:][::-1], other[start:][::-1])
            places = list(range(start, len(text) - end))
        for place in places:
            doubts[place] += vote
    return doubts


def _shared_start(text: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, text, other)))
