"""A batch times a matrix of weights, and the gradients of those weights."""

from functools import partial

from digitry.engine.backend import model_parallel
from digitry.engine.backend.copies import column_sums, contiguous
from digitry.engine.backend.gemm import product, product_with_transpose
from digitry.engine.backend.program import Program
from digitry.engine.backend.simd import Array
from digitry.engine.backend.tensor import Fill, Finish, Gradient, Piecewise, Tensor, summed
from digitry.engine.backend.views import matrix


def matmul(x: Tensor, weights: Array, plus: Tensor | Array | None) -> Tensor:
    plan, inputs, shape = x.plan, x.value, (*x.shape[:-1], weights.shape[1])
    turned, per_sample = weights.strides[0] < weights.strides[1], isinstance(plus, Tensor)
    added = plus.value if isinstance(plus, Tensor) else plus
    if turned and added is None and model_parallel.owners(plan, weights.T):
        return Tensor(plan, shape, partial(model_parallel.backward, plan, inputs, weights.T))
    traffic = inputs.size // x.shape[-1] * sum(weights.shape)
    if not turned and not per_sample and model_parallel.deal_out(plan, weights, traffic):
        return Tensor(plan, shape, partial(model_parallel.forward, plan, inputs, weights, added))

    def start(program: Program) -> Fill:
        def fill_turned(samples: slice, out: Array, finish: Finish) -> None:
            product_with_transpose(program, inputs[samples], weights.T, out)
            finish.plan(program, out)

        if turned and added is None:
            return fill_turned
        right = contiguous(program, matrix(weights)) if turned else matrix(weights)

        def fill(samples: slice, out: Array, finish: Finish) -> None:
            first = matrix(added[samples]) if per_sample and added is not None else added
            left, sums = matrix(inputs[samples]), matrix(out)
            product(program, left, right, sums, first, skip_zeros=not per_sample, finish=finish)

        return fill

    return Piecewise(plan, shape, start)


def outer(x: Tensor, delta: Tensor) -> Gradient:
    inputs, deltas = matrix(x.value).T, matrix(delta.value)

    def gradient(program: Program, rows: slice) -> Array:
        left = inputs[rows]
        out = program.scratch("gradient", left.shape[0], deltas.shape[1])
        product(program, left, deltas, matrix(out), skip_zeros=True)
        return out

    return gradient


def total(delta: Tensor) -> Gradient:
    values = delta.value
    return summed([column_sums(program, values[share])[0] for program, share in delta.plan.shares()])
