"""Batch normalisation."""

from dataclasses import dataclass

from digitry.engine import ops
from digitry.engine.layers.base import Back, CompiledLayer, Own, Parameter, Pass, Shape
from digitry.engine.ops import Tensor, sqrt, where

EPSILON = 1e-5
MOMENTUM = 0.1


@dataclass(frozen=True)
class BatchNorm(CompiledLayer):
    """y = γ·x̂ + β for each channel, where x̂ = (x − μ)/σ (Ioffe and Szegedy, 2015).

    In training, μ and σ² are the batch's. Their running averages stand in for them afterwards.
    The gradients are Σδ for β, Σδ·x̂ for γ, and γ/σ·(δ − mean(δ) − x̂·mean(δ·x̂)) for x.
    """

    def parameters(self, shape: Shape) -> dict[str, Parameter]:
        return {
            "gains": Parameter(shape[-1:], 1.0),
            "biases": Parameter(shape[-1:], 0.0),
            "mean": Parameter(shape[-1:], 0.0, learned=False),
            "variance": Parameter(shape[-1:], 1.0, learned=False),
        }

    def forward(self, x: Tensor, own: Own, training: bool) -> Pass:
        mean, variance = own["mean"], own["variance"]
        if training:
            n, (total, squares) = ops.rows(x), ops.sums(x, x)
            mean = ops.each(lambda total, n: total / n, total, n)
            variance = ops.each(lambda squares, n, mean: squares / n - mean * mean, squares, n, mean)
            for running, new in (own["mean"], mean), (own["variance"], variance):
                ops.assign(running, ops.each(lambda old, new: old + MOMENTUM * (new - old), running, new))
        # Rounding can take a variance below zero.
        inverse = ops.each(lambda variance: 1 / sqrt(where(variance < 0, 0, variance) + EPSILON), variance)
        scale = ops.each(lambda gain, inverse: gain * inverse, own["gains"], inverse)
        y = ops.each(lambda x, mean, scale, bias: (x - mean) * scale + bias, x, mean, scale, own["biases"])

        def backward(delta: Tensor) -> Back:
            dbiases, with_x = ops.sums(delta, x)
            dgains = ops.each(
                lambda with_x, total, mean, inverse: (with_x - mean * total) * inverse,
                *(with_x, dbiases, mean, inverse),
            )
            shift = ops.each(lambda total, n: total / n, dbiases, n)
            slope = ops.each(lambda dgains, inverse, n: dgains * inverse / n, dgains, inverse, n)
            dx = ops.each(
                lambda delta, x, mean, scale, shift, slope: scale * (delta - shift - (x - mean) * slope),
                *(delta, x, mean, scale, shift, slope),
            )
            return dx, {"gains": dgains, "biases": dbiases}

        return y, backward
