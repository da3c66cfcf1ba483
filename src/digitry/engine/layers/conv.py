"""Convolution, as a matrix product of a picture's patches with the kernels."""

import math
import operator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from digitry.engine.backend.copies import clear, contiguous, copy
from digitry.engine.backend.gemm import sparse_product
from digitry.engine.backend.plan import Plan, Shape, Tensor
from digitry.engine.backend.pool_gradient import list_by_channel, list_by_pixel
from digitry.engine.backend.program import Program
from digitry.engine.backend.simd import LANES, Array
from digitry.engine.backend.sliding import Plain, patches
from digitry.engine.backend.sparse import Lists, mark_non_zeros
from digitry.engine.backend.views import matrix
from digitry.engine.backend.winograd import Winograd
from digitry.engine.layers.dense import (
    Layer,
    Own,
    Parameter,
    plan_bias_gradient,
    require,
    require_count,
    weights_and_biases,
)
from digitry.engine.layers.pool import MaxPool, Size, pair, require_size
from digitry.errors import DigitryError

BAND_WINDOWS = 64
"""The patches of this many pooling windows stay in the first-level cache while every channel reads them."""

Margins = tuple[tuple[int, int], ...]


class Frame:
    """Room for a group of pictures with margins of zeros around each, and `extra` more below and right."""

    def __init__(
        self, program: Program, count: int, shape: Shape, margins: Margins, extra: Shape = (0, 0)
    ) -> None:
        (top, bottom), (left, right) = margins
        self.program = program
        sides = top + shape[0] + bottom + extra[0], left + shape[1] + right + extra[1]
        self.whole = program.zeros(count, *sides, shape[2])
        self.open_ended = self.whole[:, top:, left:]
        self.inside = self.open_ended[:, : shape[0], : shape[1]]

    def fill(self, pictures: Array) -> Array:
        """Plan a copy of `pictures` into the frame, and return them with their margins."""
        copy(self.program, matrix(pictures, 2), matrix(self.inside[: len(pictures)], 2))
        return self.whole[: len(pictures)]


def _groups(share: slice, x: Tensor, pixels: int) -> tuple[int, list[slice]]:
    size = min(max(1, pixels // (x.shape[0] * x.shape[1])), share.stop - share.start)
    return size, [
        slice(first, min(first + size, share.stop)) for first in range(share.start, share.stop, size)
    ]


def _extra(method: Plain, shape: Shape) -> Shape:
    return tuple(map(operator.sub, method.padded(shape), shape))


def _sums(method: Plain, framed: Array, arranged: Any, shape: Shape) -> Array:
    """Plan a convolution into a buffer that the next one overwrites."""
    sums = method.program.scratch("sums", len(framed), *method.padded(shape), shape[2])
    method.convolve(framed, arranged, sums)
    return sums[:, : shape[0], : shape[1]]


def _convolve(method: Plain, framed: Array, arranged: Any, out: Array) -> None:
    """Plan a convolution into `out`, by way of a larger buffer where the method needs one."""
    if not any(_extra(method, out.shape[1:])):
        return method.convolve(framed, arranged, out)
    copy(method.program, matrix(_sums(method, framed, arranged, out.shape[1:]), 2), matrix(out, 2))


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
        """Outside training the choice ignores the size of the batch, so that no answer depends on that."""
        shape, fast = self.output_shape(x.shape), Winograd(program, pair(self.size), pair(self.dilation))
        enough = shape[0] * shape[1] * plan.count >= 16 * math.prod(fast.tile) or not plan.training
        return (
            fast
            if enough and fast.pays(shape, x.shape[2])
            else Plain(program, fast.size, pair(self.dilation))
        )

    def forward(self, plan: Plan, own: Own, x: Tensor, pool: MaxPool | None = None) -> Tensor:
        shape = self.output_shape(x.shape)
        y = pool.output(plan, shape) if pool else plan.tensor(shape)
        for program, share in plan.shares():
            method = self._method(plan, program, x)
            arrange = partial(method.arranged, weights=own["weights"], biases=own.get("biases"))
            key = id(own["weights"]), type(method).__name__
            arranged = plan.prepared.get(key, arrange) if plan.prepared else arrange(program)
            size, groups = _groups(share, x, method.group_pixels)
            frame = Frame(program, size, x.shape, self.margins, _extra(method, shape))
            for group in groups:
                framed = frame.fill(x.value[group])
                if pool:
                    pool.pool(program, _sums(method, framed, arranged, shape), y, group)
                else:
                    _convolve(method, framed, arranged, y.value[group])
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
        frame = Frame(program, size, x.shape, self.margins, _extra(method, shape))
        margins = tuple(
            (far - before, far - after) for far, (before, after) in zip(self.reach, self.margins, strict=True)
        )
        extra = tuple(map(max, _extra(method, x.shape), _extra(method, shape)))
        delta = Frame(program, size, shape, margins, extra)
        gradient = program.zeros(*weights.shape)
        method.start_gradient(gradient)
        turned = method.arranged(program, weights[::-1, ::-1].swapaxes(2, 3)) if x.needs_gradient else None
        height, width = method.padded(shape)
        for group in groups:
            count = len(x.value[group])
            if pool:
                pool.unpool(program, delta.inside[:count], y, group)
            else:
                delta.fill(y.gradient[group])
            method.add_gradient(frame.fill(x.value[group]), delta.open_ended[:count, :height, :width])
            if x.needs_gradient:
                _convolve(method, delta.whole[:count], turned, x.gradient[group])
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
