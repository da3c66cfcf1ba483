"""Elman's network (1990): the hidden layer also sees its own last output, which is a short-term memory.

    hₜ = tanh(xₜ·W + hₜ₋₁·U + b),    answer = h_last·V + c

To learn, the loop is unrolled into one layer a step, all with the same weights, and the error goes back
through them all: δₜ = (δₜ₊₁·Uᵀ)·(1 − hₜ²). That is backpropagation through time.
"""

import math
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from digitry import checks
from digitry.engine import MSE, AdamW, Callback, Dense, Layer, Loss, Network, Optimizer, Recurrent
from digitry.errors import DigitryError
from digitry.nets._shared import gradient, series
from digitry.nets._shared.base import Floats, require, stacked_if_nested
from digitry.nets._shared.samples import Samples
from digitry.nets._shared.saving import storable
from digitry.nets._shared.targets import GradientRegressor

_FEEDBACK_GAIN = 0.9  # below 1, so that the untrained loop fades instead of ringing


@storable
class ElmanRegressor(GradientRegressor):
    """Reads each sample as a whole sequence, and answers after its last step. It scales the data itself.

    X is (n, steps, channels), or flat rows that hold one step's channels after another's.

    >>> wave = np.sin(np.arange(200) / 3)
    >>> model = ElmanRegressor(random_state=0).fit(*series.windows(wave[:190], 12))
    >>> bool(np.abs(model.forecast(wave[:190], 10) - wave[190:]).max() < 0.1)
    True

    Parameters
    ----------
    hidden_units : the size of the memory
    channels : the values in one step of a flat row. None takes it from the shape of X, or else 1.
    learning_rate_init : Adam's rate at its highest; it falls to zero by `max_iter`
    weight_decay : how strongly weights shrink
    early_stopping, callbacks, threads : as for `MLPClassifier`
    """

    _rules: ClassVar = gradient.RULES | {
        "hidden_units": checks.COUNT,
        "channels": checks.NONE | checks.COUNT,
        "weight_decay": checks.NOT_NEGATIVE,
    }

    def __init__(
        self,
        hidden_units: int = 32,
        *,
        channels: int | None = None,
        learning_rate_init: float = 0.005,
        weight_decay: float = 0.01,
        batch_size: int = 32,
        max_iter: int = 100,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 10,
        callbacks: list[Callback] | None = None,
        verbose: bool = False,
        threads: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.hidden_units = hidden_units
        self.channels = channels
        self.learning_rate_init = learning_rate_init
        self.weight_decay = weight_decay
        self.batch_size = batch_size
        self.max_iter = max_iter
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.callbacks = callbacks
        self.verbose = verbose
        self.threads = threads
        self.random_state = random_state

    def forecast(self, past: ArrayLike, steps: int) -> Floats:
        """The next `steps` values of a series, after fitting on its `windows`."""
        return series.forecast(self, past, steps)

    def hidden_states(self, X: ArrayLike) -> Floats:
        """The memory after each step, as (n, steps, hidden units)."""
        rows = self._rows_to_predict(X)
        memory = Network(
            [Recurrent(self.network_.tensors()["0.feedback"].shape[0])],
            self._input_shape(),
            rng=np.random.default_rng(0),
        )
        for name, tensor in memory.tensors().items():
            tensor[...] = self.network_.tensors()[name]
        return memory.predict(self._inputs(rows), self.threads).astype(np.float64)

    def _as_rows(self, X: Any, reset: bool) -> Any:
        X = stacked_if_nested(X)
        stacked = getattr(X, "ndim", 0) == 3
        if reset:
            self.channels_ = self.channels or (X.shape[2] if stacked else 1)
        if stacked and X.shape[2] != self.channels_:
            raise DigitryError(f"X has {X.shape[2]} channels a step, but {self.channels_} are expected")
        return X.reshape(len(X), math.prod(X.shape[1:])) if stacked else X

    def _input_shape(self) -> tuple[int, ...]:
        return self.n_features_in_ // self.channels_, self.channels_

    def _ideal(self, targets: NDArray[Any]) -> NDArray[Any]:
        return (targets - self._y_scale[0]) / self._y_scale[1]

    def _answers(self, outputs: Floats) -> NDArray[Any]:
        return super()._answers(outputs * self._y_scale[1] + self._y_scale[0])

    def _inputs(self, rows: Any) -> NDArray[np.float32]:
        return (super()._inputs(rows) - self._x_scale[0]) / self._x_scale[1]

    def _build(self, samples: Samples) -> None:
        if self.n_features_in_ % self.channels_:
            raise DigitryError(
                f"rows of {self.n_features_in_} values are not whole steps of {self.channels_}"
            )
        self._x_scale = _mean_and_spread(samples.rows.reshape(-1, self.channels_)).astype(np.float32)
        self._y_scale = _mean_and_spread(samples.targets)
        super()._build(samples)
        # An orthogonal U keeps the size of what it passes on, so an error can travel many steps back.
        tensors, shape = self.network_.tensors(), (self.hidden_units,) * 2
        tensors["0.feedback"][...] = _FEEDBACK_GAIN * np.linalg.qr(self._rng.standard_normal(shape))[0]
        tensors["0.weights"] *= 0.25

    def _layers(self) -> list[Layer]:
        return [Recurrent(int(self.hidden_units), sequence=False), Dense(self.n_outputs_)]

    def _loss(self) -> Loss:
        return MSE()

    def _optimizer(self, batch_weight: float) -> Optimizer:
        return AdamW(self.learning_rate_init, self.weight_decay)

    def _check_state(self) -> None:
        super()._check_state()
        require(
            self._x_scale.shape == (2, self.channels_) and self._y_scale.shape == (2, self.n_outputs_),
            "scales",
        )


def _mean_and_spread(columns: Floats) -> Floats:
    spread = columns.std(axis=0, dtype=np.float64)
    return np.array([columns.mean(axis=0, dtype=np.float64), np.where(spread > 0, spread, 1)])
