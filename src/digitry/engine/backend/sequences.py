"""Loops over the steps of sequences, planned once however many steps there are."""

from collections.abc import Callable, Sequence

from digitry.engine.backend.copies import clear, copy
from digitry.engine.backend.kernels import address_of
from digitry.engine.backend.plan import Plan
from digitry.engine.backend.simd import Array
from digitry.engine.backend.tensor import Tensor, fusible
from digitry.engine.backend.views import matrix


class Strided(Tensor):
    """Any view of a batch. It is copied only for an operation that needs its numbers in order."""

    def __init__(self, plan: Plan, view: Array, column_axes: int = 1) -> None:
        def copied() -> Array:
            out = plan.batch(*view.shape[1:])
            for program, share in plan.shares():
                copy(program, matrix(view[share], column_axes), matrix(out[share], column_axes))
            return out

        super().__init__(plan, view.shape[1:], copied)
        self.view = view


def view_of(x: Tensor) -> Array:
    return x.view if isinstance(x, Strided) else x.value


def after_zeros(plan: Plan, view: Array, steps: int) -> Tensor:
    """Sequences of `steps`, which are zero but for the last ones."""
    out, zeros = plan.batch(steps, view.shape[2]), steps - view.shape[1]
    for program, share in plan.shares():
        if zeros:
            clear(program, matrix(out[share, :zeros]))
        if zeros < steps:
            copy(program, matrix(view[share]), matrix(out[share, zeros:]))
    return Tensor.of(plan, out)


def scan(rule: Callable[..., Tensor], sequences: Sequence[Tensor], backwards: bool) -> Tensor:
    plan, (steps, width), order = sequences[0].plan, sequences[0].shape, -1 if backwards else 1
    values = list(map(view_of, sequences))
    # Here time is the first axis, in the order of the scan, so that each step's batch is contiguous.
    states, *inputs = (
        plan.batch(length, width).reshape(length, plan.count, width)
        for length in (steps + 1, *[steps] * len(values))
    )
    moving = {address_of(one): (address_of(one) + one.nbytes, one.strides[0]) for one in (states, *inputs)}
    state = rule(*(Tensor.of(plan, one[0]) for one in (states, *inputs)))
    assert fusible(state)
    for program, share in plan.shares():
        for value, turned in zip(values, inputs, strict=True):
            copy(program, matrix(value[share, ::order].swapaxes(0, 1)), matrix(turned[:, share]))
        clear(program, matrix(states[0, share]))
        fill = state.filler(program)
        for _ in program.in_parts(slice(0, steps), 1, moving):
            fill(share, states[1, share])
    return Strided(plan, states[1:][::order].swapaxes(0, 1))
