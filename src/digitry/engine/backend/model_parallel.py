"""A dense layer's products where each thread owns some rows of the weights, and sees every sample.

With a small batch, weights far outnumber activations. They then stay in one core's cache from step to
step, and only the activations cross between cores.
"""

from digitry.engine.backend.copies import add
from digitry.engine.backend.gemm import product, product_with_transpose
from digitry.engine.backend.kernels import address_of
from digitry.engine.backend.plan import Plan
from digitry.engine.backend.program import Program
from digitry.engine.backend.simd import Array
from digitry.engine.backend.views import matrix


def deal_out(plan: Plan, weights: Array, traffic: int) -> bool:
    """Give each thread its own rows of `weights`, if that beats moving `traffic` activations."""
    threads = len(plan.programs)
    if threads == 1 or len(weights) < 16 * threads or weights.size < max(threads * traffic, 16_000):
        return False
    edges = [len(weights) * thread // threads // 16 * 16 for thread in range(threads)] + [len(weights)]
    plan.owners[address_of(weights)] = list(zip(plan.programs, map(slice, edges, edges[1:]), strict=True))
    return True


def owners(plan: Plan, weights: Array) -> list[tuple[Program, slice]]:
    return plan.owners.get(address_of(weights), [])


def forward(plan: Plan, x: Array, weights: Array, biases: Array | None) -> Array:
    """x·W + b, as the sum of what each owner's rows contribute."""
    y, *others = parts = [plan.batch(*x.shape[1:-1], weights.shape[1]) for _ in plan.programs]
    plan.barrier()
    for (program, rows), part in zip(owners(plan, weights), parts, strict=True):
        start = biases if part is y else None
        product(program, matrix(x[..., rows]), matrix(weights[rows]), matrix(part), start, skip_zeros=True)
    plan.barrier()
    for part in others:
        plan.elementwise(add, (y, part, y))
    return y


def backward(plan: Plan, delta: Array, weights: Array) -> Array:
    """δ·Wᵀ, each owner filling the columns of its rows."""
    dx = plan.batch(*delta.shape[1:-1], len(weights))
    plan.barrier()
    for program, rows in owners(plan, weights):
        product_with_transpose(program, delta, weights[rows], dx[..., rows])
    plan.barrier()
    return dx
