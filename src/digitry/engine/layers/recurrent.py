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
        weights, feedback, tanh = own["weights"], own["feedback"], Tanh()
        h, slopes = [nothing := ops.zeros(x, (self.units,))], []
        for drive in ops.unstack(ops.matmul(x, weights, plus=own.get("biases"))):
            state, through_tanh = tanh.forward(ops.matmul(h[-1], feedback, plus=drive), {}, training)
            h.append(ops.kept(state))
            slopes.append(through_tanh)

        def backward(given: Tensor) -> Back:
            errors = ops.unstack(given) if self.sequence else [*[nothing] * (len(slopes) - 1), given]
            deltas = [nothing]
            for error, through_tanh in zip(errors[::-1], slopes[::-1], strict=True):
                deltas.append(through_tanh(ops.matmul(deltas[-1], feedback.T, plus=error))[0])
            delta = ops.stack(deltas[:0:-1])
            return ops.matmul(delta, weights.T), {
                "weights": ops.outer(x, delta),
                "feedback": ops.outer(ops.stack(h[:-1]), delta),
                "biases": ops.total(delta),
            }

        return ops.stack(h[1:]) if self.sequence else h[-1], backward
