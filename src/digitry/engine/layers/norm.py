"""Batch normalisation."""

import math
from dataclasses import dataclass

import numpy as np

from digitry.engine.backend.copies import add, column_sums
from digitry.engine.backend.kernels import Floats, kernel
from digitry.engine.backend.plan import Plan, Shape, Tensor
from digitry.engine.backend.program import Program
from digitry.engine.backend.simd import LANES, Array, load, store
from digitry.engine.layers.dense import Layer, Own, Parameter

EPSILON = 1e-5
MOMENTUM = 0.1


@kernel
def _statistics(width: int, sums: Floats, count: int, mean: Floats, variance: Floats) -> None:
    for c in range(width):
        mean[c] = sums[c] / count
        variance[c] = max(sums[width + c] / count - mean[c] * mean[c], 0)


@kernel
def _follow(width: int, batch: Floats, running: Floats) -> None:
    for c in range(width):
        running[c] += MOMENTUM * (batch[c] - running[c])


@kernel
def _normalise(
    count: int,
    x: Floats,
    y: Floats,
    width: int,
    mean: Floats,
    variance: Floats,
    gains: Floats,
    biases: Floats,
    scale: Floats,
) -> None:
    for c in range(width):
        scale[c] = gains[c] / math.sqrt(variance[c] + EPSILON)
    for row in range(0, count, width):
        for c in range(0, width, LANES):
            store(
                y, row + c, (load(x, row + c) - load(mean, c)) * load(scale, c) + load(biases, c), width - c
            )


@kernel
def _normalise_backward(
    count: int,
    x: Floats,
    dy: Floats,
    dx: Floats,
    width: int,
    total: int,
    sums: Floats,
    mean: Floats,
    variance: Floats,
    scale: Floats,
    dgains: Floats,
    slope: Floats,
) -> None:
    """dx = γ/σ · (δ − mean(δ) − x̂·mean(δ·x̂)), from the sums of δ and δ·x over all `total` rows."""
    for c in range(width):
        deviation = math.sqrt(variance[c] + EPSILON)
        dgains[c] = (sums[width + c] - mean[c] * sums[c]) / deviation
        slope[c] = dgains[c] / deviation / total
    part = np.float32(1 / total)
    for row in range(0, count, width):
        for c in range(0, width, LANES):
            trend = load(sums, c) * part + (load(x, row + c) - load(mean, c)) * load(slope, c)
            store(dx, row + c, load(scale, c) * (load(dy, row + c) - trend), width - c)


def _batch_sums(plan: Plan, a: Array, b: Array) -> dict[Program, Array]:
    """Give each thread the column sums of a and a·b over the whole batch."""
    parts = [column_sums(program, a[share], b[share]) for program, share in plan.shares()]
    plan.barrier()
    totals = {}
    for program, _ in plan.shares():
        total = parts[0]
        for part in parts[1:]:
            previous, total = total, program.zeros(*part.shape)
            program.call(add, total.size, previous, part, total)
        totals[program] = total
    return totals


@dataclass(frozen=True)
class BatchNorm(Layer):
    """y = γ·(x − μ)/σ + β for each channel (Ioffe and Szegedy, 2015).

    In training, μ and σ² are the batch's. Their running averages stand in for them afterwards.
    """

    def parameters(self, shape: Shape) -> dict[str, Parameter]:
        starts = {"gains": 1.0, "biases": 0.0, "mean": 0.0, "variance": 1.0}
        return {name: Parameter(shape[-1:], start) for name, start in starts.items()}

    def forward(self, plan: Plan, own: Own, x: Tensor) -> Tensor:
        y, width = plan.tensor(x.shape), x.shape[-1]
        sums = _batch_sums(plan, x.value, x.value) if plan.training else {}
        for program, share in plan.shares():
            mean, variance, scale = own["mean"], own["variance"], program.zeros(width)
            if plan.training:
                mean, variance = program.zeros(2, width)
                program.call(_statistics, width, sums[program], x.value.size // width, mean, variance)
                if share.start == 0:
                    program.call(_follow, width, mean, own["mean"])
                    program.call(_follow, width, variance, own["variance"])
            values = x.value[share].size, x.value[share], y.value[share], width
            program.call(_normalise, *values, mean, variance, own["gains"], own["biases"], scale)
            y.kept.setdefault("statistics", {})[program] = mean, variance, scale
        return y

    def backward(self, plan: Plan, own: Own, x: Tensor, y: Tensor) -> None:
        width, sums = x.shape[-1], _batch_sums(plan, y.gradient, x.value)
        for program, share in plan.shares():
            dgains, slope = program.zeros(2, width)
            dx = x.gradient[share] if x.needs_gradient else program.zeros(*x.value[share].shape)
            values = dx.size, x.value[share], y.gradient[share], dx, width, x.value.size // width
            program.call(
                _normalise_backward, *values, sums[program], *y.kept["statistics"][program], dgains, slope
            )
        plan.sum_gradients(own["gains"], [dgains])
        plan.sum_gradients(own["biases"], [sums[program][0]])
