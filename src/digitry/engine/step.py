"""One step of learning, planned: take a batch, go forward, measure the loss, go back, change the weights."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from digitry.engine import stack
from digitry.engine.losses import Loss
from digitry.engine.matrices import add, copy, matrix
from digitry.engine.network import Network
from digitry.engine.optimizers import Optimizer, Piece
from digitry.engine.plan import Plan, Shape, Tensor
from digitry.engine.program import Floats, Longs, barrier, kernel, pointer_at, shifted, thread_count
from digitry.engine.simd import Array, aligned
from digitry.errors import DigitryError

MOST_SETTINGS = 8
PIECE_NUMBERS = 8192
"""A parameter's gradient is made and used in pieces of about this size, while it is still in cache."""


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


def _plan_passes(
    plan: Plan, network: Network, loss: Loss, x: Tensor, targets: Array, weights: Array
) -> tuple[list[stack.Stage], Array]:
    included = len(network.layers) > 1 and network.layers[-1] == loss.includes
    stages = stack.plan_forward(plan, network.layers[: -1 if included else None], network.tensors(), x)
    if not stages[-1].y.needs_gradient:
        raise DigitryError("this network has no weights to learn; give it a Dense or Conv layer")
    losses = loss.plan(plan, stages[-1].y, targets, weights)
    stack.plan_backward(plan, stages)
    barrier(plan.programs)
    return stages, losses


def _rows(array: Array) -> Array:
    return array.reshape(-1, array.shape[-1])


@kernel
def _gather(
    count: int, rows: Floats, width: int, source: Longs, order: Longs, clock: Longs, stride: int
) -> None:
    """Copy this step's rows from the array whose address is source[0]."""
    for n in range(count // width):
        start = shifted(pointer_at(source[0], rows), order[clock[0] * stride + n] * width)
        goal = shifted(rows, n * width)
        for i in range(width):
            goal[i] = start[i]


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
        threads: int | None,
    ) -> None:
        shape: Shape = samples.x.shape[1:]
        work = count * network.cost(shape).multiplications * 3 + network.size * 16
        self.most_steps = max(1, min(2**32 // work, 2**16 // count, 2048))
        """How many steps one run may take: few enough that Ctrl-C is soon heard."""
        plan = self.plan = Plan(count, thread_count(threads, work // 500_000), training=True)
        self._sources, self._order = (
            plan.zeros(3, dtype=np.int64),
            plan.zeros(self.most_steps * count, dtype=np.int64),
        )
        self._settings, self._totals = plan.zeros(self.most_steps, MOST_SETTINGS), plan.zeros(count)

        x, targets, weights = (
            plan.tensor(shape, gradient=False),
            plan.zeros(count, *samples.targets.shape[1:]),
            plan.zeros(count),
        )
        for program, share in plan.shares():
            for n, batch in enumerate((x.value, targets, weights)):
                rows = batch[share].size, batch[share], batch.size // count
                program.call(_gather, *rows, self._sources[n:], self._order[share], program.clock, count)
        _, losses = _plan_passes(plan, network, loss, x, targets, weights)
        plan.elementwise(add, (self._totals, losses, self._totals))
        self._plan_update(network, optimizer, memory)
        barrier(plan.programs)

    def _plan_update(self, network: Network, optimizer: Optimizer, memory: dict[str, list[Array]]) -> None:
        plan, settings = self.plan, {}
        source = np.array([self._settings.ctypes.data], np.int64)
        for program in plan.programs:
            row = settings[program] = program.zeros(MOST_SETTINGS)
            program.call(
                _gather, row.size, row, row.size, source, np.arange(self.most_steps), program.clock, 1
            )

        learned = {name: value for name, value in network.tensors().items() if id(value) in plan.gradients}
        output = [name for name, value in learned.items() if value.ndim > 1][-1:]
        pieces = []
        for name, value in learned.items():
            height, width = _rows(value).shape
            whole = optimizer.wants_whole((height, width), name in output)
            tall = height if whole else max(PIECE_NUMBERS // width // 24, 2) * 24
            for top in range(0, height, tall):
                work = min(tall, height - top) * width * (width if whole else 1)
                pieces.append((work, name, slice(top, top + tall), whole))

        loads = dict.fromkeys(plan.programs, 0)
        for work, name, rows, whole in sorted(pieces, key=lambda piece: -piece[0]):
            program, value = min(loads, key=loads.__getitem__), learned[name]
            loads[program] += work
            gradient = plan.gradients[id(value)](program, rows)
            remembered = [_rows(part)[rows] for part in memory[name]]
            optimizer.plan(
                program,
                Piece(_rows(value)[rows], gradient, remembered, value.ndim > 1, whole),
                settings[program],
            )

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

    With `fuse`, layers are joined and share buffers as in training, so only the last output is whole.
    """
    network = Network.restore(network.describe(), network.tensors())  # BatchNorm's running means move
    samples = Samples.checked(network, loss, x, y, weights)
    plan = Plan(len(samples.x), thread_count(threads, 1), training=True, fuse=fuse)
    inputs = Tensor(aligned(samples.x), plan.zeros(*samples.x.shape))
    stages, losses = _plan_passes(
        plan, network, loss, inputs, aligned(samples.targets), aligned(samples.weights)
    )
    gradients, program = {}, plan.programs[0]
    for name, value in network.tensors().items():
        if id(value) in plan.gradients:
            gradients[name] = plan.zeros(*value.shape)
            copy(program, matrix(plan.gradients[id(value)](program, slice(None))), matrix(gradients[name]))
    plan.run()
    outputs, deltas = [stage.y.value for stage in stages], [stage.y.gradient for stage in stages]
    return Backpropagation(float(losses.mean()), outputs, deltas, gradients, inputs.gradient)
