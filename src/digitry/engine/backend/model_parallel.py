"""A dense layer's products where each thread owns some rows of the weights, and sees every sample.

With a small batch, weights far outnumber activations. They then stay in one core's cache from step to
step, and only the activations cross between cores.
"""

from digitry.engine.backend.copies import add
from digitry.engine.backend.gemm import product, product_with_transpose
from digitry.engine.backend.plan import Plan
from digitry.engine.backend.simd import Array
from digitry.engine.backend.threads import barrier
from digitry.engine.backend.views import matrix


def forward_by_owners(plan: Plan, x: Array, weights: Array, biases: Array | None, y: Array) -> None:
    """y = x·W + b, as the sum of what each owner's rows contribute."""
    parts = [y, *(program.zeros(*y.shape) for program in plan.programs[1:])]
    barrier(plan.programs)
    for (program, rows), part in zip(plan.owners(weights), parts, strict=True):
        start = biases if part is y else None
        product(program, matrix(x[..., rows]), matrix(weights[rows]), matrix(part), start, skip_zeros=True)
    barrier(plan.programs)
    for part in parts[1:]:
        plan.elementwise(add, (y, part, y))


def backward_by_owners(plan: Plan, delta: Array, weights: Array, dx: Array) -> None:
    """dx = δ·Wᵀ, each owner filling the columns of its rows."""
    barrier(plan.programs)
    for program, rows in plan.owners(weights):
        product_with_transpose(program, delta, weights[rows], dx[..., rows])
    barrier(plan.programs)
