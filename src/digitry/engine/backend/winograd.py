"""Convolution with a quarter of the multiplications, for kernels of 3×3 (Lavin and Gray, 2016).

Four neighbouring outputs take six inputs d and three weights g, and plainly twelve multiplications.
They are also Aᵀ[(G·g) ⊙ (Bᵀ·d)], which takes six. Done across and down, a tile of 4×4 outputs takes 36
in place of 144. Each of those terms becomes a matrix product over the input's channels.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from digitry.engine.backend.copies import clear, copy
from digitry.engine.backend.gemm import Matrices, stacked_product
from digitry.engine.backend.kernels import Deferred, compiler, kernel
from digitry.engine.backend.plan import Shape
from digitry.engine.backend.program import Program
from digitry.engine.backend.simd import LANES, Array, shifted
from digitry.engine.backend.sliding import Plain
from digitry.engine.backend.views import Matrix, Viewed, axis, matrix, repeated

BLOCK_TILES = 48
"""The terms of this many tiles stay in cache from one kernel to the next."""

# F(4, 3) from the points 0, ±1, ±2 and ∞.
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
_G = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_A_T = np.array([[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]])


def _mixing(name: str, mixes: Array, square: bool) -> kernel:
    mix: Any = Deferred(lambda: compiler("instructions").mixer(mixes, square))

    def _mix(source_at: Viewed, down: int, across: int, target_at: Viewed, lower: int, further: int) -> None:
        source, target = source_at[0], target_at[0]
        for row in range(source.height):
            start, goal = shifted(source.data, source.rows[row]), shifted(target.data, target.rows[row])
            for c in range(0, source.width, LANES):
                inputs, outputs = shifted(start, source.columns[c]), shifted(goal, target.columns[c])
                mix(inputs, down, across, outputs, lower, further)

    return kernel(_mix, f"_{name}_{1 + square}")


_MIXES = {"inputs": _B_T, "kernels": _G, "outputs": _A_T, "deltas": _A_T.T, "gradient": _G.T}
_KERNELS = {
    (name, square): _mixing(name, mixes, square) for name, mixes in _MIXES.items() for square in (False, True)
}

Tiles = tuple[Matrix, int, int]
"""A row for each tile with the channels of its first pixel, then the steps to the pixels below and beside."""


class Winograd(Plain):
    """For kernels of 3×3, or of 1×3 with tiles one pixel tall, and channels that fill whole vectors."""

    def __init__(self, program: Program, size: tuple[int, int], gaps: tuple[int, int]) -> None:
        self.square = size[0] == 3
        super().__init__(program, size, gaps if self.square else (1, gaps[1]))
        self.tile, self.terms = ((4, 4), 36) if self.square else ((1, 4), 6)
        self.group_pixels = BLOCK_TILES * math.prod(self.tile)

    def pays(self, shape: Shape, inputs: int) -> bool:
        """Whether it can give an output of `shape`, and saves more than its mixing and padding cost."""
        channels = all(count >= 16 and count % LANES == 0 for count in (inputs, shape[2]))
        if self.size not in ((3, 3), (1, 3)) or not channels:
            return False
        terms = math.prod(self.padded(shape)) // math.prod(self.tile) * self.terms
        return terms * (1 + 8 / inputs + 8 / shape[2]) < 0.9 * math.prod((*shape[:2], *self.size))

    def padded(self, shape: Shape) -> Shape:
        sides = zip(shape, self.tile, self.gaps, strict=False)
        return tuple(side + -side % (tile * gap) for side, tile, gap in sides)

    def _mix(self, program: Program, name: str, source: Tiles, target: Tiles) -> None:
        if source[0].shape != target[0].shape:
            raise ValueError(f"{source[0].shape} cannot be mixed into {target[0].shape}")
        program.call(_KERNELS[name, self.square], source[0].view, *source[1:], target[0].view, *target[1:])

    def _tiles(self, pictures: Array, shape: Shape) -> Tiles:
        """Of an output of `shape`. With dilation, tiles interleave, and their pixels are `gaps` apart."""
        (each, down, across, deep), (tall, wide) = pictures.strides, self.tile
        lower, further = self.gaps
        counts = len(pictures), shape[0] // (tall * lower), lower, shape[1] // (wide * further), further
        corners = axis(counts, (each, down * tall * lower, down, across * wide * further, across))
        return (
            Matrix(pictures, corners, axis(pictures.shape[3:], (deep,))),
            down * lower // 4,
            across * further // 4,
        )

    def _blocks(
        self, name: str, pictures: Array, shape: Shape, packed: bool = False
    ) -> Iterator[tuple[Tiles, Matrices]]:
        """The tiles, a block at a time, each block with room for its terms."""
        corners, *steps = self._tiles(pictures, shape)
        count = corners.shape[0]
        size = BLOCK_TILES if count > 1.5 * BLOCK_TILES else count
        for first in range(0, count, size):
            block = corners[first : first + size]
            terms = Matrices.within(
                partial(self.program.scratch, name), self.terms, *block.shape, packed=packed
            )
            yield (block, steps[0], steps[1]), terms

    def arranged(
        self, program: Program, weights: Array, biases: Array | None = None
    ) -> tuple[Matrices, Array]:
        if weights.strides[3] != 4:
            weights = super().arranged(program, weights)[0].data
        kernels = Matrices.within(program.zeros, self.terms, *weights.shape[2:], packed=True)
        self._mix(program, "kernels", _taps(weights), _terms(kernels))
        starts = program.zeros(self.terms, weights.shape[3])
        if biases is not None:  # The second term of the second row enters every output once.
            copy(program, matrix(biases), matrix(starts[7 if self.square else 1]))
        return kernels, starts

    def convolve(self, framed: Array, arranged: tuple[Matrices, Array], out: Array) -> None:
        (kernels, starts), shape = arranged, out.shape[1:]
        blocks = self._blocks("input terms", framed, shape), self._blocks("output terms", out, shape)
        for (inputs, left), (outputs, sums) in zip(*blocks, strict=True):
            self._mix(self.program, "inputs", inputs, _terms(left))
            start = repeated(starts[0], sums.first.shape[0])
            stacked_product(self.program, left, kernels, sums, Matrices(start, shape[2]))
            self._mix(self.program, "outputs", _terms(sums), outputs)

    def start_gradient(self, gradient: Array) -> None:
        self._sums = Matrices.within(
            partial(self.program.scratch, "gradient terms"), self.terms, *gradient.shape[2:]
        )
        clear(self.program, matrix(self._sums.first.data))

    def add_gradient(self, framed: Array, delta: Array) -> None:
        shape = delta.shape[1:]
        blocks = self._blocks("input terms", framed, shape), self._blocks("output terms", delta, shape, True)
        for (inputs, left), (deltas, right) in zip(*blocks, strict=True):
            self._mix(self.program, "inputs", inputs, _terms(left))
            self._mix(self.program, "deltas", deltas, _terms(right))
            stacked_product(self.program, Matrices(left.first.T, left.step), right, self._sums, self._sums)

    def finish_gradient(self, gradient: Array) -> None:
        self._mix(self.program, "gradient", _terms(self._sums), _taps(gradient))


def _terms(terms: Matrices) -> Tiles:
    return terms.first, 6 * terms.step, terms.step


def _taps(weights: Array) -> Tiles:
    return matrix(weights[0, 0]), weights.strides[0] // 4, weights.strides[1] // 4
