"""From the network's frames to the texts that they may spell, each with its probability."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import numpy as np

from digitry.engine.beam import likeliest_texts
from digitry.imaging.lines import BREAK, LETTERS, RAISED, TURN, UNREAD
from digitry.reading.frames import BLANK, DIGITS, Layout

BEAM, STEERED_BEAM, WORD_BEAM = 6, 16, 12
FAINTEST, FAINTEST_STEERED, FAINTEST_WORD = 8e-3, 1e-4, 1e-3
PLAIN_SPACE, CHOICES = 0.8, 4
"""A space that is this likely parts a line, and each part offers this many texts to the vote."""
LANGUAGE = 0.4
"""The weight of the language's logarithms beside the network's, which has learnt a little of it too."""
SPACING = 0.6
"""Its further weight on whether a doubtful space is there, which the look of tight type says little about."""
ROLLING = 0.2
"""A wheel that has turned this far from a digit is between two."""
NEAR_TURN, RIVALS_SHARE = (0.05, 0.15), 0.4
"""Over these distances from `TURN`, the other digit's claim on a last wheel falls from this to none."""
SEEN, TURNED = (-0.45, -0.1, 0.1, 0.45), (0, -0.12, 0.12, 0)
"""The network sees small rolls at about half their size. At the first of these, the second is added."""
ROLL_DOUBT = 0.12
"""A count is in doubt if rolls that are larger or smaller by this share would change it."""
THOUSANDS = 2.0
"""Across a space between thousands, digits are up to this many times as far apart as elsewhere."""

_GROUPS = re.compile(r"[^\d]*[1-9]\d?\d?( \d\d\d)+([.,]\d+)?[^\d]*")
_TIDY = re.compile(r"-?\w+(?:[-.,:/]\w+)*")
_IDLE = re.compile(r"[.,:]+(?=$| )|(?<![^ ])(?:[:/]+|[.,](?=[-+.,]))|(?<=[.,])[.,]+")
_SPARE_SPACE = re.compile(r"^ +| +$|(?<= ) +")
_WITHIN = re.compile(
    rf"(?<=^[-+]) (?=[\d$€£¥])|(?<=[<>≤≥±~×(]) | (?=[×±)%°{RAISED}])|(?<=^[$€£¥]) |(?<=^-[$€£¥]) "
)
_BETWEEN_DIGITS = re.compile(rf"(?<=[^{LETTERS}%°)]) (?=[^{LETTERS}$€£¥(])")
_LETTERS = re.compile(LETTERS)


class Spelling(NamedTuple):
    probability: float
    frames: tuple[int, ...]
    """Where each character stands."""
    rival: str = ""
    share: float = 0.0
    """Where a counter's last wheel is near its turn: the count on its other side, and that one's share."""


def spell(
    chances: np.ndarray, characters: str, may_start: Callable[[str], bool] | None = None
) -> dict[str, Spelling]:
    """The likeliest texts, in order. A search that `may_start` steers looks further."""
    faintest, room = (FAINTEST_STEERED, STEERED_BEAM) if may_start else (FAINTEST, BEAM)
    runs = len(characters) - len(characters.rstrip(LETTERS + UNREAD + BREAK))
    found = likeliest_texts(chances, characters, room, faintest, may_start, runs)
    return {text: Spelling(probability, frames) for text, probability, frames in found}


def tidy(text: str, frames: Sequence[int]) -> tuple[str, tuple[int, ...]]:
    """Close the spaces within a number, such as those between thousands, and drop what says nothing."""
    if _TIDY.fullmatch(text):
        return text, tuple(frames)
    text, frames = _kept(*_kept(text, frames, _IDLE), _SPARE_SPACE)
    if BREAK in text and _GROUPS.fullmatch(text):
        steps = [after - before for before, after in pairwise(frames)]
        spaces = [steps[place - 1] + steps[place] for place, own in enumerate(text) if own == BREAK]
        usual = median(step for step, *pair in zip(steps, text, text[1:], strict=False) if BREAK not in pair)
        if max(spaces) <= THOUSANDS * usual + 1:
            return _kept(text, frames, _BETWEEN_DIGITS)
    return _kept(text, frames, _WITHIN)


def closed_up(text: str, frames: Sequence[int], letters: bool) -> tuple[str, tuple[int, ...]]:
    """The text as one number, however wide its gaps. Without `letters`, those are passed over."""
    if not letters:
        text, frames = _kept(*_kept(text, frames, _LETTERS), _SPARE_SPACE)
    return _kept(text, frames, _BETWEEN_DIGITS)


def _kept(text: str, frames: Sequence[int], dropped: re.Pattern[str]) -> tuple[str, tuple[int, ...]]:
    gone = {place for match in dropped.finditer(text) for place in range(*match.span())}
    if not gone:
        return text, tuple(frames)
    kept = [place for place in range(len(text)) if place not in gone]
    return "".join(text[place] for place in kept), tuple(frames[place] for place in kept)


def settle_wheels(text: str, frames: Sequence[int], rolls: np.ndarray) -> str:
    """The rule for drums: the last wheel reads as it stands, and the others follow it.

    A wheel turns only while its right neighbour goes from 9 to 0. So it keeps the old digit for as long as
    that neighbour reads 9, and has the new one as soon as that reads 0, whichever of the two shows more.
    `text` has each wheel's own digit, and `rolls[frame, digit]` how far a wheel has turned past a digit.
    """
    settled, right = list(text), None
    for place in reversed(range(len(text))):
        if text[place] not in DIGITS:
            right = None if text[place] == BREAK else right
            continue
        digit = int(text[place])
        roll = float(rolls[frames[place], digit])
        if right is not None:
            right_digit, right_roll = right
            # Beside a 9, a wheel that is short of its digit has turned early. Beside a 0, it lags behind.
            if right_digit == 9 and roll - min(right_roll, 0) < -ROLLING:
                digit, roll = (digit - 1) % 10, roll + 1
            elif right_digit == 0 and roll > ROLLING and roll - right_roll > 0.5:
                digit, roll = (digit + 1) % 10, roll - 1
        settled[place], right = DIGITS[digit], (digit, roll)
    return "".join(settled)


