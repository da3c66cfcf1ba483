"""One neuron: it weighs its inputs, adds them, and passes the sum through an activation φ.

    out = φ(Σ xᵢ·wᵢ)

    step:      1 if the sum reaches the threshold b, else 0
    logistic:  1 / (1 + e^(−a·sum))
    tanh:      tanh(sum / a)

It learns by the delta rule, Δwᵢ = ε·(ideal − out)·φ′·xᵢ. The step has no slope, so there φ′ counts as 1,
which is the perceptron's rule. The threshold learns like a weight whose input is always −1.
"""

import math
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit
from sklearn.base import ClassifierMixin

from digitry import checks
from digitry.engine import Callback, Dense, Layer, Network
from digitry.engine.jit import jit
from digitry.errors import DigitryError, DivergenceError
from digitry.nets._shared import gradient
from digitry.nets._shared.base import Floats, class_count, class_numbers, find_classes, require
from digitry.nets._shared.mlp_weights import activation_layers
from digitry.nets._shared.samples import Samples
from digitry.nets._shared.saving import storable

ACTIVATIONS = ("step", "logistic", "tanh")
STEP, LOGISTIC, TANH = range(3)


@jit(fastmath={"contract"})  # Sums are rounded as the engine rounds them.
def learn(
    weights: Floats,
    bias: Floats,
    rows: Floats,
    ideals: Floats,
    order: NDArray[np.int64],
    activation: int,
    a: float,
    rate: float,
) -> float:
    """Apply the delta rule to each sample in turn, and return the sum of ½·(ideal − out)². The bias is −b."""
    errors = 0.0
    for sample in order:
        x, excess = rows[sample], bias[0]
        for i in range(len(x)):
            excess += x[i] * weights[i]
        if activation == STEP:
            out, slope = 1.0 * (excess >= 0), 1.0
        elif activation == LOGISTIC:
            out = 1 / (1 + math.exp(-a * excess))
            slope = a * out * (1 - out)
        else:
            out = math.tanh(excess / a)
            slope = (1 - out * out) / a
        if out != ideals[sample]:
            errors += (ideals[sample] - out) ** 2 / 2
            change = np.float32(rate * (ideals[sample] - out) * slope)
            for i in range(len(x)):
                weights[i] += change * x[i]
            bias[0] += change
    return errors


