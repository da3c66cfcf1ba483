"""A count that only rises: which readings to believe, and when to give up the old count for a new one.

An ordinary rise is believed at once. Anything else starts a claim, which further frames must bear out, and
which any frame that agrees with the old count ends. The less likely a claim, the more frames it needs.
"""

from collections import deque
from decimal import Decimal
from typing import NamedTuple

BORNE_OUT, RESET = 3, 10
"""The frames needed by a first value, a leap or a roll-over, and by a fall or an impossible rise."""
MISREAD_SECONDS = 3 * 3600
"""Glare can make one digit read wrongly in frame after frame, for up to about this long."""
SURGE, HABITS = 3, 20
"""A rise is a leap if it is this many times the largest of so many recent ones."""
RATE_SECONDS = 300
MOST_CLAIMS, HISTORY = 3, 1000
HOUR = 3600


class Count(NamedTuple):
    """One frame's value, with what the display says about the meter."""

    value: Decimal
    place: Decimal
    """The worth of its last place."""
    usual: Decimal
    """A rise up to this is never a leap."""
    modulus: Decimal
    """Where it starts again from 0."""


class Verdict(NamedTuple):
    """A value that is not believed has a `doubt`. An `event` is `start`, `leap`, `roll-over` or `reset`."""

    value: Decimal
    doubt: str | None = None
    event: str | None = None
    total: Decimal | None = None
    rate: float | None = None


class Point(NamedTuple):
    time: float
    value: Decimal
    total: Decimal


class Claim(NamedTuple):
    """Readings in a row that agree with one another, and not with the count."""

    since: float
    first: Decimal
    time: float
    value: Decimal
    frames: int = 1
    rise: Decimal = Decimal(0)
    steady: bool = False


class Counter:
    """`max_rate` is the most that the count can rise in an hour. Times are in seconds.

    The `total` is the value until a roll-over or a reset, and then goes on from where it was.
    """

    def __init__(self, max_rate: float | None = None, last: Point | None = None) -> None:
        self._max_rate = max_rate
        # A count from the log stands as firmly as any.
        self._history = deque([last] * HISTORY if last else [], maxlen=HISTORY)
        self._recent = deque([last] if last else [], maxlen=HISTORY)
        self._offset = last.total - last.value if last else Decimal(0)
        self._rises: deque[Decimal] = deque(maxlen=HABITS)
        self._claims: deque[Claim] = deque(maxlen=MOST_CLAIMS)

    def follows(self, count: Count) -> bool:
        """Whether `count` is where the last one was, or a little further."""
        return bool(self._history) and -count.place <= count.value - self._history[-1].value <= count.usual

    def is_near(self, time: float, count: Count) -> bool:
        """Whether, in the time gone by, the meter cannot have made more than a usual rise."""
        return bool(self._history) and self._most(time - self._history[-1].time, count) <= count.usual

    def take(self, time: float, count: Count) -> Verdict:
        if self._history:
            last = self._history[-1]
            rise = count.value - last.value
            if -count.place <= rise <= 0 or (self._offset and rise == count.modulus - count.place):
                return self._believe(time, last.value)  # A needle trembles.
            if 0 < rise <= min(self._ordinary(count), self._most(time - last.time, count)):
                self._rises.append(rise)
                return self._believe(time, count.value)
        claim = self._claim(time, count)
        event, needed, doubt = self._judge(claim, count)
        if claim.frames < needed or not claim.steady:
            return Verdict(count.value, doubt)
        if claim.rise:
            self._rises.append(claim.rise)
        if event == "roll-over":
            self._offset += count.modulus
        elif event == "reset" and needed > BORNE_OUT:
            self._offset = self._history[-1].total - claim.first
        if event in ("roll-over", "reset"):
            self._history.clear()
        return self._believe(time, claim.value, event)

    def _ordinary(self, count: Count) -> Decimal:
        return max(count.usual, SURGE * max(self._rises, default=Decimal(0)))

    def _most(self, seconds: float, count: Count) -> Decimal:
        """A clock that was put back says nothing of the time gone by."""
        if self._max_rate is None or seconds < 0:
            return Decimal("Infinity")
        return Decimal(self._max_rate * seconds / HOUR) + count.place

    def _claim(self, time: float, count: Count) -> Claim:
        """The claim that this count adds to, or a new one. So one wrong frame does not undo a claim."""
        for claim in sorted(self._claims, key=lambda claim: -claim.frames):
            rise = max(count.value - claim.value, Decimal(0))
            steady = rise <= max(self._ordinary(count), SURGE * claim.rise)
            possible = claim.value - count.place <= count.value and rise <= self._most(
                time - claim.time, count
            )
            # A second frame may be far above the first, if the third then shows that the meter is that fast.
            if possible and (steady or (claim.frames == 1 and claim is self._claims[-1])):
                self._claims.remove(claim)
                if claim.frames == 2 and not claim.steady and SURGE * rise < claim.rise:
                    claim = Claim(claim.time, claim.value, claim.time, claim.value)
                claim = Claim(
                    claim.since,
                    claim.first,
                    time,
                    claim.value + rise,
                    claim.frames + 1,
                    max(rise, claim.rise),
                    steady,
                )
                break
        else:
            claim = Claim(time, count.value, time, count.value)
        self._claims.append(claim)
        return claim

    def _judge(self, claim: Claim, count: Count) -> tuple[str, float, str]:
        """What the claim would mean, how many frames it needs, and why it is doubted until then."""
        if not self._history:
            return "start", BORNE_OUT, "the first value is not yet borne out"
        last = self._history[-1]
        rise, most = claim.first - last.value, self._most(claim.since - last.time, count)
        if 0 < rise <= most:
            return "leap", BORNE_OUT, "a leap is not yet borne out"
        if rise < 0 < rise + count.modulus <= min(most, count.modulus / 10):
            return "roll-over", BORNE_OUT, "a roll-over is not yet borne out"
        doubt = "the value has fallen" if rise < 0 else "the value has risen faster than the maximum rate"
        against = sum(rise > 0 or point.value > claim.first + count.place for point in self._history)
        if against < BORNE_OUT and against < len(self._history):
            return "reset", BORNE_OUT, doubt  # It is the last rise that was never borne out.
        one_digit = abs(rise - round(rise, -rise.adjusted())) <= self._ordinary(count)
        if one_digit and claim.time - claim.since < MISREAD_SECONDS:
            return "reset", max(RESET, against + 1), doubt
        return "reset", RESET, doubt

    def _believe(self, time: float, value: Decimal, event: str | None = None) -> Verdict:
        total = max(value + self._offset, self._recent[-1].total if self._recent else value + self._offset)
        point = Point(time, value, total)
        self._claims.clear()
        self._history.append(point)
        if self._recent and time < self._recent[-1].time:
            self._recent.clear()
        self._recent.append(point)
        while len(self._recent) > 2 and time - self._recent[0].time > RATE_SECONDS:
            self._recent.popleft()
        then = self._recent[0]
        rate = float(point.total - then.total) * HOUR / (time - then.time) if time > then.time else None
        return Verdict(value, None, event, point.total, rate)
