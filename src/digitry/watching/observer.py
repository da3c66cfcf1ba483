"""From one frame after another to observations: align, read, vote, join the dials, and count."""

import logging
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from digitry.errors import DigitryError
from digitry.reading.boxes import placed, placed_number
from digitry.reading.crops import Crop, checked_angle
from digitry.reading.dial import Dial
from digitry.reading.meter import (
    MeterReading,
    by_position,
    cut,
    has_wheels,
    join,
    read_dials,
    wheel_digits,
    wheel_position,
)
from digitry.reading.notation import Value
from digitry.reading.options import ReadOptions
from digitry.reading.reader import Reader, together
from digitry.reading.results import Number, Reading
from digitry.watching.counter import Count, Counter, Verdict
from digitry.watching.frames import Frame, seconds
from digitry.watching.results import Observation
from digitry.watching.view import View
from digitry.watching.votes import Ballot

log = logging.getLogger(__name__)

ARRIVED = 0.2
"""A last wheel within this of its next digit counts as there. One at rest can be seen that far off."""
WITNESSES = 20
"""How the last wheel turns is known while this many of the latest frames that show it agree."""
DOUBTFUL, EMPTY = "the reading is doubtful", "there is nothing to read"
NO_COUNT, SEVERAL = "that is no count", "there are several numbers; give a crop that holds one"
ANNOUNCEMENTS = {
    "start": "The count starts at {value}.",
    "leap": "The count has leapt to {value}, and further frames bear it out.",
    "roll-over": "The counter has rolled over, and stands at {value}.",
    "reset": "The count is reset to {value}: the meter is new, or the old count was wrong.",
}


