"""Two ways to slide kernels over pictures that already have their margins: plainly, and Winograd's way."""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from digitry.engine.kernels import Floats, kernel
from digitry.engine.matrices import clear, copy, product
from digitry.engine.program import Program
from digitry.engine.simd import LANES, Array, load, store
from digitry.engine.views import Matrix, Viewed, matrix


def patches(framed: Array, size: tuple[int, ...], gaps: tuple[int, ...]) -> Matrix:
    """A row for each place where a kernel of `size` fits, holding the pixels under it, `gaps` apart."""
    (count, height, width, channels), (each, down, across, deep) = framed.shape, framed.strides
    shape = count, height - (size[0] - 1) * gaps[0], width - (size[1] - 1) * gaps[1], *size, channels
    return matrix(as_strided(framed, shape, (each, down, across, down * gaps[0], across * gaps[1], deep)), 3)


class Plain:
    """y = patches·W, and W's gradient is patchesᵀ·δ."""

    group_pixels = 256
    """Pictures are taken in groups of about this many pixels, which stay in cache from kernel to kernel."""

    def __init__(self, program: Program, size: tuple[int, int], gaps: tuple[int, int]) -> None:
        self.program, self.size, self.gaps = program, size, gaps

    def padded(self, width: int) -> int:
        """The width of output that it computes to give `width`. Inputs and δ need zeros to match."""
        return width

    def set_weights(self, weights: Array) -> None:
        self.weights = weights
        if not weights.flags.c_contiguous:
            self.weights = self.program.scratch("kernels", *weights.shape)
            copy(self.program, matrix(weights), matrix(self.weights))

    def convolve(self, framed: Array, out: Array, biases: Array | None = None) -> None:
        product(
            self.program, patches(framed, self.size, self.gaps), matrix(self.weights), matrix(out), biases
        )

    def start_gradient(self, gradient: Array) -> None:
        self.sums = gradient
        clear(self.program, matrix(gradient))

    def add_gradient(self, framed: Array, delta: Array) -> None:
        sums = matrix(self.sums)
        product(self.program, patches(framed, self.size, self.gaps).T, matrix(delta), sums, plus=sums)

    def finish_gradient(self, gradient: Array) -> None:
        """The sums are the gradient."""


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


@kernel
def _mix(
    mixes: Floats, source_at: Viewed, inputs: int, step: int, target_at: Viewed, outputs: int, stride: int
) -> None:
    """target[o] = Σᵢ mixes[o, i]·source[i], for up to six sources `step` apart and targets `stride` apart."""
    source, target, last = source_at[0], target_at[0], inputs - 1
    for row in range(source.height):
        start, goal = source.rows[row], target.rows[row]
        for c in range(0, source.width, LANES):
            at, data = start + c, source.data
            d0, d1, d2 = load(data, at), load(data, at + step), load(data, at + 2 * step)
            d3 = load(data, at + min(3, last) * step)
            d4, d5 = load(data, at + min(4, last) * step), load(data, at + last * step)
            for o in range(outputs):
                m = 6 * o
                mixed = mixes[m] * d0 + mixes[m + 1] * d1 + mixes[m + 2] * d2
                mixed = mixed + mixes[m + 3] * d3 + mixes[m + 4] * d4 + mixes[m + 5] * d5
                store(target.data, goal + c + o * stride, mixed, source.width - c)


class Winograd(Plain):
    """Half the multiplications, for kernels three wide (Lavin and Gray, 2016).

    Four neighbouring outputs take six inputs d and three weights g, and plainly twelve multiplications.
    They are also Aᵀ[(G·g) ⊙ (Bᵀ·d)], which takes six. Each of those six becomes a matrix product
    over the kernel's rows and the input's channels.
    """

    group_pixels = 512

    def padded(self, width: int) -> int:
        return width + -width % (4 * self.gaps[1])

    def _mix(self, mixes: Array, source: Array, target: Array) -> None:
        """Plan target = mixes @ source along their first axes."""
        if mixes.shape != (len(target), len(source)) or source.shape[1:] != target.shape[1:]:
            raise ValueError(f"{mixes.shape} @ {source.shape} cannot make {target.shape}")
        table = np.zeros((len(mixes), 6), np.float32)
        table[:, : len(source)] = mixes
        sides = [(matrix(side[0]).view, len(side), side.strides[0] // 4) for side in (source, target)]
        self.program.call(_mix, table, *sides[0], *sides[1])

    def _runs(self, pictures: Array, length: int) -> Array:
        """The runs of `length` pixels that start at every fourth, with the place in the run as first axis."""
        (count, height, width, channels), (each, down, across, deep) = pictures.shape, pictures.strides
        gap = self.gaps[1]
        shape = length, count, height, width // (4 * gap), gap, channels
        return as_strided(pictures, shape, (across * gap, each, down, across * 4 * gap, across, deep))

    def _terms(self, name: str, runs: Array) -> Array:
        """Room for six terms for each run. They lie an odd number of lines apart, to spare the cache."""
        size = runs[0].size
        return self.program.scratch(name, 6, size + (16 - size) % 32)[:, :size].reshape(6, *runs.shape[1:])

    def _input_terms(self, framed: Array) -> list[Matrix]:
        runs = self._runs(framed, 6)
        terms = self._terms("input terms", runs)
        self._mix(_B_T, runs, terms)
        pictures = terms.reshape(*terms.shape[:3], -1, terms.shape[-1])
        return [patches(term, (self.size[0], 1), self.gaps) for term in pictures]

    def set_weights(self, weights: Array) -> None:
        super().set_weights(weights)
        by_tap = self.weights.swapaxes(0, 1)
        self.weights = self._terms("kernel terms", by_tap)
        self._mix(_G, by_tap, self.weights)

    def convolve(self, framed: Array, out: Array, biases: Array | None = None) -> None:
        runs = self._runs(out, 4)
        terms = self._terms("output terms", runs)
        for n, inputs in enumerate(self._input_terms(framed)):
            # Term 1 enters all four outputs once, so it carries the bias.
            product(
                self.program, inputs, matrix(self.weights[n]), matrix(terms[n]), biases if n == 1 else None
            )
        self._mix(_A_T, terms, runs)

    def start_gradient(self, gradient: Array) -> None:
        super().start_gradient(self._terms("gradient terms", gradient.swapaxes(0, 1)))

    def add_gradient(self, framed: Array, delta: Array) -> None:
        runs = self._runs(delta, 4)
        terms = self._terms("output terms", runs)
        self._mix(_A_T.T, runs, terms)
        for inputs, term, sums in zip(self._input_terms(framed), terms, map(matrix, self.sums), strict=True):
            product(self.program, inputs.T, matrix(term), sums, plus=sums)

    def finish_gradient(self, gradient: Array) -> None:
        self._mix(_G.T, self.sums, gradient.swapaxes(0, 1))
