"""A layer that is written in NumPy, as a call back into Python between the kernels of its neighbours."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from digitry.engine.backend.plan import Shape
from digitry.engine.backend.simd import Array
from digitry.engine.backend.tensor import Gradient, Tensor, summed
from digitry.errors import DigitryError


def read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


def pair_from(name: str, result: Any, wanted: str, kind: Any) -> tuple[Any, Any]:
    if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], kind)):
        raise DigitryError(f"{name} must return {wanted}")
    return result


def shaped(name: str, what: str, values: Any, shape: Shape) -> Array:
    """Broadcasting would hide a sum over the wrong axis."""
    if np.shape(values) != shape:
        raise DigitryError(f"{name}: {what} has the shape {np.shape(values)}, and must have {shape}")
    return np.asarray(values)


def forward_pass(
    layer: Any, x: Array, own: Mapping[str, Array], training: bool
) -> tuple[Array, Callable[..., Any]]:
    """The layer's `forward`, with what it and its `backward` return checked."""
    name = type(layer).__name__
    result = layer.forward(read_only(x), dict(own), training)
    y, backward = pair_from(f"{name}.forward", result, "y and a function backward(delta)", Callable)

    def checked(delta: Array) -> tuple[Array, dict[str, Array]]:
        result = backward(read_only(delta))
        dx, found = pair_from(f"{name}'s backward", result, "x's gradient and a dict of the others", Mapping)
        learned = [key for key, parameter in layer.parameters(x.shape[1:]).items() if parameter.learned]
        if set(found) != set(learned):
            raise DigitryError(f"{name}'s backward gives gradients for {list(found)}, and must for {learned}")
        gradients = {
            key: shaped(name, f"the gradient of {key}", found[key], own[key].shape) for key in learned
        }
        return shaped(name, "the gradient of x", dx, x.shape), gradients

    return shaped(name, "y", y, (len(x), *layer.output_shape(x.shape[1:]))), checked


def planned(layer: Any, x: Tensor, own: Mapping[str, Array]) -> tuple[Tensor, Callable[..., Any]]:
    plan, inputs, training = x.plan, x.value, x.plan.training
    outputs = plan.batch(*layer.output_shape(x.shape))
    way_back: Any = None

    def go_forward() -> None:
        nonlocal way_back
        outputs[...], backward = forward_pass(layer, inputs, own, training)
        way_back = backward if training else None

    def backward(delta: Tensor) -> tuple[Tensor, dict[str, Gradient]]:
        deltas, dx = delta.value, plan.batch(*x.shape)
        parameters = layer.parameters(x.shape)
        gradients = {name: plan.zeros(*own[name].shape) for name in own if parameters[name].learned}

        def go_back() -> None:
            dx[...], found = way_back(deltas)
            for name, gradient in gradients.items():
                gradient[...] = found[name]

        plan.python_on_whole(go_back)
        return Tensor.of(plan, dx), {name: summed([gradient]) for name, gradient in gradients.items()}

    plan.python_on_whole(go_forward)
    return Tensor.of(plan, outputs), backward
