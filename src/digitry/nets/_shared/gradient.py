"""What the networks that learn by backpropagation share: epochs on the engine's trainer, and when to stop."""

import math
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.special import logit
from sklearn.base import is_classifier
from sklearn.metrics import accuracy_score, r2_score

from digitry import checks
from digitry.engine import (
    Batch,
    Constant,
    Cosine,
    History,
    Layer,
    Loss,
    Network,
    Optimizer,
    Schedule,
    Softmax,
    Trainer,
)
from digitry.engine.loop import Measures
from digitry.errors import DigitryError
from digitry.nets._shared.base import Estimator, Floats, find_classes, require
from digitry.nets._shared.samples import HeldOut, Samples, dense, split, weigh

RULES = {
    "batch_size": checks.COUNT | checks.one_of("auto"),
    "class_weight": checks.NONE | checks.one_of("balanced") | checks.instance(dict),
    "dropout": checks.BELOW_ONE,
    "early_stopping": checks.FLAG,
    "learning_rate_init": checks.POSITIVE,
    "n_iter_no_change": checks.COUNT
    | checks.Rule("infinity", lambda v: isinstance(v, float) and v == math.inf),
    "tol": checks.NOT_NEGATIVE,
    "validation_fraction": checks.BELOW_ONE,
}
_PART = 2**21  # numbers in one part of an epoch, where samples are distorted or made dense on the way


@dataclass
class Patience:
    """Counts the epochs since a measure last beat its best by `tol`, and keeps a score's best weights."""

    measure: str
    best: float = -math.inf
    waited: int = 0
    tensors: list[Floats] = field(default_factory=list)

    def observe(self, record: Measures, tol: float, network: Network) -> None:
        value = -record["loss"] if self.measure == "loss" else record[self.measure]
        self.waited = 0 if value >= self.best + tol else self.waited + 1
        if value > self.best:
            self.best = value
            if self.measure != "loss":
                self.tensors = [tensor.copy() for tensor in network.tensors().values()]


