"""Convolution and its gradient, each by the quickest of three methods: plain, Winograd's or sparse."""

import math
from functools import partial

from digitry.engine.backend import pool_gradient
from digitry.engine.backend.plan import Plan, Shape
from digitry.engine.backend.pooling import Unpooled
from digitry.engine.backend.program import Program
from digitry.engine.backend.simd import LANES, Array
from digitry.engine.backend.sliding import Plain, Window
from digitry.engine.backend.tensor import Fill, Gradient, Piecewise, Tensor, summed
from digitry.engine.backend.winograd import Winograd


def _method(plan: Plan, window: Window, inputs: int, shape: Shape) -> Plain:
    """Outside training the choice ignores the size of the batch, so that no answer depends on that."""
    fast = Winograd(window, inputs, shape[2])
    if fast.pays(shape) and (not plan.training or fast.tiles(shape) * plan.count >= 16):
        return fast
    return Plain(window)


def _is_sparse(delta: Tensor, channels: int, method: Plain) -> bool:
    """Whether δ is zero but at the winners of a pool, and it is quickest to visit only those."""
    if not (isinstance(delta, Unpooled) and delta.pending and delta.winners.places is not None):
        return False
    # Listing the winners is scalar work, which gains nothing from wider vectors.
    outrun = LANES == 16 and isinstance(method, Winograd) and method.size == (3, 3)
    return math.prod(delta.winners.size) > 2 and channels % LANES == 0 and not outrun


def _readable(x: Tensor) -> Tensor:
    """An unpooled δ is quicker to make again for each group of pictures than to store."""
    return x if isinstance(x, Unpooled) else Tensor.of(x.plan, x.value)


def convolve(x: Tensor, weights: Array, window: Window, biases: Array | None) -> Tensor:
    plan, shape = x.plan, (*window.places(x.shape), weights.shape[3])
    method = _method(plan, window, x.shape[2], shape)
    if biases is None and isinstance(x, Unpooled) and _is_sparse(x, shape[2], method):
        return pool_gradient.input_gradient(x, weights[::-1, ::-1].swapaxes(2, 3), window.reversed, shape)
    source, arrange = _readable(x), partial(method.arranged, weights=weights, biases=biases)

    def start(program: Program) -> Fill:
        key = id(weights), type(method).__name__
        arranged = plan.prepared.get(key, arrange) if plan.prepared else arrange(program)
        read = source.reader(program)
        return lambda samples, out, finish: method.convolve(program, read(samples), arranged, out, finish)

    return Piecewise(plan, shape, start, method.group(shape), source.depth + 1)


def kernel_gradient(x: Tensor, delta: Tensor, window: Window) -> Gradient:
    plan, inputs = x.plan, x.value
    method = _method(plan, window, x.shape[2], delta.shape)
    if isinstance(delta, Unpooled) and _is_sparse(delta, x.shape[2], method):
        return pool_gradient.kernel_gradient(inputs, delta, window)
    source, parts = _readable(delta), []
    for program, share in plan.shares():
        parts.append(program.zeros(*window.size, x.shape[2], delta.shape[2]))
        (add, end), read = method.gradient(program, parts[-1]), source.reader(program)
        for samples in plan.groups(program, share, method.group(delta.shape)):
            add(inputs[samples], read(samples))
        end()
    return summed(parts)
