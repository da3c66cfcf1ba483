"""The one cache of machine code. An entry that is missing, damaged or stale costs only the time to compile.

An entry is named by all that its code depends on: the processor, the compiler, the function's file, and
every file of its package or of ours that this one imports, directly or not.
"""

import hashlib
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

import llvmlite
import numpy as np
from llvmlite import binding
from platformdirs import user_cache_path

from digitry.errors import DigitryError
from digitry.files import write_file

COMPILERS = "compiler", "instructions", "tiles"
"""The modules beside this one that write machine code. They are imported late, by name."""

_IMPORT = re.compile(rb"\n *(?:from ([\w.]+) )?import (\([^)]*\)|.*)")
_STARTED = time.time_ns()
_Stamp = tuple[str, int]
"""A file, and when it was last changed."""


class Sources:
    """The files that some functions are compiled from."""

    def __init__(self, *functions: Callable[..., Any]) -> None:
        self._functions = functions

    @cached_property
    def _stamps(self) -> dict[_Stamp, bytes] | None:
        """None for a function that was typed at a prompt, or whose files changed while this process ran."""
        stamps: dict[_Stamp, bytes] = {}
        try:
            for function in self._functions:
                stamps |= _closure(function.__module__, _stamp(function.__code__.co_filename))
        except OSError:
            return None
        now = time.time_ns()
        return None if any(_STARTED < changed <= now for _, changed in stamps) else stamps

    def read(self, name: str) -> bytes | None:
        """An entry starts with the hash of the rest, since damaged code must never run."""
        with suppress(OSError):
            content = self._file(name).read_bytes()
            if content[:32] == hashlib.sha256(content[32:]).digest():
                return content[32:]
        return None

    def write(self, name: str, code: bytes) -> None:
        with suppress(OSError, DigitryError):  # a full or read-only disk
            file = self._file(name)
            if all(
                _stamp(stamp[0]) == stamp for stamp in self._stamps or ()
            ):  # still the files that were hashed
                file.parent.mkdir(parents=True, exist_ok=True)
                write_file(file, hashlib.sha256(code).digest() + code)

    def _file(self, name: str) -> Path:
        if self._stamps is None:
            raise FileNotFoundError(name)
        folder = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("digitry") / "kernels")
        digest = hashlib.sha256(b"".join([name.encode(), *sorted(self._stamps.values())])).hexdigest()
        return folder / _machine() / "-".join([re.split(r"[^\w.]", name)[0], digest[:20]])


def host() -> tuple[str, str]:
    return binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()


@cache
def _machine() -> str:
    numba: Any = find_spec("numba")  # Importing it, or asking importlib.metadata, would slow every start.
    numba_version = Path(numba.origin).with_name("_version.py").read_bytes()
    settings = sorted(
        (name, value)
        for name, value in os.environ.items()
        if name.startswith(("NUMBA_", "DIGITRY_LANES")) and name != "NUMBA_CACHE_DIR"
    )
    versions = sys.implementation.cache_tag, np.__version__, llvmlite.__version__, numba_version
    return hashlib.sha256(
        repr((binding.get_process_triple(), host(), versions, settings)).encode()
    ).hexdigest()[:16]


def _stamp(path: str) -> _Stamp:
    return path, os.stat(path).st_mtime_ns  # noqa: PTH116 (several times quicker)


@cache
def _closure(module: str, stamp: _Stamp) -> dict[_Stamp, bytes]:
    """The digest of a module's file, and those of all that it and the compilers import."""
    packages = {name.partition(".")[0] for name in (module, __name__)}
    digest, imported = _scan(module, stamp)
    found, seen = {stamp: digest}, set[str]()
    waiting = {*imported, *(f"{__package__}.{name}" for name in COMPILERS)}
    while waiting:
        seen.add(name := waiting.pop())
        if name.partition(".")[0] in packages:
            for other in _files(name):
                found[other], imported = _scan(name, other)
                waiting |= imported - seen
    return found


@cache
def _files(module: str) -> list[_Stamp]:
    """None, if `module` is only a name within a module. A lazy package lists its imports in a stub."""
    package, *parts = module.split(".")
    stems = [str(Path(root, *parts)) for root in getattr(sys.modules.get(package), "__path__", ())]
    endings = ".py", f"{os.sep}__init__.py", f"{os.sep}__init__.pyi"
    return [_stamp(stem + end) for stem in stems for end in endings if os.access(stem + end, os.R_OK)]


@cache
def _scan(module: str, stamp: _Stamp) -> tuple[bytes, set[str]]:
    """A file's digest, and the names that it imports. Parsing it properly would take thirty times as long."""
    source = Path(stamp[0]).read_bytes()
    package = module if Path(stamp[0]).stem == "__init__" else module.rpartition(".")[0]

    def imported() -> Iterator[str]:
        for origin, listed in _IMPORT.findall(b"\n" + source):
            names = [name.decode() for name in re.findall(rb"[\w.]+", listed)]
            if not origin:
                yield from names
                continue
            with suppress(ImportError):
                origin = resolve_name(origin.decode(), package)
                in_package = any("__init__" in file for file, _ in _files(origin))
                yield from (
                    f"{origin}.{name}" if in_package and _files(f"{origin}.{name}") else origin
                    for name in names
                )

    return hashlib.sha256(source).digest(), set(imported())
