"""A package's public names, each imported when it is first used."""

import sys
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any


def exports(
    package: str, homes: Mapping[str, Sequence[str]]
) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """The package's `__getattr__`, `__dir__` and `__all__`. `homes` lists the names in each module."""
    modules = {name: f"{package}.{module}" for module, names in homes.items() for name in names}
    known = vars(sys.modules[package])

    def find(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        known[name] = getattr(import_module(modules[name]), name)
        return known[name]

    return find, lambda: sorted({*known, *modules}), sorted(modules)
