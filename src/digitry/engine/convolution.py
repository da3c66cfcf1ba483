"""Convolution, as a matrix product of a picture's patches with the kernels."""

import math
from dataclasses import dataclass

import numpy as np

from digitry.engine.layers import (
    Layer,
    Own,
    Parameter,
    plan_bias_gradient,
    require,
    require_count,
    weights_and_biases,
)
from digitry.engine.matrices import clear, contiguous, copy, sparse_product
from digitry.engine.plan import Plan, Shape, Tensor
from digitry.engine.pooling import MaxPool, Size, pair, require_size
from digitry.engine.program import Program
from digitry.engine.simd import LANES, Array
from digitry.engine.sliding import Plain, Winograd, patches
from digitry.engine.sparse import Lists, mark_non_zeros
from digitry.engine.views import matrix
from digitry.engine.winners import list_by_channel, list_by_pixel
from digitry.errors import DigitryError

BAND_WINDOWS = 64
"""The patches of this many pooling windows stay in the first-level cache while every channel reads them."""

Margins = tuple[tuple[int, int], ...]


class Frame:
    """Room for a group of pictures with margins of zeros around each, and `extra` more on the right."""

    def __init__(self, program: Program, count: int, shape: Shape, margins: Margins, extra: int = 0) -> None:
        (top, bottom), (left, right) = margins
        self.program = program
        self.whole = program.zeros(count, top + shape[0] + bottom, left + shape[1] + right + extra, shape[2])
        self.open_ended = self.whole[:, top : top + shape[0], left:]
        self.inside = self.open_ended[:, :, : shape[1]]

    def fill(self, pictures: Array) -> Array:
        """Plan a copy of `pictures` into the frame, and return them with their margins."""
        copy(self.program, matrix(pictures, 2), matrix(self.inside[: len(pictures)], 2))
        return self.whole[: len(pictures)]


