"""The settings of layers, losses, optimisers and schedules, which are frozen dataclasses."""

from numbers import Integral
from typing import Any

from digitry.checks import COUNT, Rule, check, several

Size = int | tuple[int, int]
SIZE = COUNT | several(COUNT, 2, 2)


def pair(size: Size) -> tuple[int, int]:
    return (size, size) if isinstance(size, int) else size


def settle(owner: object, **rules: Rule) -> None:
    """Check each field by its rule. Numbers become Python's floats or ints, and a list from JSON a tuple."""
    for name, rule in rules.items():
        value = check(name, getattr(owner, name), rule, type(owner).__name__)
        object.__setattr__(owner, name, float(value) if rule.allows(0.5) else _plain(value))


def _plain(value: Any) -> Any:
    if isinstance(value, Integral):
        return int(value)
    return value if isinstance(value, str) else tuple(map(_plain, value))
