"""Dropout."""

from dataclasses import dataclass

from digitry.checks import BELOW_ONE
from digitry.engine import ops
from digitry.engine.layers.base import CompiledLayer, Own, Pass
from digitry.engine.ops import Tensor
from digitry.engine.settings import settle


@dataclass(frozen=True)
class Dropout(CompiledLayer):
    """In training, silence inputs with probability `rate` and scale the rest up (Srivastava et al., 2014).

    The error passes back through the same inputs, at the same scale.
    """

    rate: float

    def __post_init__(self) -> None:
        settle(self, rate=BELOW_ONE)

    def forward(self, x: Tensor, own: Own, training: bool) -> Pass:
        if not training:
            return x, lambda delta: (delta, {})
        mask = ops.random_mask(x, self.rate)

        def thinned(values: Tensor) -> Tensor:
            return ops.each(lambda value, on, scale: value * on * scale, values, mask, 1 / (1 - self.rate))

        return thinned(x), lambda delta: (thinned(delta), {})
