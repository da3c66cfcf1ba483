"""A network: layers, the numbers that they have learned, and the forward pass."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from digitry.engine.backend.plan import Plan, Prepared, Shape
from digitry.engine.backend.simd import LANES, Array, aligned
from digitry.engine.backend.tensor import Tensor
from digitry.engine.backend.threads import run_together, thread_count
from digitry.engine.backend.workspace import Workspace, workspace
from digitry.engine.layers import description as described
from digitry.engine.layers import stack
from digitry.engine.layers.base import Layer, Parameter
from digitry.engine.layers.conv import Conv
from digitry.engine.layers.dense import Dense
from digitry.engine.layers.recurrent import Recurrent
from digitry.engine.layers.residual import Residual
from digitry.errors import DigitryError

MOST_NUMBERS = 2**28
"""The most weights in a network, and the most numbers that its layers may put out for one sample."""
MOST_LAYERS = 2000
"""In a description, with those inside others. The time to plan them grows with the square of this."""
NUMBERS_IN_CACHE = 2**18
"""`predict` takes as many samples at a time as keep the largest layer's output to about this many numbers."""
WORTH_A_THREAD = 5_000_000 * LANES
"""The multiplications of `predict` that repay waking a thread."""


class Cost(NamedTuple):
    """What one sample takes, going forward."""

    output_shape: Shape
    numbers: int
    multiplications: int
    largest: int
    """The numbers in the largest output of any layer."""


def _cost(layers: tuple[Layer, ...], shape: Shape) -> Cost:
    shapes = stack.shapes(layers, shape)
    numbers, multiplications, largest = math.prod(shape), 0, max(map(math.prod, shapes))
    for layer, before, after in zip(layers, shapes, shapes[1:], strict=False):
        if isinstance(layer, Residual):
            _, more, work, inner = _cost(tuple(layer.layers), before)
        else:
            weights = sum(math.prod(own.shape) for own in layer.parameters(before).values())
            work = weights * max(math.prod(after[:-1]), math.prod(before[:-1]))
            inner = _hidden(layer, before)
            more = math.prod(after) + inner
        numbers, multiplications, largest = numbers + more, multiplications + work, max(largest, inner)
    if numbers > MOST_NUMBERS:
        raise DigitryError(f"a sample of shape {shape} is too large for this network; scale it down")
    return Cost(shapes[-1], numbers, multiplications, largest)


def _hidden(layer: Layer, shape: Shape) -> int:
    """The numbers in a layer's own buffers, where they may far outnumber its input and output.

    Kernels reach a buffer by offsets of 32 bits, so no buffer may escape the limit.
    """
    if isinstance(layer, Recurrent):
        return shape[0] * layer.units
    if not isinstance(layer, Conv):
        return 0
    framed = math.prod(layer.window.framed(shape)) * shape[2]
    return framed if framed > 3 * math.prod(shape) else 0


def _count(descriptions: Sequence[Mapping[str, Any]]) -> int:
    return sum(1 + _count(dict(layer).get("layers", ())) for layer in descriptions)


