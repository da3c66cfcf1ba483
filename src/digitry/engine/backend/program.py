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
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from digitry.engine.backend.kernels import Longs, address_of, deferred, inlined, kernel
from digitry.engine.backend.simd import Array, allocate, pointer_at, shifted
from digitry.engine.backend.views import Matrix

(_call,) = deferred("instructions", "call")
_NUMBER, _ADDRESS, _DISTANCE = range(3)
"""What a word is. A distance counts words from itself, and becomes an address when the table is linked."""

Kept = TypeVar("Kept")
_MATRIX = [_ADDRESS, *[_NUMBER] * 4]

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


def _as_word(number: float) -> tuple[int, ...]:
    return struct.unpack("q", struct.pack("f4x", number))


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
        """Planning spends most of its time here."""
        row, kinds, kept = [0], [_NUMBER], self._kept
        structures: list[tuple[int, Any]] = [(0, items)]
        for place, structure in structures:  # which grows as it goes
            if place:
                row[place] = len(row) - place
            if type(structure) is Matrix:
                data, rows, columns = structure.data, structure.rows, structure.columns
                row += address_of(data), rows.address, columns.address, rows.length, columns.length
                kinds += _MATRIX
                kept[id(rows)], kept[id(columns)] = rows, columns
                if not self._borrows:
                    kept[id(data)] = data
                continue
            for item in structure if isinstance(structure, tuple) else _as_word(structure):
                if isinstance(item, int):
                    row.append(item)
                    kinds.append(_NUMBER)
                elif isinstance(item, np.ndarray):
                    row.append(address_of(item))
                    kinds.append(_ADDRESS)
                    if not self._borrows or item.dtype != np.float32:
                        kept[id(item)] = item
                else:
                    structures.append((len(row), item))
                    row.append(0)
                    kinds.append(_DISTANCE)
        row[0] = len(row)
        self.words.fromlist(row)
        self.kinds.extend(kinds)

    def _keep(self, thing: Kept) -> Kept:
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
            moves, starts = array("q", bytes(8 * len(body))), sorted(moving)
            for place in np.flatnonzero(np.frombuffer(kinds, np.uint8) == _ADDRESS).tolist():
                end, item = moving[starts[bisect_right(starts, body[place]) - 1]]
                moves[place] = item * size if starts[0] <= body[place] < end else 0
            # The row is its head, the body and the moves, to which two of its arguments point.
            count = len(body)
            self.words += (
                array("q", [7 + 2 * count, 0, _repeat.address, 4, count, times, 1 + count]) + body + moves
            )
            self.kinds += (
                bytes([*[_NUMBER] * 3, _DISTANCE, _NUMBER, _NUMBER, _DISTANCE]) + kinds + bytes(count)
            )
        if rest:
            yield slice(whole.stop - rest, whole.stop)

    def zeros(self, *shape: int, dtype: DTypeLike = np.float32) -> Array:
        """A buffer of its own."""
        buffer = self._keep(allocate(*shape, dtype=dtype))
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
        return self._keep(self._scratch[name])[:size].reshape(shape)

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
