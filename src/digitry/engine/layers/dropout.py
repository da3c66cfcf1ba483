"""Dropout."""

from dataclasses import dataclass

from digitry.engine import ops
from digitry.engine.checks import require_number
from digitry.engine.layers.base import CompiledLayer, Own, Pass
from digitry.engine.ops import Tensor


@dataclass(frozen=True)
class Dropout(CompiledLayer):
    """In training, silence inputs with probability `rate` and scale the rest up (Srivastava et al., 2014).

    The error passes back through the same inputs, at the same scale.
    """

    rate: float

    def __post_init__(self) -> None:
        require_number(self, "rate", 0, 1)

    def forward(self, x: Tensor, own: Own, training: bool) -> Pass:
        if not training:
            return x, lambda delta: (delta, {})
        mask = ops.random_mask(x, self.rate)

        def thinned(values: Tensor) -> Tensor:
            return ops.each(lambda value, on, scale: value * on * scale, values, mask, 1 / (1 - self.rate))

        return thinned(x), lambda delta: (thinned(delta), {})
