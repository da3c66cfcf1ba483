"""The machine-level tricks behind Rosenblatt's perceptron. Nothing here is needed to understand it.

Binary units are worked out for 512 samples at once. A unit's *plane* is 512 bits, one a sample, so a
link costs one vector instruction for all of them. Few A-units fire for any one sample, so learning
works from each sample's list of those that do.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numpy.typing import NDArray

from digitry.engine.backend.instructions import intrinsic, lowest_bit
from digitry.engine.jit import jit

Planes = NDArray[np.uint64]
Indices = NDArray[np.int32]

WORDS = 8
BLOCK = 64 * WORDS
LANES = 16
"""Rows of A–R weights are padded to a multiple of this, so that they add up as whole vectors."""
_CHUNK = 256  # units whose planes are still in the first-level cache when they are listed


def pack(on: NDArray[np.bool_]) -> Planes:
    """The planes of up to BLOCK rows of binary units."""
    padded = np.zeros((BLOCK, on.shape[1]), np.uint8)
    padded[: len(on)] = on
    octets = np.zeros((BLOCK // 8, on.shape[1]), np.uint8)
    for bit in range(8):
        octets |= padded[bit::8] * np.uint8(1 << bit)
    return np.ascontiguousarray(octets.T).view(np.uint64)


def _vector_at(builder: Any, data: Any, offset: Any, vector: Any) -> Any:
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


@intrinsic
def _all_agree(_: Any, planes: Any, links: Any, out: Any) -> tuple[Any, Callable[..., None]]:
    """out[:] = the AND of planes[link] over `links`, kept in registers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        planes, links, out = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        index = links.nitems.type
        vector = ir.VectorType(ir.IntType(64), WORDS)
        total = cgutils.alloca_once_value(builder, vector([-1] * WORDS))
        with cgutils.for_range(builder, links.nitems) as loop:
            link = builder.sext(builder.load(builder.gep(links.data, [loop.index])), index)
            plane = _vector_at(builder, planes.data, builder.mul(link, index(WORDS)), vector)
            builder.store(builder.and_(builder.load(total), builder.load(plane, align=8)), total)
        builder.store(builder.load(total), _vector_at(builder, out.data, index(0), vector), align=8)

    return types.void(planes, links, out), generate


@intrinsic
def _add_rows(_: Any, table: Any, rows: Any, out: Any) -> tuple[Any, Callable[..., None]]:
    """out[:] = the sum of table[row] over `rows`, LANES columns at a time, widened to 32 bits."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        table, rows, out = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        index = rows.nitems.type
        narrow, wide = (ir.VectorType(ir.IntType(bits), LANES) for bits in (16, 32))
        with cgutils.for_range_slice(builder, index(0), out.nitems, index(LANES)) as (column, _):
            total = cgutils.alloca_once_value(builder, wide([0] * LANES))
            with cgutils.for_range(builder, rows.nitems) as loop:
                row = builder.sext(builder.load(builder.gep(rows.data, [loop.index])), index)
                offset = builder.add(builder.mul(row, out.nitems), column)
                values = builder.load(_vector_at(builder, table.data, offset, narrow), align=2)
                builder.store(builder.add(builder.load(total), builder.sext(values, wide)), total)
            builder.store(builder.load(total), _vector_at(builder, out.data, column, wide), align=4)

    return types.void(table, rows, out), generate


@jit
def add_rows(table: NDArray[np.int16], rows: Indices, out: NDArray[np.int32]) -> None:
    """`out[:] = table[rows].sum(axis=0)`, for a table whose width is a multiple of LANES."""
    _add_rows(table, rows, out)


def with_complements(planes: Planes) -> Planes:
    """Plane i says "unit i is on", and plane len(planes) + i says "unit i is off"."""
    both = aligned_zeros((2 * len(planes), WORDS), np.uint64)
    return np.concatenate([planes, ~planes], out=both)


def aligned_zeros(shape: tuple[int, int], dtype: type) -> NDArray[Any]:
    """A table that starts on a cache line, so that no row straddles two more than it must."""
    size = shape[0] * shape[1] * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


@jit
def fire(planes: Planes, links: Indices, slack: Indices, out: Planes) -> None:
    """A unit's plane has a bit set where all but at most `slack` of the planes that it links to have."""
    missed = np.empty((links.shape[1] + 1, WORDS), np.uint64)
    for unit in range(len(links)):
        allowed = slack[unit]
        if allowed == 0:
            _all_agree(planes, links[unit], out[unit])
            continue
        # missed[k] marks the samples for which more than k links have disagreed so far.
        missed[: allowed + 1] = 0
        for link in links[unit]:
            for k in range(allowed, 0, -1):
                for word in range(WORDS):
                    missed[k, word] |= missed[k - 1, word] & ~planes[link, word]
            for word in range(WORDS):
                missed[0, word] |= ~planes[link, word]
        for word in range(WORDS):
            out[unit, word] = ~missed[allowed, word]


@jit
def list_firing(planes: Planes, links: Indices, slack: Indices, room: int) -> tuple[Indices, Indices]:
    """Like `fire`, but as lists: sample i fires the units `lists[i, :counts[i]]`.

    `room` is a guess at the longest list.
    """
    lists = np.empty((BLOCK, room | LANES), np.int32)
    counts = np.zeros(BLOCK, np.int32)
    fired = np.empty((_CHUNK, WORDS), np.uint64)
    words = fired.reshape(-1)
    pending = np.empty(len(words), np.uint32)
    one = np.uint64(1)
    for first in range(0, len(links), _CHUNK):
        units = min(_CHUNK, len(links) - first)
        if counts.max() + units > lists.shape[1]:
            roomier = np.empty((BLOCK, (2 * lists.shape[1] + units) | LANES), np.int32)
            roomier[:, : lists.shape[1]] = lists
            lists = roomier
        fire(planes, links[first : first + units], slack[first : first + units], fired)
        # Which words hold a bit is unpredictable, so both loops count instead of branching.
        waiting = np.uint64(0)
        for at in range(units * WORDS):
            pending[waiting] = at
            waiting += np.uint64(words[at] != 0)
        while waiting:
            still = np.uint64(0)
            for i in range(waiting):
                place = np.uint64(pending[i])
                word = words[place]
                sample = place % np.uint64(WORDS) * np.uint64(64) + np.uint64(lowest_bit(np.int64(word)))
                lists[sample, np.uint32(counts[sample])] = first + np.int64(place // np.uint64(WORDS))
                counts[sample] += 1
                word &= word - one
                words[place] = word
                pending[still] = place
                still += np.uint64(word != 0)
            waiting = still
    return lists, counts
