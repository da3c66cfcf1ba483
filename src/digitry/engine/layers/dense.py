"""What a layer is, and the plain layers: dense, dropout and the two that reshape.

A layer is a frozen description. The network owns the numbers, and hands each layer its `own`.
`forward` and `backward` compute nothing themselves: they add kernel calls to a plan.
"""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from digitry.engine.backend.copies import column_sums, copy
from digitry.engine.backend.gemm import product, product_with_transpose
from digitry.engine.backend.kernels import Floats, Longs, kernel
from digitry.engine.backend.model_parallel import backward_by_owners, forward_by_owners
from digitry.engine.backend.plan import Plan, Shape, Tensor
from digitry.engine.backend.program import Program
from digitry.engine.backend.simd import LANES, Array, load, store
from digitry.engine.backend.views import matrix
from digitry.errors import DigitryError

Own = dict[str, Array]


class Parameter(NamedTuple):
    shape: Shape
    start: float | None = None
    """The value that it starts at, or None for random weights."""
    spread: float | None = None
    """The standard deviation of random weights. Left out, it suits the activation that follows."""


def require(owner: object, name: str, holds: bool, rule: str) -> None:
    if not holds:
        raise DigitryError(f"{type(owner).__name__}: {name} must be {rule}, not {getattr(owner, name)!r}")


def require_count(owner: object, name: str) -> None:
    value = getattr(owner, name)
    require(owner, name, isinstance(value, Integral) and int(value) > 0, "a whole number above 0")
    object.__setattr__(owner, name, int(value))


def require_number(owner: object, name: str, low: float = -math.inf, below: float = math.inf) -> None:
    value: Any = getattr(owner, name)
    rule = "a number" + (f" from {low}" if low > -math.inf else "")
    rule += f" to below {below}" if below < math.inf else ""
    require(
        owner, name, isinstance(value, Real) and math.isfinite(value) and low <= float(value) < below, rule
    )
    object.__setattr__(owner, name, float(value))


class Layer:
    """One stage of a network. Shapes are those of one sample; pictures are (height, width, channels)."""

    def output_shape(self, shape: Shape) -> Shape:
        return shape

    def parameters(self, shape: Shape) -> dict[str, Parameter]:
        return {}

    def forward(self, plan: Plan, own: Own, x: Tensor) -> Tensor:
        raise NotImplementedError

    def backward(self, plan: Plan, own: Own, x: Tensor, y: Tensor) -> None:
        """From `y.gradient`, plan the gradients of the layer's parameters and, if it is needed, of x."""
        raise NotImplementedError

    def require_picture(self, shape: Shape) -> None:
        if len(shape) != 3:
            raise DigitryError(f"{self} takes pictures of (height, width, channels), not the shape {shape}")


def weights_and_biases(shape: Shape, bias: bool) -> dict[str, Parameter]:
    return {"weights": Parameter(shape), **({"biases": Parameter(shape[-1:], 0.0)} if bias else {})}


def plan_bias_gradient(plan: Plan, own: Own, delta: Array) -> None:
    """A bias is a link whose input is always 1, so its gradient is the sum of δ."""
    if "biases" in own:
        parts = [column_sums(program, delta[share])[0] for program, share in plan.shares()]
        plan.sum_gradients(own["biases"], parts)


def plan_weight_gradient(plan: Plan, weights: Array, inputs: Array, delta: Array) -> None:
    """∂loss/∂w = Σ over the batch of (the link's input) · δ."""

    def gradient(program: Program, rows: slice) -> Array:
        out = program.scratch("gradient", *weights[rows].shape)
        product(program, matrix(inputs).T[rows], matrix(delta), matrix(out), skip_zeros=True)
        return out

    plan.set_gradient(weights, gradient)


