"""The fully connected layer."""

from dataclasses import dataclass

from digitry.checks import COUNT
from digitry.engine import ops
from digitry.engine.layers.base import Back, CompiledLayer, Own, Parameter, Pass, Shape, weights_and_biases
from digitry.engine.ops import Tensor
from digitry.engine.settings import settle


@dataclass(frozen=True)
class Dense(CompiledLayer):
    """Every input is linked to every unit: y = x·W + b, along the last axis.

    With δ = ∂loss/∂y, the gradients are δ·Wᵀ for x, xᵀ·δ for W and Σδ for b
    (Rumelhart, Hinton and Williams, 1986).
    """

    units: int
    bias: bool = True

    def __post_init__(self) -> None:
        settle(self, units=COUNT)

    def output_shape(self, shape: Shape) -> Shape:
        return (*shape[:-1], self.units)

    def parameters(self, shape: Shape) -> dict[str, Parameter]:
        return weights_and_biases((shape[-1], self.units), self.bias)

    def forward(self, x: Tensor, own: Own, training: bool) -> Pass:
        y = ops.matmul(x, own["weights"], plus=own.get("biases"))

        def backward(delta: Tensor) -> Back:
            dx = ops.matmul(delta, own["weights"].T)
            return dx, {"weights": ops.outer(x, delta), "biases": ops.total(delta)}

        return y, backward
