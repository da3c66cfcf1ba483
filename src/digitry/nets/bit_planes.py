"""The machine-level tricks behind Rosenblatt's perceptron. Nothing here is needed to understand it.

Binary units are worked out for 512 samples at once. A unit's *plane* is 512 bits, one a sample, so a
link costs one vector instruction for all of them. Few A-units fire for any one sample, so learning
works from each sample's list of those that do.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from digitry.engine.backend.kernels import Deferred, compiler
from digitry.engine.backend.simd import lowest_bit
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


# Each keeps its result in registers while it runs through the rows.
_and_planes: Any = Deferred(lambda: compiler("tiles").folding_tile("and_", -1, 64, 64, WORDS))
_add_lanes: Any = Deferred(lambda: compiler("tiles").folding_tile("add", 0, 16, 32, LANES))


@jit
def add_rows(table: NDArray[np.int16], rows: Indices, out: NDArray[np.int32]) -> None:
    """`out[:] = table[rows].sum(axis=0)`, for a table whose width is a multiple of LANES."""
    weights, sums = np.int64(table.ctypes.data), np.int64(out.ctypes.data)
    for column in range(0, len(out), LANES):
        _add_lanes(weights + 2 * column, 2 * len(out), rows.ctypes.data, len(rows), sums + 4 * column)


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
            _and_planes(
                planes.ctypes.data, 8 * WORDS, links[unit].ctypes.data, links.shape[1], out[unit].ctypes.data
            )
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
