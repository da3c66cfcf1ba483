"""Forecasting a series with any regressor: learn the next value from the last few, then feed it back."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from digitry import checks
from digitry.errors import DigitryError
from digitry.nets._shared.base import Floats


def windows(series: ArrayLike, length: int) -> tuple[Floats, Floats]:
    """Every run of `length` values as a row of X, and the value after it as y.

    A series of shape (time, channels) gives rows that hold one step's channels after another's.

    >>> X, y = windows([1, 2, 3, 4], 2)
    >>> X.tolist(), y.tolist()
    ([[1.0, 2.0], [2.0, 3.0]], [3.0, 4.0])
    """
    checks.check("length", length, checks.COUNT, "windows")
    values = np.asarray(series, np.float64)
    if values.ndim not in (1, 2) or len(values) <= length:
        raise DigitryError(f"series must be (time,) or (time, channels), and longer than {length} steps")
    runs = np.moveaxis(sliding_window_view(values[:-1], length, axis=0), -1, 1)
    return runs.reshape(len(runs), -1), values[length:]


def forecast(model: Any, series: ArrayLike, steps: int) -> Floats:
    """The next `steps` values of `series`, from a model that was fitted on its `windows`."""
    checks.check("steps", steps, checks.COUNT, "forecast")
    values = np.asarray(series, np.float64)
    if not hasattr(model, "n_features_in_"):
        raise DigitryError("the model must be fitted, on the windows of a series, before it can forecast")
    if values.ndim not in (1, 2) or values.size < model.n_features_in_:
        raise DigitryError(f"series must hold at least the {model.n_features_in_} values of one window")
    window, future = values.ravel()[-model.n_features_in_ :], np.empty((steps, *values.shape[1:]))
    for step in range(steps):
        future[step] = model.predict(window[None])[0]
        window = np.append(window, future[step])[-len(window) :]
    return future
