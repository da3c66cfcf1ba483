"""Convolution with a quarter of the multiplications, for kernels of 3×3 (Lavin and Gray, 2016).

Four neighbouring outputs take six inputs d and three weights g, and plainly twelve multiplications.
They are also Aᵀ[(G·g) ⊙ (Bᵀ·d)], which takes six. Done across and down, a tile of 4×4 outputs takes 36
in place of 144. Each of those terms becomes a matrix product over the input's channels.
Six inputs also make two outputs of five weights, so kernels of 5×5 take 36 in place of 100.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from typing import Annotated, Any, NamedTuple

import numpy as np

from digitry.engine.backend.copies import clear, copy
from digitry.engine.backend.gemm import Matrices, stacked_product
from digitry.engine.backend.kernels import Deferred, Floats, Ints, Longs, compiler, inlined, kernel
from digitry.engine.backend.plan import Shape
from digitry.engine.backend.program import Program
from digitry.engine.backend.simd import LANES, Array, distance, shifted
from digitry.engine.backend.sliding import Pair, Plain, Window
from digitry.engine.backend.tensor import Finish
from digitry.engine.backend.views import Viewed, matrix, repeated

BLOCK_TILES = 48
"""The terms of this many tiles stay in cache from one kernel to the next."""

# From the points 0, ±1, ±2 and ∞.
_POINTS, _SCALES = np.array([0, 1, -1, 2, -2]), np.array([6, -4, -4, 1, 1, 24]) / 24
_B_T = np.array(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ]
)


def _powers(count: int) -> Array:
    """A polynomial's values at the six points, from its `count` coefficients."""
    return np.vstack([_POINTS[:, None] ** np.arange(count), np.eye(count)[-1]])


class _Pictures(NamedTuple):
    """Pictures with their strides, as tiles see them: from `top` and `left` outside, and with gaps."""

    data: Floats
    each: int
    down: int
    across: int
    height: int
    width: int
    top: int
    left: int
    lower: int
    further: int
    outside: Floats
    """Stands for every pixel beyond the edges."""


Pictured = Annotated[Any, _Pictures]


@inlined
def _pattern(p: _Pictures, tall: int, wide: int, places: Longs) -> None:
    for i in range(tall):
        for j in range(wide):
            places[i * wide + j] = i * p.lower * p.down + j * p.further * p.across


@inlined
def _tile(p: _Pictures, corner: Ints, tall: int, wide: int, places: Longs) -> tuple[Floats, Longs]:
    """A tile's first pixel and the offsets of all its pixels, given their `_pattern` and room after it."""
    y, x = corner[1] - p.top, corner[2] - p.left
    start = shifted(p.data, corner[0] * p.each + y * p.down + x * p.across)
    if y >= 0 and x >= 0 and y + (tall - 1) * p.lower < p.height and x + (wide - 1) * p.further < p.width:
        return start, places
    own, away = shifted(places, 36), distance(start, p.outside)
    for i in range(tall):
        row_inside = np.uint64(y + i * p.lower) < np.uint64(p.height)
        for j in range(wide):
            inside = row_inside & (np.uint64(x + j * p.further) < np.uint64(p.width))
            own[i * wide + j] = places[i * wide + j] if inside else away
    return start, own


@kernel
def _list_corners(
    corners: Ints, count: int, height: int, width: int, tall: int, wide: int, lower: int, further: int
) -> None:
    """Each tile's picture, row and column. With dilation, tiles interleave."""
    at = 0
    for n in range(count):
        for top in range(0, height, tall * lower):
            for y in range(top, min(top + lower, height)):
                for left in range(0, width, wide * further):
                    for x in range(left, min(left + further, width)):
                        corners[at], corners[at + 1], corners[at + 2] = n, y, x
                        at += 3


