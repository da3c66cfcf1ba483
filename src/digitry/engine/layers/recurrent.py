"""Feedback through time."""

from dataclasses import dataclass

from digitry.engine.backend.copies import contiguous, copy
from digitry.engine.backend.gemm import product, product_with_transpose
from digitry.engine.backend.plan import Plan, Shape, Tensor
from digitry.engine.backend.views import matrix
from digitry.engine.layers.activations import Tanh
from digitry.engine.layers.dense import (
    Layer,
    Own,
    Parameter,
    plan_bias_gradient,
    plan_weight_gradient,
    require_count,
    weights_and_biases,
)
from digitry.errors import DigitryError


@dataclass(frozen=True)
class Recurrent(Layer):
    """Elman's layer (1990): hₜ = tanh(xₜ·W + hₜ₋₁·U + b), from h₀ = 0.

    A sample is (steps, features). The output is h at every step, or with `sequence=False` at the last.
    The error goes back through time: δₜ = (∂loss/∂hₜ + δₜ₊₁·Uᵀ)·(1 − hₜ²).
    """

    units: int
    sequence: bool = True
    bias: bool = True

    def __post_init__(self) -> None:
        require_count(self, "units")

    def output_shape(self, shape: Shape) -> Shape:
        if len(shape) != 2:
            raise DigitryError(f"{self} takes sequences of (steps, features), not the shape {shape}")
        return (shape[0], self.units) if self.sequence else (self.units,)

    def parameters(self, shape: Shape) -> dict[str, Parameter]:
        feedback = Parameter((self.units, self.units))
        return {**weights_and_biases((shape[1], self.units), self.bias), "feedback": feedback}

    def forward(self, plan: Plan, own: Own, x: Tensor) -> Tensor:
        y, steps = plan.tensor(self.output_shape(x.shape)), x.shape[0]
        states = y.kept["states"] = plan.zeros(steps + 1, plan.count, self.units)
        for program, share in plan.shares():
            h = states[:, share]
            inputs = matrix(x.value[share].swapaxes(0, 1))
            product(program, inputs, matrix(own["weights"]), matrix(h[1:]), plus=own.get("biases"))
            for t in range(1, steps + 1):
                product(program, matrix(h[t - 1]), matrix(own["feedback"]), matrix(h[t]), plus=matrix(h[t]))
                program.call(Tanh.kernels[0], h[t].size, h[t], h[t], 1.0)
            copy(program, matrix(h[1:].swapaxes(0, 1) if self.sequence else h[-1]), matrix(y.value[share]))
        return y

    def backward(self, plan: Plan, own: Own, x: Tensor, y: Tensor) -> None:
        states, steps = y.kept["states"], x.shape[0]
        delta = plan.zeros(plan.count, steps, self.units)
        for program, share in plan.shares():
            h = states[1:, share]
            given, d = program.zeros(*h.shape), program.zeros(steps + 1, *h.shape[1:])
            copy(
                program,
                matrix(y.gradient[share]),
                matrix(given.swapaxes(0, 1) if self.sequence else given[-1]),
            )
            feedback = contiguous(program, matrix(own["feedback"]).T)
            for t in reversed(range(steps)):
                product(program, matrix(d[t + 1]), feedback, matrix(d[t]), plus=matrix(given[t]))
                program.call(Tanh.kernels[1], h[t].size, h[t], d[t], d[t], 1.0)
            copy(program, matrix(d[:-1].swapaxes(0, 1)), matrix(delta[share]))
            if x.needs_gradient:
                product_with_transpose(program, delta[share], own["weights"], x.gradient[share])
        plan_weight_gradient(plan, own["weights"], x.value, delta)
        plan_weight_gradient(plan, own["feedback"], states[:-1].swapaxes(0, 1), delta)
        plan_bias_gradient(plan, own, delta)
