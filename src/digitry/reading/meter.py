"""A meter's wheels and dials as one value. Each place is settled by the one below it.

A needle near 3 may be just before it or just past. The dial below says which: at 9.8 it has not finished its
turn, and at 0.1 it has. So the value goes smoothly through a carry, although no needle is read exactly.
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import cv2
import numpy as np

from digitry.errors import DigitryError
from digitry.imaging.colour import load_rgb
from digitry.imaging.load import Picture
from digitry.reading.crops import checked_angle, turning
from digitry.reading.dial import MIN_CONFIDENCE, Dial, DialReading, read_needles
from digitry.reading.results import Number, Reading

Dials = Dial | str | tuple[int, int, int, int] | Sequence[Dial | str | tuple[int, int, int, int]] | None

MOST_DIALS, MOST_WHEELS = 8, 14
PLAY = 0.05
"""The usual error in where a wheel or a needle is seen, in its own steps."""
CARRY = 0.1
"""Some last wheels turn steadily. Others rest, and move on in this last part of the first dial's turn."""
SNAP, SNAP_UNPLACED = 0.3, 0.65
"""A wheel this near a digit may be seen as on it: with a `position`, and where only its digit is known."""
ASKEW = 0.15
"""A window that is seen from above or below puts every `position` off by up to about this."""
ABOUT_WHEELS = ("crop", "pattern", "decimals", "single", "largest", "label")
"""With none of these options, a meter that has dials has nothing else."""


class Settled(NamedTuple):
    """The whole steps of a place: the likeliest number of them, its chance, and the next likeliest."""

    steps: int
    chance: float
    rival: int


def settle(seen: float, misfit: Callable[[float], float]) -> Settled:
    """A place that was `seen` there. `misfit` says how ill it suits the place below to be so far past a step.

    >>> settle(3.02, lambda past: abs(past - 0.98)).steps, settle(2.97, abs).steps
    (2, 3)
    """
    near = range(math.floor(seen) - 1, math.floor(seen) + 2)
    (best, steps), (next_best, rival), _ = sorted((misfit(seen - steps), steps) for steps in near)
    return Settled(steps, 1 / (1 + math.exp((best - next_best) / PLAY)), rival)


def _dial_misfit(turn: float, past: float) -> float:
    return abs(past - turn)


def _wheel_misfit(turn: float, steady: bool | None, snap: float, past: float) -> float:
    """For a last wheel above a dial that has made this much of a `turn`. Steady wheels are the more usual."""

    def off(true: float) -> float:
        beyond = max((0 if true < snap else true) - past, past - (1 if true > 1 - snap else true))
        return max(beyond - ASKEW, 0) + PLAY * abs(
            past - true
        )  # Of two that both fit, the nearer is likelier.

    turning, resting = off(turn), off(max(turn - 1 + CARRY, 0) / CARRY)
    return min(turning, resting + PLAY) if steady is None else turning if steady else resting


def join_dials(values: Sequence[float]) -> tuple[float, float]:
    """The first dial's value to the precision of the last, and the chance that each place is settled rightly.

    >>> round(join_dials([3.02, 9.9, 8.5])[0], 3)
    2.985
    """
    joined, chance = values[-1], 1.0
    for value in reversed(values[:-1]):
        place = settle(value, partial(_dial_misfit, joined / 10))
        joined, chance = place.steps % 10 + joined / 10, chance * place.chance
    return joined, chance


class Places(NamedTuple):
    """The worth of a step of the last dial, of the last wheel or else the first dial, and of a round."""

    last: Decimal
    wheel: Decimal
    modulus: Decimal