@cache
def _mixing(name: str, size: Pair) -> kernel:
    """From tiles to terms, or for "outputs" and "gradient" from terms to tiles."""
    g, a = _powers(size[1]) * _SCALES[:, None], _powers(7 - size[1])
    mixes = {"inputs": _B_T, "kernels": g, "deltas": a, "outputs": a.T, "gradient": g.T}[name]
    square, inward = size[0] > 1, len(mixes) == 6
    mix: Any = Deferred(lambda: compiler("instructions").mixer(mixes, square, inward))
    wide = mixes.shape[1] if inward else len(mixes)
    tall = wide if square else 1

    def _to_terms(pictures: Pictured, corners: Ints, terms_at: Viewed, step: int, places: Longs) -> None:
        p, terms = pictures[0], terms_at[0]
        _pattern(p, tall, wide, places)
        for tile in range(terms.height):
            start, offsets = _tile(p, shifted(corners, 3 * tile), tall, wide, places)
            for c in range(0, terms.width, LANES):
                term = shifted(terms.data, terms.rows[tile] + terms.columns[c])
                mix(shifted(start, c), offsets, term, step, 0, start, offsets)

    def _from_terms(
        pictures: Pictured,
        corners: Ints,
        terms_at: Viewed,
        step: int,
        places: Longs,
        floor: Floats,
        added: Pictured,
    ) -> None:
        p, also, terms, least = pictures[0], added[0], terms_at[0], floor[0]
        _pattern(p, tall, wide, places)
        _pattern(also, tall, wide, shifted(places, 72))
        for tile in range(terms.height):
            start, offsets = _tile(p, shifted(corners, 3 * tile), tall, wide, places)
            other, others = _tile(also, shifted(corners, 3 * tile), tall, wide, shifted(places, 72))
            for c in range(0, terms.width, LANES):
                term = shifted(terms.data, terms.rows[tile] + terms.columns[c])
                mix(shifted(start, c), offsets, term, step, least, shifted(other, c), others)

    return kernel(_to_terms if inward else _from_terms, f"_{name}_{1 + square}_{wide}")


