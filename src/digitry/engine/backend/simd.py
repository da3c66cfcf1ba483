"""Explicit SIMD: buffers for kernels, and the words in which they compute on vectors of the host's width.

A load may read up to one vector past the numbers that count, and `allocate` leaves room for that.
A store never writes past them.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from digitry.engine.backend.kernels import LANES as LANES
from digitry.engine.backend.kernels import address_of, deferred, inlined

Array = NDArray[Any]

load, store, splat, where = deferred("instructions", "load", "store", "splat", "where")
sqrt, magnitude, _as_exponent = deferred("instructions", "sqrt", "magnitude", "as_exponent")
bits, lowest_bit, count_bits = deferred("instructions", "bits", "lowest_bit", "count_bits")
lane_sum, lane_max = deferred("instructions", "lane_sum", "lane_max")
first_lane, first_lanes, prefetch = deferred("instructions", "first_lane", "first_lanes", "prefetch")
pointer_at, shifted, distance = deferred("instructions", "pointer_at", "shifted", "distance")

# The largest tiles of a product that fit each register file.
TILE_ROWS, TILE_VECTORS = {16: (8, 2), 8: (6, 2), 4: (6, 4)}[LANES]
TILE_WIDTH = TILE_VECTORS * LANES
NARROW_ROWS, LOW_ROWS = 8, 4
LONG_ROW, SHORT_ROW = 9, 3


def allocate(*shape: int, dtype: DTypeLike = np.float32) -> Array:
    """Zeros that start on a cache line and have a spare line after them."""
    size = math.prod(shape)
    block = np.zeros(size + 32, dtype)
    start = -address_of(block) % 64 // block.itemsize
    return block[start : start + size].reshape(shape)


def aligned(values: Array) -> Array:
    """A float32 copy of `values` that kernels may read."""
    copy = allocate(*values.shape)
    copy[...] = values
    return copy


@inlined
def exp(x: Any) -> Any:
    """eˣ = 2ⁿ·eʳ, with n whole and r small enough for a Taylor series. Saturates beyond ±60."""
    x = where(x > 60.0, 60.0, where(x < -60.0, -60.0, x))
    rounder = 1.5 * 2**23 + 127  # adding it leaves n + 127 in the lowest bits
    moved = x * 1.4426950408889634 + rounder
    n = moved - rounder
    r = x - n * 0.693359375 + n * 2.12194440e-4  # ln 2 in two parts, so that the first product is exact
    series = 1.0 + r * (1.0 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    return series * _as_exponent(moved)