class Network:
    """Layers in a row, for samples of `input_shape`. A side of a picture given as None may be of any size.

    >>> from digitry.engine import Tanh
    >>> network = Network([Dense(8), Tanh(), Dense(1)], input_shape=(2,), rng=np.random.default_rng(0))
    >>> network.predict([[0, 1], [1, 1]]).shape
    (2, 1)
    """

    def __init__(
        self, layers: Sequence[Layer], input_shape: Sequence[int | None], *, rng: "np.random.Generator"
    ) -> None:
        wanted = self._define(layers, input_shape)
        self._tensors = {name: aligned(stack.starting_values(own, rng)) for name, own in wanted.items()}

    def _define(self, layers: Sequence[Layer], input_shape: Sequence[int | None]) -> dict[str, Parameter]:
        self.layers = tuple(layers)
        if not self.layers or not all(isinstance(layer, Layer) for layer in self.layers):
            raise DigitryError(f"layers must be a list of one or more layers, not {layers!r}")
        self.input_shape = tuple(side if side is None else int(side) for side in input_shape)
        if not 0 < len(self.input_shape) <= 3 or any(
            side is not None and side < 1 for side in self.input_shape
        ):
            raise DigitryError(f"input_shape must have one to three sizes above 0, not {input_shape!r}")
        wanted, again = (
            stack.parameters(self.layers, tuple(side or probe for side in self.input_shape))
            for probe in (4096, 8192)
        )
        if wanted != again:
            raise DigitryError(
                f"these layers need a fixed size where input_shape {self.input_shape} has None"
            )
        if (size := sum(math.prod(own.shape) for own in wanted.values())) > MOST_NUMBERS:
            raise DigitryError(f"a network of {size:,} weights is over the limit of {MOST_NUMBERS:,}")
        self._cost = lru_cache(256)(partial(_cost, self.layers))
        self._prepared, self._lent = Prepared(), False
        return wanted

    def tensors(self) -> dict[str, Array]:
        """The network's own arrays, under names such as "0.weights". Writing into one changes the network."""
        self._lent = True
        return dict(self._tensors)

    @property
    def size(self) -> int:
        """How many numbers it has learned."""
        return sum(tensor.size for tensor in self._tensors.values())

    def describe(self) -> dict[str, Any]:
        """The layers and the input shape as JSON data."""
        return {
            "input_shape": list(self.input_shape),
            "layers": [described.describe(layer) for layer in self.layers],
        }

    @classmethod
    def restore(cls, description: Mapping[str, Any], tensors: Mapping[str, Array]) -> "Network":
        """The network of `describe()` with a copy of `tensors()`, which are checked against each other."""
        network = cls.__new__(cls)
        try:
            if _count(description["layers"]) > MOST_LAYERS:
                raise DigitryError(f"it has more than the limit of {MOST_LAYERS:,} layers")
            layers = [described.from_description(layer) for layer in description["layers"]]
            wanted = network._define(layers, description["input_shape"])
        except described.UnknownLayerError:
            raise
        except (KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
            cause = error if isinstance(error, DigitryError) else repr(error)
            raise DigitryError(f"the network's description is not valid: {cause}") from error
        for name in sorted(wanted.keys() | tensors.keys()):
            expected = wanted[name].shape if name in wanted else "absent"
            found = tensors[name].shape if name in tensors else "absent"
            if found != expected:
                raise DigitryError(f"the network's tensor {name!r} should be {expected}, but is {found}")
            if tensors[name].dtype.kind != "f" or not np.isfinite(tensors[name]).all():
                raise DigitryError(f"the network's tensor {name!r} holds something other than finite floats")
        network._tensors = {name: aligned(tensors[name]) for name in wanted}
        return network

    def with_tensors(self, new: Mapping[str, Array]) -> "Network":
        """A network that has copies of the `new` tensors, and shares the rest with this one."""
        other = Network.restore(self.describe(), {**self._tensors, **new})
        other._tensors |= {name: own for name, own in self.tensors().items() if name not in new}
        other._lent = True
        return other

    def with_outputs(self, places: Sequence[int | None], *, rng: "np.random.Generator") -> "Network":
        """A copy with a new last layer, whose output i is this one's `places[i]`, or for None is fresh."""
        *body, last = self.layers
        if not isinstance(last, Dense):
            raise DigitryError("only a network that ends in a dense layer can be trained further")
        copy = Network([*body, replace(last, units=len(places))], self.input_shape, rng=rng)
        kept = {new: old for new, old in enumerate(places) if old is not None}
        for name, tensor in copy.tensors().items():
            if name.startswith(f"{len(body)}."):
                tensor *= 0.2
                tensor[..., list(kept)] = self._tensors[name][..., list(kept.values())]
            else:
                tensor[...] = self._tensors[name]
        return copy

    def __getstate__(self) -> tuple[Any, ...]:
        return self.layers, self.input_shape, self._tensors

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        layers, input_shape, tensors = state
        self._tensors = {name: aligned(tensors[name]) for name in self._define(layers, input_shape)}

    def __repr__(self) -> str:
        return f"Network({list(self.layers)}, input_shape={self.input_shape})"

    def cost(self, shape: Shape | None = None) -> Cost:
        """The output shape and the work for one sample of `shape`, by default of the input shape."""
        given: Any = self.input_shape if shape is None else tuple(shape)
        fits = len(given) == len(self.input_shape) and all(
            side and fixed in (None, side) for side, fixed in zip(given, self.input_shape, strict=True)
        )
        if not fits:
            raise DigitryError(f"the network takes samples of shape {self.input_shape}, not {given}")
        return self._cost(given)

    def predict(self, x: ArrayLike, threads: int | None = None) -> Array:
        """The last layer's output for each sample. Many threads may call this at once."""
        samples = np.asarray(x)
        cost = self.cost(samples.shape[1:])
        outputs = np.empty((len(samples), *cost.output_shape), np.float32)
        worthwhile = max(min(len(samples) * cost.multiplications // WORTH_A_THREAD, len(samples)), 1)
        threads = min(thread_count(threads, worthwhile), worthwhile)
        most = max(min(NUMBERS_IN_CACHE // cost.largest, 256, len(samples) // threads), 1)
        if self._lent:  # Whoever has the tensors may have written into them.
            self._prepared.renew()
        run_together([partial(self._forward, samples, outputs, iter(_parts(len(samples), most)))] * threads)
        return outputs

    def _forward(self, samples: Array, outputs: Array, parts: Iterator[slice]) -> None:
        """Threads take parts from the same iterator, so one that is held up does less."""
        with workspace() as memory:
            plans = memory.plans(self)
            for part in parts:
                shape = samples[part].shape
                run, x, y, size = planned = plans.take(shape) or self._plan(memory, shape)
                x[...] = samples[part]
                run()
                outputs[part] = y
                plans.keep(shape, planned, size)

    def _plan(self, memory: Workspace, shape: Shape) -> tuple[Callable[[], None], Array, Array, int]:
        plan = Plan(shape[0], workspace=memory, prepared=self._prepared)
        x = plan.batch(*shape[1:])
        y = stack.forward(self.layers, Tensor.of(plan, x), self._tensors)[0].value
        return plan.run, x, y, plan.footprint()


def _parts(count: int, most: int) -> list[slice]:
    """Each holds a power of four samples, so that a few plans serve every number of them."""
    parts, done = [], 0
    while done < count:
        size = 4 ** ((min(most, count - done).bit_length() - 1) // 2)
        parts.append(slice(done, done := done + size))
    return parts
