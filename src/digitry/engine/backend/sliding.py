"""Sliding kernels plainly over pictures, as a product with their patches. `winograd` has a quicker way."""

from collections.abc import Callable
from typing import Any, NamedTuple

from digitry.engine.backend.copies import clear, copy
from digitry.engine.backend.gemm import product
from digitry.engine.backend.kernels import Floats, kernel
from digitry.engine.backend.plan import Shape
from digitry.engine.backend.program import Program
from digitry.engine.backend.simd import LANES, Array, load, shifted, splat, store
from digitry.engine.backend.tensor import Finish
from digitry.engine.backend.views import Matrix, axis, matrix

Pair = tuple[int, int]


class Window(NamedTuple):
    """Where a kernel looks: at `size` pixels that are `gaps` apart, in a picture with `margins` of zeros."""

    size: Pair
    gaps: Pair
    margins: tuple[Pair, Pair]

    @property
    def reach(self) -> Pair:
        """How far a patch's last pixel lies from its first, down and across."""
        return (self.size[0] - 1) * self.gaps[0], (self.size[1] - 1) * self.gaps[1]

    @property
    def reversed(self) -> "Window":
        """From an output pixel's side: the window that leads back to the input's size."""
        (down, across), ((top, bottom), (left, right)) = self.reach, self.margins
        return self._replace(margins=((down - top, down - bottom), (across - left, across - right)))

    def framed(self, shape: Shape) -> Pair:
        """The height and width of a picture with its margins."""
        return shape[0] + sum(self.margins[0]), shape[1] + sum(self.margins[1])

    def places(self, shape: Shape) -> Pair:
        """How many times it fits into a picture, down and across."""
        (height, width), (down, across) = self.framed(shape), self.reach
        return height - down, width - across


@kernel
def _frame(
    count: int, x: Floats, height: int, width: int, framed: Floats, tall: int, wide: int, corner: int
) -> None:
    """Widths are in numbers. `corner` is where a picture starts in its frame."""
    clean = 0
    for n in range(count):
        for row in range(height):
            start, source = (n * tall + row) * wide + corner, shifted(x, (n * height + row) * width)
            for i in range(clean, start, LANES):
                store(framed, i, splat(0), start - i)
            for i in range(0, width, LANES):
                store(framed, start + i, load(source, i), width - i)
            clean = start + width
    for i in range(clean, count * tall * wide, LANES):
        store(framed, i, splat(0), count * tall * wide - i)


def framed(program: Program, pictures: Array, window: Window) -> Array:
    """Plan a copy of contiguous pictures with their margins, which lasts until the next."""
    (count, height, width, channels), ((top, _), (left, _)) = pictures.shape, window.margins
    tall, wide = window.framed((height, width))
    if (tall, wide) == (height, width):
        return pictures
    frame = program.scratch("frame", count, tall, wide, channels)
    corner = (top * wide + left) * channels
    program.call(_frame, count, pictures, height, width * channels, frame, tall, wide * channels, corner)
    return frame


def patches(frame: Array, window: Window) -> Matrix:
    """A row for each place where the window fits, holding the pixels under it."""
    (count, height, width, channels), (each, down, across, deep) = frame.shape, frame.strides
    rows = axis((count, height - window.reach[0], width - window.reach[1]), (each, down, across))
    steps = down * window.gaps[0], across * window.gaps[1], deep
    return Matrix(frame, rows, axis((*window.size, channels), steps))


class Plain:
    """y = patches·W, and W's gradient is patchesᵀ·δ."""

    def __init__(self, window: Window) -> None:
        self.window = window

    def group(self, places: Shape) -> int:
        """How many pictures stay in cache from kernel to kernel."""
        return max(256 // (places[0] * places[1]), 1)

    def arranged(self, program: Program, weights: Array, biases: Array | None = None) -> Any:
        """Plan a layer's parameters in the form that `convolve` takes."""
        if weights.flags.c_contiguous:
            return matrix(weights), biases
        kernels = program.scratch("kernels", *weights.shape)
        copy(program, matrix(weights), matrix(kernels))
        return matrix(kernels), biases

    def convolve(self, program: Program, x: Array, arranged: Any, out: Array, finish: Finish) -> None:
        (kernels, biases), inputs = arranged, patches(framed(program, x, self.window), self.window)
        product(program, inputs, kernels, matrix(out), biases, finish=finish)

    def gradient(
        self, program: Program, out: Array
    ) -> tuple[Callable[[Array, Array], None], Callable[[], None]]:
        """Start the kernels' gradient. Gives what adds to it from some x and δ, and what then ends it."""
        sums = matrix(out)
        clear(program, sums)

        def add(x: Array, delta: Array) -> None:
            inputs = patches(framed(program, x, self.window), self.window)
            product(program, inputs.T, matrix(delta), sums, plus=sums)

        return add, lambda: None
