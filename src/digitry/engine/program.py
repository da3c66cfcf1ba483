"""Kernels, and programs: lists of kernel calls that a thread runs without coming back to Python.

Layers plan their calls once for each shape of batch. After that a step costs no dispatch, needs no
GIL, and thousands of steps can run in one go. Only the kernels that a program names are compiled.
"""

import ctypes
import hashlib
import math
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.caching import FunctionCache
from numba.core.ccallback import CFunc
from numba.core.runtime import rtsys
from numpy.typing import DTypeLike

from digitry.engine.jit import cached
from digitry.engine.simd import I64, LANES, Array, allocate, intrinsic

# A kernel's parameters are integers and pointers. A Python float arrives as a pointer to it.
Floats = Annotated[Any, types.CPointer(types.float32)]
Doubles = Annotated[Any, types.CPointer(types.float64)]
Ints = Annotated[Any, types.CPointer(types.int32)]
Longs = Annotated[Any, types.CPointer(types.int64)]
MOST_PARAMETERS = 14


@cache
def _cache_key() -> str:
    source = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return f"{LANES}-{hashlib.sha256(source).hexdigest()[:16]}"


class _QuickCache(FunctionCache):
    """Numba's cache imports the whole compiler, and SciPy, before it loads: a third of a second.

    Kernels call nothing from there, so this one only loads.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):  # A full disk costs only time.
            super().save_overload(sig, data)


def _compile(parameters: list[Any], cache: bool = False, **options: Any) -> Callable[..., Any]:
    """As `numba.cfunc`, with the quick cache."""

    def decorator(function: Callable[..., None]) -> Any:
        compiled: Any = CFunc(function, (tuple(parameters), types.void), locals={}, options=options)
        if cache:
            compiled._cache = _QuickCache(function)
        compiled.compile()
        return compiled

    return decorator


class kernel:
    """Decorator: a function for programs to call, compiled for its annotated types on first use."""

    def __init__(self, function: Callable[..., None]) -> None:
        self.function = function
        kinds = [kind for name, kind in function.__annotations__.items() if name != "return"]
        self.types = [types.int64 if kind is int else kind.__metadata__[0] for kind in kinds]

    @cached_property
    def compiled(self) -> Any:
        return cached(partial(_compile, self.types), self.function, _cache_key())


@intrinsic
def pointer_at(typing: Any, address: Any, like: Any) -> Any:
    """`address` as a pointer of the same type as `like`."""
    return like(types.int64, like), lambda _, builder, __, given: builder.inttoptr(given[0], given[1].type)


@intrinsic
def shifted(typing: Any, pointer: Any, count: Any) -> Any:
    return pointer(pointer, types.int64), lambda _, builder, __, given: builder.gep(given[0], [given[1]])


@intrinsic
def _call(typing: Any, row: Any) -> Any:
    """Call the function at row[0] with the rest of the row. C functions ignore spare arguments."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        words = [builder.load(builder.gep(given[0], [I64(n)])) for n in range(1 + MOST_PARAMETERS)]
        kind = ir.FunctionType(ir.VoidType(), [I64] * MOST_PARAMETERS)
        builder.call(builder.inttoptr(words[0], kind.as_pointer()), words[1:])

    return types.void(row), generate


@kernel
def _interpret(calls: Longs, count: int, clock: Longs, steps: int) -> None:
    for step in range(steps):
        clock[0] = step
        for n in range(count):
            row = shifted(calls, n * (2 + MOST_PARAMETERS))
            if row[0] == 0 or pointer_at(row[0], calls)[0]:
                _call(shifted(row, 1))


class Program:
    """One thread's calls, with the buffers that they use."""

    def __init__(self, in_turn: "Program | None" = None) -> None:
        self.in_turn = in_turn
        """A program that gets a copy of each call, and so can do the work of a whole team alone."""
        self.clock = allocate(1, dtype=np.int64)
        """Which of the steps of a run this is."""
        self.bytes = 0
        self.failures: list[Exception] = []
        """What the Python functions among its calls raised."""
        self._calls: list[list[int]] = []
        self._kept: list[Any] = []
        self._addresses: dict[int, int] = {}  # By the `id` of kept arrays, since asking NumPy is slow.
        self._scratch: dict[str, Array] = {}

    def call(self, function: kernel, *arguments: Any, when: Array | None = None, shared: bool = True) -> None:
        """Add a call, which with `when` is made only if that flag is set at the time."""
        if len(arguments) != len(function.types):
            raise TypeError(f"{function.function.__name__} takes {len(function.types)} arguments")
        flag = 0 if when is None else self._word(when)
        words = [flag, function.compiled.address, *map(self._word, arguments)]
        self._add(words, shared)

    def call_python(self, function: Callable[[], None]) -> None:
        """Add a call back into Python."""
        failures = self.failures

        def guarded() -> None:
            try:
                function()
            except Exception as error:
                failures.append(error)

        callback = ctypes.CFUNCTYPE(None)(guarded)
        self._kept.append(callback)
        self._add([0, ctypes.cast(callback, ctypes.c_void_p).value or 0], shared=True)

    def _add(self, words: list[int], shared: bool) -> None:
        self._calls.append(words + [0] * (2 + MOST_PARAMETERS - len(words)))
        if shared and self.in_turn:
            self.in_turn._calls.append(self._calls[-1])

    def _word(self, argument: Any) -> int:
        if isinstance(argument, int):
            return argument
        if (known := self._addresses.get(id(argument))) is not None:
            return known
        if isinstance(argument, tuple):  # a structure
            fields = (ctypes.c_int64 * len(argument))(*map(self._word, argument))
            self._kept.append(fields)
            return ctypes.addressof(fields)
        if isinstance(argument, float):
            argument = np.array([argument], np.float32)
        self._kept.append(argument)
        return self._addresses.setdefault(id(argument), argument.ctypes.data)

    def zeros(self, *shape: int, dtype: DTypeLike = np.float32) -> Array:
        """A buffer of its own."""
        buffer = allocate(*shape, dtype=dtype)
        self.bytes += buffer.nbytes
        return buffer

    def scratch(self, name: str, *shape: int, dtype: DTypeLike = np.float32) -> Array:
        """A buffer that the next user of `name` overwrites, and so tends to be in cache."""
        size = math.prod(shape)
        if name not in self._scratch or self._scratch[name].size < size:
            self._scratch[name] = self.zeros(size, dtype=dtype)
        return self._scratch[name][:size].reshape(shape)

    @cached_property
    def run(self) -> Callable[[int], None]:
        """`run(steps)` makes all the calls, that many times over."""
        words = self._word(np.array(self._calls, np.int64)), len(self._calls), self._word(self.clock)
        interpret = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 4)(_interpret.compiled.address)
        return partial(interpret, *words)
