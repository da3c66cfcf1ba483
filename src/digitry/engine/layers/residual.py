"""A way round some layers."""

from collections.abc import Sequence
from dataclasses import dataclass

from digitry.checks import check, instance, several
from digitry.engine import ops
from digitry.engine.layers import stack
from digitry.engine.layers.base import Back, CompiledLayer, Layer, Own, Parameter, Pass, Shape
from digitry.engine.ops import Tensor
from digitry.errors import DigitryError


@dataclass(frozen=True)
class Residual(CompiledLayer):
    """y = x + layers(x), so that the layers need only learn a correction (He et al., 2016).

    The error goes back both ways, and the two parts add up.
    """

    layers: Sequence[Layer]

    def __post_init__(self) -> None:
        layers = several(instance(Layer), least=1)
        object.__setattr__(self, "layers", tuple(check("layers", self.layers, layers, "Residual")))

    def output_shape(self, shape: Shape) -> Shape:
        if (inner := stack.shapes(self.layers, shape)[-1]) != shape:
            raise DigitryError(f"Residual: its layers must keep the shape {shape}, but they make {inner}")
        return shape

    def parameters(self, shape: Shape) -> dict[str, Parameter]:
        return stack.parameters(self.layers, shape)

    def forward(self, x: Tensor, own: Own, training: bool) -> Pass:
        correction, stages = stack.forward(self.layers, ops.kept(x), own)

        def backward(delta: Tensor) -> Back:
            through_layers, gradients = stack.backward(stages, ops.kept(delta))
            return ops.add(delta, through_layers), gradients

        return ops.add(x, correction), backward