@dataclass(frozen=True, repr=False)
class MeterReading(Reading):
    """A reading whose first number is the whole meter's. `dials` has each needle as it was seen."""

    dials: tuple[DialReading, ...] = ()
    places: Places | None = None
    rival: Number | None = None
    """The value with the last wheel one off, where that fits too. It is `sure` if that is the only doubt."""
    dials_sure: bool = False
    """Whether the needles are sure, and agree with one another."""
    steady: bool | None = None
    """Whether the last wheel turns steadily. That shows only while the first dial is about half round."""

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "value": self.value, "dials": [dial.to_dict() for dial in self.dials]}

    def to_rows(self) -> list[dict[str, Any]]:
        return [*super().to_rows(), *(dial.to_dict() for dial in self.dials)]


def join(
    numbers: Sequence[Number] | None,
    dials: Sequence[DialReading],
    scale: Decimal = Decimal(1),
    min_confidence: float | None = None,
    steady: bool | None = None,
) -> MeterReading:
    """The first of `numbers` is the wheels'. With None, one step of the first dial counts 1.

    `steady` is whether the last wheel turns steadily, if that is known.
    """
    line = MIN_CONFIDENCE if min_confidence is None else min_confidence
    joined, chance = join_dials([dial.value for dial in dials])
    places, tenths = len(dials), round(joined * 10 ** len(dials))
    confidence, sure = (
        chance * min(dial.confidence for dial in dials),
        all(dial.sure for dial in dials) and chance >= line,
    )
    if numbers is None:
        corners = np.array([corner for dial in dials for corner in dial.box])
        (left, top), (right, bottom) = corners.min(0).tolist(), corners.max(0).tolist()
        box = ((left, top), (right, top), (right, bottom), (left, bottom))
        name = dials[0].name if places == 1 else None
        alone = Number("", None, round(confidence, 4), sure, (), box, name=name)
        worth = Places(scale.scaleb(1 - places), scale, 10 * scale)
        return MeterReading(
            (_counted(alone, tenths, places + 1, places, scale),), dials=tuple(dials), places=worth
        )
    if not numbers or (shown := wheel_digits(numbers[0])) is None:
        return MeterReading(tuple(replace(number, sure=False) for number in numbers), dials=tuple(dials))

    wheels, (digits, decimals), turn = numbers[0], shown, joined / 10
    seen, snap = wheel_position(wheels, decimals), SNAP_UNPLACED if wheels.position is None else SNAP
    last = settle(seen, partial(_wheel_misfit, turn, steady, snap))
    dials_sure, sure, confidence = sure, sure and wheels.sure, min(confidence, wheels.confidence)

    def whole(steps: int, confidence: float, sure: bool) -> Number:
        number, more = replace(wheels, confidence=round(confidence, 4), sure=sure), places + 1
        return _counted(number, steps * 10**more + tenths, digits + more, decimals + more, scale)

    best = whole(last.steps, confidence * last.chance, sure and last.chance >= line)
    rival = whole(last.rival, confidence, sure) if last.chance < 0.999 else None
    worth = Places(*(scale.scaleb(power - decimals) for power in (-places, 0, digits)))
    past, halfway = seen - last.steps, SNAP + ASKEW < turn < 1 - SNAP + PLAY
    telling = best.sure and wheels.position is not None and halfway and not ASKEW < past < 2 * ASKEW
    turning = past > ASKEW if telling else None
    return MeterReading(
        (best, *numbers[1:]),
        dials=tuple(dials),
        places=worth,
        rival=rival,
        dials_sure=dials_sure,
        steady=turning,
    )


def wheel_digits(number: Number) -> tuple[int, int] | None:
    """How many digits a count has, and how many of them are decimals. None for what is no plain count."""
    groups = re.split(r"[.,]", number.text)
    digits = "".join(groups)
    if number.value is None or not digits.isdecimal() or len(digits) > MOST_WHEELS:
        return None
    return len(digits), 0 if isinstance(number.value, int) else len(groups[-1])


def wheel_position(number: Number, decimals: int) -> float:
    """Where the wheels stand, in steps of the last."""
    return float(number.value or 0 if number.position is None else number.position) * 10**decimals