def _groups(share: slice, x: Tensor, pixels: int) -> tuple[int, list[slice]]:
    size = min(max(1, pixels // (x.shape[0] * x.shape[1])), share.stop - share.start)
    return size, [
        slice(first, min(first + size, share.stop)) for first in range(share.start, share.stop, size)
    ]


def _convolve(method: Plain, framed: Array, out: Array, biases: Array | None = None) -> None:
    """Plan a convolution into `out`, by way of a wider buffer where the method needs one."""
    count, height, width, channels = out.shape
    if method.padded(width) == width:
        return method.convolve(framed, out, biases)
    wider = method.program.scratch("sums", count, height, method.padded(width), channels)
    method.convolve(framed, wider, biases)
    copy(method.program, matrix(wider[:, :, :width], 2), matrix(out, 2))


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
        require(self, "dilation", max(pair(self.dilation)) < 1024, "under 1,024")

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

    def _method(self, plan: Plan, program: Program, x: Tensor) -> Plain:
        """Winograd's way where it saves more than its mixing and padding cost.

        Outside training the choice ignores the size of the batch, so that no answer depends on that.
        """
        height, width, _ = self.output_shape(x.shape)
        fast = Winograd(program, pair(self.size), pair(self.dilation))
        enough = height * width * plan.count >= 128 if plan.training else height * width >= 48
        deep = min(x.shape[2], self.channels) >= 16
        if fast.size[1] == 3 and deep and enough and fast.padded(width) <= 1.4 * width:
            return fast
        return Plain(program, fast.size, fast.gaps)

    def forward(self, plan: Plan, own: Own, x: Tensor, pool: MaxPool | None = None) -> Tensor:
        height, width, _ = shape = self.output_shape(x.shape)
        y = pool.output(plan, shape) if pool else plan.tensor(shape)
        for program, share in plan.shares():
            method = self._method(plan, program, x)
            method.set_weights(own["weights"])
            size, groups = _groups(share, x, method.group_pixels)
            frame = Frame(program, size, x.shape, self.margins, method.padded(width) - width)
            for group in groups:
                framed = frame.fill(x.value[group])
                if pool:
                    sums = program.scratch("sums", len(framed), height, method.padded(width), self.channels)
                    method.convolve(framed, sums, own.get("biases"))
                    pool.pool(program, sums[:, :, :width], y, group)
                else:
                    _convolve(method, framed, y.value[group], own.get("biases"))
        return y

    def backward(self, plan: Plan, own: Own, x: Tensor, y: Tensor, pool: MaxPool | None = None) -> None:
        plan_bias_gradient(plan, own, y.gradient)
        parts = [
            _sparse_backward(self, pool, program, share, own["weights"], x, y)
            if pool and math.prod(pair(pool.size)) > 2 and x.shape[2] % LANES == 0
            else self._dense_backward(pool, self._method(plan, program, x), share, own["weights"], x, y)
            for program, share in plan.shares()
        ]
        plan.sum_gradients(own["weights"], parts)

    def _dense_backward(
        self, pool: MaxPool | None, method: Plain, share: slice, weights: Array, x: Tensor, y: Tensor
    ) -> Array:
        program, shape = method.program, self.output_shape(x.shape)
        size, groups = _groups(share, x, method.group_pixels)
        frame = Frame(program, size, x.shape, self.margins, method.padded(shape[1]) - shape[1])
        margins = tuple(
            (far - before, far - after) for far, (before, after) in zip(self.reach, self.margins, strict=True)
        )
        delta = Frame(program, size, shape, margins, method.padded(x.shape[1]) - x.shape[1])
        gradient = program.zeros(*weights.shape)
        method.start_gradient(gradient)
        if x.needs_gradient:
            method.set_weights(weights[::-1, ::-1].swapaxes(2, 3))
        for group in groups:
            count = len(x.value[group])
            if pool:
                pool.unpool(program, delta.inside[:count], y, group)
            else:
                delta.fill(y.gradient[group])
            method.add_gradient(
                frame.fill(x.value[group]), delta.open_ended[:count, :, : method.padded(shape[1])]
            )
            if x.needs_gradient:
                _convolve(method, delta.whole[:count], x.gradient[group])
        method.finish_gradient(gradient)
        return gradient


def _sparse_backward(
    conv: Conv, pool: MaxPool, program: Program, share: slice, weights: Array, x: Tensor, y: Tensor
) -> Array:
    """The same gradients from only the pixels that won their pool and passed the ReLU: about one in eight.

    Each such δ adds its patch to its channel's kernel gradient, and that kernel to its patch's gradient.
    """
    size, groups = _groups(share, x, Plain.group_pixels)
    frame, dx = (Frame(program, size, x.shape, conv.margins) for _ in range(2))
    kernels = matrix(weights).T
    by_kernel = matrix(program.scratch("kernel gradients", *kernels.shape))
    clear(program, by_kernel)
    if x.needs_gradient:
        kernels = contiguous(program, kernels)
    for group in groups:
        framed = frame.fill(x.value[group])
        inputs, count = patches(framed, pair(conv.size), pair(conv.dilation)), len(framed)
        # Windows over one-channel pictures give pixel numbers as their offsets.
        windows = pool.windows(np.empty((count, *conv.output_shape(x.shape)[:2], 1), np.float32))
        deltas, winners = (part[group].reshape(-1, conv.channels) for part in (y.gradient, y.kept["winners"]))
        for first in range(0, len(deltas), BAND_WINDOWS):
            band = slice(first, first + BAND_WINDOWS)
            by_channel = Lists.scratch(program, "channels", conv.channels, BAND_WINDOWS)
            pooled = windows[band].view, matrix(deltas[band]).view, winners[band]
            marks = mark_non_zeros(program, matrix(deltas[band]).T)
            program.call(list_by_channel, *pooled, marks, inputs.rows.offsets, by_channel)
            sparse_product(program, by_channel, inputs, by_kernel, plus=by_kernel)
        if x.needs_gradient:
            by_pixel = Lists.scratch(program, "rows", inputs.shape[0], conv.channels)
            program.call(list_by_pixel, windows.view, matrix(deltas).view, winners, *inputs.shape, by_pixel)
            sums = patches(dx.whole[:count], pair(conv.size), pair(conv.dilation))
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
