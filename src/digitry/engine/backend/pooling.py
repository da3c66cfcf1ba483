"""Pooling's kernels. Rows and columns that fill no window are left out."""

from collections.abc import Callable
from typing import NamedTuple

from digitry.engine.backend.copies import clear
from digitry.engine.backend.kernels import Floats, kernel
from digitry.engine.backend.plan import Shape
from digitry.engine.backend.program import Program
from digitry.engine.backend.simd import LANES, Array, load, shifted, splat, store, where
from digitry.engine.backend.tensor import Fill, Finish, Piecewise, Tensor, fusible
from digitry.engine.backend.views import Matrix, Viewed, axis, matrix


class Winners(NamedTuple):
    """Which pixel of each window was the largest, in pictures of `shape`."""

    places: Array | None
    size: tuple[int, int]
    shape: Shape


def windows(pictures: Array, size: tuple[int, int]) -> Matrix:
    """A row for each window and a column for each of its pixels, holding that pixel's first channel."""
    (tall, wide), (each, down, across) = size, pictures.strides[:3]
    counts = len(pictures), pictures.shape[1] // tall, pictures.shape[2] // wide
    return Matrix(pictures, axis(counts, (each, down * tall, across * wide)), axis(size, (down, across)))


def _pooled(
    x: Tensor, size: tuple[int, int], pool: Callable[[Program, Matrix, slice, Array, Finish], None]
) -> Tensor:
    """If x is a pending convolution, its whole pictures are never stored."""
    if x.group is None or not fusible(x):
        x = Tensor.of(x.plan, x.value)

    def start(program: Program) -> Fill:
        read = x.reader(program)
        return lambda samples, out, finish: pool(program, windows(read(samples), size), samples, out, finish)

    shape = x.shape[0] // size[0], x.shape[1] // size[1], x.shape[2]
    return Piecewise(x.plan, shape, start, x.group, x.depth + 1)


def window_max(x: Tensor, size: tuple[int, int]) -> tuple[Tensor, Winners]:
    height, width, channels = x.shape
    places = x.plan.batch(height // size[0], width // size[1], channels) if x.plan.training else None

    def pool(program: Program, pixels: Matrix, samples: slice, out: Array, finish: Finish) -> None:
        if places is None:
            program.call(_maxima, pixels, channels, out, finish.floor)
        else:
            program.call(_max_pool, pixels, channels, out, finish.floor, places[samples])
        Finish(also=finish.also).plan(program, out)

    return _pooled(x, size, pool), Winners(places, size, x.shape)


def window_mean(x: Tensor, size: tuple[int, int]) -> Tensor:
    channels = x.shape[2]

    def pool(program: Program, pixels: Matrix, samples: slice, out: Array, finish: Finish) -> None:
        program.call(_average_pool, pixels, channels, out)
        finish.plan(program, out)

    return _pooled(x, size, pool)


class Unpooled(Piecewise):
    """Each window's δ at the pixel that won or, where no pixel did, shared among them all."""

    def __init__(self, delta: Tensor, winners: Winners) -> None:
        self.pooled, self.winners = delta, winners
        deltas, (places, size, shape) = delta.value, winners

        def start(program: Program) -> Fill:
            def fill(samples: slice, out: Array, finish: Finish) -> None:
                if shape[0] % size[0] or shape[1] % size[1]:
                    clear(program, matrix(out, 2))
                if places is None:
                    program.call(_average_unpool, windows(out, size), shape[2], deltas[samples])
                else:
                    program.call(_max_unpool, windows(out, size), shape[2], deltas[samples], places[samples])
                finish.plan(program, out)

            return fill

        super().__init__(delta.plan, shape, start)


@kernel
def _max_pool(windows_at: Viewed, channels: int, y: Floats, floor: Floats, winners: Floats) -> None:
    x, least = windows_at[0], floor[0]
    for window in range(x.height):
        for c in range(0, channels, LANES):
            corner = x.rows[window] + c
            best, winner, place = load(x.data, corner), splat(0), splat(0)
            for pixel in range(1, x.width):
                value, place = load(x.data, corner + x.columns[pixel]), place + 1
                winner, best = where(value > best, place, winner), where(value > best, value, best)
            store(y, window * channels + c, where(best < least, least, best), channels - c)
            store(winners, window * channels + c, winner, channels - c)


@kernel
def _maxima(windows_at: Viewed, channels: int, y: Floats, floor: Floats) -> None:
    """Outside training, no one asks which pixel won."""
    x, least = windows_at[0], floor[0]
    for window in range(x.height):
        for c in range(0, channels, LANES):
            corner = shifted(x.data, x.rows[window] + c)
            best = load(corner, 0)
            for pixel in range(1, x.width):
                value = load(corner, x.columns[pixel])
                best = where(value > best, value, best)
            store(y, window * channels + c, where(best < least, least, best), channels - c)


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
