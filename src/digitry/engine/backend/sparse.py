"""Finding and listing the non-zeros of a matrix, so that a product can skip the rest."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from digitry.engine.backend.kernels import Floats, Ints, Longs, kernel
from digitry.engine.backend.program import Program
from digitry.engine.backend.simd import (
    LANES,
    LONG_ROW,
    Array,
    bits,
    count_bits,
    load,
    lowest_bit,
    shifted,
    splat,
    store,
    where,
)
from digitry.engine.backend.views import Matrix, Viewed

FIRST_CACHE_NUMBERS = 14_000


def sparse_below(depth: int, width: int) -> float:
    """The share of non-zeros under which skipping zeros pays, for a right operand of this shape.

    These are measured cycles. Beyond the first-level cache, fetching rows takes longer than adding them.
    """
    cached = depth * min(width, LONG_ROW * LANES) <= FIRST_CACHE_NUMBERS
    vectors, fetch = -(-width // LANES), 1.1 if cached else max(LANES / 9, 1.1)
    return 0.53 * vectors / (4.5 + fetch * vectors)


class Lists(NamedTuple):
    """A sparse matrix: for each row, its non-zero values and the right operand's row offset for each."""

    values: Floats
    offsets: Ints
    counts: Ints
    capacity: int

    @classmethod
    def scratch(cls, program: Program, name: str, rows: int, longest: int) -> "Lists":
        capacity = longest | 1  # odd, to spread the rows over the cache
        offsets = program.scratch(f"{name} offsets", rows, capacity, dtype=np.int32)
        counts = program.scratch(f"{name} counts", rows, dtype=np.int32)
        return cls(program.scratch(f"{name} values", rows, capacity), offsets, counts, capacity)


Listed = Annotated[Any, Lists]


@kernel
def _mark_along(a_at: Viewed, marks: Longs) -> None:
    a = a_at[0]
    words = (a.width + 63) // 64
    for i in range(a.height):
        for word in range(words):
            zeros, count = 0, min(a.width - 64 * word, 64)
            for k in range(0, count, LANES):
                zeros |= bits(load(a.data, a.rows[i] + a.columns[64 * word + k]) == 0) << k
            marks[i * words + word] = ~zeros & ((1 << count) - 1 if count < 64 else -1)


@kernel
def _mark_down(a_at: Viewed, marks: Longs, spill: Floats) -> None:
    """Each lane follows one row, and gathers its bits sixteen at a time as a whole number in a float."""
    a = a_at[0]
    words = (a.width + 63) // 64
    for word in range(words):
        for top in range(0, a.height, LANES):
            for part in range(4):
                first, found, bit = 64 * word + 16 * part, splat(0), splat(1)
                for k in range(first, min(first + 16, a.width)):
                    found, bit = (
                        found + where(load(a.data, a.rows[top] + a.columns[k]) == 0, 0, bit),
                        bit + bit,
                    )
                store(spill, part * LANES, found, LANES)
            for lane in range(min(LANES, a.height - top)):
                mark = np.int64(0)
                for part in range(4):
                    mark |= np.int64(spill[part * LANES + lane]) << 16 * part
                marks[(top + lane) * words + word] = mark


def mark_non_zeros(program: Program, a: Matrix) -> Array:
    """Plan a bit for each non-zero, in rows of 64-bit words. One axis of `a` must be contiguous.

    Walking such bits is several times faster than a branch, or a conditional count, for each number.
    """
    marks = program.scratch("marks", a.shape[0], -(-a.shape[1] // 64), dtype=np.int64)
    if a.columns.vectors:
        program.call(_mark_along, a, marks)
    else:
        program.call(_mark_down, a, marks, program.scratch("panel", 4, LANES))
    return marks


@kernel
def list_non_zeros(
    a_at: Viewed, marks: Longs, b_rows: Ints, lists_at: Listed, share: Floats, sparse: Longs, dense: Longs
) -> None:
    """List the non-zeros of a, unless they are too many to gain by. Those of two rows never are."""
    a, lists = a_at[0], lists_at[0]
    words, found = (a.width + 63) // 64, 0
    for word in range(a.height * words):
        found += count_bits(marks[word])
    dense[0] = found > (share[0] * a.height + 2) * a.width
    sparse[0] = 1 - dense[0]
    for i in range(a.height * sparse[0]):
        row, end = shifted(a.data, a.rows[i]), i * lists.capacity
        for word in range(words):
            left = marks[i * words + word]
            while left:
                k = 64 * word + lowest_bit(left)
                lists.values[end], lists.offsets[end] = row[a.columns[k]], b_rows[k]
                left, end = left & (left - 1), end + 1
        lists.counts[i] = end - i * lists.capacity
