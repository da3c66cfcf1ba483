"""Programs: lists of kernel calls that a thread runs without coming back to Python.

Layers plan their calls once for each shape of batch. After that a step costs no dispatch, needs no
GIL, and thousands of steps can run in one go. Only the kernels that a program names are compiled.
"""

import ctypes
import math
from array import array
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from digitry.engine.backend.kernels import Longs, deferred, kernel
from digitry.engine.backend.simd import Array, allocate, pointer_at, shifted

(_call,) = deferred("instructions", "call")


@kernel
def _interpret(calls: Longs, end: int, clock: Longs) -> None:
    """A call is a row: its length, the address of its flag, that of its kernel, and the arguments."""
    for step in range(clock[1]):
        clock[0], at = step, 0
        while at < end:
            row = shifted(calls, at)
            if row[1] == 0 or pointer_at(row[1], calls)[0]:
                _call(shifted(row, 2))
            at += row[0]


class Program:
    """One thread's calls, with the buffers that they use."""

    def __init__(self, in_turn: "Program | None" = None) -> None:
        self.in_turn = in_turn
        """A program that gets a copy of each call, and so can do the work of a whole team alone."""
        self.clock = allocate(2, dtype=np.int64)
        """Which of the steps of a run this is, and how many there are."""
        self.bytes = 0
        self.failures: list[Exception] = []
        """What the Python functions among its calls raised."""
        self._calls = array("q")
        self._kept: list[Any] = []
        self._addresses: dict[int, int] = {}  # By the `id` of kept arrays, since asking NumPy is slow.
        self._structures: dict[tuple[int, ...], array[int]] = {}
        self._scratch: dict[str, Array] = {}
        self._shaped: dict[tuple[str, tuple[int, ...]], Array] = {}

    def call(self, function: kernel, *arguments: Any, when: Array | None = None, shared: bool = True) -> None:
        """Add a call, which with `when` is made only if that flag is set at the time."""
        if len(arguments) != function.parameters:
            raise TypeError(f"{function.function.__name__} takes {function.parameters} arguments")
        flag = 0 if when is None else self._word(when)
        words = [flag, function.address, *map(self._word, arguments)]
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
        for program in (self, self.in_turn) if shared and self.in_turn else (self,):
            program._calls.extend([1 + len(words), *words])

    def _word(self, argument: Any) -> int:
        if isinstance(argument, int):
            return argument
        if (known := self._addresses.get(id(argument))) is not None:
            return known
        if isinstance(argument, tuple):
            words = tuple(map(self._word, argument))
            if words not in self._structures:
                self._structures[words] = array("q", words)
            return self._structures[words].buffer_info()[0]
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
        if (name, shape) not in self._shaped:
            size = math.prod(shape)
            if name not in self._scratch or self._scratch[name].size < size:
                self._scratch[name] = self.zeros(size, dtype=dtype)
            self._shaped[name, shape] = self._scratch[name][:size].reshape(shape)
        return self._shaped[name, shape]

    def run(self, steps: int) -> None:
        """Make all the calls, that many times over."""
        self.clock[1] = steps
        self._interpreter()

    @cached_property
    def _interpreter(self) -> Callable[[], None]:
        return _interpret.bound(*self._calls.buffer_info(), self.clock)
