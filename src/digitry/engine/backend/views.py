"""A matrix as data and two tables of offsets: element (i, j) is data[rows[i] + columns[j]].

Transposes, convolution patches and a repeated bias are only different tables, so one product serves them all.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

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
    vectors: bool
    """Whether each run of LANES offsets is contiguous."""
    unbroken: bool = False
    """Whether they all are."""


@lru_cache(maxsize=1024)
def axis(shape: tuple[int, ...], strides: tuple[int, ...]) -> Axis:
    offsets, run, unbroken = np.zeros(1, np.int64), 1, True
    for count, stride in zip(reversed(shape), reversed(strides), strict=True):
        offsets = (np.arange(count)[:, None] * (stride // 4) + offsets).ravel()
        unbroken = unbroken and (count == 1 or stride == 4 * run)
        run *= count if unbroken else 1
    if np.abs(offsets).max(initial=0) >= 2**31:
        raise DigitryError("a batch is too large for this network; use smaller pictures or batches")
    return Axis(offsets.astype(np.int32), unbroken or run % LANES == 0, unbroken)


@dataclass(slots=True)
class Matrix:
    data: Array
    rows: Axis
    columns: Axis

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows.offsets), len(self.columns.offsets)

    @property
    def T(self) -> "Matrix":
        return Matrix(self.data, self.columns, self.rows)

    def __getitem__(self, rows: slice) -> "Matrix":
        return Matrix(self.data, Axis(self.rows.offsets[rows], *[self.rows.unbroken] * 2), self.columns)

    @property
    def view(self) -> View:
        return View(self.data, self.rows.offsets, self.columns.offsets, *self.shape)


def matrix(array: Array, column_axes: int = 1) -> Matrix:
    """Any NumPy view as a matrix: its last `column_axes` axes make the columns, and the others the rows."""
    split = array.ndim - column_axes
    shape, strides = array.shape, array.strides
    return Matrix(array, axis(shape[:split], strides[:split]), axis(shape[split:], strides[split:]))


def repeated(row: Array, height: int) -> Matrix:
    return Matrix(row, axis((height,), (0,)), matrix(row).columns)


def zeros_like(other: Matrix) -> Matrix:
    rows, columns = (axis((side,), (0,)) for side in other.shape)
    return Matrix(_ZEROS, rows, Axis(columns.offsets, vectors=True))
