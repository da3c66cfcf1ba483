"""Checks on the settings of layers, losses, optimisers and schedules, which are frozen dataclasses."""

import math
from numbers import Integral, Real
from typing import Any

from digitry.errors import DigitryError

Size = int | tuple[int, int]


def pair(size: Size) -> tuple[int, int]:
    return (size, size) if isinstance(size, int) else size


def require(owner: object, name: str, holds: bool, rule: str) -> None:
    if not holds:
        raise DigitryError(f"{type(owner).__name__}: {name} must be {rule}, not {getattr(owner, name)!r}")


def require_count(owner: object, name: str) -> None:
    value = getattr(owner, name)
    require(owner, name, isinstance(value, Integral) and int(value) > 0, "a whole number above 0")
    object.__setattr__(owner, name, int(value))


def require_number(owner: object, name: str, low: float = -math.inf, below: float = math.inf) -> None:
    value: Any = getattr(owner, name)
    rule = "a number" + (f" from {low}" if low > -math.inf else "")
    rule += f" to below {below}" if below < math.inf else ""
    require(
        owner, name, isinstance(value, Real) and math.isfinite(value) and low <= float(value) < below, rule
    )
    object.__setattr__(owner, name, float(value))


def require_size(owner: object, name: str) -> None:
    """Check a number or a (height, width), and make a list from JSON a tuple."""
    value = getattr(owner, name)
    if not isinstance(value, tuple | list):
        require_count(owner, name)
        return
    whole = len(value) == 2 and all(isinstance(side, int) and side > 0 for side in value)
    require(owner, name, whole, "a whole number above 0, or two of them")
    object.__setattr__(owner, name, tuple(map(int, value)))
