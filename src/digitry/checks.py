"""What an argument may be, stated so that the same words make the error message."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from digitry.errors import DigitryError


@dataclass(frozen=True)
class Rule:
    """A test, and what it asks for in words. `a | b` allows either."""

    wanted: str
    allows: Callable[[Any], bool]

    def __or__(self, other: "Rule") -> "Rule":
        return Rule(f"{self.wanted} or {other.wanted}", lambda v: self.allows(v) or other.allows(v))


def whole(least: int, most: float = math.inf) -> Rule:
    return Rule(
        f"a whole number from {least:,}" + f" to {most:,}" * (most < math.inf),
        lambda v: isinstance(v, Integral) and not isinstance(v, bool) and least <= int(v) <= most,
    )


def number(wanted: str, allows: Callable[[float], bool]) -> Rule:
    return Rule(wanted, lambda v: isinstance(v, Real) and math.isfinite(v) and allows(float(v)))


def within(least: float, most: float) -> Rule:
    return number(f"a number from {least:,} to {most:,}", lambda v: least <= v <= most)


def one_of(*names: str) -> Rule:
    return Rule(
        "one of " * (len(names) > 1) + ", ".join(map(repr, names)),
        lambda v: isinstance(v, str) and v in names,
    )


def instance(kind: type, wanted: str = "") -> Rule:
    return Rule(wanted or f"a {kind.__name__}", lambda v: isinstance(v, kind))


def several(each: Rule, least: int = 0, most: float = math.inf) -> Rule:
    count = f"{least} " if least == most else f"{least} to {most} " if most < math.inf else ""
    return Rule(
        f"a sequence of {count}items, each {each.wanted}",
        lambda v: (
            (isinstance(v, list | tuple | range) or (isinstance(v, np.ndarray) and v.ndim == 1))
            and least <= len(v) <= most
            and all(map(each.allows, v))
        ),
    )


NONE = Rule("None", lambda v: v is None)
FLAG = Rule("True or False", lambda v: isinstance(v, bool | np.bool_))
COUNT = whole(1)
FINITE = number("a number", lambda v: True)
POSITIVE = number("a number above 0", lambda v: v > 0)
NOT_NEGATIVE = number("a number from 0", lambda v: v >= 0)
SHARE = number("a number from 0 to 1", lambda v: 0 <= v <= 1)
BELOW_ONE = number("a number from 0 to below 1", lambda v: 0 <= v < 1)


def check(name: str, value: Any, rule: Rule, owner: str = "") -> Any:
    """`value`, if the rule allows it. `owner` is the class or function that takes it.

    >>> check("count", 0, NONE | whole(1, 1000))
    Traceback (most recent call last):
    digitry.errors.DigitryError: count: must be None or a whole number from 1 to 1,000, not 0
    """
    if not rule.allows(value):
        subject = f"{owner}: {name}" if owner else f"{name}:"
        raise DigitryError(f"{subject} must be {rule.wanted}, not {value!r}")
    return value


def check_whole(name: str, value: object, least: int, most: float = math.inf) -> int:
    """`value` as an int, if it is a whole number in that range."""
    return int(check(name, value, whole(least, most)))


def check_parameters(owner: str, values: Mapping[str, Any], rules: Mapping[str, Rule]) -> None:
    """Check each of a class's or a function's `values` by the rule of its name."""
    for name, value in values.items():
        check(name, value, rules[name], owner)
