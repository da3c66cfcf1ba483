"""Sliding kernels plainly over pictures that already have their margins. `winograd` has a quicker way."""

from typing import Any

from numpy.lib.stride_tricks import as_strided

from digitry.engine.backend.copies import clear, copy
from digitry.engine.backend.gemm import product
from digitry.engine.backend.plan import Shape
from digitry.engine.backend.program import Program
from digitry.engine.backend.simd import Array
from digitry.engine.backend.views import Matrix, matrix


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

    def padded(self, shape: Shape) -> Shape:
        """The height and width that it computes for those of `shape`. Inputs and δ need zeros to match."""
        return shape[:2]

    def arranged(self, program: Program, weights: Array, biases: Array | None = None) -> Any:
        """Plan a layer's parameters in the form that `convolve` takes."""
        if weights.flags.c_contiguous:
            return matrix(weights), biases
        kernels = program.scratch("kernels", *weights.shape)
        copy(program, matrix(weights), matrix(kernels))
        return matrix(kernels), biases

    def convolve(self, framed: Array, arranged: Any, out: Array) -> None:
        kernels, biases = arranged
        product(self.program, patches(framed, self.size, self.gaps), kernels, matrix(out), biases)

    def start_gradient(self, gradient: Array) -> None:
        self.sums = gradient
        clear(self.program, matrix(gradient))

    def add_gradient(self, framed: Array, delta: Array) -> None:
        sums = matrix(self.sums)
        product(self.program, patches(framed, self.size, self.gaps).T, matrix(delta), sums, plus=sums)

    def finish_gradient(self, gradient: Array) -> None:
        """The sums are the gradient."""