class Observer:
    """`options` are those of `read`. The references are kept in `folder`.

    For a `counter`, set the attribute of that name before the first frame.
    """

    def __init__(
        self,
        reader: Reader,
        dials: Sequence[Dial],
        scale: Decimal,
        counter: bool,
        folder: Path | None,
        options: dict[str, Any],
    ) -> None:
        self._reader, self._dials, self._scale = reader, dials, scale
        self.counter: Counter | None = None
        self._wheels = not dials or has_wheels(options)
        self._options = dict(options)
        self._crops = [crop for crop, _ in ReadOptions(crop=self._options.pop("crop", None)).regions if crop]
        given = options.get("min_confidence")
        self._least = reader.min_confidence if given is None else given
        if dials or (counter and self._crops):  # A loose crop may hold the plate's print too.
            self._options["largest"] = True
        degrees = checked_angle(options.get("rotate"))
        if self._crops or dials or degrees:
            self._options["rotate"] = 0
        self.view = View(self._crops, dials, degrees, folder)
        regions: Sequence[Crop | None] = self._crops or (None,)
        self._ballots = [(crop, Ballot()) for crop in regions if self._wheels]
        self._steady: deque[bool] = deque(maxlen=WITNESSES)
        self._outage = False
        self.matrix = np.eye(3)
        """From the last frame to the upright picture."""

    def observe(self, frame: Frame) -> Observation:
        if isinstance(frame.picture, DigitryError):
            if not self._outage:
                log.warning(frame.picture)
            self._outage = True
            return Observation(
                frame.time, reason="there is no picture", error=str(frame.picture), file=frame.file
            )
        observation = self._observe(frame, frame.picture)
        reading = observation.reading
        if observation.sure and isinstance(reading, MeterReading) and reading.steady is not None:
            self._steady.append(reading.steady)
        if not self._outage:
            return observation
        log.info("Pictures are arriving again.")
        self._outage = False
        return replace(observation, event=observation.event or "recovered")

    def _observe(self, frame: Frame, picture: np.ndarray) -> Observation:
        self.matrix, fault = self.view.place(picture)
        time, readable = seconds(frame.time), self.view.worth_reading
        reading = self._read(picture, time, vote=fault is None) if readable else Reading()
        rival = reading.rival if isinstance(reading, MeterReading) else None
        self.view.learn(time, reading.sure or bool(rival and rival.sure))
        # Of several crops, the first is the one that is followed.
        number = (
            reading.numbers[0]
            if len(reading.numbers) == 1 or (len(self._crops) > 1 and reading.numbers)
            else None
        )
        count = count_of(number, reading, self._scale) if number else None
        doubt = fault or (None if reading.sure else DOUBTFUL if reading.text else EMPTY)
        seen = Observation(frame.time, self._value(number, count), not doubt, reading, doubt, file=frame.file)
        if self.counter is None or fault or not reading.text or (number and not number.sure):
            return seen
        if count is None:
            return replace(seen, sure=False, reason=NO_COUNT if number else SEVERAL)
        return _judged(seen, self.counter.take(time, count))

    def _read(self, picture: np.ndarray, time: float, vote: bool) -> Reading:
        parts = [self._read_within(picture, crop, ballot if vote else None) for crop, ballot in self._ballots]
        wheels = together(tuple(parts)) if len(parts) > 1 else parts[0] if parts else None
        if wheels and not self._dials:
            return wheels
        line = self._options.get("min_confidence")
        needles = read_dials(picture, self.matrix, self._dials, line)
        joined = partial(join, wheels.numbers if wheels else None, needles, self._scale, line)
        reading = joined()
        if reading.sure or not reading.numbers:
            return reading
        if self.counter and (number := self._following(reading, self.counter, time)):
            return replace(reading, numbers=(number, *reading.numbers[1:]))
        return joined(self._steady[0]) if len(set(self._steady)) == 1 else reading

    def _following(self, reading: MeterReading, counter: Counter, time: float) -> Number | None:
        """Of the values that the wheels may show, the one that follows on from the count.

        Wheels that are hard to read will do as well, if the meter cannot have turned far since.
        """
        legible = bool(reading.rival and reading.rival.sure)
        for number in filter(None, (reading.numbers[0], reading.rival)):
            count = count_of(number, reading, self._scale)
            if (
                count
                and counter.follows(count)
                and (legible or (reading.dials_sure and counter.is_near(time, count)))
            ):
                return replace(number, sure=True, confidence=min(dial.confidence for dial in reading.dials))
        return None

    def _read_within(self, picture: np.ndarray, crop: Crop | None, ballot: Ballot | None) -> Reading:
        """Only the crop is cut from the frame, which saves turning all of it."""
        bounds = left, top, right, bottom = (
            crop.within(self.view.shape) if crop else (0, 0, *self.view.shape[::-1])
        )
        part = cut(picture, self.matrix, left, top, right - left, bottom - top)
        within = crop and replace(crop, x=0, y=0, width=right - left, height=bottom - top)
        reading = self._reader.read(part, crop=within, **self._options)
        numbers = tuple(
            by_position(placed_number(own, bounds, own.name), self._least) for own in reading.numbers
        )
        numbers = ballot.vote(part, numbers) if ballot else numbers
        words = reading.words and tuple(
            placed(word, bounds, crop.name if crop else None) for word in reading.words
        )
        return Reading(numbers, words, reading.counts if len(numbers) == len(reading.numbers) else None)

    def _value(self, number: Number | None, count: Count | None) -> Value | None:
        if number is None or number.value is None:
            return None
        if count and (self.counter or not self._dials):
            return _plain(count.value)
        return number.value if self._dials else _plain(Decimal(str(number.value)) * self._scale)


def _judged(seen: Observation, verdict: Verdict) -> Observation:
    if verdict.event:
        log.info(ANNOUNCEMENTS[verdict.event].format(value=f"{verdict.value:f}"))
    return replace(
        seen,
        value=_plain(verdict.value),
        sure=verdict.doubt is None,
        reason=verdict.doubt,
        event=verdict.event,
        total=None if verdict.total is None else _plain(verdict.total),
        rate=None if verdict.rate is None else float(f"{verdict.rate:.4g}"),
    )


def count_of(number: Number, reading: Reading, scale: Decimal) -> Count | None:
    """The number in whole last places. A last wheel counts once it has arrived; a last dial is rounded."""
    if isinstance(reading, MeterReading):
        if reading.places is None:
            return None
        place, wheel, modulus = reading.places
        # Below half a step of the last wheel, so that a misread wheel is always a leap.
        return Count(
            round(Decimal(number.text) / place) * place % modulus, place, max(2 * place, wheel / 2), modulus
        )
    if (shown := wheel_digits(number)) is None:
        return None
    digits, decimals = shown
    place = scale.scaleb(-decimals)
    steps = math.floor(wheel_position(number, decimals) + ARRIVED) % 10**digits
    return Count(steps * place, place, 2 * place, 10**digits * place)


def _plain(value: Decimal) -> Value:
    return int(value) if int(value.as_tuple().exponent) >= 0 else float(value)
