"""Training by gradient descent: batches in, with a history, checkpoints and a check for divergence."""

import json
import math
import os
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import ArrayLike

from digitry.checks import NONE, check, whole
from digitry.engine.backend.simd import Array, aligned, allocate
from digitry.engine.backend.threads import thread_count
from digitry.engine.backend.workspace import Plans
from digitry.engine.loop import Callback, History, Measures, run_epochs, uninterrupted
from digitry.engine.losses import Loss
from digitry.engine.network import Network
from digitry.engine.optimizers import SGD, Optimizer
from digitry.engine.schedules import Constant, Schedule
from digitry.engine.step import PlannedStep, Samples, worthwhile_threads
from digitry.errors import DigitryError, DivergenceError
from digitry.files import write_file

SECONDS_BETWEEN_CHECKPOINTS = 10
PLAN_BYTES = 1 << 30
"""Room for the plans of a dozen widths of line; a network with one shape of batch uses only what it needs."""


@dataclass(frozen=True)
class Batch:
    """Samples to learn from, with their targets and, if they differ in importance, their weights."""

    x: ArrayLike
    y: ArrayLike
    weights: ArrayLike | None = None
    size: int | None = None
    """Samples a step; the last step takes what is left. None takes them all in one step."""
    order: ArrayLike | None = None
    """The numbers of the samples to take, such as a shuffle. None takes each in turn."""


@dataclass
class Progress:
    """How far into an epoch training is."""

    samples: int = 0
    loss: float = 0.0
    """The sum over those samples."""


