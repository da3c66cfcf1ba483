"""From the network's frames to the texts that they may spell, each with its probability."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from digitry.engine.beam import likeliest_texts
from digitry.imaging.lines import BREAK, SIGNS, TURN
from digitry.reading.frames import BLANK, DIGITS, Layout
from digitry.reading.patterns import Expectation

BEAM, STEERED_BEAM = 6, 16
FAINTEST, FAINTEST_STEERED = 8e-3, 1e-4
ROLLING = 0.2
"""A wheel that has turned this far from a digit is between two."""
NEAR_TURN, RIVALS_SHARE = (0.05, 0.15), 0.4
"""Over these distances from `TURN`, the other digit's claim on a last wheel falls from this to none."""

_DIGIT = f"[^{re.escape(SIGNS + BREAK)}]"
# A number ends in a digit, or, as an amount in accounts does, in a minus after its cents.
_NUMBER = re.compile(rf"[-+]?[.,]?{_DIGIT}(?:[^{BREAK}]*{_DIGIT})?(?:(?<=[.,]{_DIGIT}{_DIGIT})-)?")
_GROUPS = re.compile(rf"[-+]?[1-9]\d?\d?({BREAK}\d\d\d)+([.,]\d+)?")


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
    found = likeliest_texts(chances, characters, room, faintest, may_start)
    return {text: Spelling(probability, frames) for text, probability, frames in found}


def tidy(text: str, frames: Sequence[int]) -> tuple[str, tuple[int, ...]]:
    """Drop the signs that belong to no number, and join thousands that spaces part."""
    if text.isalnum() or _NUMBER.fullmatch(text):
        return text, tuple(frames)
    if BREAK in text and _GROUPS.fullmatch(text):
        kept = [place for place, character in enumerate(text) if character != BREAK]
    else:
        kept = []
        for match in _NUMBER.finditer(text):
            kept += [text.rindex(BREAK, 0, match.start())] if kept else []
            kept += range(*match.span())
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
            # Two wheels that turn together are about as far on, so their rolls differ by nearly 0 or 1.
            if right_digit == 9 and roll < -ROLLING and right_roll - roll > 0.5:
                digit, roll = (digit - 1) % 10, roll + 1
            elif right_digit == 0 and roll > ROLLING and roll - right_roll > 0.5:
                digit, roll = (digit + 1) % 10, roll - 1
        settled[place], right = DIGITS[digit], (digit, roll)
    return "".join(settled)


def have_rolled(chances: np.ndarray, rolls: np.ndarray, layout: Layout) -> list[bool]:
    """For each view, whether any of its digits is on a wheel that has begun to turn."""
    weighed = abs(rolls) * chances.take(layout.digit_classes, axis=-1)
    return (weighed > ROLLING / 2).reshape(len(rolls), -1).any(axis=1).tolist()


def decode(
    chances: np.ndarray, rolls: np.ndarray | None, layout: Layout, expectation: Expectation, single: bool
) -> dict[str, Spelling]:
    """The tidy texts that a view's frames may spell. `single` hears no break between numbers.

    `rolls` are given for a view whose wheels `have_rolled`.
    """
    if single:
        chances[:, BLANK] += chances[:, -1]
        chances[:, -1] = 0
    found = spell(chances, layout.characters)
    if expectation:
        # The rule for drums may yet change a digit, so only the pattern can judge a prefix of theirs.
        steering = expectation if rolls is None else replace(expectation, minimum=None, maximum=None)
        found |= spell(chances, layout.characters, steering.may_start)
    spellings: dict[str, Spelling] = {}
    for raw, spelling in sorted(found.items(), key=lambda item: -item[1].probability):
        text, frames = tidy(raw, spelling.frames)
        rival, share = ("", 0.0) if rolls is None else _other_side(text, frames, rolls)
        # One share for all the texts of a view, so that doubt never changes which of two is the likelier.
        share = next(iter(spellings.values())).share if share and spellings else share
        text = text if rolls is None else settle_wheels(text, frames, rolls)
        if earlier := spellings.get(text):
            spellings[text] = earlier._replace(probability=earlier.probability + spelling.probability)
        else:
            spellings[text] = Spelling(spelling.probability, frames, rival, share)
    for _, frames, rival, share in list(spellings.values()):
        if share:
            spellings.setdefault(rival, Spelling(0.0, frames))
    return spellings


def _other_side(text: str, frames: Sequence[int], rolls: np.ndarray) -> tuple[str, float]:
    """The count if a last wheel that is near its turn is taken for its other digit, and its share."""
    if not text or text[-1] not in DIGITS:
        return "", 0.0
    digit = int(text[-1])
    roll = float(rolls[frames[-1], digit])
    left = TURN - roll if roll > 0 else roll + 1 - TURN
    if left >= NEAR_TURN[1]:
        return "", 0.0
    way, rolls = (1 if roll > 0 else -1), rolls.copy()
    rolls[frames[-1]] = roll - way
    rival = settle_wheels(text[:-1] + DIGITS[(digit + way) % 10], frames, rolls)
    return rival, float(np.interp(left, NEAR_TURN, (RIVALS_SHARE, 0)))
