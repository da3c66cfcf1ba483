"""Looking at gradients: one pass seen from inside, and a check against finite differences."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from digitry.engine.backend import foreign, update
from digitry.engine.backend.plan import Plan
from digitry.engine.backend.simd import Array
from digitry.engine.backend.tensor import Tensor
from digitry.engine.backend.threads import thread_count
from digitry.engine.layers import stack
from digitry.engine.layers.base import CompiledLayer, Layer
from digitry.engine.losses import Loss
from digitry.engine.network import Network
from digitry.engine.step import Samples, passes
from digitry.errors import DigitryError

MOST_PROBES = 64
"""How many numbers of each array `check_gradient` moves."""


@dataclass(frozen=True)
class Backpropagation:
    """One pass seen from inside. A last layer that the loss includes has no entry."""

    loss: float
    outputs: list[Array]
    """What each layer put out."""
    deltas: list[Array]
    """∂loss/∂output for each layer."""
    gradients: dict[str, Array]
    """∂loss/∂parameter, under the names of `Network.tensors`."""
    input_gradient: Array


def backpropagate(
    network: Network,
    loss: Loss,
    x: ArrayLike,
    y: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    threads: int = 1,
    fuse: bool = False,
) -> Backpropagation:
    """Go forward and back over one batch as in training, but change nothing.

    With `fuse`, layers are joined as in training, so only the last has its output and δ listed.
    """
    network = copy.copy(network)  # BatchNorm's running means move
    samples = Samples.checked(network, loss, x, y, weights)
    plan = Plan(len(samples.x), thread_count(threads, 1), fuse=fuse)
    found = passes(plan, network, loss, list(map(plan.filled, samples)), to_input=True)
    stages, dx = found.stages[-1:] if fuse else found.stages, found.input_gradient.value
    gradients = update.gathered(plan, found.gradients, network.tensors())
    plan.run()
    outputs, deltas = (
        [stage.y.value for stage in stages],
        [stage.delta.value for stage in stages if stage.delta],
    )
    return Backpropagation(float(found.losses.mean()), outputs, deltas, gradients, dx)


def check_gradient(layer: Layer, shape: Sequence[int], *, rng: np.random.Generator | None = None) -> None:
    """Raise `DigitryError` unless the layer's gradients agree with its forward pass, on samples of `shape`.

    Each number of x and of the parameters is moved a little up and down. Its gradient must lie between the
    two slopes that result, so a kink such as ReLU's is no fault. NumPy layers are checked in float64.

    >>> from digitry.engine import Dense
    >>> check_gradient(Dense(3), (5,))
    """
    rng = np.random.default_rng(0) if rng is None else rng
    network, compiled = Network([layer], shape, rng=rng), isinstance(layer, CompiledLayer)
    x = rng.normal(size=(3, *shape))
    delta = rng.normal(size=(3, *network.cost(x.shape[1:]).output_shape))
    parameters = layer.parameters(x.shape[1:])
    # Starts such as 0 and 1 would hide a missing term or factor.
    own = {
        name: network.tensors()[f"0.{name}"] * rng.uniform(0.5, 1.5, kind.shape)
        for name, kind in parameters.items()
    }
    for name, kind in parameters.items():
        own[name] += rng.uniform(0.1, 0.3, kind.shape) * (kind.start is not None)
    passed = _compiled(layer, x, own, delta) if compiled else _in_numpy(layer, x, own, delta)
    step, tolerance = (4e-3, 1e-2) if compiled else (1e-4, 1e-3)

    loss, gradients = passed()
    if not np.isfinite(loss) or passed()[0] != loss:
        raise DigitryError(f"{layer}: its output must be finite, and the same each time, to be checked")
    for name, gradient in gradients.items():
        values, allowed = own[name] if name else x, tolerance * max(np.abs(gradient).max(), step)
        for flat in rng.permutation(values.size)[:MOST_PROBES]:
            place = tuple(map(int, np.unravel_index(flat, values.shape)))
            usual, slopes = values[place], []
            for move in step, -step:
                values[place] = usual + move
                slopes.append((passed()[0] - loss) / move)
            values[place] = usual
            if not min(slopes) - allowed <= gradient[place] <= max(slopes) + allowed:
                raise DigitryError(
                    f"{layer}: the gradient of {name or 'x'} is wrong: at {place}, backward gives "
                    f"{gradient[place]:.4g}, but the slope of forward is {np.mean(slopes):.4g}"
                )


_Passed = Callable[[], tuple[float, dict[str, Array]]]
"""Σ y·δ for the arrays as they now are, and its gradients. That of x has the empty name."""


def _in_numpy(layer: Layer, x: Array, own: dict[str, Array], delta: Array) -> _Passed:
    def passed() -> tuple[float, dict[str, Array]]:
        y, backward = foreign.forward_pass(layer, x.copy(), copy.deepcopy(own), True)
        dx, gradients = backward(delta)
        return float(np.vdot(y, delta)), {"": dx, **gradients}

    return passed


def _compiled(layer: Layer, x: Array, own: dict[str, Array], delta: Array) -> _Passed:
    plan = Plan(len(x))
    inputs, tensors = plan.filled(x), {f"0.{name}": plan.zeros(*value.shape) for name, value in own.items()}
    y, stages = stack.forward([layer], Tensor.of(plan, inputs), tensors)
    outputs = y.value
    dx, found = stack.backward(stages, Tensor.of(plan, plan.filled(delta)))
    gradients = {"0.": dx.value} | update.gathered(plan, found, tensors)

    def passed() -> tuple[float, dict[str, Array]]:
        inputs[...] = x
        for name, value in own.items():
            tensors[f"0.{name}"][...] = value
        plan.run()
        return float(np.vdot(outputs, delta)), {name[2:]: value.copy() for name, value in gradients.items()}

    return passed
