"""Activation functions. Each derivative is written in terms of the output y, as the textbooks do."""

from dataclasses import dataclass

from digitry.checks import FINITE
from digitry.engine import ops
from digitry.engine.layers.base import Back, CompiledLayer, Own, Pass
from digitry.engine.ops import Tensor, exp, where
from digitry.engine.settings import settle


class Activation(CompiledLayer):
    """A layer with no parameters, whose settings are all numbers."""

    def __post_init__(self) -> None:
        settle(self, **dict.fromkeys(vars(self), FINITE))


@dataclass(frozen=True)
class Step(Activation):
    """y = 1 if x ≥ threshold, else 0.

    Its slope is zero everywhere, so the error is passed back unchanged instead. With squared error,
    that is the perceptron's rule: Δw = ε·(ideal − actual)·input.
    """

    threshold: float = 0.0

    def forward(self, x: Tensor, own: Own, training: bool) -> Pass:
        y = ops.each(lambda x, threshold: where(x < threshold, 0, 1), x, self.threshold)
        return y, lambda delta: (delta, {})


@dataclass(frozen=True)
class Logistic(Activation):
    """y = 1 / (1 + e^(−a·x)) with steepness a, and y′ = a·y·(1 − y)."""

    steepness: float = 1.0

    def forward(self, x: Tensor, own: Own, training: bool) -> Pass:
        y = ops.each(lambda x, a: 1 / (1 + exp(-a * x)), x, self.steepness)

        def backward(delta: Tensor) -> Back:
            return ops.each(lambda y, delta, a: delta * a * y * (1 - y), y, delta, self.steepness), {}

        return y, backward


@dataclass(frozen=True)
class Tanh(Activation):
    """y = tanh(a·x) with steepness a, and y′ = a·(1 − y²)."""

    steepness: float = 1.0

    def forward(self, x: Tensor, own: Own, training: bool) -> Pass:
        y = ops.each(lambda x, a: 1 - 2 / (1 + exp(2 * a * x)), x, self.steepness)

        def backward(delta: Tensor) -> Back:
            return ops.each(lambda y, delta, a: delta * a * (1 - y * y), y, delta, self.steepness), {}

        return y, backward


@dataclass(frozen=True)
class ReLU(Activation):
    """y = max(x, 0). The error passes back only where y is above 0."""

    def forward(self, x: Tensor, own: Own, training: bool) -> Pass:
        y = ops.maximum(x, 0.0)

        def backward(delta: Tensor) -> Back:
            return ops.each(lambda y, delta: where(y > 0, delta, 0), y, delta), {}

        return y, backward


@dataclass(frozen=True)
class Softmax(Activation):
    """yᵢ = e^xᵢ / Σⱼ e^xⱼ along the last axis: scores become probabilities.

    The gradient of xᵢ is yᵢ·(δᵢ − Σⱼ yⱼ·δⱼ).
    """

    def forward(self, x: Tensor, own: Own, training: bool) -> Pass:
        y = ops.softmax(x)

        def backward(delta: Tensor) -> Back:
            return ops.each(lambda y, delta, mean: y * (delta - mean), y, delta, ops.dot(y, delta)), {}

        return y, backward
