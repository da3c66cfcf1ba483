"""scikit-learn's MLP parameters, as the engine's losses, optimisers and schedules."""

import itertools
import math
import time
import warnings
from collections.abc import Callable, Sequence
from copy import copy
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import ConvergenceWarning

from digitry import checks, engine
from digitry.engine import (
    Constant,
    Cosine,
    History,
    Loss,
    Optimizer,
    Schedule,
)
from digitry.errors import DigitryError, DivergenceError
from digitry.nets._shared import gradient
from digitry.nets._shared.base import Floats
from digitry.nets._shared.gradient import Patience
from digitry.nets._shared.lbfgs import minimise
from digitry.nets._shared.mlp_weights import ACTIVATIONS, LayeredEstimator
from digitry.nets._shared.samples import HeldOut, Samples
from digitry.nets._shared.trace import LayerTrace, trace_step

TEXTBOOK: dict[str, Any] = {
    "activation": "logistic",
    "loss": "squared_error",
    "solver": "sgd",
    "batch_size": 1,
    "nesterovs_momentum": False,
    "alpha": 0.0,
}
LOSSES: dict[str, Loss] = {
    "squared_error": engine.SquaredError(),
    "mse": engine.MSE(),
    "root_mse": engine.RootMSE(),
    "arctan": engine.Arctan(),
}
RULES = gradient.RULES | {
    "hidden_layer_sizes": checks.COUNT | checks.several(checks.COUNT),
    "activation": checks.one_of(*ACTIVATIONS),
    "solver": checks.one_of("sgd", "adam", "lbfgs", "muon"),
    "learning_rate": checks.one_of("constant", "invscaling", "adaptive", "cosine"),
    **dict.fromkeys(("alpha", "power_t"), checks.NOT_NEGATIVE),
    **dict.fromkeys(("momentum", "beta_1", "beta_2"), checks.BELOW_ONE),
    **dict.fromkeys(("epsilon", "steepness"), checks.POSITIVE),
    **dict.fromkeys(("warm_start", "nesterovs_momentum", "bias"), checks.FLAG),
    "max_fun": checks.COUNT,
}


class _Adam(engine.AdamW):
    """scikit-learn adds ε to √v before it corrects v for having started at zero, and the paper after."""

    def settings(self, step: Any, factor: Any) -> list[Any]:
        rate, _, *rest = super().settings(step, factor)
        return [rate, self.epsilon, *rest]


