"""One step of learning, planned: take a batch, go forward, measure the loss, go back, change the weights."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from digitry.engine.backend.copies import add, copy
from digitry.engine.backend.kernels import Floats, Longs, kernel
from digitry.engine.backend.plan import Plan, Shape, Tensor
from digitry.engine.backend.program import Program
from digitry.engine.backend.simd import Array, aligned, pointer_at, shifted
from digitry.engine.backend.threads import barrier, thread_count
from digitry.engine.backend.views import matrix
from digitry.engine.layers import stack
from digitry.engine.losses import Loss
from digitry.engine.network import Network
from digitry.engine.optimizers import Optimizer, Piece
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


def _shared_out(
    plan: Plan, learned: dict[str, Array], wholes: set[str]
) -> Iterator[tuple[Program, str, slice]]:
    """Cut parameters into pieces. Each goes to its owner, or else to the thread with the least to do."""
    pieces = []
    for name, value in learned.items():
        (height, width), whole = _rows(value).shape, name in wholes
        tall = height if whole else max(PIECE_NUMBERS // width // 24, 2 if plan.count < 64 else 5) * 24
        parts: Any = [] if whole else plan.owners(value)
        for owner, rows in parts or [(None, slice(0, height))]:
            for top in range(rows.start, rows.stop, tall):
                end = min(top + tall, rows.stop)
                pieces.append(((end - top) * width * (width if whole else 1), owner, name, slice(top, end)))
    loads = dict.fromkeys(plan.programs, 0)
    for work, owner, name, rows in sorted(pieces, key=lambda piece: (piece[1] is None, -piece[0])):
        program = owner or min(loads, key=loads.__getitem__)
        loads[program] += work
        yield program, name, rows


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
        work = count * network.cost(shape).multiplications * 3 + network.size * 24
        threads = thread_count(threads, work // 500_000)
        self.most_steps = max(1, min(2**33 // work, 2**16 // count, 2048 if threads == 1 else 256))
        """How many steps one run may take: few enough that Ctrl-C is soon heard."""
        plan = self.plan = Plan(count, threads, training=True)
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
        wholes = {
            name
            for name, value in learned.items()
            if optimizer.wants_whole(_rows(value).shape, name in output)
        }
        for program, name, rows in _shared_out(plan, learned, wholes):
            value, whole = learned[name], name in wholes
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
    plan.run(1)
    outputs, deltas = [stage.y.value for stage in stages], [stage.y.gradient for stage in stages]
    return Backpropagation(float(losses.mean()), outputs, deltas, gradients, inputs.gradient)
