"""From the network's frames to the texts that they may spell, each with its probability."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import numpy as np

from digitry.engine.beam import Text, likeliest_texts
from digitry.imaging.lines import BREAK, LETTERS, RAISED, TURN, UNREAD
from digitry.reading.frames import BLANK, DIGITS, Layout

BEAM, STEERED_BEAM = 6, 16
FAINTEST, FAINTEST_STEERED = 8e-3, 1e-4
ROLLING = 0.2
"""A wheel that has turned this far from a digit is between two."""
NEAR_TURN, RIVALS_SHARE = (0.15, 0.25), 0.4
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
) -> list[list[Text]]:
    """The likeliest texts of each view, in order. A search that `may_start` steers looks further."""
    faintest, room = (FAINTEST_STEERED, STEERED_BEAM) if may_start else (FAINTEST, BEAM)
    runs = len(characters) - len(characters.rstrip(LETTERS + UNREAD + BREAK))
    views, frames, classes = chances.shape
    spans = [(view * frames, (view + 1) * frames) for view in range(views)]
    return likeliest_texts(chances.reshape(-1, classes), spans, characters, room, faintest, may_start, runs)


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


def spellings_of(texts: Sequence[Text], rolls: np.ndarray | None) -> dict[str, Spelling]:
    """The tidy forms of the texts that a view may `spell`. `rolls` are given if its wheels `have_rolled`."""
    spellings: dict[str, Spelling] = {}
    for raw, probability, places in texts:
        text, frames = tidy(raw, places)
        rival, share = "", 0.0
        if rolls is not None:
            text, rival, share = _count(text, frames, rolls)
            # One share for all the texts of a view, so that doubt never changes which of two is the likelier.
            share = next(iter(spellings.values())).share if share and spellings else share
        if earlier := spellings.get(text):
            spellings[text] = earlier._replace(probability=earlier.probability + probability)
        else:
            spellings[text] = Spelling(probability, frames, rival, share)
    for _, frames, rival, share in () if rolls is None else list(spellings.values()):
        if share:
            spellings.setdefault(rival, Spelling(0.0, frames))
    return spellings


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
