"""Layers in a row: their shapes, their parameters, their passes, and their description as data."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from digitry.engine.backend.copies import add, copy
from digitry.engine.backend.plan import Plan, Shape, Tensor
from digitry.engine.backend.simd import Array
from digitry.engine.backend.views import matrix
from digitry.engine.layers.activations import Activation, Logistic, ReLU, Softmax, Step, Tanh
from digitry.engine.layers.conv import Conv, PooledConv
from digitry.engine.layers.dense import Columns, Dense, Dropout, Flatten, Layer, Own, Parameter, require
from digitry.engine.layers.norm import BatchNorm
from digitry.engine.layers.pool import AveragePool, MaxPool
from digitry.engine.layers.recurrent import Recurrent
from digitry.errors import DigitryError


def shapes(layers: Sequence[Layer], shape: Shape) -> list[Shape]:
    """The shape of one sample before the first layer and after each."""
    found = [shape]
    for layer in layers:
        found.append(layer.output_shape(found[-1]))
    return found


def parameters(layers: Sequence[Layer], shape: Shape) -> dict[str, Parameter]:
    """Every parameter, under a name such as "2.weights", with the spread that random ones start at."""
    found = {}
    for index, (layer, before) in enumerate(zip(layers, shapes(layers, shape), strict=False)):
        activation = next((later for later in layers[index:] if isinstance(later, Activation)), None)
        for name, parameter in layer.parameters(before).items():
            if parameter.start is None and parameter.spread is None:
                parameter = parameter._replace(spread=_spread(parameter.shape, activation))
            found[f"{index}.{name}"] = parameter
    return found


def _spread(shape: Shape, activation: Layer | None) -> float:
    """The deviation that keeps a signal's size: He's before a ReLU, otherwise Glorot's."""
    inputs, outputs = math.prod(shape[:-1]), math.prod(shape[:-2]) * shape[-1]
    if isinstance(activation, ReLU):
        return math.sqrt(2 / inputs)
    return math.sqrt(2 / (inputs + outputs)) * (2 if isinstance(activation, Logistic) else 1)


def starting_values(parameter: Parameter, rng: np.random.Generator) -> Array:
    if parameter.spread is None:
        return np.full(parameter.shape, parameter.start)
    return rng.uniform(-1, 1, parameter.shape) * (math.sqrt(3) * parameter.spread)


@dataclass
class Stage:
    """A planned layer, or fused layers, with what goes in and comes out."""

    layer: Layer | PooledConv
    own: Own
    x: Tensor
    y: Tensor


def _fused(layers: Sequence[Layer]) -> Iterator[tuple[int, Layer | PooledConv]]:
    """Join a convolution to its pooling. A ReLU between them does the same, more cheaply, after both."""
    pending = list(enumerate(layers))
    while pending:
        match [layer for _, layer in pending[:3]]:
            case [Conv(), ReLU(), MaxPool()]:
                pending[1], pending[2] = pending[2], pending[1]
            case [Conv() as conv, MaxPool() as pool, *_]:
                yield pending[0][0], PooledConv(conv, pool)
                del pending[:2]
            case _:
                yield pending.pop(0)


def plan_forward(plan: Plan, layers: Sequence[Layer], tensors: Own, x: Tensor) -> list[Stage]:
    stages = []
    for index, layer in _fused(layers) if plan.fuse else enumerate(layers):
        prefix = f"{index}."
        own = {name.removeprefix(prefix): value for name, value in tensors.items() if name.startswith(prefix)}
        y = layer.forward(plan, own, x)
        if not (own or x.needs_gradient):
            y.gradient = y.gradient[:0]
        # These layers' backward passes never read their own output.
        y.disposable = plan.fuse and isinstance(layer, Dense | Conv | PooledConv | BatchNorm)
        stages.append(Stage(layer, own, x, y))
        x = y
    return stages


def plan_backward(plan: Plan, stages: Sequence[Stage]) -> None:
    """Backpropagation: from the last layer to the first, each passes the error on to the one before."""
    for stage in reversed(stages):
        if stage.y.needs_gradient:
            stage.layer.backward(plan, stage.own, stage.x, stage.y)


@dataclass(frozen=True)
class Residual(Layer):
    """y = x + layers(x), so that the layers need only learn a correction (He et al., 2016)."""

    layers: Sequence[Layer]

    def __post_init__(self) -> None:
        object.__setattr__(self, "layers", tuple(self.layers))
        layers = bool(self.layers) and all(isinstance(layer, Layer) for layer in self.layers)
        require(self, "layers", layers, "a list of layers")

    def output_shape(self, shape: Shape) -> Shape:
        if (inner := shapes(self.layers, shape)[-1]) != shape:
            raise DigitryError(f"Residual: its layers must keep the shape {shape}, but they make {inner}")
        return shape

    def parameters(self, shape: Shape) -> dict[str, Parameter]:
        return parameters(self.layers, shape)

    def forward(self, plan: Plan, own: Own, x: Tensor) -> Tensor:
        stages = plan_forward(plan, self.layers, own, Tensor(x.value, plan.zeros(*x.gradient.shape)))
        y = plan.tensor(x.shape)
        y.kept["stages"] = stages
        plan.elementwise(add, (x.value, stages[-1].y.value, y.value))
        return y

    def backward(self, plan: Plan, own: Own, x: Tensor, y: Tensor) -> None:
        if (inner := y.kept["stages"][-1].y).needs_gradient:
            for program, share in plan.shares():
                copy(program, matrix(y.gradient[share]), matrix(inner.gradient[share]))
        plan_backward(plan, y.kept["stages"])
        if x.needs_gradient:
            plan.elementwise(add, (y.gradient, y.kept["stages"][0].x.gradient, x.gradient))


_KINDS: dict[str, type[Layer]] = {
    kind.__name__: kind
    for family in (
        (Dense, Conv, Recurrent, Residual, BatchNorm, Dropout),
        (MaxPool, AveragePool, Flatten, Columns),
        (Step, Logistic, Tanh, ReLU, Softmax),
    )
    for kind in family
}


def describe(layer: Any) -> dict[str, Any]:
    """A layer as JSON data."""
    settings = {field.name: getattr(layer, field.name) for field in dataclasses.fields(layer)}
    if isinstance(layer, Residual):
        settings["layers"] = [describe(inner) for inner in layer.layers]
    lists = {name: list(value) for name, value in settings.items() if isinstance(value, tuple)}
    return {"kind": type(layer).__name__, **settings, **lists}


def from_description(description: dict[str, Any]) -> Layer:
    settings = dict(description)
    kind = _KINDS[settings.pop("kind")]
    if kind is Residual:
        settings["layers"] = [from_description(inner) for inner in settings["layers"]]
    return kind(**settings)
