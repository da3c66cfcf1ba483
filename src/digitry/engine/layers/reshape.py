"""Layers that only rearrange their input. The error goes back by the opposite rearrangement."""

import math
from dataclasses import dataclass

from digitry.engine import ops
from digitry.engine.layers.base import Back, CompiledLayer, Own, Pass, Shape
from digitry.engine.ops import Tensor


@dataclass(frozen=True)
class Flatten(CompiledLayer):
    """Each sample as one row."""

    def output_shape(self, shape: Shape) -> Shape:
        return (math.prod(shape),)

    def forward(self, x: Tensor, own: Own, training: bool) -> Pass:
        return ops.reshape(x, self.output_shape(x.shape)), lambda delta: (ops.reshape(delta, x.shape), {})


@dataclass(frozen=True)
class Columns(CompiledLayer):
    """Stacks each column of a picture into channels: (height, width, c) becomes (1, width, height·c)."""

    def output_shape(self, shape: Shape) -> Shape:
        self.require_picture(shape)
        return 1, shape[1], shape[0] * shape[2]

    def forward(self, x: Tensor, own: Own, training: bool) -> Pass:
        columns = ops.swap_sides(x)

        def backward(delta: Tensor) -> Back:
            return ops.swap_sides(ops.reshape(delta, columns.shape)), {}

        return ops.reshape(columns, self.output_shape(x.shape)), backward
