"""scikit-learn's MLP parameters, as the engine's layers, losses, optimisers and schedules."""

import math
import time
import warnings
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import OptimizeResult, minimize
from sklearn.exceptions import ConvergenceWarning

from digitry import checks, engine
from digitry.engine import Constant, Cosine, Dense, Dropout, History, Layer, Loss, Optimizer, Schedule
from digitry.errors import DigitryError, DivergenceError
from digitry.nets._shared import gradient
from digitry.nets._shared.base import Floats
from digitry.nets._shared.gradient import Patience
from digitry.nets._shared.samples import Samples
from digitry.nets._shared.trace import LayerTrace, trace_step

ACTIVATIONS = ("identity", "logistic", "tanh", "relu", "step", "softmax")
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


def activation_layers(name: str, steepness: float = 1.0) -> list[Layer]:
    """The engine's layer for one of ACTIVATIONS, or none for the identity."""
    layers = {
        "logistic": engine.Logistic(steepness),
        "tanh": engine.Tanh(steepness),
        "relu": engine.ReLU(),
        "step": engine.Step(),
        "softmax": engine.Softmax(),
    }
    return [layers[name]] if name in layers else []


class BaseMLP(gradient.GradientEstimator):
    """All of the multilayer perceptron but its last layer and its loss."""

    hidden_layer_sizes: Any
    activation: str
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
    bias: bool
    steepness: float
    dropout: float
    out_activation_: str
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
    def coefs_(self) -> list[Floats]:
        """Each layer's weights, as (inputs, units). Writing into them changes the network."""
        return self._tensors("weights")

    @coefs_.setter
    def coefs_(self, values: Sequence[ArrayLike]) -> None:
        self._assign("weights", values)

    @property
    def intercepts_(self) -> list[Floats]:
        return self._tensors("biases") or [np.zeros(weights.shape[1], np.float32) for weights in self.coefs_]

    @intercepts_.setter
    def intercepts_(self, values: Sequence[ArrayLike]) -> None:
        self._assign("biases", values)

    @property
    def n_layers_(self) -> int:
        return len(self.coefs_) + 1

    @property
    def best_loss_(self) -> float | None:
        return None if self.early_stopping else min(self.loss_curve_)

    @property
    def best_validation_score_(self) -> float | None:
        return max(self.history_["validation_score"], default=None)

    def _tensors(self, kind: str) -> list[Floats]:
        return [tensor for name, tensor in self.network_.tensors().items() if name.endswith(kind)]

    def _assign(self, kind: str, values: Sequence[ArrayLike]) -> None:
        tensors, arrays = self._tensors(kind), [np.asarray(value, np.float32) for value in values]
        shapes = [tensor.shape for tensor in tensors]
        if [array.shape for array in arrays] != shapes or not all(np.isfinite(a).all() for a in arrays):
            raise DigitryError(f"the {kind} must be finite, in arrays of the shapes {shapes}")
        for tensor, array in zip(tensors, arrays, strict=True):
            tensor[...] = array
        self._trainer = None  # its momentum belongs to the old weights

    def _layers(self) -> list[Layer]:
        layers: list[Layer] = []
        for units in np.atleast_1d(self.hidden_layer_sizes).tolist():
            layers += [Dense(units, bool(self.bias)), *activation_layers(self.activation, self.steepness)]
            layers += [Dropout(self.dropout)] if self.dropout else []
        last = activation_layers(self.out_activation_, self._output_steepness())
        return [*layers, Dense(self.n_outputs_, bool(self.bias)), *last]

    def _output_steepness(self) -> float:
        return self.steepness

    def _build(self, samples: Samples) -> None:
        super()._build(samples)
        self.t_, self._slowdown = 0, 1.0
        for weights, biases in zip(self.coefs_, self.intercepts_, strict=True):
            # Glorot and Bengio's range, as scikit-learn has it.
            bound = math.sqrt((2 if self.activation == "logistic" else 6) / sum(weights.shape))
            weights[...] = self._rng.uniform(-bound, bound, weights.shape)
            biases[...] = self._rng.uniform(-bound, bound, biases.shape)

    def _optimizer(self, batch_weight: float) -> Optimizer:
        l2 = self.alpha / batch_weight
        if self.solver == "sgd":
            return engine.SGD(self.learning_rate_init, self.momentum, bool(self.nesterovs_momentum), l2)
        kind = engine.Muon if self.solver == "muon" else engine.AdamW
        return kind(self.learning_rate_init, 0.0, l2, self.beta_1, self.beta_2, self.epsilon)

    def _same_solver(self) -> bool:
        return self._trainer is not None and type(self._trainer.optimizer) is type(self._optimizer(1))

    def _schedule(self, steps: int) -> Schedule:
        return Cosine(steps, warmup=0.02) if self.learning_rate == "cosine" else Constant()

    def _steady_factor(self) -> float:
        if self.solver == "sgd" and self.learning_rate == "invscaling":
            return float((self.t_ + 1) ** -self.power_t)
        return self._slowdown

    def _epoch(self, samples: Samples) -> dict[str, float]:
        assert self._trainer is not None
        if self.learning_rate != "cosine":
            self._trainer.schedule = Constant(self._steady_factor())
        loss = super()._epoch(samples)["loss"]
        self.t_ += len(samples.targets)
        return {"loss": loss + self._penalty(getattr(self._trainer.optimizer, "l2", 0))}

    def _penalty(self, l2: float) -> float:
        return l2 and l2 / 2 * sum(float(np.einsum("ij,ij", weights, weights)) for weights in self.coefs_)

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

    def _fit(self, samples: Samples, held_out: tuple[Any, NDArray[Any]] | None) -> None:
        self._slowdown = 1.0
        runs_its_course = self.learning_rate == "cosine" or self.n_iter_no_change == math.inf
        self._settled = runs_its_course and self.solver != "lbfgs"
        if self.solver == "lbfgs":
            self._fit_lbfgs(samples, held_out)
        else:
            super()._fit(samples, held_out)
        if not self._settled and len(self.history_) == self.history_.epochs:
            message = f"max_iter={self.max_iter} was reached while the loss was still falling"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

    def _partial_fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, classes: Any) -> Any:
        if self.solver == "lbfgs":
            raise DigitryError(
                "solver='lbfgs' needs all the samples at once; use sgd or adam for partial_fit"
            )
        return super()._partial_fit(X, y, sample_weight, classes)

    def _fit_lbfgs(self, samples: Samples, held_out: tuple[Any, NDArray[Any]] | None) -> None:
        """SciPy's quasi-Newton method takes the steps, on the engine's gradient of all the samples."""
        if self.dropout or self._varies():
            raise DigitryError("solver='lbfgs' needs a steady loss, so it takes no dropout or distortions")
        x, tensors = self._inputs(samples.rows), self.network_.tensors()
        weights = np.ones(len(x), np.float32) if samples.weights is None else samples.weights
        l2, edges = self.alpha / float(weights.sum()), np.cumsum([tensor.size for tensor in tensors.values()])
        history = self.history_ = getattr(self, "history_", History())
        history.epochs = len(history) + self.max_iter

        def move_to(flat: Floats) -> None:
            for tensor, part in zip(tensors.values(), np.split(flat, edges), strict=False):
                tensor[...] = part.reshape(tensor.shape)

        def objective(flat: Floats) -> tuple[float, Floats]:
            move_to(flat)
            found = engine.backpropagate(
                self.network_, self._loss(), x, samples.targets, weights / weights.mean()
            )
            slopes = [found.gradients[name] + l2 * (t.ndim > 1) * t for name, t in tensors.items()]
            return found.loss + self._penalty(l2), np.concatenate(slopes, axis=None, dtype=np.float64)

        with self._callbacks() as callbacks:
            start = time.perf_counter()

            def record(intermediate_result: OptimizeResult) -> None:
                move_to(intermediate_result.x)
                measures = {
                    "loss": intermediate_result.fun,
                    **(self._validation(*held_out) if held_out else {}),
                }
                history.records.append(
                    {"epoch": len(history) + 1, "seconds": time.perf_counter() - start, **measures}
                )
                if sum(bool(callback(history)) for callback in callbacks):
                    raise StopIteration

            flat = np.concatenate(list(tensors.values()), axis=None, dtype=np.float64)
            options = {"maxiter": self.max_iter, "maxfun": self.max_fun, "gtol": self.tol}
            result = minimize(objective, flat, jac=True, method="L-BFGS-B", callback=record, options=options)
        if not np.isfinite(result.fun):
            del self.history_
            raise DivergenceError("training diverged: the loss is not finite; scale the data to about ±1")
        move_to(result.x)
        if not history.records:
            history.records.append({"epoch": 1, "seconds": 0.0, "loss": float(result.fun)})
        self.n_iter_ = len(history)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
