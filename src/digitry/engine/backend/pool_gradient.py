"""A convolution's gradients from only the pixels that won their pool and passed the ReLU: about one in eight.

Each such δ adds its patch to its channel's kernel gradient, and that kernel to its patch's gradient.
"""

import numpy as np

from digitry.engine.backend.copies import clear, contiguous, copy
from digitry.engine.backend.gemm import sparse_product
from digitry.engine.backend.kernels import Floats, Ints, Longs, kernel
from digitry.engine.backend.plan import Shape
from digitry.engine.backend.pooling import Unpooled, windows
from digitry.engine.backend.program import Program
from digitry.engine.backend.simd import LANES, Array, bits, load, lowest_bit, shifted
from digitry.engine.backend.sliding import Plain, Window, framed, patches
from digitry.engine.backend.sparse import Listed, Lists, mark_non_zeros
from digitry.engine.backend.tensor import Fill, Finish, Gradient, Piecewise, Tensor, summed
from digitry.engine.backend.views import Matrix, Viewed, matrix

BAND_WINDOWS = 64
"""The patches of this many pooling windows stay in the first-level cache while every channel reads them."""


def _pooled(program: Program, delta: Unpooled, samples: slice) -> tuple[Matrix, Array, Array]:
    """The windows with the numbers of their pixels as offsets, and each window's δ and winners."""
    (places, size, (height, width, channels)), count = delta.winners, samples.stop - samples.start
    assert places is not None
    deltas, winners = (part[samples].reshape(-1, channels) for part in (delta.pooled.value, places))
    return windows(program.scratch("pixels", count, height, width, 1), size), deltas, winners


def kernel_gradient(x: Array, delta: Unpooled, window: Window) -> Gradient:
    plan, channels, parts = delta.plan, delta.shape[2], []
    for program, share in plan.shares():
        parts.append(program.zeros(*window.size, x.shape[3], channels))
        by_kernel = matrix(program.scratch("kernel gradients", *matrix(parts[-1]).T.shape))
        clear(program, by_kernel)
        for samples in plan.groups(program, share, Plain(window).group(delta.shape)):
            inputs = patches(framed(program, x[samples], window), window)
            pixels, deltas, winners = _pooled(program, delta, samples)
            for first in range(0, len(deltas), BAND_WINDOWS):
                band = slice(first, first + BAND_WINDOWS)
                lists = Lists.scratch(program, "channels", channels, BAND_WINDOWS)
                marks = mark_non_zeros(program, matrix(deltas[band]).T)
                pooled = pixels[band], matrix(deltas[band]), winners[band]
                program.call(_list_by_channel, *pooled, marks, inputs.rows.offsets, lists)
                sparse_product(program, lists, inputs, by_kernel, plus=by_kernel)
        copy(program, by_kernel.T, matrix(parts[-1]))
    return summed(parts)


def input_gradient(delta: Unpooled, weights: Array, window: Window, shape: Shape) -> Tensor:
    """`weights` and `window` are those of the forward pass, and `shape` is its input's."""
    (top, _), (left, _) = window.margins

    def start(program: Program) -> Fill:
        kernels = contiguous(program, matrix(weights).T)

        def fill(samples: slice, out: Array, finish: Finish) -> None:
            frame = program.scratch("frame", len(out), *window.framed(shape), shape[2])
            sums, (pixels, deltas, winners) = patches(frame, window), _pooled(program, delta, samples)
            lists = Lists.scratch(program, "rows", sums.shape[0], delta.shape[2])
            program.call(_list_by_pixel, pixels, matrix(deltas), winners, *sums.shape, lists)
            clear(program, matrix(frame, 2))
            sparse_product(program, lists, kernels, sums, plus=sums)
            inside = frame[:, top : top + shape[0], left : left + shape[1]]
            copy(program, matrix(inside, 2), matrix(out, 2))
            finish.plan(program, out)

        return fill

    return Piecewise(delta.plan, shape, start, Plain(window).group(delta.shape), delta.depth + 1)


@kernel
def _list_by_channel(
    windows_at: Viewed, dy_at: Viewed, winners: Floats, marks: Longs, patch_rows: Ints, lists_at: Listed
) -> None:
    """For each channel, its non-zero δ with the patch that won each, in a band of up to 64 windows."""
    windows, dy, lists = windows_at[0], dy_at[0], lists_at[0]
    for c in range(dy.width):
        left, end = marks[c], c * lists.capacity
        while left:
            window = lowest_bit(left)
            at = window * dy.width + c
            pixel = windows.rows[window] + windows.columns[np.int32(winners[at])]
            lists.values[end], lists.offsets[end] = dy.data[at], patch_rows[pixel]
            left, end = left & (left - 1), end + 1
        lists.counts[c] = end - c * lists.capacity


@kernel
def _list_by_pixel(
    windows_at: Viewed, dy_at: Viewed, winners: Floats, pixels: int, kernel_size: int, lists_at: Listed
) -> None:
    """For each pixel, the non-zero δ of the channels that it won, with their kernels."""
    windows, dy, lists = windows_at[0], dy_at[0], lists_at[0]
    for pixel in range(pixels):
        lists.counts[pixel] = 0
    for window in range(dy.height):
        deltas, won = shifted(dy.data, window * dy.width), shifted(winners, window * dy.width)
        for place in range(windows.width):
            pixel = windows.rows[window] + windows.columns[place]
            end = pixel * lists.capacity
            for first in range(0, dy.width, 64):
                left, count = 0, min(dy.width - first, 64)
                for c in range(0, count, LANES):
                    left |= (bits(load(won, first + c) == place) & ~bits(load(deltas, first + c) == 0)) << c
                left &= (1 << count) - 1 if count < 64 else -1
                while left:
                    c = first + lowest_bit(left)
                    lists.values[end], lists.offsets[end] = deltas[c], c * kernel_size
                    left, end = left & (left - 1), end + 1
            lists.counts[pixel] = end - pixel * lists.capacity