def by_position(number: Number, least: float) -> Number:
    """A counter as sure as its position is, since a last wheel can rest for hours between two digits."""
    if number.position is not None and (shown := wheel_digits(number)):
        roll = wheel_position(number, shown[1]) - float(number.value or 0) * 10 ** shown[1]
        if abs(roll) > SNAP_UNPLACED:  # The digit and its roll contradict each other.
            return replace(number, position=None, position_confidence=None)
    if number.position_confidence is None or number.confidence >= least:
        return number
    return replace(number, confidence=number.position_confidence, sure=number.position_confidence >= least)


def _counted(number: Number, count: int, digits: int, decimals: int, scale: Decimal) -> Number:
    """`number` with `count` as its digits. Past its highest value, a meter starts again from 0."""
    value = Decimal(count % 10**digits).scaleb(-decimals) * scale
    text = f"{value:0{digits + 1}f}" if scale == 1 else f"{value:f}"
    return replace(number, text=text, value=float(value), position=None, position_confidence=None)


def checked_dials(given: Any) -> list[Dial]:
    several = isinstance(given, list | tuple) and all(
        isinstance(dial, Dial | str | list | tuple) for dial in given
    )
    dials = [] if given is None else [Dial.of(dial) for dial in (given if several else [given])]
    if len(dials) > MOST_DIALS:
        raise DigitryError(f"dial: {len(dials)} are over the limit of {MOST_DIALS}")
    return dials


def checked_scale(scale: Any) -> Decimal:
    if not isinstance(scale, Real | Decimal) or not 1e-12 <= scale <= 1e12:  # type: ignore[operator]
        raise DigitryError(f"scale: must be a number from 1e-12 to 1e12, not {scale!r}")
    return Decimal(str(scale)).normalize()


def has_wheels(options: dict[str, Any]) -> bool:
    return (
        any(options.get(name) not in (None, False, [], ()) for name in ABOUT_WHEELS)
        or options.get("decimals") == 0
    )


def cut(rgb: np.ndarray, matrix: np.ndarray, x: int, y: int, width: int, height: int) -> np.ndarray:
    """A box of the picture that the affine `matrix` would make of `rgb`."""
    shifted = matrix[:2] - [(0, 0, x), (0, 0, y)]
    return cv2.warpAffine(rgb, shifted, (width, height), borderMode=cv2.BORDER_REPLICATE)


def read_dials(
    rgb: np.ndarray, matrix: np.ndarray, dials: Sequence[Dial], min_confidence: float | None
) -> tuple[DialReading, ...]:
    pictures = [cut(rgb, matrix, dial.x, dial.y, dial.width, dial.height) for dial in dials]
    return read_needles(pictures, dials, min_confidence)


def read_meters(
    read_many: Callable[..., list[Reading]],
    least: float,
    images: Iterable[Picture],
    dial: Dials,
    scale: float,
    **options: Any,
) -> list[Reading]:
    """Each picture's wheels, which `read_many` reads with `options`, joined with its dials.

    Wheels are sure from the confidence `least`, unless the options give another.
    """
    dials, factor, line = checked_dials(dial), checked_scale(scale), options.get("min_confidence")
    if not dials:
        raise DigitryError("scale: multiplies the value of dials; give them too, or use decimals")
    # Boxes are in the picture as it stands, so it must not be turned unasked.
    options["rotate"] = checked_angle(options.get("rotate") or 0)
    options["largest"] = has_wheels(options)
    read_many([], **options)
    readings: list[Reading] = []
    for image in images:
        rgb = load_rgb(image)
        matrix, shape = turning(rgb.shape, options["rotate"])
        for each in dials:
            each.check(shape)
        seen = read_many([rgb], **options)[0].numbers if has_wheels(options) else None
        numbers = seen and tuple(by_position(number, least if line is None else line) for number in seen)
        readings.append(join(numbers, read_dials(rgb, matrix, dials, line), factor, line))
    return readings