class GradientEstimator(Estimator):
    """A subclass names its layers, loss and optimiser. Settings that it does not offer keep these values."""

    batch_size: int | str
    max_iter: int
    threads: int | None
    shuffle = True
    warm_start = False
    early_stopping = False
    validation_fraction = 0.1
    tol = 1e-4
    n_iter_no_change: float = 10
    class_weight: Any = None
    _accepts_sparse: str | bool = False
    _trainer: Trainer | None = None
    _patience: Patience | None = None
    _split_seed: int | None = None

    def _layers(self) -> list[Layer]:
        raise NotImplementedError

    def _loss(self) -> Loss:
        raise NotImplementedError

    def _optimizer(self, batch_weight: float) -> Optimizer:
        """`batch_weight` is the total weight of the samples in a batch."""
        raise NotImplementedError

    def _note_targets(self, y: NDArray[Any], classes: ArrayLike | None) -> None:
        """Set `n_outputs_`, and whatever else `_targets` and `_answers` need."""
        raise NotImplementedError

    def _targets(self, y: NDArray[Any]) -> NDArray[Any]:
        """What the network should put out for `y`."""
        raise NotImplementedError

    def _answers(self, outputs: Floats) -> NDArray[Any]:
        """The inverse of `_targets`."""
        raise NotImplementedError

    def _input_shape(self) -> tuple[int, ...]:
        return (self.n_features_in_,)

    def _inputs(self, rows: Any) -> NDArray[np.float32]:
        """Rows as the network takes them."""
        return dense(rows).reshape(-1, *self._input_shape())

    def _build(self, samples: Samples) -> None:
        self.network_ = Network(self._layers(), self._input_shape(), rng=self._rng)
        self._trainer = self._patience = None

    def _schedule(self, steps: int) -> Schedule:
        return Cosine(steps, warmup=0.05)

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        X_val: ArrayLike | None = None,
        y_val: ArrayLike | None = None,
    ) -> Self:
        """Learn for up to `max_iter` epochs. `X_val` and `y_val` are scored after each, and never learned."""
        if not self.warm_start:
            self._forget()
        first = self._starts_afresh()
        rows, labels = self._checked(X, y, reset=first)
        if first:
            self._note_targets(labels, labels)
        weights = self._weights(labels, sample_weight)
        if (X_val is None) != (y_val is None):
            raise DigitryError("X_val and y_val must be given together")
        held_out = None
        if X_val is not None:
            held_out, self._patience = HeldOut(*self._checked(X_val, y_val, reset=False)), None
        elif self._stops_early():
            if first or self._split_seed is None:  # A warm start must not be scored on what it has learned.
                self._split_seed = int(self._rng.integers(2**31))
            kept, spare = split(labels, self.validation_fraction, is_classifier(self), self._split_seed)
            scored = None if sample_weight is None else weigh(labels, sample_weight, None, None)
            held_out = HeldOut(rows[spare], labels[spare], None if scored is None else scored[spare])
            rows, labels, weights = rows[kept], labels[kept], None if weights is None else weights[kept]
        samples, count = Samples(rows, self._targets(labels), weights), len(labels)
        if self._batch_size(count) == count and count * rows.shape[1] <= _PART and not self._varies():
            samples = samples.merged()  # Order means nothing within one batch.
        if first:
            self._build(samples)
        self._fit(samples, held_out)
        return self

    def _partial_fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, classes: Any) -> Self:
        first = self._starts_afresh()
        if self.class_weight == "balanced":
            raise DigitryError(
                "partial_fit cannot balance classes that it sees in parts; give class_weight a dict"
            )
        rows, labels = self._checked(X, y, reset=first)
        if first:
            self._note_targets(labels, classes)
        elif classes is not None and not np.array_equal(find_classes(classes), getattr(self, "classes_", ())):
            raise DigitryError(f"classes={classes} is not the same as on the first call to partial_fit")
        samples = Samples(rows, self._targets(labels), self._weights(labels, sample_weight))
        if first:
            self._build(samples)
        self._fit_once(samples)
        return self

    def _fit_once(self, samples: Samples) -> None:
        self._prepare(samples).schedule = Constant(self._steady_factor())
        self._run(lambda epoch: self._epoch(samples), 1)

    def _steady_factor(self) -> float:
        """The share of the learning rate that `partial_fit` uses."""
        return 1.0

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        return self._answers(self._outputs_for(X))

    def _outputs_for(self, X: ArrayLike) -> Floats:
        return self._outputs(self._rows_to_predict(X, accept_sparse=self._accepts_sparse))

    def _outputs(self, rows: Any) -> Floats:
        step = max(_PART // rows.shape[1], 1)
        parts = (self._inputs(rows[start : start + step]) for start in range(0, rows.shape[0], step))
        return np.concatenate([self.network_.predict(x, self.threads) for x in parts], dtype=np.float64)

    def _checked(self, X: Any, y: Any, reset: bool) -> tuple[Any, NDArray[Any]]:
        tags = self.__sklearn_tags__()
        several = tags.target_tags.multi_output or bool(
            tags.classifier_tags and tags.classifier_tags.multi_label
        )
        options = {"multi_output": several, "y_numeric": not is_classifier(self)}
        rows, y = self._validated(X, y, reset=reset, accept_sparse=self._accepts_sparse, **options)
        return rows, dense(y)

    def _weights(self, y: NDArray[Any], given: ArrayLike | None) -> NDArray[np.float32] | None:
        return weigh(y, given, self.class_weight, getattr(self, "classes_", None))

    def _batch_size(self, count: int) -> int:
        return min(200 if isinstance(self.batch_size, str) else self.batch_size, count)

    def _varies(self) -> bool:
        """Whether samples are distorted anew in each epoch."""
        return bool(getattr(self, "distortions", None))

    def _distorted(self, rows: NDArray[np.float32], rng: np.random.Generator) -> NDArray[np.float32]:
        return rows

    def _prepare(self, samples: Samples) -> Trainer:
        """The trainer, with today's parameters. It keeps its momentum unless the solver has changed."""
        mean = 1.0 if samples.weights is None else float(samples.weights.mean())
        optimizer = self._optimizer(self._batch_size(len(samples.targets)) * mean)
        if self._trainer is None or type(self._trainer.optimizer) is not type(optimizer):
            self._trainer = Trainer(
                self.network_, self._loss(), optimizer, seed=int(self._rng.integers(2**63))
            )
        self._trainer.optimizer, self._trainer.threads = optimizer, self.threads
        return self._trainer

    def _ideal(self, targets: NDArray[Any]) -> NDArray[Any]:
        """`_targets` in the network's own units, which may be known only once it is built."""
        return targets

    def _as_reported(self, loss: Any) -> Any:
        """The engine's loss as the history gives it."""
        return loss

    def _order(self, count: int) -> NDArray[np.int64]:
        return self._rng.permutation(count) if self.shuffle else np.arange(count)

    def _learn_in_order(self, samples: Samples, order: NDArray[np.int64], weights: Floats | None) -> float:
        """Take an epoch's steps, each on the mean of `weights` times the losses. Gives the mean of those."""
        assert self._trainer is not None
        rows, targets, count = samples.rows, self._ideal(samples.targets), len(order)
        size = self._batch_size(count)
        if not self._varies() and not sparse.issparse(rows):
            return self._trainer.learn(Batch(self._inputs(rows), targets, weights, size, order))
        step, total = max(_PART // rows.shape[1] // size, 1) * size, 0.0
        for chosen in np.split(order, range(step, count, step)):
            x = self._distorted(self._inputs(rows[chosen]), self._rng)
            batch = Batch(x, targets[chosen], None if weights is None else weights[chosen], size)
            total += self._trainer.learn(batch) * len(chosen)
        return total / count

    def _epoch(self, samples: Samples) -> dict[str, float]:
        weights = None if samples.weights is None else samples.weights / samples.weights.mean()
        return {"loss": self._learn_in_order(samples, self._order(len(samples.targets)), weights)}

    def _fit(self, samples: Samples, held_out: HeldOut | None) -> None:
        trainer, count = self._prepare(samples), len(samples.targets)
        trainer.schedule = self._schedule(self.max_iter * math.ceil(count / self._batch_size(count)))
        patience = self._watching("validation_score" if self.early_stopping else "loss")
        validate = None if held_out is None else lambda: self._validation(held_out)
        self._run(lambda epoch: self._epoch(samples), self.max_iter, validate, self._observe)
        for tensor, best in zip(self.network_.tensors().values(), patience.tensors, strict=False):
            tensor[...] = best

    def _stops_early(self) -> bool:
        return self.early_stopping

    def _watching(self, measure: str) -> Patience:
        """As in scikit-learn, a warm start has to beat the best of the earlier fits."""
        if self._patience is None or self._patience.measure != measure:
            self._patience = Patience(measure)
        return self._patience

    def _observe(self, history: History) -> bool:
        assert self._patience is not None
        self._patience.observe(history.records[-1], self.tol, self.network_)
        return self._should_stop(self._patience)

    def _should_stop(self, patience: Patience) -> bool:
        """A rate that falls to zero is left to run its course, unless early stopping is asked for."""
        return self.early_stopping and patience.waited > self.n_iter_no_change

    def _validation(self, held_out: HeldOut) -> Measures:
        rows, y, weights = held_out
        outputs = self._outputs(rows)
        measure = accuracy_score if is_classifier(self) else r2_score
        measures = {"validation_score": measure(y, self._answers(outputs), sample_weight=weights)}
        # A label that was never learned counts as a mistake, but has no output to give it a loss.
        known = np.isin(y, self.classes_) if is_classifier(self) and y.ndim == 1 else np.ones(len(y), bool)
        if known.any():
            loss = self._loss()
            losses, _ = loss(_before(loss.includes, outputs[known]), self._ideal(self._targets(y[known])))
            measures["validation_loss"] = np.average(
                self._as_reported(losses), weights=None if weights is None else weights[known]
            )
        return measures

    @property
    def loss_curve_(self) -> list[float]:
        return self.history_["loss"]

    @property
    def loss_(self) -> float:
        return self.loss_curve_[-1]

    @property
    def validation_scores_(self) -> list[float] | None:
        return self.history_["validation_score"] or None

    def _check_state(self) -> None:
        require(isinstance(self.network_, Network), "layers")
        require(self.network_.cost(self._input_shape()).output_shape == (self.n_outputs_,), "layers")


def _before(activation: Layer | None, outputs: Floats) -> Floats:
    """The sums that gave these outputs, for a loss that applies the last activation itself."""
    if activation is None:
        return outputs
    limits = np.finfo(np.float32)
    if isinstance(activation, Softmax):
        return np.log(outputs.clip(limits.tiny))
    return logit(outputs.clip(limits.tiny, 1 - limits.epsneg))
