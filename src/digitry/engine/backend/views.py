"""A matrix as data and two tables of offsets: element (i, j) is data[rows[i] + columns[j]].

Transposes, convolution patches and a repeated bias are only different tables, so one product serves them all.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from digitry.engine.backend.kernels import Floats, Ints
from digitry.engine.backend.simd import LANES, Array, allocate
from digitry.errors import DigitryError


class View(NamedTuple):
    """A matrix as kernels see it."""

    data: Floats
    rows: Ints
    columns: Ints
    height: int
    width: int


Viewed = Annotated[Any, View]
_ZEROS = allocate(LANES)


class Axis(NamedTuple):
    """The offsets of a matrix's rows or columns."""

    offsets: Array
    address: int
    length: int
    vectors: bool
    """Whether each run of LANES offsets is contiguous."""
    unbroken: bool = False
    """Whether they all are."""

    def part(self, rows: slice) -> "Axis":
        offsets, start = self.offsets[rows], rows.indices(self.length)[0]
        return Axis(offsets, self.address + 4 * start, len(offsets), self.unbroken, self.unbroken)


def axis(shape: tuple[int, ...], strides: tuple[int, ...]) -> Axis:
    """Strides are in bytes. Only small tables are remembered, since pictures come in ever new shapes."""
    return (_remembered if math.prod(shape) <= 2048 else _axis)(shape, strides)


def _axis(shape: tuple[int, ...], strides: tuple[int, ...]) -> Axis:
    runs: list[tuple[int, int]] = []  # Each is a count and a step, from the innermost out.
    for count, stride in zip(reversed(shape), reversed(strides), strict=True):
        if runs and stride // 4 == math.prod(runs[-1]):
            runs[-1] = runs[-1][0] * count, runs[-1][1]
        elif count != 1:
            runs.append((count, stride // 4))
    if sum(abs((count - 1) * step) for count, step in runs) >= 2**31:
        raise DigitryError("a batch is too large for this network; use smaller pictures or batches")
    (length, step), *outer = runs or [(1, 1)]
    offsets = _multiples(step, length)
    for count, stride in outer:
        offsets = (_multiples(stride, count)[:, None] + offsets).ravel()
    vectors = step == 1 and (not outer or length % LANES == 0)
    return Axis(offsets, offsets.ctypes.data, len(offsets), vectors, vectors and not outer)


_remembered = lru_cache(maxsize=512)(_axis)
_longest: WeakValueDictionary[int, Array] = WeakValueDictionary()


def _multiples(step: int, count: int) -> Array:
    """0, step, 2·step…, from a table that all plans share for as long as any needs it."""
    table = _longest.get(step)
    if table is None or len(table) < count:
        table = _longest[step] = np.arange(count, dtype=np.int32) * np.int32(step)
    return table[:count]


@dataclass(slots=True)
class Matrix:
    data: Array
    rows: Axis
    columns: Axis

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows.length, self.columns.length

    @property
    def T(self) -> "Matrix":
        return Matrix(self.data, self.columns, self.rows)

    def __getitem__(self, rows: slice) -> "Matrix":
        return Matrix(self.data, self.rows.part(rows), self.columns)


def matrix(array: Array, column_axes: int = 1) -> Matrix:
    """Any NumPy view as a matrix: its last `column_axes` axes make the columns, and the others the rows."""
    split = array.ndim - column_axes
    shape, strides = array.shape, array.strides
    return Matrix(array, axis(shape[:split], strides[:split]), axis(shape[split:], strides[split:]))


def repeated(row: Array, height: int) -> Matrix:
    return Matrix(row, axis((height,), (0,)), matrix(row).columns)


def zeros_like(other: Matrix) -> Matrix:
    rows, columns = (axis((side,), (0,)) for side in other.shape)
    return Matrix(_ZEROS, rows, columns._replace(vectors=True))
