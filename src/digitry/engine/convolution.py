"""Convolution, as a matrix product of a picture's patches with the kernels."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import as_strided

from digitry.engine.layers import (
    Layer,
    Own,
    Parameter,
    plan_bias_gradient,
    require,
    require_count,
    weights_and_biases,
)
from digitry.engine.matrices import (
    Listed,
    Lists,
    Matrix,
    Viewed,
    clear,
    contiguous,
    copy,
    matrix,
    product,
    sparse_product,
)
from digitry.engine.plan import Plan, Shape, Tensor
from digitry.engine.pooling import MaxPool, Size, pair, require_size
from digitry.engine.program import Floats, Ints, Program, kernel
from digitry.engine.simd import LANES, Array
from digitry.errors import DigitryError

GROUP_PIXELS = 256
"""Pictures are taken in groups of about this many pixels, so that what lies between two kernels stays in cache."""

Margins = tuple[tuple[int, int], ...]


class Frame:
    """Room for a group of pictures with margins of zeros around each."""

    def __init__(self, program: Program, count: int, shape: Shape, margins: Margins) -> None:
        (top, bottom), (left, right) = margins
        self.program = program
        self.whole = program.zeros(count, top + shape[0] + bottom, left + shape[1] + right, shape[2])
        self.inside = self.whole[:, top : top + shape[0], left : left + shape[1]]

    def fill(self, pictures: Array) -> Array:
        """Plan a copy of `pictures` into the frame, and return them with their margins."""
        copy(self.program, matrix(pictures, 2), matrix(self.inside[: len(pictures)], 2))
        return self.whole[: len(pictures)]


def _groups(share: slice, x: Tensor) -> tuple[int, Iterator[slice]]:
    size = min(max(1, GROUP_PIXELS // (x.shape[0] * x.shape[1])), share.stop - share.start)
    return size, (
        slice(first, min(first + size, share.stop)) for first in range(share.start, share.stop, size)
    )


@dataclass(frozen=True)
class Conv(Layer):
    """The same small set of weights at every place of a picture (LeCun et al., 1989).

    Each output pixel is y = patch·W + b, where the patch is the `size` pixels around it, `dilation`
    apart. So, as in a dense layer, W's gradient is patchesᵀ·δ. The gradient of x is δ convolved with
    the kernels turned half round. `padding` is "same" (zeros around the picture keep its size) or "valid".
    """

    channels: int
    size: Size = 3
    padding: str = "same"
    dilation: Size = 1
    bias: bool = True

    def __post_init__(self) -> None:
        require_count(self, "channels")
        require_size(self, "size")
        require_size(self, "dilation")
        require(self, "padding", self.padding in ("same", "valid"), '"same" or "valid"')
        require(self, "size", max(self.reach) < 1024, "under 1,024 pixels with its dilation")

    @property
    def reach(self) -> tuple[int, ...]:
        """How far a patch's last pixel lies from its first, down and across."""
        return tuple((size - 1) * gap for size, gap in zip(pair(self.size), pair(self.dilation), strict=True))

    @property
    def margins(self) -> Margins:
        return tuple(
            (reach // 2, reach - reach // 2) if self.padding == "same" else (0, 0) for reach in self.reach
        )

    def output_shape(self, shape: Shape) -> Shape:
        self.require_picture(shape)
        sides = [shape[axis] + sum(self.margins[axis]) - self.reach[axis] for axis in (0, 1)]
        if min(sides) < 1:
            raise DigitryError(f'{self} gets only {shape[0]}×{shape[1]} pixels; use padding="same"')
        return (*sides, self.channels)

    def parameters(self, shape: Shape) -> dict[str, Parameter]:
        return weights_and_biases((*pair(self.size), shape[2], self.channels), self.bias)

    def patches(self, framed: Array) -> Matrix:
        """A row for each place where the kernel fits, holding the pixels under it."""
        (count, height, width, channels), (each, down, across, deep) = framed.shape, framed.strides
        shape = count, height - self.reach[0], width - self.reach[1], *pair(self.size), channels
        gaps = pair(self.dilation)
        return matrix(
            as_strided(framed, shape, (each, down, across, down * gaps[0], across * gaps[1], deep)), 3
        )

    def forward(self, plan: Plan, own: Own, x: Tensor, pool: MaxPool | None = None) -> Tensor:
        shape = self.output_shape(x.shape)
        y = pool.output(plan, shape) if pool else plan.tensor(shape)
        for program, share in plan.shares():
            size, groups = _groups(share, x)
            frame = Frame(program, size, x.shape, self.margins)
            for group in groups:
                patches = self.patches(frame.fill(x.value[group]))
                sums = program.scratch("sums", len(x.value[group]), *shape) if pool else y.value[group]
                product(program, patches, matrix(own["weights"]), matrix(sums), plus=own.get("biases"))
                if pool:
                    pool.pool(program, sums, y, group)
        return y

    def backward(self, plan: Plan, own: Own, x: Tensor, y: Tensor, pool: MaxPool | None = None) -> None:
        plan_bias_gradient(plan, own, y.gradient)
        parts = [
            _sparse_backward(self, pool, program, share, own["weights"], x, y)
            if pool and x.shape[2] % LANES == 0
            else self._dense_backward(pool, program, share, own["weights"], x, y)
            for program, share in plan.shares()
        ]
        plan.sum_gradients(own["weights"], parts)

    def _dense_backward(
        self, pool: MaxPool | None, program: Program, share: slice, weights: Array, x: Tensor, y: Tensor
    ) -> Array:
        size, groups = _groups(share, x)
        frame, gradient = Frame(program, size, x.shape, self.margins), program.zeros(*weights.shape)
        margins = tuple(
            (far - before, far - after) for far, (before, after) in zip(self.reach, self.margins, strict=True)
        )
        delta = Frame(program, size, self.output_shape(x.shape), margins)
        if x.needs_gradient:
            turned = contiguous(program, matrix(weights[::-1, ::-1].swapaxes(2, 3)))
        clear(program, matrix(gradient))
        for group in groups:
            count = len(x.value[group])
            if pool:
                pool.unpool(program, delta.inside[:count], y, group)
            else:
                delta.fill(y.gradient[group])
            patches = self.patches(frame.fill(x.value[group]))
            product(program, patches.T, matrix(delta.inside[:count]), matrix(gradient), plus=matrix(gradient))
            if x.needs_gradient:
                product(program, self.patches(delta.whole[:count]), turned, matrix(x.gradient[group]))
        return gradient


@kernel
def _list_winners(
    windows_at: Viewed,
    channels: int,
    dy: Floats,
    winners: Floats,
    pixels: int,
    patch_rows: Ints,
    kernel_rows: Ints,
    by_channel_at: Listed,
    by_pixel_at: Listed,
) -> None:
    """List the non-zeros of δ before pooling twice: by channel, and by pixel."""
    windows, by_channel, by_pixel = windows_at[0], by_channel_at[0], by_pixel_at[0]
    for c in range(channels):
        by_channel.counts[c] = 0
    for pixel in range(pixels):
        by_pixel.counts[pixel] = 0
    for window in range(windows.height):
        corner = windows.rows[window]
        for c in range(channels):
            delta = dy[window * channels + c]
            pixel = corner + windows.columns[np.int32(winners[window * channels + c])]
            # Every entry is written, and only a non-zero one is counted: a branch here would be a coin toss.
            count = by_channel.counts[c]
            by_channel.values[c * by_channel.capacity + count] = delta
            by_channel.offsets[c * by_channel.capacity + count] = patch_rows[pixel]
            by_channel.counts[c] = count + (delta != 0)
            count = by_pixel.counts[pixel]
            by_pixel.values[pixel * by_pixel.capacity + count] = delta
            by_pixel.offsets[pixel * by_pixel.capacity + count] = kernel_rows[c]
            by_pixel.counts[pixel] = count + (delta != 0)


def _sparse_backward(
    conv: Conv, pool: MaxPool, program: Program, share: slice, weights: Array, x: Tensor, y: Tensor
) -> Array:
    """The same gradients from only the pixels that won their pool and passed the ReLU: about one in eight.

    Each such δ adds its patch to its channel's kernel gradient, and that kernel to its patch's gradient.
    """
    size, groups = _groups(share, x)
    frame, dx = (Frame(program, size, x.shape, conv.margins) for _ in range(2))
    kernels = matrix(weights).T
    by_kernel = matrix(program.scratch("kernel gradients", *kernels.shape))
    clear(program, by_kernel)
    if x.needs_gradient:
        kernels = contiguous(program, kernels)
    for group in groups:
        framed = frame.fill(x.value[group])
        patches, count = conv.patches(framed), len(framed)
        # Windows over one-channel pictures give pixel numbers as their offsets.
        windows = pool.windows(np.empty((count, *conv.output_shape(x.shape)[:2], 1), np.float32))
        by_channel = Lists.scratch(program, "channels", conv.channels, windows.shape[0])
        by_pixel = Lists.scratch(program, "rows", patches.shape[0], conv.channels)
        pooled = windows.view, conv.channels, y.gradient[group], y.kept["winners"][group]
        offsets = patches.shape[0], patches.rows.offsets, kernels.rows.offsets
        program.call(_list_winners, *pooled, *offsets, by_channel, by_pixel)
        sparse_product(program, by_channel, patches, by_kernel, plus=by_kernel)
        if x.needs_gradient:
            sums = conv.patches(dx.whole[:count])
            clear(program, matrix(dx.whole[:count], 2))
            sparse_product(program, by_pixel, kernels, sums, plus=sums)
            copy(program, matrix(dx.inside[:count], 2), matrix(x.gradient[group], 2))
    gradient = program.zeros(*weights.shape)
    copy(program, by_kernel.T, matrix(gradient))
    return gradient


@dataclass(frozen=True)
class PooledConv:
    """A convolution and the max-pooling after it as one stage, which never stores the unpooled picture."""

    conv: Conv
    pool: MaxPool

    def forward(self, plan: Plan, own: Own, x: Tensor) -> Tensor:
        return self.conv.forward(plan, own, x, self.pool)

    def backward(self, plan: Plan, own: Own, x: Tensor, y: Tensor) -> None:
        self.conv.backward(plan, own, x, y, self.pool)
