"""Activation functions. Each derivative is written in terms of the output y, as the textbooks do."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

from digitry.engine.backend.kernels import Floats, inlined, kernel
from digitry.engine.backend.plan import Plan, Tensor
from digitry.engine.backend.simd import LANES, exp, load, shifted, store, where
from digitry.engine.layers.dense import Layer, Own, require_number


class Activation(Layer):
    """A layer that is a function `kernels[0]` with the backward pass `kernels[1]`."""

    kernels: ClassVar[tuple[kernel, kernel]]

    def settings(self, x: Tensor) -> tuple[Any, ...]:
        return tuple(vars(self).values())

    def __post_init__(self) -> None:
        for name in vars(self):
            require_number(self, name)

    def forward(self, plan: Plan, own: Own, x: Tensor) -> Tensor:
        y = Tensor(x.value, x.gradient) if x.disposable else plan.tensor(x.shape)
        plan.elementwise(self.kernels[0], (x.value, y.value), *self.settings(x))
        return y

    def backward(self, plan: Plan, own: Own, x: Tensor, y: Tensor) -> None:
        plan.elementwise(self.kernels[1], (y.value, y.gradient, x.gradient), *self.settings(x))


@kernel
def _step(count: int, x: Floats, y: Floats, threshold: Floats) -> None:
    for i in range(0, count, LANES):
        store(y, i, where(load(x, i) < threshold[0], 0, 1), count - i)


@kernel
def _step_backward(count: int, y: Floats, dy: Floats, dx: Floats, threshold: Floats) -> None:
    for i in range(0, count, LANES):
        store(dx, i, load(dy, i), count - i)


@dataclass(frozen=True)
class Step(Activation):
    """y = 1 if x ≥ threshold, else 0.

    Its slope is zero everywhere, so the error is passed back unchanged instead. With squared error,
    that is the perceptron's rule: Δw = ε·(ideal − actual)·input.
    """

    threshold: float = 0.0
    kernels = _step, _step_backward


@kernel
def _logistic(count: int, x: Floats, y: Floats, a: Floats) -> None:
    for i in range(0, count, LANES):
        store(y, i, 1 / (1 + exp(-a[0] * load(x, i))), count - i)


@kernel
def _logistic_backward(count: int, y: Floats, dy: Floats, dx: Floats, a: Floats) -> None:
    for i in range(0, count, LANES):
        out = load(y, i)
        store(dx, i, load(dy, i) * a[0] * out * (1 - out), count - i)


@dataclass(frozen=True)
class Logistic(Activation):
    """y = 1 / (1 + e^(−a·x)) with steepness a, and y′ = a·y·(1 − y)."""

    steepness: float = 1.0
    kernels = _logistic, _logistic_backward


@kernel
def _tanh(count: int, x: Floats, y: Floats, a: Floats) -> None:
    for i in range(0, count, LANES):
        store(y, i, 1 - 2 / (1 + exp(2 * a[0] * load(x, i))), count - i)


@kernel
def _tanh_backward(count: int, y: Floats, dy: Floats, dx: Floats, a: Floats) -> None:
    for i in range(0, count, LANES):
        out = load(y, i)
        store(dx, i, load(dy, i) * a[0] * (1 - out * out), count - i)


@dataclass(frozen=True)
class Tanh(Activation):
    """y = tanh(a·x) with steepness a, and y′ = a·(1 − y²)."""

    steepness: float = 1.0
    kernels = _tanh, _tanh_backward


@kernel
def _relu(count: int, x: Floats, y: Floats) -> None:
    for i in range(0, count, LANES):
        value = load(x, i)
        store(y, i, where(value < 0, 0, value), count - i)


@kernel
def _relu_backward(count: int, y: Floats, dy: Floats, dx: Floats) -> None:
    for i in range(0, count, LANES):
        store(dx, i, where(load(y, i) > 0, load(dy, i), 0), count - i)


@dataclass(frozen=True)
class ReLU(Activation):
    """y = max(x, 0)."""

    kernels = _relu, _relu_backward


@inlined
def softmax_row(x: Floats, y: Floats, width: int) -> float:
    """Write the softmax of one row to y, and return log Σ eˣ."""
    top, total = x[0], 0.0
    for j in range(width):
        top = max(top, x[j])
    for j in range(0, width, LANES):
        store(y, j, exp(load(x, j) - top), width - j)
    for j in range(width):
        total += y[j]
    for j in range(0, width, LANES):
        store(y, j, load(y, j) / total, width - j)
    return top + math.log(total)


@kernel
def _softmax(count: int, x: Floats, y: Floats, width: int) -> None:
    for row in range(0, count, width):
        softmax_row(shifted(x, row), shifted(y, row), width)


@kernel
def _softmax_backward(count: int, y: Floats, dy: Floats, dx: Floats, width: int) -> None:
    for row in range(0, count, width):
        mean = 0.0
        for i in range(row, row + width):
            mean += y[i] * dy[i]
        for i in range(row, row + width, LANES):
            store(dx, i, load(y, i) * (load(dy, i) - mean), row + width - i)


@dataclass(frozen=True)
class Softmax(Activation):
    """yᵢ = e^xᵢ / Σⱼ e^xⱼ along the last axis: scores become probabilities."""

    kernels = _softmax, _softmax_backward

    def settings(self, x: Tensor) -> tuple[Any, ...]:
        return (x.shape[-1],)
