"""Kernels: Python functions on pointers, compiled once and from then on loaded as machine code.

Importing Numba takes longer than reading a photo, so only a kernel that is not in the cache imports it.
"""

import ctypes
import os
import threading
from array import array
from collections.abc import Callable
from functools import cache, cached_property, partial
from importlib import import_module
from typing import Annotated, Any

from llvmlite import binding

from digitry.engine.backend.cache import COMPILERS, Sources, host
from digitry.errors import DigitryError

# A kernel's parameters are integers and pointers. A Python float arrives as a pointer to it, and a named
# tuple as a pointer to a structure.
Floats = Annotated[Any, "float32"]
Doubles = Annotated[Any, "float64"]
Ints = Annotated[Any, "int32"]
Longs = Annotated[Any, "int64"]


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
_Nothing = ctypes.c_char * 0


def address_of(buffer: Any) -> int:
    """NumPy's own answer takes five times as long, and serves for arrays that are strided or read-only."""
    try:
        return ctypes.addressof(_Nothing.from_buffer(buffer))
    except TypeError:
        return int(buffer.ctypes.data)


class kernel:
    """Decorator: a function on integers and pointers, compiled for its annotated types on first use.

    Kernels made from one function differ in their `variant`, and name the functions that each also `uses`.
    """

    def __init__(self, function: Callable[..., None], variant: str = "", *uses: Callable[..., Any]) -> None:
        self.function, self.name = function, f"{function.__module__}.{function.__name__}{variant}"
        self.parameters, self._sources = function.__code__.co_argcount, Sources(function, *uses)

    @cached_property
    def address(self) -> int:
        """Of a C function that takes a pointer to the arguments, each of 64 bits."""
        with _loading:
            if not _linker().get_function_address(self.name):
                if (code := self._sources.read(self.name)) is None:
                    code = _target().emit_object(compiler().on_pointers(self.function, self.name))
                    self._sources.write(self.name, code)
                _linker().add_object_file(binding.ObjectFileRef.from_data(code))
                _linker().finalize_object()
            return int(_linker().get_function_address(self.name))

    @cached_property
    def _entry(self) -> Callable[..., None]:
        return ctypes.CFUNCTYPE(None, ctypes.c_char_p)(self.address)

    def bound(self, *arguments: Any) -> Callable[[], None]:
        """A call from Python, with integers and whole arrays. The caller keeps the arrays alive."""
        words = [one if isinstance(one, int) else address_of(one) for one in arguments]
        return partial(self._entry, array("q", words).tobytes())


class Deferred:
    """Stands for something that compiled code may call, and imports Numba only once it is needed."""

    def __init__(self, find: Callable[[], Any]) -> None:
        self._find = find

    @cached_property
    def found(self) -> Any:
        return self._find()

    @cached_property
    def _numba_type_(self) -> Any:
        return compiler().type_of(self.found)


def compiler(module: str = "compiler") -> Any:
    """One of the modules that write machine code, whose files every entry of the cache depends on."""
    assert module in COMPILERS
    return import_module(f"{__package__}.{module}")


def deferred(module: str, *names: str) -> list[Any]:
    """The intrinsics of these names in a `compiler` module, which is not imported yet."""
    return [Deferred(partial(lambda name: getattr(compiler(module), name), name)) for name in names]


def inlined(function: Callable[..., Any]) -> Any:
    """Decorator: a function for kernels to call."""
    return Deferred(lambda: compiler().inlinable(function))


def _target() -> Any:
    """This processor, with the settings that Numba has for it."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    target = binding.Target.from_triple(binding.get_process_triple())
    reloc = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(*host(), opt=3, reloc=reloc, codemodel="jitdefault", jit=True)


@cache
def _linker() -> Any:
    empty = binding.parse_assembly(f'target triple = "{binding.get_process_triple()}"')
    return binding.create_mcjit_compiler(empty, _target())
