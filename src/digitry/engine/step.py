"""One step of learning, planned: take a batch, go forward, measure the loss, go back, change the weights."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from digitry.engine.backend import update
from digitry.engine.backend.copies import add
from digitry.engine.backend.plan import Plan
from digitry.engine.backend.program import Program
from digitry.engine.backend.simd import LANES, Array
from digitry.engine.backend.tensor import Gradient, Tensor
from digitry.engine.layers import stack
from digitry.engine.losses import Loss
from digitry.engine.network import Network
from digitry.engine.optimizers import Optimizer, Piece
from digitry.errors import DigitryError

MOST_SETTINGS = 8
WORTH_BARRIERS, WORTH_WAKING = 320_000 * LANES, 1_500_000 * LANES
"""The multiplications that repay a thread: in each step, and in each run of steps.

Smaller steps gain only where cores share a cache, and lose where they do not.
"""


class Samples(NamedTuple):
    """Contiguous float32 arrays that have been checked against a network and a loss."""

    x: Array
    targets: Array
    weights: Array

    @classmethod
    def checked(
        cls, network: Network, loss: Loss, x: ArrayLike, y: ArrayLike, weights: ArrayLike | None
    ) -> "Samples":
        inputs = np.asarray(x)
        targets = loss.targets(y, network.cost(inputs.shape[1:]).output_shape)
        given = np.ones(len(inputs), np.float32) if weights is None else np.asarray(weights)
        if not len(inputs) or len(targets) != len(inputs) or given.shape != (len(inputs),):
            raise DigitryError(
                f"a batch needs samples, with a target and a weight for each; this one has {len(inputs)} "
                f"samples, {len(targets)} targets and weights of shape {given.shape}"
            )
        return cls(*(np.require(part, np.float32, ["C", "A"]) for part in (inputs, targets, given)))


class Passes(NamedTuple):
    losses: Array
    gradients: dict[str, Gradient]
    input_gradient: Tensor
    stages: list[stack.Stage]


def passes(
    plan: Plan, network: Network, loss: Loss, batch: Sequence[Array], to_input: bool = False
) -> Passes:
    """Forward, the loss, and back as far as the first layer that learns, or `to_input`."""
    x, targets, weights = batch
    included = len(network.layers) > 1 and network.layers[-1] == loss.includes
    y, stages = stack.forward(
        network.layers[: -1 if included else None], Tensor.of(plan, x), network.tensors()
    )
    first = 0 if to_input else next((n for n, stage in enumerate(stages) if stage.own), None)
    if first is None:
        raise DigitryError("this network has no weights to learn; give it a Dense or Conv layer")
    losses, delta = loss.plan(plan, y.value, targets, weights)
    dx, gradients = stack.backward(stages[first:], Tensor.of(plan, delta))
    return Passes(losses, gradients, dx, stages)


def _work(network: Network, samples: Samples, count: int) -> int:
    """That of one step, in multiplications."""
    return count * network.cost(samples.x.shape[1:]).multiplications * 3 + network.size * 24


def worthwhile_threads(network: Network, samples: Samples, count: int, steps: int) -> int:
    work = _work(network, samples, count)
    return min(work // WORTH_BARRIERS, steps * work // WORTH_WAKING)


class PlannedStep:
    """The step for batches of `count` samples shaped like `samples`."""

    def __init__(
        self,
        network: Network,
        loss: Loss,
        optimizer: Optimizer,
        memory: dict[str, list[Array]],
        samples: Samples,
        count: int,
        threads: int,
    ) -> None:
        plan, work = Plan(count, threads), _work(network, samples, count)
        self.plan = plan
        self.most_steps = max(1, min(2**33 // work, 2**16 // count, 2048))
        """How many steps one run may take: few enough that Ctrl-C is soon heard."""
        self._sources = plan.zeros(3, dtype=np.int64)
        self._order = plan.zeros((self.most_steps + 1) * count, dtype=np.int64)
        self._settings, self._totals = plan.zeros(self.most_steps, MOST_SETTINGS), plan.batch()

        batches = [plan.batch(*part.shape[1:]) for part in samples]
        update.gather(plan, batches, self._sources, self._order)
        found = passes(plan, network, loss, batches)
        plan.elementwise(add, (self._totals, found.losses, self._totals))
        self._plan_update(network.tensors(), found.gradients, optimizer, memory)
        self.bytes = plan.footprint()
        if plan.team.calls_python:  # which may take any time
            self.most_steps = min(self.most_steps, 16)

    def _plan_update(
        self,
        tensors: dict[str, Array],
        gradients: dict[str, Gradient],
        optimizer: Optimizer,
        memory: dict[str, list[Array]],
    ) -> None:
        learned = {name: update.as_rows(value) for name, value in tensors.items() if name in gradients}
        output = [name for name in learned if tensors[name].ndim > 1][-1:]
        wholes = {
            name for name, value in learned.items() if optimizer.wants_whole(value.shape, name in output)
        }

        def change(program: Program, name: str, rows: slice, settings: Array) -> None:
            remembered = [update.as_rows(part)[rows] for part in memory[name]]
            gradient, decays = gradients[name](program, rows), tensors[name].ndim > 1
            optimizer.plan(
                program, Piece(learned[name][rows], gradient, remembered, decays, name in wholes), settings
            )

        update.in_pieces(self.plan, learned, wholes, self._settings, change)

    def run(
        self, samples: Samples, order: Array, settings: list[Array | float], seed: int, step: int
    ) -> float:
        """Learn from the samples that `order` names, a batch at a time, and return their total loss."""
        steps = len(order) // self.plan.count
        self._sources[:] = [part.ctypes.data for part in samples]
        self._order[: len(order)] = order
        for column, setting in enumerate(settings):
            self._settings[:steps, column] = setting
        self.plan.seed[:], self._totals[:] = (seed, step), 0
        self.plan.run(steps)
        return float(self._totals.sum(dtype=np.float64))
