"""The settings of layers, losses, optimisers and schedules, which are frozen dataclasses."""

from numbers import Integral, Real
from typing import Any

from digitry.checks import COUNT, Rule, check, several

Size = int | tuple[int, int]
SIZE = COUNT | several(COUNT, 2, 2)


def pair(size: Size) -> tuple[int, int]:
    return (size, size) if isinstance(size, int) else size


def settle(owner: object, **rules: Rule) -> None:
    """Check each field by its rule. NumPy's numbers become Python's, and a list from JSON a tuple."""
    for name, rule in rules.items():
        object.__setattr__(owner, name, _plain(check(name, getattr(owner, name), rule, type(owner).__name__)))


def _plain(value: Any) -> Any:
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    return value if isinstance(value, str) else tuple(map(_plain, value))