class Trainer:
    """Teaches a network. The same seed and number of threads give the same weights.

    `threads=None` uses every core that a step has work for. `optimizer` may be replaced between calls
    by another of the same kind, and `schedule` by any other. With `shares`, each step is always cut into that
    many parts, so the weights no longer depend on the number of threads.

    >>> from digitry.engine import MSE, AdamW, Dense, Tanh
    >>> network = Network([Dense(8), Tanh(), Dense(1)], (2,), rng=np.random.default_rng(0))
    >>> xor = Batch(x=[[0, 0], [0, 1], [1, 0], [1, 1]], y=[0, 1, 1, 0])
    >>> history = Trainer(network, MSE(), AdamW(0.05)).fit(lambda epoch: [xor], epochs=200)
    >>> (network.predict(xor.x).ravel() > 0.5).tolist()
    [False, True, True, False]
    """

    def __init__(
        self,
        network: Network,
        loss: Loss,
        optimizer: Optimizer,
        schedule: Schedule | None = None,
        *,
        threads: int | None = None,
        shares: int | None = None,
        seed: int = 0,
    ) -> None:
        self.network, self.loss, self.optimizer = network, loss, optimizer
        self.schedule, self.threads, self.seed = schedule or Constant(), threads, int(seed) % 2**63
        self.shares = check("shares", shares, NONE | whole(1, 1024), "Trainer")
        self.steps = 0
        """How many steps it has taken."""
        self.memory = {
            name: [allocate(*value.shape) for _ in range(optimizer.memories)]
            for name, value in network.tensors().items()
        }
        """What the optimiser remembers of each parameter. For SGD with momentum, that is the last Δw."""
        self._first_loss = math.inf
        self._plans: Plans[PlannedStep] = Plans(PLAN_BYTES)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_plans": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"shares": None} | state, _plans=Plans(PLAN_BYTES))
        self.memory = {name: list(map(aligned, parts)) for name, parts in self.memory.items()}

    def learn(self, batch: Batch) -> float:
        """Take the steps of one batch, and return the mean loss met on the way."""
        progress = Progress()
        self._check_weights(self._learn(batch, progress))
        return progress.loss / progress.samples

    def _learn(self, batch: Batch, progress: Progress, skip: int = 0) -> Samples:
        samples = Samples.checked(self.network, self.loss, batch.x, batch.y, batch.weights)
        order = np.arange(len(samples.x)) if batch.order is None else np.asarray(batch.order)
        if (
            order.ndim != 1
            or order.dtype.kind not in "iu"
            or not order.size
            or order.min() < 0
            or order.max() >= len(samples.x)
        ):
            raise DigitryError(f"order must be a list of sample numbers from 0 to {len(samples.x) - 1}")
        size = len(order) if batch.size is None else int(batch.size)
        if size < 1:
            raise DigitryError(f"the batch size must be at least 1, not {batch.size}")
        first = min(size, len(order))
        threads = thread_count(
            self.threads, worthwhile_threads(self.network, samples, first, len(order) // first)
        )
        order, shares = order[skip:], self.shares or threads
        while len(order):
            count = min(size, len(order))
            key = (
                count,
                samples.x.shape[1:],
                samples.targets.shape[1:],
                self.loss,
                type(self.optimizer).__name__,
                shares,
            )
            step = self._plans.take(key) or PlannedStep(
                self.network, self.loss, self.optimizer, self.memory, samples, count, shares
            )
            step.plan.team.threads = min(threads, shares)
            numbers = self.steps + np.arange(min(len(order) // count, step.most_steps))
            taken, order = order[: len(numbers) * count], order[len(numbers) * count :]
            settings = self.optimizer.settings(numbers, self.schedule(numbers))
            with uninterrupted():
                loss = step.run(samples, taken, settings, self.seed, self.steps)
                self._plans.keep(key, step, step.bytes)
                if not abs(loss) / len(taken) < 1e9 * (1 + self._first_loss):
                    raise self._divergence(samples)
                self._first_loss = (
                    abs(loss) / len(taken) if self._first_loss == math.inf else self._first_loss
                )
                self.steps += len(numbers)
                progress.samples, progress.loss = progress.samples + len(taken), progress.loss + loss
        return samples

    def _check_weights(self, samples: Samples) -> None:
        if not all(np.isfinite(value).all() for value in self.network.tensors().values()):
            raise self._divergence(samples)

    def _divergence(self, samples: Samples) -> DigitryError:
        if not all(np.isfinite(part).all() for part in samples):
            return DigitryError("the samples, targets or weights hold NaN or infinity; remove or fill those")
        advice = f"lower the learning rate (it is {self.optimizer.learning_rate:g})"
        if isinstance(self.optimizer, SGD) and self.optimizer.momentum:
            advice += f" or the momentum (it is {self.optimizer.momentum:g})"
        if (largest := max(np.abs(samples.x).max(), np.abs(samples.targets).max())) > 100:
            advice += f", or scale the data to about ±1 (it reaches {largest:g})"
        return DivergenceError(f"training diverged: the loss ran away; {advice}")

    def fit(
        self,
        source: Callable[[int], Iterable[Batch]],
        epochs: int,
        *,
        validate: Callable[[], Measures] | None = None,
        callbacks: Sequence[Callback] = (),
        checkpoint: str | os.PathLike[str] | None = None,
    ) -> History:
        """Learn from the batches of `source(epoch)` for each epoch, as `run_epochs` describes.

        The state of the run is saved to `checkpoint` between epochs and when it ends or is interrupted.
        If that file exists, the run goes on from it, and ends as an unbroken run would have, provided
        that `source` gives the same batches for the same epoch.
        """
        history, progress, saved = History(), Progress(), time.monotonic()
        if checkpoint is not None and Path(checkpoint).exists():
            history, progress = self._resume(Path(checkpoint))
        current = len(history)

        def learn(epoch: int) -> Measures:
            nonlocal progress, current
            if epoch != current:
                progress, current = Progress(), epoch
            skip, samples = progress.samples, None
            for batch in source(epoch):
                samples = self._learn(batch, progress, skip)
                skip = max(skip - len(samples.x if batch.order is None else np.asarray(batch.order)), 0)
            if samples is None:
                raise DigitryError(f"there are no batches to learn from in epoch {epoch + 1}")
            self._check_weights(samples)
            return {"loss": progress.loss / progress.samples}

        def save(history: History, wait: float = SECONDS_BETWEEN_CHECKPOINTS) -> None:
            nonlocal saved
            if checkpoint is not None and time.monotonic() - saved >= wait:
                self._save(checkpoint, history, progress if current == len(history) else Progress())
                saved = time.monotonic()

        run_epochs(learn, epochs, validate=validate, callbacks=[*callbacks, save], history=history)
        with uninterrupted():
            save(history, wait=0)
        return history

    def _state(self) -> dict[str, Array]:
        memory = {f"{name}/{n}": part for name, parts in self.memory.items() for n, part in enumerate(parts)}
        return self.network.tensors() | memory

    def _identity(self) -> list[Any]:
        return [self.network.describe(), type(self.optimizer).__name__, self.seed]

    def _save(self, path: str | os.PathLike[str], history: History, progress: Progress) -> None:
        run = {
            "identity": self._identity(),
            "steps": self.steps,
            "records": history.records,
            "progress": asdict(progress),
        }
        write_file(path, safetensors.numpy.save(self._state(), {"checkpoint": json.dumps(run)}))

    def _resume(self, path: Path) -> tuple[History, Progress]:
        try:
            with safetensors.safe_open(path, "numpy") as file:
                run = json.loads(file.metadata()["checkpoint"])
                if run["identity"] != self._identity():
                    raise ValueError("it is from another network, optimiser or seed")
                saved = {
                    name: file.get_tensor(name).reshape(value.shape) for name, value in self._state().items()
                }
            resumed, self.steps = (History(run["records"]), Progress(**run["progress"])), int(run["steps"])
        except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
            raise DigitryError(
                f"{path}: cannot resume from this checkpoint ({error}); delete it to start again"
            ) from error
        for name, value in self._state().items():
            value[...] = saved[name]
        return resumed