@storable
class Neuron(ClassifierMixin, gradient.GradientEstimator):
    """A neuron that tells two classes apart. Given `weights`, it works without `fit`, and answers 0 or 1.

    Shall we go to the sea? Good weather counts 5, a free day 4, a friend and a full tank 1 each.

    >>> sea = Neuron(weights=[5, 4, 1, 1], threshold=5)
    >>> days = [[1, 0, 0, 1], [0, 0, 1, 1]]
    >>> sea.sums(days).tolist(), sea.output(days).tolist()
    ([6.0, 2.0], [1.0, 0.0])

    Parameters
    ----------
    weights : set by hand, and where learning starts. None starts from small random ones.
    threshold : b. The smooth activations take it from the sum, so their midpoint lies there.
    activation : "step", "logistic" or "tanh"
    a : the constant in the formulas of the smooth activations
    learning_rate : ε
    max_iter : the most epochs. A step neuron stops once it makes no mistake.

    Attributes
    ----------
    weights_, threshold_ : what has been learned, or set by hand
    """

    _rules: ClassVar = {
        "weights": checks.NONE | checks.several(checks.FINITE, 1),
        "threshold": checks.FINITE,
        "activation": checks.one_of(*ACTIVATIONS),
        "a": checks.POSITIVE,
        "learning_rate": checks.POSITIVE,
    }
    batch_size = threads = 1

    def __init__(
        self,
        weights: ArrayLike | None = None,
        threshold: float = 0.0,
        *,
        activation: str = "step",
        a: float = 1.0,
        learning_rate: float = 0.1,
        max_iter: int = 100,
        shuffle: bool = True,
        callbacks: list[Callback] | None = None,
        verbose: bool = False,
        random_state: Any = None,
    ) -> None:
        self.weights = weights
        self.threshold = threshold
        self.activation = activation
        self.a = a
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.shuffle = shuffle
        self.callbacks = callbacks
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:  # type: ignore[override]
        """Learn the weights and the threshold, a sample at a time."""
        return super().fit(X, y)

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """One more epoch, on these samples. The first call needs both `classes`."""
        return self._partial_fit(X, y, None, classes)

    def sums(self, X: ArrayLike) -> Floats:
        """Σ xᵢ·wᵢ for each row."""
        rows = self._rows_to_predict(X, dtype=np.float64)
        if rows.shape[1] != len(self.weights_):
            raise DigitryError(
                f"X has {rows.shape[1]} features, but the neuron has {len(self.weights_)} weights"
            )
        return (rows * self.weights_).sum(axis=1)

    def decision_function(self, X: ArrayLike) -> Floats:
        """How far each sum lies above the threshold."""
        if hasattr(self, "network_"):
            # In the arithmetic that it learned in, so that a sum right on the threshold falls the same way.
            described = self.network_.describe()
            summing = Network.restore(
                described | {"layers": described["layers"][:1]}, self.network_.tensors()
            )
            return summing.predict(self._rows_to_predict(X), 1)[:, 0].astype(np.float64)
        excess = self.sums(X) - self.threshold
        return np.where(np.abs(excess) <= 1e-12 * abs(self.threshold), 0, excess)  # 0.1 + 0.7 reaches 0.8

    def output(self, X: ArrayLike) -> Floats:
        """φ of each row's sum."""
        excess = self.decision_function(X)
        if self.activation == "step":
            return (excess >= 0).astype(np.float64)
        return expit(self.a * excess) if self.activation == "logistic" else np.tanh(excess / self.a)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The second class where the sum reaches the threshold, and the first elsewhere."""
        fires = self.decision_function(X) >= 0
        return getattr(self, "classes_", np.arange(2))[fires.astype(int)]

    @property
    def weights_(self) -> Floats:
        if hasattr(self, "network_"):
            return self.network_.tensors()["0.weights"][:, 0].astype(np.float64)
        if self.weights is None:
            raise AttributeError("this neuron has no weights yet; give it some, or call fit")
        return np.asarray(self.weights, np.float64)

    @property
    def threshold_(self) -> float:
        return -float(self.network_.tensors()["0.biases"][0]) if hasattr(self, "network_") else self.threshold

    def _rows_to_predict(self, X: ArrayLike, **options: Any) -> Any:
        self._check_parameters()
        return super()._rows_to_predict(X, **options)

    def __sklearn_is_fitted__(self) -> bool:
        return self.weights is not None or hasattr(self, "history_")

    def _note_targets(self, y: NDArray[Any], classes: ArrayLike | None) -> None:
        self.classes_, self.n_outputs_ = find_classes(classes), 1
        if (count := len(self.classes_)) != 2:
            raise DigitryError(
                f"Only binary classification is supported by one neuron, but y has {count} class(es)"
            )

    def _targets(self, y: NDArray[Any]) -> NDArray[Any]:
        ideal = class_numbers(self.classes_, y)[:, None]
        return 2.0 * ideal - 1 if self.activation == "tanh" else 1.0 * ideal

    def _answers(self, outputs: Floats) -> NDArray[Any]:
        return self.classes_[(outputs[:, 0] >= (0 if self.activation == "tanh" else 0.5)).astype(int)]

    def _layers(self) -> list[Layer]:
        return [
            Dense(1),
            *activation_layers(self.activation, 1 / self.a if self.activation == "tanh" else self.a),
        ]

    def _build(self, samples: Samples) -> None:
        rows = samples.rows
        start = (
            self._rng.uniform(-0.05, 0.05, rows.shape[1])
            if self.weights is None
            else np.asarray(self.weights)
        )
        if len(start) != rows.shape[1]:
            raise DigitryError(f"X has {rows.shape[1]} features, but the neuron has {len(start)} weights")
        super()._build(samples)
        self.network_.tensors()["0.weights"][:, 0] = start
        self.network_.tensors()["0.biases"][0] = -self.threshold

    def _fit(self, samples: Samples, held_out: object) -> None:
        self._run(lambda epoch: self._epoch(samples), self.max_iter, stop=lambda history: self.loss_ == 0)

    def _fit_once(self, samples: Samples) -> None:
        self._run(lambda epoch: self._epoch(samples), 1)

    def _epoch(self, samples: Samples) -> dict[str, float]:
        weights, bias = (self.network_.tensors()[name].ravel() for name in ("0.weights", "0.biases"))
        count = len(samples.rows)
        order = self._rng.permutation(count) if self.shuffle else np.arange(count)
        rule = ACTIVATIONS.index(self.activation), float(self.a), float(self.learning_rate)
        errors = learn(weights, bias, samples.rows, samples.targets.ravel(), order, *rule)
        if not (np.isfinite(weights).all() and math.isfinite(errors + bias[0])):
            raise DivergenceError("training diverged: lower the learning rate, or scale the data to about ±1")
        return {"loss": errors / count}

    def _check_state(self) -> None:
        if vars(self).keys() & {"network_", "history_", "classes_"}:  # Weights set by hand need none of them.
            super()._check_state()
            shapes = {name: tensor.shape for name, tensor in self.network_.tensors().items()}
            require(shapes == {"0.weights": (self.n_features_in_, 1), "0.biases": (1,)}, "weights")
            require(class_count(self.classes_) == 2, "classes")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
