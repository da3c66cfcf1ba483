"""Pooling: one number for each window of a picture. Rows and columns that fill no window are left out."""

from dataclasses import dataclass

from numpy.lib.stride_tricks import as_strided

from digitry.engine.backend.kernels import Floats, kernel
from digitry.engine.backend.plan import Plan, Shape, Tensor
from digitry.engine.backend.program import Program
from digitry.engine.backend.simd import LANES, Array, load, shifted, splat, store, where
from digitry.engine.backend.views import Matrix, Viewed, matrix
from digitry.engine.layers.dense import Layer, Own, require, require_count
from digitry.errors import DigitryError

Size = int | tuple[int, int]


def pair(size: Size) -> tuple[int, int]:
    return (size, size) if isinstance(size, int) else size


def require_size(owner: object, name: str) -> None:
    """Check a number or a (height, width), and make a list from JSON a tuple."""
    value = getattr(owner, name)
    if not isinstance(value, tuple | list):
        require_count(owner, name)
        return
    whole = len(value) == 2 and all(isinstance(side, int) and side > 0 for side in value)
    require(owner, name, whole, "a whole number above 0, or two of them")
    object.__setattr__(owner, name, tuple(map(int, value)))


@dataclass(frozen=True)
class Pool(Layer):
    size: Size = 2

    def __post_init__(self) -> None:
        require_size(self, "size")

    def output_shape(self, shape: Shape) -> Shape:
        self.require_picture(shape)
        tall, wide = pair(self.size)
        if shape[0] < tall or shape[1] < wide:
            raise DigitryError(
                f"{self} gets only {shape[0]}×{shape[1]} pixels; pool less or use larger pictures"
            )
        return shape[0] // tall, shape[1] // wide, shape[2]

    def windows(self, pictures: Array) -> Matrix:
        """A row for each window and a column for each of its pixels, holding that pixel's first channel."""
        (tall, wide), (each, down, across) = pair(self.size), pictures.strides[:3]
        shape = len(pictures), pictures.shape[1] // tall, pictures.shape[2] // wide, tall, wide
        return matrix(as_strided(pictures, shape, (each, down * tall, across * wide, down, across)), 2)


@kernel
def _max_pool(windows_at: Viewed, channels: int, y: Floats, winners: Floats) -> None:
    x = windows_at[0]
    for window in range(x.height):
        for c in range(0, channels, LANES):
            corner = x.rows[window] + c
            best, winner, place = load(x.data, corner), splat(0), splat(0)
            for pixel in range(1, x.width):
                value, place = load(x.data, corner + x.columns[pixel]), place + 1
                winner, best = where(value > best, place, winner), where(value > best, value, best)
            store(y, window * channels + c, best, channels - c)
            store(winners, window * channels + c, winner, channels - c)


@kernel
def _maxima(windows_at: Viewed, channels: int, y: Floats) -> None:
    """Outside training, no one asks which pixel won."""
    x = windows_at[0]
    for window in range(x.height):
        for c in range(0, channels, LANES):
            corner = shifted(x.data, x.rows[window] + c)
            best = load(corner, 0)
            for pixel in range(1, x.width):
                value = load(corner, x.columns[pixel])
                best = where(value > best, value, best)
            store(y, window * channels + c, best, channels - c)


@kernel
def _max_unpool(windows_at: Viewed, channels: int, dy: Floats, winners: Floats) -> None:
    dx = windows_at[0]
    for window in range(dx.height):
        for c in range(0, channels, LANES):
            delta, winner = load(dy, window * channels + c), load(winners, window * channels + c)
            corner, place = dx.rows[window] + c, splat(0)
            for pixel in range(dx.width):
                store(dx.data, corner + dx.columns[pixel], where(winner == place, delta, 0), channels - c)
                place = place + 1


@dataclass(frozen=True)
class MaxPool(Pool):
    """The largest value of each window. The gradient goes to the pixel that won, and to no other."""

    def pool(self, program: Program, x: Array, y: Tensor, samples: slice) -> None:
        pooled = self.windows(x).view, y.shape[2], y.value[samples]
        if y.kept:
            program.call(_max_pool, *pooled, y.kept["winners"][samples])
        else:
            program.call(_maxima, *pooled)

    def unpool(self, program: Program, dx: Array, y: Tensor, samples: slice) -> None:
        delta, winners = y.gradient[samples], y.kept["winners"][samples]
        program.call(_max_unpool, self.windows(dx).view, y.shape[2], delta, winners)

    def output(self, plan: Plan, shape: Shape) -> Tensor:
        y = plan.tensor(self.output_shape(shape))
        if plan.training:
            y.kept["winners"] = plan.zeros(*y.value.shape)
        return y

    def forward(self, plan: Plan, own: Own, x: Tensor) -> Tensor:
        y = self.output(plan, x.shape)
        for program, share in plan.shares():
            self.pool(program, x.value[share], y, share)
        return y

    def backward(self, plan: Plan, own: Own, x: Tensor, y: Tensor) -> None:
        for program, share in plan.shares():
            self.unpool(program, x.gradient[share], y, share)


@kernel
def _average_pool(windows_at: Viewed, channels: int, y: Floats) -> None:
    x = windows_at[0]
    for window in range(x.height):
        for c in range(0, channels, LANES):
            total = splat(0)
            for pixel in range(x.width):
                total = total + load(x.data, x.rows[window] + x.columns[pixel] + c)
            store(y, window * channels + c, total / x.width, channels - c)


@kernel
def _average_unpool(windows_at: Viewed, channels: int, dy: Floats) -> None:
    dx = windows_at[0]
    for window in range(dx.height):
        for c in range(0, channels, LANES):
            part = load(dy, window * channels + c) / dx.width
            for pixel in range(dx.width):
                store(dx.data, dx.rows[window] + dx.columns[pixel] + c, part, channels - c)


@dataclass(frozen=True)
class AveragePool(Pool):
    """The mean of each window. Its pixels share the gradient equally."""

    def forward(self, plan: Plan, own: Own, x: Tensor) -> Tensor:
        y = plan.tensor(self.output_shape(x.shape))
        for program, share in plan.shares():
            program.call(_average_pool, self.windows(x.value[share]).view, x.shape[2], y.value[share])
        return y

    def backward(self, plan: Plan, own: Own, x: Tensor, y: Tensor) -> None:
        for program, share in plan.shares():
            program.call(_average_unpool, self.windows(x.gradient[share]).view, x.shape[2], y.gradient[share])
