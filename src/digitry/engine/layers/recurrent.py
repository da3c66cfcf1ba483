"""Feedback through time."""

from dataclasses import dataclass

from digitry.checks import COUNT
from digitry.engine import ops
from digitry.engine.layers.activations import Tanh
from digitry.engine.layers.base import Back, CompiledLayer, Own, Parameter, Pass, Shape, weights_and_biases
from digitry.engine.ops import Tensor
from digitry.engine.settings import settle
from digitry.errors import DigitryError


@dataclass(frozen=True)
class Recurrent(CompiledLayer):
    """Elman's layer (1990): hₜ = tanh(xₜ·W + hₜ₋₁·U + b), from h₀ = 0.

    A sample is (steps, features). The output is h at every step, or with `sequence=False` at the last.
    The error goes back through time: δₜ = (∂loss/∂hₜ + δₜ₊₁·Uᵀ)·(1 − hₜ²).
    """

    units: int
    sequence: bool = True
    bias: bool = True

    def __post_init__(self) -> None:
        settle(self, units=COUNT)

    def output_shape(self, shape: Shape) -> Shape:
        if len(shape) != 2:
            raise DigitryError(f"{self} takes sequences of (steps, features), not the shape {shape}")
        return (shape[0], self.units) if self.sequence else (self.units,)

    def parameters(self, shape: Shape) -> dict[str, Parameter]:
        feedback = Parameter((self.units, self.units))
        return {**weights_and_biases((shape[1], self.units), self.bias), "feedback": feedback}

    def forward(self, x: Tensor, own: Own, training: bool) -> Pass:
        weights, feedback = own["weights"], own["feedback"]

        def step(before: Tensor, drive: Tensor) -> Tensor:
            return Tanh().forward(ops.matmul(before, feedback, plus=drive), {}, training)[0]

        def step_back(later: Tensor, error: Tensor, h: Tensor) -> Tensor:
            return ops.each(
                lambda h, error: error * (1 - h * h), h, ops.matmul(later, feedback.T, plus=error)
            )

        h = ops.scan(step, ops.matmul(x, weights, plus=own.get("biases")))

        def backward(given: Tensor) -> Back:
            errors = given if self.sequence else ops.at_last(given, x.shape[0])
            delta = ops.scan(step_back, errors, h, backwards=True)
            return ops.matmul(delta, weights.T), {
                "weights": ops.outer(x, delta),
                "feedback": ops.outer(ops.previous(h), delta),
                "biases": ops.total(delta),
            }

        return h if self.sequence else ops.last(h), backward