def have_rolled(chances: np.ndarray, rolls: np.ndarray, layout: Layout) -> list[bool]:
    """For each view, whether any of its digits is on a wheel that has begun to turn."""
    weighed = abs(rolls) * chances.take(layout.digit_classes, axis=-1)
    return (weighed > ROLLING / 3).reshape(len(rolls), -1).any(axis=1).tolist()


def pass_over_captions(chances: np.ndarray, wheels: np.ndarray, layout: Layout) -> None:
    """Wheels have no letters, marks or spaces, so in a view of a counter those count as blank."""
    if layout.has_traits:
        digits = chances.take(layout.digit_classes, axis=-1).sum(axis=-1)
        for view in np.flatnonzero((digits * (wheels - 0.5)).sum(axis=1) > 1):
            marks = chances[view, :, len(layout.alphabet) + 1 :]
            chances[view, :, BLANK] += marks.sum(axis=1)
            marks[:] = 0


def spellings_of(
    chances: np.ndarray,
    rolls: np.ndarray | None,
    layout: Layout,
    may_start: Callable[[str], bool] | None = None,
) -> dict[str, Spelling]:
    """The tidy texts that a view's frames may spell. `rolls` are given if its wheels `have_rolled`."""
    spellings: dict[str, Spelling] = {}
    for raw, spelling in spell(chances, layout.characters, may_start).items():
        text, frames = tidy(raw, spelling.frames)
        rival, share = "", 0.0
        if rolls is not None:
            text, rival, share = _count(text, frames, rolls)
        # One share for all the texts of a view, so that doubt never changes which of two is the likelier.
        share = next(iter(spellings.values())).share if share and spellings else share
        if earlier := spellings.get(text):
            spellings[text] = earlier._replace(probability=earlier.probability + spelling.probability)
        else:
            spellings[text] = Spelling(spelling.probability, frames, rival, share)
    for _, frames, rival, share in list(spellings.values()):
        if share:
            spellings.setdefault(rival, Spelling(0.0, frames))
    return spellings


def wordings_of(chances: np.ndarray, layout: Layout, cost: Callable[[str], float]) -> dict[str, Spelling]:
    """The texts that a word reader's frames may spell, weighed by the `cost` of their words in the language.

    Each part between two plain spaces is spelt by itself, so that a long line leaves room for its every
    doubt.
    """
    edges = np.flatnonzero(np.diff(chances[:, -1] < PLAIN_SPACE, prepend=False, append=False)).tolist()
    parts = [
        _choices(chances, start, end, layout, cost)
        for start, end in zip(edges[::2], edges[1::2], strict=True)
    ]
    best = [own[0] for own in parts]
    lines = [best, *([*best[:n], other, *best[n + 1 :]] for n, own in enumerate(parts) for other in own[1:])]
    spellings: dict[str, Spelling] = {}
    for line in lines:
        frames = [frame for _, spelling in line for frame in spelling.frames]
        text, places = _kept("".join(text for text, _ in line), frames, _SPARE_SPACE)
        spellings.setdefault(text, Spelling(math.prod(spelling.probability for _, spelling in line), places))
    return spellings


def _choices(
    chances: np.ndarray, start: int, end: int, layout: Layout, cost: Callable[[str], float]
) -> list[tuple[str, Spelling]]:
    """The likeliest texts of some frames, each with the space that follows."""
    found = likeliest_texts(chances[start:end], layout.characters, WORD_BEAM, FAINTEST_WORD, runs=2)

    def odds(text: str) -> float:
        return math.exp(-LANGUAGE * cost(text) - SPACING * (cost(text) - cost(text.replace(BREAK, ""))))

    weights = [chance * odds(text) for text, chance, _ in found] if found[1:] else [1.0]
    scale = sum(chance for _, chance, _ in found) / sum(weights)
    choices = [
        (
            text + BREAK,
            Spelling(scale * weight, (*(start + frame for frame in frames), min(end, len(chances) - 1))),
        )
        for (text, _, frames), weight in zip(found, weights, strict=False)
    ]
    return sorted(choices, key=lambda own: -own[1].probability)[:CHOICES] or [("", Spelling(0.0, ()))]


def _count(text: str, frames: Sequence[int], seen: np.ndarray) -> tuple[str, str, float]:
    """What a counter's wheels say. Where one is near its turn: the count on the other side, and its share."""
    rolls = seen + np.interp(seen, SEEN, TURNED)
    count = settle_wheels(text, frames, rolls)
    if not text or text[-1] not in DIGITS:
        return count, "", 0.0
    digit = int(text[-1])
    roll = float(seen[frames[-1], digit])
    left = TURN - roll if roll > 0 else roll + 1 - TURN
    if left >= NEAR_TURN[1]:
        rivals = {settle_wheels(text, frames, rolls * (1 + way * ROLL_DOUBT)) for way in (1, -1)} - {count}
        return (count, min(rivals), RIVALS_SHARE) if rivals else (count, "", 0.0)
    way = 1 if roll > 0 else -1
    rolls[frames[-1]] = roll - way
    rival = settle_wheels(text[:-1] + DIGITS[(digit + way) % 10], frames, rolls)
    return count, rival, float(np.interp(left, NEAR_TURN, (RIVALS_SHARE, 0)))
