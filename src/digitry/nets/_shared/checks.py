"""What an estimator's parameters may be, stated so that the same words make the error message."""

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


def whole(least: int) -> Rule:
    return Rule(f"a whole number from {least}", lambda v: isinstance(v, Integral) and int(v) >= least)


def number(wanted: str, allows: Callable[[float], bool]) -> Rule:
    return Rule(wanted, lambda v: isinstance(v, Real) and math.isfinite(v) and allows(float(v)))


def one_of(*names: str) -> Rule:
    return Rule(", ".join(map(repr, names)), lambda v: isinstance(v, str) and v in names)


def instance(kind: type, wanted: str = "") -> Rule:
    return Rule(wanted or f"a {kind.__name__}", lambda v: isinstance(v, kind))


def several(each: Rule, least: int = 0, most: float = math.inf) -> Rule:
    count = f"{least} " if least == most else f"{least} to {most} " if most < math.inf else ""
    return Rule(
        f"a sequence of {count}items, each {each.wanted}",
        lambda v: (
            (isinstance(v, list | tuple) or (isinstance(v, np.ndarray) and v.ndim == 1))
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
IMAGE_SHAPE = Rule("(height, width) or (height, width, channels)", several(COUNT, 2, 3).allows)

SHARED = {
    "callbacks": NONE | several(Rule("a function", callable)),
    "distortions": FLAG | NONE | Rule("a Distortions", lambda v: hasattr(v, "apply")),
    "image_shape": NONE | IMAGE_SHAPE,
    "max_iter": COUNT,
    "random_state": NONE | whole(0) | instance(np.random.RandomState) | instance(np.random.Generator),
    "shuffle": FLAG,
    "threads": NONE | COUNT,
    "verbose": FLAG | whole(0),
}
"""Parameters that mean the same in every estimator that has them."""


def check_parameters(owner: str, values: Mapping[str, Any], rules: Mapping[str, Rule]) -> None:
    for name, value in values.items():
        rule = rules.get(name) or SHARED[name]
        if not rule.allows(value):
            raise DigitryError(f"{owner}: {name} must be {rule.wanted}, not {value!r}")
