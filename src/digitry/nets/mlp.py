"""Rumelhart's multilayer perceptron (Rumelhart, Hinton and Williams 1986), which learns by backpropagation.

Each neuron puts out f(Σ input·w). After a sample has gone forward, its error goes back:

    at an output:       δ = (ideal − actual) · f′
    at a hidden neuron: δ = (Σ over its outgoing links of w·δ) · f′
    on every link:      Δw = ε · δ · (the link's input) + α · (previous Δw)

ε is the learning rate and α the momentum. `MLPClassifier.textbook()` is exactly this rule, and `trace`
shows its numbers. The defaults are scikit-learn's instead, so that swapping the import is enough.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.special import xlogy
from sklearn.preprocessing import LabelBinarizer
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import is_multilabel
from sklearn.utils.validation import column_or_1d

from digitry import checks
from digitry.engine import BinaryCrossEntropy, Callback, CrossEntropy, Loss
from digitry.errors import DigitryError
from digitry.nets._shared.base import Floats, as_digitry_error
from digitry.nets._shared.distortions import Distortions
from digitry.nets._shared.mlp_base import LOSSES, RULES, TEXTBOOK, BaseMLP
from digitry.nets._shared.mlp_weights import ACTIVATIONS
from digitry.nets._shared.pictures import TakesPictures
from digitry.nets._shared.samples import Samples
from digitry.nets._shared.saving import storable
from digitry.nets._shared.targets import GradientClassifier, GradientRegressor


@storable
class MLPClassifier(TakesPictures, GradientClassifier, BaseMLP):
    """A multilayer perceptron for classes, with every parameter of scikit-learn's and a few more.

    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> MLPClassifier(solver="lbfgs", random_state=0).fit(X, y).predict(X).tolist()
    [0, 1, 1, 0]

    Parameters
    ----------
    hidden_layer_sizes : the neurons in each hidden layer; `()` for none
    activation : "relu", "logistic", "tanh", "identity", "step" or "softmax"
    steepness : a in 1/(1 + e^(−a·sum)) and in tanh(a·sum)
    solver : "adam", "sgd", "lbfgs" or "muon"
    learning_rate_init, momentum : ε and α. As in scikit-learn, `alpha` is the L2 penalty.
    learning_rate : "constant", "invscaling", "adaptive", or "cosine", which falls to zero by `max_iter`
    loss : "log_loss", "squared_error" (½·Σ, the textbook's), "mse", "root_mse" or "arctan"
    output : "softmax", "logistic" (one sigmoid a class), or "auto": one sigmoid for two classes, else softmax
    bias : whether each layer has a bias neuron
    dropout : the share of the hidden neurons that each training step silences
    class_weight : a dict from class to weight, or "balanced"
    image_shape, distortions : for pictures, as in `ConvClassifier`
    callbacks : functions that get the `History` after each epoch; one that returns True ends the fit
    threads : None uses every core that a step has work for
    """

    _rules: ClassVar = RULES | {
        "loss": checks.one_of("log_loss", *LOSSES),
        "output": checks.one_of("auto", "softmax", "logistic"),
    }

    def __init__(
        self,
        hidden_layer_sizes: Any = (100,),
        activation: str = "relu",
        *,
        solver: str = "adam",
        alpha: float = 0.0001,
        batch_size: int | str = "auto",
        learning_rate: str = "constant",
        learning_rate_init: float = 0.001,
        power_t: float = 0.5,
        max_iter: int = 200,
        shuffle: bool = True,
        random_state: Any = None,
        tol: float = 1e-4,
        verbose: bool = False,
        warm_start: bool = False,
        momentum: float = 0.9,
        nesterovs_momentum: bool = True,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-8,
        n_iter_no_change: float = 10,
        max_fun: int = 15000,
        bias: bool = True,
        steepness: float = 1.0,
        dropout: float = 0.0,
        callbacks: list[Callback] | None = None,
        threads: int | None = None,
        loss: str = "log_loss",
        output: str = "auto",
        class_weight: dict[Any, float] | str | None = None,
        image_shape: tuple[int, ...] | None = None,
        distortions: Distortions | bool | None = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.solver = solver
        self.alpha = alpha
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.learning_rate_init = learning_rate_init
        self.power_t = power_t
        self.max_iter = max_iter
        self.shuffle = shuffle
        self.random_state = random_state
        self.tol = tol
        self.verbose = verbose
        self.warm_start = warm_start
        self.momentum = momentum
        self.nesterovs_momentum = nesterovs_momentum
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.beta_1 = beta_1
        self.beta_2 = beta_2
        self.epsilon = epsilon
        self.n_iter_no_change = n_iter_no_change
        self.max_fun = max_fun
        self.bias = bias
        self.steepness = steepness
        self.dropout = dropout
        self.callbacks = callbacks
        self.threads = threads
        self.loss = loss
        self.output = output
        self.class_weight = class_weight
        self.image_shape = image_shape
        self.distortions = distortions

    @classmethod
    def textbook(
        cls, hidden_layer_sizes: Any = (4,), rate: float = 0.7, momentum: float = 0.3, **more: Any
    ) -> Self:
        """Sigmoids throughout, ½·Σ(ideal − actual)², and a plain step with momentum after every sample."""
        # Sigmoids cross long plateaus, so a level loss is no reason to stop.
        settings: dict[str, Any] = {
            "output": "logistic",
            "n_iter_no_change": np.inf,
            "learning_rate_init": rate,
        }
        return cls(hidden_layer_sizes, momentum=momentum, **(TEXTBOOK | settings | more))

    partial_fit = available_if(BaseMLP._learns_in_parts)(GradientClassifier.partial_fit)

    def predict(self, X: ArrayLike) -> Any:
        """Each row's class, or its labels as 0 and 1: in a sparse matrix if they were fitted as one."""
        answers = super().predict(X)
        if self._multilabel and getattr(self, "_sparse_labels", False):
            return (
                LabelBinarizer()
                .fit(sparse.eye_array(self.n_outputs_, format="csr"))
                .inverse_transform(answers)
            )
        return answers

    def _checked(self, X: Any, y: Any, reset: bool) -> tuple[Any, NDArray[Any]]:
        if reset:
            self._sparse_labels = sparse.issparse(y)
        rows, y = super()._checked(X, y, reset)
        with as_digitry_error():
            return rows, y if is_multilabel(y) else column_or_1d(y, warn=True)

    def _note_targets(self, y: NDArray[Any], classes: ArrayLike | None) -> None:
        super()._note_targets(y, classes)
        self._multilabel = y.ndim == 2
        if self._multilabel and self.output == "softmax":
            raise DigitryError("several labels a sample need output='logistic', not 'softmax'")
        if self.output == "auto" and self.n_outputs_ == 2 and not self._multilabel:
            self.n_outputs_ = 1
        sigmoids = self.output == "logistic" or self._multilabel or self.n_outputs_ == 1
        self.out_activation_ = "logistic" if sigmoids else "softmax"

    def _build(self, samples: Samples) -> None:
        self._check_pictures()
        super()._build(samples)

    def _output_steepness(self) -> float:
        return 1.0 if self.loss == "log_loss" else self.steepness

    def _loss(self) -> Loss:
        if self.loss != "log_loss":
            return LOSSES[self.loss]
        return CrossEntropy() if self.out_activation_ == "softmax" else BinaryCrossEntropy()

    def _targets(self, y: NDArray[Any]) -> NDArray[Any]:
        if self._multilabel:
            return y
        ideal = super()._targets(y)[:, None] == np.arange(len(self.classes_))
        return ideal[:, -self.n_outputs_ :].astype(np.float32)

    def _probabilities(self, outputs: Floats) -> Floats:
        if self._multilabel:
            return outputs
        return super()._probabilities(
            np.c_[1 - outputs, outputs] if self.n_outputs_ < len(self.classes_) else outputs
        )

    def _answers(self, outputs: Floats) -> NDArray[Any]:
        return (outputs > 0.5).astype(int) if self._multilabel else super()._answers(outputs)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


@dataclass(frozen=True)
class Poisson(Loss):
    """Half the Poisson deviance, for a network that puts out the logarithm of an expected count."""

    def __call__(self, outputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
        expected = np.exp(outputs)
        deviance = xlogy(targets, targets) - targets * outputs - targets + expected
        return deviance.sum(axis=1), expected - targets


@storable
class MLPRegressor(GradientRegressor, BaseMLP):
    """A multilayer perceptron for numbers. The parameters are those of `MLPClassifier`, but for these.

    Parameters
    ----------
    loss : "squared_error", "poisson", "mse", "root_mse", or "arctan", which outliers hardly move
    output : the activation of the last layer
    """

    _rules: ClassVar = RULES | {
        "loss": checks.one_of("poisson", *LOSSES),
        "output": checks.one_of(*ACTIVATIONS),
    }

    def __init__(
        self,
        hidden_layer_sizes: Any = (100,),
        activation: str = "relu",
        *,
        solver: str = "adam",
        alpha: float = 0.0001,
        batch_size: int | str = "auto",
        learning_rate: str = "constant",
        learning_rate_init: float = 0.001,
        power_t: float = 0.5,
        max_iter: int = 200,
        shuffle: bool = True,
        random_state: Any = None,
        tol: float = 1e-4,
        verbose: bool = False,
        warm_start: bool = False,
        momentum: float = 0.9,
        nesterovs_momentum: bool = True,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-8,
        n_iter_no_change: float = 10,
        max_fun: int = 15000,
        bias: bool = True,
        steepness: float = 1.0,
        dropout: float = 0.0,
        callbacks: list[Callback] | None = None,
        threads: int | None = None,
        loss: str = "squared_error",
        output: str = "identity",
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.solver = solver
        self.alpha = alpha
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.learning_rate_init = learning_rate_init
        self.power_t = power_t
        self.max_iter = max_iter
        self.shuffle = shuffle
        self.random_state = random_state
        self.tol = tol
        self.verbose = verbose
        self.warm_start = warm_start
        self.momentum = momentum
        self.nesterovs_momentum = nesterovs_momentum
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.beta_1 = beta_1
        self.beta_2 = beta_2
        self.epsilon = epsilon
        self.n_iter_no_change = n_iter_no_change
        self.max_fun = max_fun
        self.bias = bias
        self.steepness = steepness
        self.dropout = dropout
        self.callbacks = callbacks
        self.threads = threads
        self.loss = loss
        self.output = output

    partial_fit = available_if(BaseMLP._learns_in_parts)(GradientRegressor.partial_fit)

    def _note_targets(self, y: NDArray[Any], classes: ArrayLike | None) -> None:
        super()._note_targets(y, classes)
        self.out_activation_ = "exp" if self.loss == "poisson" else self.output

    def _loss(self) -> Loss:
        if (self.loss == "poisson") != (self.out_activation_ == "exp"):
            raise DigitryError(
                "loss: 'poisson' has an output of its own, so fit anew to change to or from it"
            )
        return Poisson() if self.out_activation_ == "exp" else LOSSES[self.loss]

    def _as_reported(self, loss: Any) -> Any:
        """scikit-learn follows the gradient of the sum over the outputs, but reports their mean."""
        return loss / self.n_outputs_ if self.loss == "squared_error" else loss

    def _targets(self, y: NDArray[Any]) -> NDArray[Any]:
        targets = super()._targets(y)
        if self.loss == "poisson" and targets.min() < 0:
            raise DigitryError("loss='poisson' is for counts, but y holds negative values")
        return targets

    def _answers(self, outputs: Floats) -> NDArray[Any]:
        return super()._answers(np.exp(outputs) if self.out_activation_ == "exp" else outputs)