class BaseMLP(LayeredEstimator):
    """All of the multilayer perceptron but its last layer and its loss."""

    solver: str
    alpha: float
    learning_rate: str
    learning_rate_init: float
    power_t: float
    momentum: float
    nesterovs_momentum: bool
    beta_1: float
    beta_2: float
    epsilon: float
    max_fun: int
    _counts_on: ClassVar = False
    _accepts_sparse: ClassVar = "csr"  # type: ignore[misc]

    def trace(self, x: ArrayLike, y: Any) -> list[LayerTrace]:
        """Each layer in the step that `partial_fit([x], [y])` would take, less dropout. Changes nothing."""
        rows = self._rows_to_predict(x if np.ndim(x) == 2 else np.reshape(x, (1, -1)))
        labels = np.asarray(y).reshape(len(rows), -1)
        if len(rows) != 1 or self.solver == "lbfgs":
            raise DigitryError("trace follows one sample through one step of sgd, adam or muon")
        memory = self._trainer.memory if self._trainer and self._same_solver() else {}
        trainer = engine.Trainer(
            self.network_, self._loss(), self._optimizer(1), Constant(self._steady_factor())
        )
        trainer.memory |= memory
        trainer.steps = self._trainer.steps if memory and self._trainer else 0
        return trace_step(trainer, rows, self._targets(labels[:, 0] if labels.size == 1 else labels))

    @property
    def best_loss_(self) -> float | None:
        return None if self.early_stopping else min(self.loss_curve_)

    @property
    def best_validation_score_(self) -> float | None:
        return max(self.history_["validation_score"], default=None)

    def _assign(self, kind: str, values: Sequence[ArrayLike | None]) -> list[Floats]:
        if self._is_textbook():  # A worked example starts with no momentum.
            self._trainer = None
        return super()._assign(kind, values)

    def _is_textbook(self) -> bool:
        return all(getattr(self, name) == value for name, value in TEXTBOOK.items())

    def _build(self, samples: Samples) -> None:
        super()._build(samples)
        self.t_, self._slowdown = 0, 1.0
        for weights, biases in zip(self.coefs_, self.intercepts_, strict=True):
            # Glorot and Bengio's range, as scikit-learn has it.
            bound = math.sqrt((2 if self.activation == "logistic" else 6) / sum(weights.shape))
            weights[...] = self._rng.uniform(-bound, bound, weights.shape)
            drawn = self._rng.uniform(-bound, bound, biases.shape)
            if self.bias:
                biases[...] = drawn

    def _optimizer(self, batch_weight: float) -> Optimizer:
        l2 = self.alpha / batch_weight
        if self.solver == "sgd":
            return engine.SGD(self.learning_rate_init, self.momentum, bool(self.nesterovs_momentum), l2)
        kind = engine.Muon if self.solver == "muon" else _Adam
        return kind(self.learning_rate_init, 0.0, l2, self.beta_1, self.beta_2, self.epsilon)

    def _same_solver(self) -> bool:
        return self._trainer is not None and type(self._trainer.optimizer) is type(self._optimizer(1))

    def _schedule(self, steps: int) -> Schedule:
        return Cosine(steps, warmup=0.02) if self.learning_rate == "cosine" else Constant()

    def _prepare(self, samples: Samples) -> engine.Trainer:
        if (network := self._present_network()) is not self.network_:
            self._move_to(network)
        trainer = super()._prepare(samples)
        trainer.loss = self._loss()
        return trainer

    def _steady_factor(self) -> float:
        if (
            self.solver == "sgd"
            and self.learning_rate == "invscaling"
            and self._trainer
            and self._trainer.steps
        ):
            return float((self.t_ + 1) ** -self.power_t)
        return self._slowdown

    def _epoch(self, samples: Samples) -> dict[str, float]:
        """A step is on (Σ weight·loss + ½·alpha·|W|²) / Σ weight, over its batch, as in scikit-learn."""
        trainer, count = self._trainer, len(samples.targets)
        assert trainer is not None
        if self.learning_rate != "cosine":
            trainer.schedule = Constant(self._steady_factor())
        order, usual, first = self._order(count), trainer.optimizer, trainer.steps
        sizes, totals, weights = self._batch_weights(samples, order)
        before = self._squared_weights()
        if totals.min() < totals.max():
            trainer.optimizer = _with_l2(usual, lambda step: self.alpha / totals[step - first])
        try:
            loss = self._as_reported(self._learn_in_order(samples, order, weights))
        finally:
            trainer.optimizer = usual
        self.t_ += count + samples.repeats
        # Each step's |W|² is taken to lie on a line from the first to the last.
        growth = (
            (self._squared_weights() - before) * np.arange(len(sizes)) / len(sizes) if len(sizes) > 1 else 0
        )
        return {"loss": loss + self.alpha / 2 / count * float(((before + growth) * sizes / totals).sum())}

    def _batch_weights(
        self, samples: Samples, order: NDArray[np.int64]
    ) -> tuple[Floats, Floats, Floats | None]:
        """Each batch's size and total weight, and the samples' weights scaled to a mean of 1 in each batch.

        That would cancel the weights in batches of one, so where scikit-learn has no say there is one scale.
        """
        count, given = len(order), samples.weights
        starts = np.arange(0, count, size := self._batch_size(count))
        sizes = np.minimum(count - starts, size)
        if given is None:
            return sizes, sizes, None
        if len(sizes) == 1 or self.class_weight is not None or self._is_textbook():
            return sizes, sizes * given.mean(), given / given.mean()
        totals = np.add.reduceat(given[order], starts, dtype=np.float64)
        totals = np.where(totals > 0, totals, sizes * given.mean())
        scaled = np.empty_like(given)
        scaled[order] = given[order] * np.repeat(sizes / totals, sizes)
        return sizes, totals, scaled

    def _squared_weights(self) -> float:
        return self.alpha and sum(float(np.einsum("ij,ij", own, own)) for own in self._tensors("weights"))

    def _stops_early(self) -> bool:
        return self.early_stopping and self.solver != "lbfgs"

    def _should_stop(self, patience: Patience) -> bool:
        if self.learning_rate == "cosine":
            return super()._should_stop(patience)
        if patience.waited <= self.n_iter_no_change:
            return False
        if self.solver == "sgd" and self.learning_rate == "adaptive":
            self._slowdown, patience.waited = self._slowdown / 5, 0
            self._settled = self._slowdown * self.learning_rate_init <= 1e-6 / 5
        else:
            self._settled = True
        return self._settled

    def _batch_size(self, count: int) -> int:
        return count if self.solver == "lbfgs" else super()._batch_size(count)

    def _fit(self, samples: Samples, held_out: HeldOut | None) -> None:
        self._slowdown = 1.0
        self._settled = self.learning_rate == "cosine" or self.n_iter_no_change == math.inf
        if self._trainer:  # A warm start keeps the weights, but not what the optimiser remembers.
            self._trainer.steps, self._trainer.seed = 0, int(self._rng.integers(2**63))
            for memory in itertools.chain(*self._trainer.memory.values()):
                memory[...] = 0
        if self.solver == "lbfgs":
            unfinished = self._fit_lbfgs(samples, held_out)
        else:
            super()._fit(samples, held_out)
            unfinished = not self._settled and len(self.history_) == self.history_.epochs
        if unfinished:
            limit = "max_iter" if len(self.history_) >= self.history_.epochs else "max_fun"
            message = f"{limit}={getattr(self, limit)} was reached while the loss was still falling"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

    def _fit_once(self, samples: Samples) -> None:
        """An "adaptive" rate falls from call to call too."""
        self._prepare(samples).schedule = Constant(self._steady_factor())
        self._watching("loss")
        self._run(lambda epoch: self._epoch(samples), 1, stop=self._observe)

    def _learns_in_parts(self) -> bool:
        if self.solver == "lbfgs":
            raise AttributeError(
                "solver='lbfgs' needs all the samples at once; use sgd or adam for partial_fit"
            )
        return True

    def _fit_lbfgs(self, samples: Samples, held_out: HeldOut | None) -> bool:
        """Whether a limit ended the search."""
        if self.dropout or self._varies():
            raise DigitryError("solver='lbfgs' needs a steady loss, so it takes no dropout or distortions")
        self._move_to(copy(self._present_network()))  # scikit-learn, too, leaves the old arrays alone here.
        history = self.history_ = getattr(self, "history_", History())
        done, start = len(history), time.perf_counter() - max(history["seconds"], default=0)
        history.epochs = done + self.max_iter
        total = len(samples.targets) if samples.weights is None else float(samples.weights.sum())
        with self._callbacks() as callbacks:

            def record(loss: float) -> bool:
                penalty = self.alpha / 2 / total * self._squared_weights()
                loss = self._as_reported(loss - penalty) + penalty
                measures = {"loss": loss, **(self._validation(held_out) if held_out else {})}
                measures = {name: float(value) for name, value in measures.items()}
                history.records.append(
                    {"epoch": len(history) + 1, "seconds": time.perf_counter() - start, **measures}
                )
                return sum(bool(callback(history)) for callback in callbacks) > 0

            limits = {"maxiter": self.max_iter, "maxfun": self.max_fun, "gtol": self.tol}
            result = minimise(self.network_, self._loss(), samples, self.alpha, record, **limits)
            if not np.isfinite(result.fun):
                del self.history_
                raise DivergenceError("training diverged: the loss is not finite; scale the data to about ±1")
            if len(history) == done:
                record(result.fun)
        self.n_iter_ = len(history) - done
        return result.status == 1

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _with_l2(optimizer: Any, l2: Callable[[NDArray[np.int64]], Floats]) -> Optimizer:
    """The optimiser with an L2 penalty that depends on the number of the step."""
    plain, stepwise = copy(optimizer), copy(optimizer)

    def settings(step: NDArray[np.int64], factor: Floats) -> Any:
        vars(plain)["l2"] = l2(step)
        return plain.settings(step, factor)

    vars(stepwise)["settings"] = settings
    return stepwise
