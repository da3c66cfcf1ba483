"""Kernels that work along the last axis."""

import math

from digitry.engine.backend.kernels import Floats, inlined, kernel
from digitry.engine.backend.simd import LANES, exp, load, shifted, splat, store


@inlined
def softmax_row(x: Floats, y: Floats, width: int) -> float:
    """Write the softmax of one row to y, and return log Σ eˣ."""
    top, total = x[0], 0.0
    for j in range(width):
        top = max(top, x[j])
    for j in range(0, width, LANES):
        store(y, j, exp(load(x, j) - top), width - j)
    for j in range(width):
        total += y[j]
    for j in range(0, width, LANES):
        store(y, j, load(y, j) / total, width - j)
    return top + math.log(total)


@kernel
def softmax(count: int, x: Floats, y: Floats, width: int) -> None:
    for row in range(0, count, width):
        softmax_row(shifted(x, row), shifted(y, row), width)


@kernel
def dot(count: int, a: Floats, b: Floats, out: Floats, width: int) -> None:
    for row in range(0, count, width):
        total = 0.0
        for i in range(row, row + width):
            total += a[i] * b[i]
        for i in range(row, row + width, LANES):
            store(out, i, splat(total), row + width - i)
