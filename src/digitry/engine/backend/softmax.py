"""Kernels that work along the last axis."""

from typing import Any

from digitry.engine.backend.kernels import Floats, inlined, kernel
from digitry.engine.backend.simd import (
    LANES,
    exp,
    first_lanes,
    lane_max,
    lane_sum,
    load,
    shifted,
    splat,
    store,
    where,
)


@inlined
def exponents(x: Floats, width: int) -> tuple[Any, Any]:
    """A row's greatest x, and Σ e^(x − that), each in every lane."""
    top, total = splat(x[0]), splat(0)
    for j in range(0, width, LANES):
        value = where(first_lanes(width - j), load(x, j), top)
        top = where(value > top, value, top)
    top = lane_max(top)
    for j in range(0, width, LANES):
        total = total + where(first_lanes(width - j), exp(load(x, j) - top), 0)
    return top, lane_sum(total)


@inlined
def softmax_row(x: Floats, y: Floats, width: int) -> None:
    top, total = exponents(x, width)
    for j in range(0, width, LANES):
        store(y, j, exp(load(x, j) - top) / total, width - j)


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