@lru_cache(maxsize=256)
def _tile_count(places: Pair, tile: Pair, gaps: Pair) -> int:
    sides = zip(places, tile, gaps, strict=True)
    return math.prod(side // (size * gap) * gap + min(side % (size * gap), gap) for side, size, gap in sides)


class Winograd(Plain):
    """For kernels of 3×3, 5×5 or 1×3, and channels that fill whole vectors."""

    def __init__(self, window: Window, inputs: int, outputs: int) -> None:
        super().__init__(window)
        self.channels = inputs, outputs
        self.size, square = window.size, window.size[0] > 1
        self.gaps = window.gaps if square else (1, window.gaps[1])
        self.tile, self.terms = (7 - self.size[0] if square else 1, 7 - self.size[1]), 36 if square else 6

    def tiles(self, places: Shape) -> int:
        return _tile_count(places[:2], self.tile, self.gaps)

    def pays(self, shape: Shape) -> bool:
        """Whether it can give an output of `shape`, and saves more than its mixing and overhang cost."""
        channels = all(count >= 16 and count % LANES == 0 for count in self.channels)
        if self.size not in ((3, 3), (1, 3), (5, 5)) or not channels:
            return False
        terms = self.tiles(shape) * self.terms
        return terms * (1 + sum(8 / count for count in self.channels)) < 0.9 * math.prod(
            (*shape[:2], *self.size)
        )

    def group(self, places: Shape) -> int:
        return max(BLOCK_TILES // self.tiles(places), 1)

    def _mix(
        self,
        program: Program,
        name: str,
        pictures: Array,
        corners: Array,
        terms: Matrices,
        finish: Finish = Finish(),  # noqa: B008 (immutable)
    ) -> None:
        channels = pictures.shape[3]
        if terms.first.shape != (len(corners), channels) or pictures.strides[3] != 4:
            raise ValueError(
                f"{len(corners)} tiles of {pictures.shape} cannot be mixed into {terms.first.shape}"
            )
        (top, _), (left, _) = self.window.margins if name == "inputs" else ((0, 0), (0, 0))
        view = top, left, *((1, 1) if name in ("kernels", "gradient") else self.gaps)
        strides = each, down, across = tuple(stride // 4 for stride in pictures.strides[:3])
        zeros, places = program.scratch("zeros", channels), program.scratch("places", 144, dtype=np.int64)
        inward = name in ("inputs", "kernels", "deltas")
        outside = zeros if inward else program.scratch("discarded", channels)
        seen = pictures, each, down, across, *pictures.shape[1:3], *view, outside
        arguments: tuple[Any, ...] = seen, corners, terms.first, terms.step, places
        if not inward:
            also = (
                (zeros, 0, 0, 0, 2**31, 2**31)
                if finish.also is None
                else (finish.also, *strides, *pictures.shape[1:3])
            )
            arguments += finish.floor, (*also, *view, zeros)
        program.call(_mixing(name, self.size), *arguments)

    def _corners(self, program: Program, count: int, places: Shape) -> Array:
        corners = program.scratch("corners", count * self.tiles(places), 3, dtype=np.int32)
        program.call(_list_corners, corners, count, *places[:2], *self.tile, *self.gaps)
        return corners

    def _blocks(self, program: Program, pictures: Array) -> Iterator[Array]:
        """The corners of the tiles that cover `pictures`, a block at a time."""
        corners = self._corners(program, len(pictures), pictures.shape[1:])
        size, start = BLOCK_TILES if len(corners) > 1.5 * BLOCK_TILES else len(corners), corners.ctypes.data
        for block in program.in_parts(slice(0, len(corners)), size, {start: (start + corners.nbytes, 12)}):
            yield corners[block]

    def _terms(
        self, program: Program, name: str, tiles: int, channels: int, packed: bool = False
    ) -> Matrices:
        return Matrices.within(partial(program.scratch, name), self.terms, tiles, channels, packed=packed)

    def _mix_kernels(self, program: Program, name: str, weights: Array, terms: Matrices) -> None:
        """Each input channel's kernels are like a picture of one tile."""
        corners = self._corners(program, weights.shape[2], (1, 1))
        self._mix(program, name, weights.transpose(2, 0, 1, 3), corners, terms)

    def arranged(
        self, program: Program, weights: Array, biases: Array | None = None
    ) -> tuple[Matrices, Array]:
        if weights.strides[3] != 4:
            weights = super().arranged(program, weights)[0].data
        kernels = Matrices.within(program.zeros, self.terms, *weights.shape[2:], packed=True)
        self._mix_kernels(program, "kernels", weights, kernels)
        starts = program.zeros(self.terms, weights.shape[3])
        if biases is not None:  # The second term of the second row enters every output once.
            copy(program, matrix(biases), matrix(starts[7 if self.terms == 36 else 1]))
        return kernels, starts

    def convolve(self, program: Program, x: Array, arranged: Any, out: Array, finish: Finish) -> None:
        kernels, starts = arranged
        for corners in self._blocks(program, out):
            inputs = self._terms(program, "input terms", len(corners), x.shape[3])
            sums = self._terms(program, "output terms", len(corners), out.shape[3])
            self._mix(program, "inputs", x, corners, inputs)
            stacked_product(
                program, inputs, kernels, sums, Matrices(repeated(starts[0], len(corners)), out.shape[3])
            )
            self._mix(program, "outputs", out, corners, sums, finish)

    def gradient(
        self, program: Program, out: Array
    ) -> tuple[Callable[[Array, Array], None], Callable[[], None]]:
        sums = self._terms(program, "gradient terms", *out.shape[2:])
        clear(program, matrix(sums.first.data))

        def add(x: Array, delta: Array) -> None:
            for corners in self._blocks(program, delta):
                inputs = self._terms(program, "input terms", len(corners), x.shape[3])
                deltas = self._terms(program, "output terms", len(corners), delta.shape[3], packed=True)
                self._mix(program, "inputs", x, corners, inputs)
                self._mix(program, "deltas", delta, corners, deltas)
                stacked_product(program, Matrices(inputs.first.T, inputs.step), deltas, sums, sums)

        return add, partial(self._mix_kernels, program, "gradient", out, sums)
