"""Programs: tables of kernel calls that a thread runs without coming back to Python.

Layers plan their calls once for each shape of batch. After that a step costs no dispatch, needs no
GIL, and thousands of steps can run in one go. Only the kernels that a program names are compiled.

A call is a row of 64-bit words: its length, the address of its flag, that of its kernel, the arguments,
and then the structures and floats that those point to.
"""

import ctypes
import math
import struct
from array import array
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from digitry.engine.backend.kernels import Longs, deferred, inlined, kernel
from digitry.engine.backend.simd import Array, allocate, pointer_at, shifted
from digitry.engine.backend.views import Matrix

(_call,) = deferred("instructions", "call")
_NUMBER, _ADDRESS, _DISTANCE = range(3)
"""What a word is. A distance counts words from itself, and becomes an address when the table is linked."""

Moving = dict[int, tuple[int, int]]
"""Arrays whose items a loop runs through. By their first address: their end, and the bytes of an item."""


@inlined
def _make_call(row: Longs) -> None:
    if row[1] == 0 or pointer_at(row[1], row)[0]:
        _call(shifted(row, 2))


@kernel
def interpret(calls: Longs, end: int, clock: Longs, steps: Longs, halt: Longs) -> None:
    """Make all the calls for each step from steps[0] to before steps[1]."""
    for step in range(steps[0], steps[1]):
        clock[0], at = step, 0
        while at < end and not halt[0]:
            _make_call(shifted(calls, at))
            at += calls[at]


@kernel
def _repeat(calls: Longs, end: int, times: int, moves: Longs) -> None:
    for _ in range(times):
        at = 0
        while at < end:
            _make_call(shifted(calls, at))
            at += calls[at]
        for word in range(end):
            calls[word] += moves[word]
    for word in range(end):
        calls[word] -= times * moves[word]


class Program:
    """One thread's calls, with the buffers that they use."""

    def __init__(self, scratch: dict[str, Array] | None = None) -> None:
        """With the `scratch` of a workspace, the arrays of floats that it is given must outlive it."""
        self.clock = allocate(1, dtype=np.int64)
        """Which of the steps of a run this is."""
        self.words, self.kinds = array("q"), bytearray()
        self.bytes = 0
        self._borrows, self._scratch = scratch is not None, {} if scratch is None else scratch
        self._kept: dict[int, Any] = {}

    def call(self, function: kernel, *arguments: Any, when: Array | None = None) -> None:
        """Add a call, which with `when` is made only if that flag is set at the time."""
        if len(arguments) != function.parameters:
            raise TypeError(f"{function.function.__name__} takes {function.parameters} arguments")
        self._add_row(0 if when is None else when, function.address, *arguments)

    def call_python(self, function: Callable[[], None]) -> None:
        """Add a call back into Python."""
        callback = self._keep(ctypes.CFUNCTYPE(None)(function))
        self._add_row(0, ctypes.cast(callback, ctypes.c_void_p).value)

    def _add_row(self, *items: Any) -> None:
        start = len(self.words)
        self._add((0, *items))
        self.words[start] = len(self.words) - start

    def _add(self, items: Sequence[Any]) -> None:
        words, kinds, pointed_to = self.words, self.kinds, []
        for item in items:
            if isinstance(item, int):
                words.append(item)
                kinds.append(_NUMBER)
            elif isinstance(item, np.ndarray):
                words.append(item.ctypes.data)
                kinds.append(_ADDRESS)
                if not self._borrows or item.dtype != np.float32:
                    self._kept[id(item)] = item
            else:
                pointed_to.append((len(words), item))
                words.append(0)
                kinds.append(_DISTANCE)
        for place, item in pointed_to:
            words[place] = len(words) - place
            if isinstance(item, Matrix):
                rows, columns = self._keep(item.rows), self._keep(item.columns)
                self._add((item.data, rows.address, columns.address, rows.length, columns.length))
            else:
                self._add(item if isinstance(item, tuple) else struct.unpack("q", struct.pack("f4x", item)))

    def _keep(self, thing: Any) -> Any:
        self._kept[id(thing)] = thing
        return thing

    def in_parts(self, whole: slice, size: int, moving: Moving) -> Iterator[slice]:
        """Like a loop over `whole` in parts of `size`, but only the first part and a short last are planned.

        The calls for the first are made again for the others, with the addresses in `moving` moved on.
        """
        times, rest = divmod(whole.stop - whole.start, size)
        start = len(self.words)
        if times:
            yield slice(whole.start, whole.start + size)
        if times > 1:
            body, kinds = self.words[start:], self.kinds[start:]
            del self.words[start:], self.kinds[start:]
            moves = [0] * len(body)
            for place in (place for place, kind in enumerate(kinds) if kind == _ADDRESS):
                for first, (end, item) in moving.items():
                    if first <= body[place] < end:
                        moves[place] = item * size
            self._add_row(0, _repeat.address, tuple(body), len(body), times, tuple(moves))
            body_at = len(self.words) - 2 * len(body)
            self.kinds[body_at : body_at + len(body)] = kinds
        if rest:
            yield slice(whole.stop - rest, whole.stop)

    def zeros(self, *shape: int, dtype: DTypeLike = np.float32) -> Array:
        """A buffer of its own."""
        buffer: Array = self._keep(allocate(*shape, dtype=dtype))
        self.bytes += buffer.nbytes
        return buffer

    def scratch(self, name: str, *shape: int, dtype: DTypeLike = np.float32) -> Array:
        """A buffer that the next user of `name` overwrites, and so tends to be in cache."""
        size = math.prod(shape)
        if name not in self._scratch or self._scratch[name].size < size:
            # Earlier calls keep the smaller one, so a buffer that many plans share grows in doublings.
            room = 1 << size.bit_length() if self._borrows else size
            self._scratch[name] = allocate(room, dtype=dtype)
            self.bytes += 0 if self._borrows else self._scratch[name].nbytes
        buffer: Array = self._keep(self._scratch[name])
        return buffer[:size].reshape(shape)

    def footprint(self) -> int:
        """The bytes of its buffers, its calls and their tables of offsets."""
        tables = sum(4 * getattr(thing, "length", 0) for thing in self._kept.values())
        return self.bytes + 17 * len(self.words) + tables


def linked(parts: Sequence[tuple[Program, slice]]) -> Array:
    """These rows of these programs as one table that is ready to run."""
    table = np.frombuffer(bytearray().join(program.words[rows] for program, rows in parts), np.int64)
    kinds = np.frombuffer(b"".join(program.kinds[rows] for program, rows in parts), np.uint8)
    (places,) = np.nonzero(kinds == _DISTANCE)
    table[places] = table.ctypes.data + 8 * (places + table[places])
    return table
