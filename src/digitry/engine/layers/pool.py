"""Pooling: one number for each window of a picture. Rows and columns that fill no window are left out."""

from dataclasses import dataclass

from digitry.engine import ops
from digitry.engine.layers.base import CompiledLayer, Own, Pass, Shape
from digitry.engine.ops import Tensor
from digitry.engine.settings import SIZE, Size, pair, settle
from digitry.errors import DigitryError


@dataclass(frozen=True)
class Pool(CompiledLayer):
    size: Size = 2

    def __post_init__(self) -> None:
        settle(self, size=SIZE)

    def output_shape(self, shape: Shape) -> Shape:
        self.require_picture(shape)
        tall, wide = pair(self.size)
        if shape[0] < tall or shape[1] < wide:
            raise DigitryError(
                f"{self} gets only {shape[0]}×{shape[1]} pixels; pool less or use larger pictures"
            )
        return shape[0] // tall, shape[1] // wide, shape[2]


@dataclass(frozen=True)
class MaxPool(Pool):
    """The largest value of each window. The gradient goes to the pixel that won, and to no other."""

    def forward(self, x: Tensor, own: Own, training: bool) -> Pass:
        y, winners = ops.window_max(x, pair(self.size))
        return y, lambda delta: (ops.to_winners(delta, winners), {})


@dataclass(frozen=True)
class AveragePool(Pool):
    """The mean of each window. Its pixels share the gradient equally."""

    def forward(self, x: Tensor, own: Own, training: bool) -> Pass:
        y = ops.window_mean(x, pair(self.size))
        return y, lambda delta: (ops.share_out(delta, pair(self.size), x.shape), {})
