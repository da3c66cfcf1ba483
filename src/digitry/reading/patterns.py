"""What the user knows about a number beforehand: its pattern, its range and its hidden decimal point."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from numbers import Integral, Real

from digitry.errors import DigitryError
from digitry.imaging.lines import MARKS, SIGNS
from digitry.reading.notation import Value, as_number, possible_values, value_of

LONGEST_PATTERN = 100
MOST_DECIMALS = 40
_NO_DIGITS = MARKS.replace("Ee", "") + "^′″?"
"""Marks, as a number's text has them. An E may be a digit of a reader's own alphabet."""


@dataclass(frozen=True)
class Pattern:
    """`#` is a digit, `*` any number of digits, and `?` makes what stands before it optional.

    Any other character stands for itself. Texts are followed through the set of places that they may have
    reached (Thompson, 1968), so a prefix can be judged too, and no pattern takes more than linear time.
    """

    text: str

    def __post_init__(self) -> None:
        if not isinstance(self.text, str) or not 0 < len(self.text) <= LONGEST_PATTERN:
            raise DigitryError(f"pattern: must be 1 to {LONGEST_PATTERN} characters, such as '#####.#'")
        if self.text.startswith("?") or "??" in self.text:
            raise DigitryError(f"pattern {self.text!r}: a ? must follow the character that it makes optional")

    @cached_property
    def _parts(self) -> list[tuple[str, bool]]:
        """Each symbol, and whether it may be left out."""
        pairs = zip(self.text, self.text[1:] + " ", strict=True)
        return [(symbol, symbol == "*" or after == "?") for symbol, after in pairs if symbol != "?"]

    def matches(self, text: str) -> bool:
        return len(self._parts) in self._places(text)

    def may_start(self, prefix: str) -> bool:
        return bool(self._places(prefix))

    def _places(self, text: str) -> frozenset[int]:
        places = self._start
        for character in text:
            if (step := (places, character)) not in self._steps:
                self._steps[step] = self._after(*step)
            places = self._steps[step]
        return places

    @cached_property
    def _start(self) -> frozenset[int]:
        return self._with_skips([0])

    @cached_property
    def _steps(self) -> dict[tuple[frozenset[int], str], frozenset[int]]:
        """A search takes the same few steps over and over."""
        return {}

    def _after(self, places: frozenset[int], character: str) -> frozenset[int]:
        parts, wanted = (
            self._parts,
            (character,) if character in SIGNS + _NO_DIGITS else (character, "#", "*"),
        )
        taken = (place for place in places if place < len(parts) and parts[place][0] in wanted)
        return self._with_skips(place + (parts[place][0] != "*") for place in taken)

    def _with_skips(self, starts: Iterable[int]) -> frozenset[int]:
        places: set[int] = set()
        for place in starts:
            while place not in places:
                places.add(place)
                place += place < len(self._parts) and self._parts[place][1]
        return frozenset(places)


@dataclass(frozen=True)
class Expectation:
    """The readings that the user will accept. With nothing set, any."""

    pattern: str | None = None
    decimals: int | None = None
    minimum: float | None = None
    maximum: float | None = None

    def __post_init__(self) -> None:
        if self.decimals is not None and not (
            isinstance(self.decimals, Integral) and 0 <= int(self.decimals) <= MOST_DECIMALS
        ):
            raise DigitryError(
                f"decimals: must be a whole number from 0 to {MOST_DECIMALS}, not {self.decimals!r}"
            )
        for name, limit in (("minimum", self.minimum), ("maximum", self.maximum)):
            if limit is not None and (not isinstance(limit, Real | Decimal) or limit != limit):
                raise DigitryError(f"{name}: must be a number, not {limit!r}")
        if self._range[0] > self._range[1]:
            raise DigitryError(f"the minimum, {self.minimum}, is above the maximum, {self.maximum}")
        self._patterns  # noqa: B018 (a faulty pattern is refused here)

    def __bool__(self) -> bool:
        return self.pattern is not None or self.decimals is not None or self._bounded

    @property
    def _bounded(self) -> bool:
        return self.minimum is not None or self.maximum is not None

    @cached_property
    def _range(self) -> tuple[Decimal, Decimal]:
        """In decimal, so that a reading of 0.1 is not below a minimum of 0.1."""
        low = -math.inf if self.minimum is None else self.minimum
        high = math.inf if self.maximum is None else self.maximum
        return _decimal(low), _decimal(high)

    @cached_property
    def _patterns(self) -> tuple[Pattern, ...]:
        """With `decimals`, the picture need not show the pattern's point, and may show one that it lacks."""
        if self.pattern is None:
            return ()
        pattern = Pattern(self.pattern)
        if not self.decimals:
            return (pattern,)
        return (Pattern(self.pattern.replace(".?", "").replace(".", "").replace(",?", "").replace(",", "")),)

    def check(self, alphabet: str) -> None:
        """Refuse what a reader of `alphabet` could never meet."""
        strange = set(self.pattern or "") - set(alphabet + "#*?" + "." * bool(self.decimals))
        if strange:
            raise DigitryError(
                f"pattern {self.pattern!r}: the model does not read {''.join(sorted(strange))!r}; use # for a"
                f" digit, * for any number of digits, ? after what is optional, and any of {alphabet}"
            )
        if self._bounded and not is_decimal(alphabet):
            raise DigitryError(f"a minimum or maximum needs decimal digits, and the model reads {alphabet}")
        if self.decimals and self.pattern and not set("*?") & set(self.pattern):
            _, point, fraction = self.pattern.replace(",", ".").rpartition(".")
            if point and len(fraction) != self.decimals:
                raise DigitryError(f"pattern {self.pattern!r} does not have {self.decimals} decimals")

    def may_start(self, prefix: str) -> bool:
        """Whether some acceptable text could begin with `prefix`, as the picture shows it."""
        shown = _without_points(prefix) if self.decimals else prefix
        return all(pattern.may_start(shown) for pattern in self._patterns) and self._may_reach_range(prefix)

    def _may_reach_range(self, prefix: str) -> bool:
        """Wherever the point will fall, a number that begins with the digits d lies in [d, d + 1) · 10ⁿ."""
        low, high = self._range
        digits = "".join(filter(str.isdecimal, prefix))
        if prefix.startswith("-"):
            low, high = -high, -low
        elif low < 0:  # a minus may yet follow
            return True
        if high < 0:
            return False
        if not digits or not int(digits) or low <= 0 or high > 10 * low:
            return True
        leading = Decimal(int(digits))
        powers = range(low.adjusted() - leading.adjusted(), high.adjusted() - leading.adjusted() + 1)
        return any(leading.scaleb(n) <= high and (leading + 1).scaleb(n) > low for n in powers)

    def accept(self, text: str) -> str | None:
        """The reading to give for a picture that shows `text`, or None if that is not acceptable."""
        shown = _without_points(text) if self.decimals else text
        if not text or not all(pattern.matches(shown) for pattern in self._patterns):
            return None
        reading = self._with_point(text)
        if reading is None or (self._bounded and not self._values(reading)):
            return None
        return reading

    def _with_point(self, text: str) -> str | None:
        if self.decimals is None:
            return text
        sign = text[0] if text[0] in "+-" else ""
        body = text.removeprefix(sign)
        whole, point, fraction = body.replace(",", ".").rpartition(".")
        if not body or any(character in SIGNS + _NO_DIGITS for character in whole + fraction):
            return None
        if point:
            return sign + whole + "." + fraction if len(fraction) == self.decimals else None
        if not self.decimals:
            return text
        zero = chr(ord(body[0]) - int(body[0])) if body[0].isdecimal() else "0"
        body = body.rjust(self.decimals + 1, zero)
        return f"{sign}{body[: -self.decimals]}.{body[-self.decimals :]}"

    def _values(self, text: str) -> list[Decimal]:
        """Those of the text's values that lie in the range."""
        values = possible_values(text)[: None if "," in text else 1]
        return [value for value in values if self._range[0] <= value <= self._range[1]]

    def value(self, text: str) -> Value | None:
        """The value of a reading. The range may settle what 1,234 means."""
        values = self._values(text) if self._bounded else []
        return as_number(values[0]) if len(values) == 1 else value_of(text)


def is_decimal(alphabet: str) -> bool:
    """Whether the numbers of this alphabet have values. In hexadecimal, 10 is not ten."""
    return all(character.isdecimal() or character in SIGNS for character in alphabet)


def _decimal(limit: float) -> Decimal:
    return Decimal(int(limit)) if isinstance(limit, Integral) else Decimal(str(float(limit)))


def _without_points(text: str) -> str:
    return text.replace(".", "").replace(",", "")
