"""Kernels: Python functions on pointers, compiled once and from then on loaded as machine code.

Importing Numba takes longer than reading a photo, so only a kernel that is not in the cache imports it.
"""

import ctypes
import hashlib
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import llvmlite
from llvmlite import binding
from platformdirs import user_cache_path

from digitry.errors import DigitryError
from digitry.files import write_file

# A kernel's parameters are integers and pointers. A Python float arrives as a pointer to it, and a named
# tuple as a pointer to a structure.
Floats = Annotated[Any, "float32"]
Doubles = Annotated[Any, "float64"]
Ints = Annotated[Any, "int32"]
Longs = Annotated[Any, "int64"]
MOST_PARAMETERS = 14
HIDDEN_PARAMETERS = 2
"""Before its own, a function of Numba's takes a place for its result and one for an exception."""


def _lanes() -> int:
    """Floats in a vector: 16 with AVX-512, 8 with AVX2, 4 with NEON or SSE. Tests force each width."""
    if forced := os.environ.get("DIGITRY_LANES"):
        if forced not in ("4", "8", "16"):
            raise DigitryError(f"DIGITRY_LANES is {forced!r}; set it to 4, 8 or 16, or unset it")
        return int(forced)
    features = binding.get_host_cpu_features()
    return 16 if features.get("avx512f") else 8 if features.get("avx") else 4


LANES = _lanes()
_loading = threading.RLock()
_unread, _Nothing = ctypes.c_int64(), ctypes.c_char * 0


def address_of(array: Any) -> int:
    """Of a contiguous array that can be written to. NumPy's own answer takes five times as long."""
    return ctypes.addressof(_Nothing.from_buffer(array))


def cache_folder() -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("digitry") / "kernels")


class kernel:
    """Decorator: a function on integers and pointers, compiled for its annotated types on first use."""

    def __init__(self, function: Callable[..., None], variant: str = "") -> None:
        self.function, self.name = function, f"{function.__module__}.{function.__name__}{variant}"
        self.parameters = function.__code__.co_argcount

    @cached_property
    def address(self) -> int:
        with _loading:
            if not _linker().get_function_address(self.name):
                _linker().add_object_file(binding.ObjectFileRef.from_data(self._machine_code()))
                _linker().finalize_object()
            return int(_linker().get_function_address(self.name))

    @cached_property
    def _entry(self) -> Callable[..., None]:
        kind = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * (HIDDEN_PARAMETERS + self.parameters))
        return partial(kind(self.address), *[ctypes.addressof(_unread)] * HIDDEN_PARAMETERS)

    def bound(self, *arguments: Any) -> Callable[..., None]:
        """A call from Python, with integers and whole arrays. The caller keeps the arrays alive."""
        return partial(self._entry, *[one if isinstance(one, int) else address_of(one) for one in arguments])

    def _machine_code(self) -> bytes:
        """A file in the cache starts with the hash of the rest, since damaged code must never run."""
        file = cache_folder() / _cache_key() / self.name
        with suppress(OSError):
            content = file.read_bytes()
            if content[:32] == hashlib.sha256(content[32:]).digest():
                return content[32:]
        from digitry.engine.backend.compiler import compiled

        code: bytes = _target().emit_object(compiled(self.function, self.name))
        with suppress(OSError, DigitryError):  # A full or read-only disk costs only time.
            file.parent.mkdir(parents=True, exist_ok=True)
            write_file(file, hashlib.sha256(code).digest() + code)
        return code


class Deferred:
    """Stands for something that only a kernel may call, until Numba asks what it is."""

    def __init__(self, find: Callable[[], Any]) -> None:
        self._find = find

    @cached_property
    def _numba_type_(self) -> Any:
        from digitry.engine.backend.compiler import type_of

        return type_of(self._find())


def deferred(module: str, *names: str) -> list[Any]:
    """The intrinsics of these names in a module of the engine, which is not imported yet."""
    return [Deferred(partial(from_module, module, name)) for name in names]


def from_module(module: str, name: str) -> Any:
    return getattr(import_module(f"{__package__}.{module}"), name)


def inlined(function: Callable[..., Any]) -> Any:
    """Decorator: a function for kernels to call."""
    return Deferred(lambda: import_module("numba.extending").register_jitable(forceinline=True)(function))


def _host() -> tuple[str, str]:
    return binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()


@cache
def _cache_key() -> str:
    """Stands for all that the machine code depends on. So kernels must live in the engine."""
    source = b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    machine = repr((binding.get_process_triple(), _host(), llvmlite.__version__))
    return f"{LANES}-{hashlib.sha256(source + machine.encode()).hexdigest()[:16]}"


def _target() -> Any:
    """This processor, with the settings that Numba has for it."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    target = binding.Target.from_triple(binding.get_process_triple())
    reloc = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(*_host(), opt=3, reloc=reloc, codemodel="jitdefault", jit=True)


@cache
def _linker() -> Any:
    empty = binding.parse_assembly(f'target triple = "{binding.get_process_triple()}"')
    return binding.create_mcjit_compiler(empty, _target())
