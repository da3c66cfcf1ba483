"""Layers in a row: their shapes, their parameters, the forward pass and backpropagation."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from digitry.engine import ops
from digitry.engine.backend import foreign
from digitry.engine.backend.simd import Array
from digitry.engine.backend.tensor import Gradient, as_gradient
from digitry.engine.layers.activations import Activation, Logistic, ReLU
from digitry.engine.layers.base import Back, CompiledLayer, Layer, Own, Parameter, Shape
from digitry.engine.layers.pool import MaxPool
from digitry.engine.ops import Tensor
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
            if not parameter.shape or min(parameter.shape) < 1:
                raise DigitryError(f"{layer}: {name} needs a shape such as (1,), not {parameter.shape}")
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


def starting_values(parameter: Parameter, rng: "np.random.Generator") -> Array:
    if parameter.spread is None:
        return np.full(parameter.shape, parameter.start)
    return rng.uniform(-1, 1, parameter.shape) * (math.sqrt(3) * parameter.spread)


@dataclass
class Stage:
    """What a layer's forward pass leaves for the way back."""

    prefix: str
    own: Own
    y: Tensor
    backward: Callable[[Tensor], Back]
    delta: Tensor | None = None


def forward(layers: Sequence[Layer], x: Tensor, tensors: Own) -> tuple[Tensor, list[Stage]]:
    """Each layer's output is the next one's input. Only training needs the stages."""
    plan, stages, owns = x.plan, [], [Own() for _ in layers]
    for name, value in tensors.items():
        number, _, rest = name.partition(".")
        owns[int(number)][rest] = value
    for index in _pooling_first(layers) if plan.fuse else range(len(layers)):
        layer, own = layers[index], owns[index]
        compiled = isinstance(layer, CompiledLayer)
        x, back = layer.forward(x, own, plan.training) if compiled else foreign.planned(layer, x, own)
        if not plan.fuse or (plan.training and isinstance(layer, Activation)):  # Its way back reads y.
            x = ops.kept(x)
        if plan.training:
            stages.append(Stage(f"{index}.", own, x, back))
        del back  # It holds the layer's input, whose buffer a later layer can use.
    return x, stages


def backward(stages: Sequence[Stage], delta: Tensor) -> tuple[Tensor, dict[str, Gradient]]:
    """Backpropagation: from the last layer to the first, each passes the error on to the one before."""
    gradients: dict[str, Gradient] = {}
    for stage in reversed(stages):
        stage.delta = delta if delta.plan.fuse else ops.kept(delta)
        delta, found = stage.backward(stage.delta)
        gradients |= {stage.prefix + name: as_gradient(found[name]) for name in stage.own if name in found}
    return delta, gradients


def _pooling_first(layers: Sequence[Layer]) -> list[int]:
    """The order of the layers. A ReLU before max-pooling does the same, more cheaply, after it."""
    order = list(range(len(layers)))
    for n in range(len(layers) - 1):
        if type(layers[order[n]]) is ReLU and type(layers[order[n + 1]]) is MaxPool:
            order[n : n + 2] = order[n + 1], order[n]
    return order