@dataclass(frozen=True)
class Dense(Layer):
    """Every input is linked to every unit: y = x·W + b, along the last axis.

    With δ = ∂loss/∂y, the gradients are xᵀ·δ for W, Σδ for b and δ·Wᵀ for x
    (Rumelhart, Hinton and Williams, 1986).
    """

    units: int
    bias: bool = True

    def __post_init__(self) -> None:
        require_count(self, "units")

    def output_shape(self, shape: Shape) -> Shape:
        return (*shape[:-1], self.units)

    def parameters(self, shape: Shape) -> dict[str, Parameter]:
        return weights_and_biases((shape[-1], self.units), self.bias)

    def forward(self, plan: Plan, own: Own, x: Tensor) -> Tensor:
        y, weights, biases = plan.tensor(self.output_shape(x.shape)), own["weights"], own.get("biases")
        if plan.deal_out(weights, traffic=x.value.size + y.value.size):
            forward_by_owners(plan, x.value, weights, biases, y.value)
            return y
        for program, share in plan.shares():
            inputs, sums = matrix(x.value[share]), matrix(y.value[share])
            product(program, inputs, matrix(weights), sums, plus=biases, skip_zeros=True)
        return y

    def backward(self, plan: Plan, own: Own, x: Tensor, y: Tensor) -> None:
        weights = own["weights"]
        plan_weight_gradient(plan, weights, x.value, y.gradient)
        plan_bias_gradient(plan, own, y.gradient)
        if x.needs_gradient and plan.owners(weights):
            backward_by_owners(plan, y.gradient, weights, x.gradient)
        elif x.needs_gradient:
            for program, share in plan.shares():
                product_with_transpose(program, y.gradient[share], weights, x.gradient[share])


@kernel
def _draw_mask(count: int, mask: Floats, rate: Floats, seed: Longs, clock: Longs, salt: int) -> None:
    """Each draw is a hash of the seed, the step and its place, so a resumed run draws the same."""
    key = ((seed[0] * 1_000_003 + seed[1] + clock[0]) * 1_000_003 + salt) * 0x2545F4914F6CDD1D
    start, word = key >> 32, np.uint32
    limit, scale = word(rate[0] * 2.0**32), np.float32(1 / (1 - rate[0]))
    for i in range(count):
        bits = word(word(start + i) * word(0x9E3779B1))
        bits = word(word(bits ^ (bits >> word(16))) * word(0x7FEB352D))
        bits = word(word(bits ^ (bits >> word(15))) * word(0x846CA68B))
        mask[i] = scale if bits >= limit else np.float32(0)


@kernel
def _multiply(count: int, a: Floats, b: Floats, out: Floats) -> None:
    for i in range(0, count, LANES):
        store(out, i, load(a, i) * load(b, i), count - i)


@dataclass(frozen=True)
class Dropout(Layer):
    """In training, silence inputs with probability `rate` and scale the rest up (Srivastava et al., 2014)."""

    rate: float

    def __post_init__(self) -> None:
        require_number(self, "rate", 0, 1)

    def forward(self, plan: Plan, own: Own, x: Tensor) -> Tensor:
        if not plan.training:
            return x
        y = plan.tensor(x.shape)
        mask = y.kept["mask"] = plan.zeros(*x.value.shape)
        for program, share in plan.shares():
            part = mask[share]
            program.call(_draw_mask, part.size, part, self.rate, plan.seed, program.clock, next(plan.salts))
        plan.elementwise(_multiply, (x.value, mask, y.value))
        return y

    def backward(self, plan: Plan, own: Own, x: Tensor, y: Tensor) -> None:
        plan.elementwise(_multiply, (y.gradient, y.kept["mask"], x.gradient))


@dataclass(frozen=True)
class Flatten(Layer):
    """Each sample as one row."""

    def output_shape(self, shape: Shape) -> Shape:
        return (math.prod(shape),)

    def forward(self, plan: Plan, own: Own, x: Tensor) -> Tensor:
        (size,) = self.output_shape(x.shape)
        return Tensor(x.value.reshape(-1, size), x.gradient.reshape(-1, size))

    def backward(self, plan: Plan, own: Own, x: Tensor, y: Tensor) -> None:
        """x and y share their buffers."""


@dataclass(frozen=True)
class Columns(Layer):
    """Matrices each column of a picture into channels: (height, width, c) becomes (1, width, height·c)."""

    def output_shape(self, shape: Shape) -> Shape:
        self.require_picture(shape)
        return 1, shape[1], shape[0] * shape[2]

    def forward(self, plan: Plan, own: Own, x: Tensor) -> Tensor:
        y = plan.tensor(self.output_shape(x.shape))
        for program, share in plan.shares():
            copy(program, matrix(x.value[share].swapaxes(1, 2), 2), matrix(y.value[share]))
        return y

    def backward(self, plan: Plan, own: Own, x: Tensor, y: Tensor) -> None:
        for program, share in plan.shares():
            copy(program, matrix(y.gradient[share]), matrix(x.gradient[share].swapaxes(1, 2), 2))
