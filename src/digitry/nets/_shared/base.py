"""What all the estimators share: checked input, a seeded generator, the epoch loop, and saving."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets, is_multilabel, unique_labels
from sklearn.utils.validation import check_is_fitted, validate_data

from digitry import checks
from digitry.engine.loop import Callback, History, Measures, run_epochs
from digitry.errors import DigitryError, DivergenceError
from digitry.nets._shared.progress import progress_bar
from digitry.nets._shared.saving import save_estimator

Floats = NDArray[np.floating[Any]]

IMAGE_SHAPE = checks.Rule(
    "(height, width) or (height, width, channels)", checks.several(checks.COUNT, 2, 3).allows
)

SHARED_RULES = {
    "callbacks": checks.NONE | checks.several(checks.Rule("a function", callable)),
    "distortions": checks.FLAG | checks.NONE | checks.Rule("a Distortions", lambda v: hasattr(v, "apply")),
    "image_shape": checks.NONE | IMAGE_SHAPE,
    "max_iter": checks.COUNT,
    "random_state": checks.NONE
    | checks.whole(0)
    | checks.instance(np.random.RandomState)
    | checks.instance(np.random.Generator),
    "shuffle": checks.FLAG,
    "threads": checks.NONE | checks.COUNT,
    "verbose": checks.FLAG | checks.whole(0),
}
"""Parameters that mean the same in every estimator that has them."""


class Estimator(BaseEstimator):
    """A scikit-learn estimator that keeps a `history_` and saves to a model file."""

    _rules: ClassVar[dict[str, checks.Rule]] = {}
    _counts_on: ClassVar[bool] = True
    """Whether `n_iter_` includes the epochs of earlier calls."""
    callbacks: Sequence[Callback] | None
    random_state: Any
    verbose: bool | int

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file for `digitry.load`. It holds data only, so callbacks are left out."""
        check_is_fitted(self)
        save_estimator(self, path)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "history_")

    def _check_parameters(self) -> None:
        checks.check_parameters(type(self).__name__, self.get_params(deep=False), SHARED_RULES | self._rules)

    def _check_state(self) -> None:
        """Refuse fitted attributes that do not fit one another, as those from a damaged file may not."""

    def _forget(self) -> None:
        """Check the parameters, drop what was learned, and start the random numbers again."""
        self._check_parameters()
        for name in [name for name in vars(self) if name.endswith("_") and not name.startswith("__")]:
            delattr(self, name)
        seed = self.random_state
        if not isinstance(seed, int | np.integer | np.random.Generator):
            seed = check_random_state(seed).randint(2**31)
        self._rng = np.random.default_rng(seed)

    def _starts_afresh(self) -> bool:
        """For `partial_fit`: whether this call is the first."""
        first = not hasattr(self, "history_")
        if first:
            self._forget()
        else:
            self._check_parameters()
        return first

    def _validated(self, X: ArrayLike, y: Any = "no_validation", *, reset: bool, **options: Any) -> Any:
        """`X`, or `X` and `y`, as finite arrays with the features seen in fitting."""
        options = {"dtype": np.float32, "order": "C", **options}
        with as_digitry_error():
            return validate_data(self, self._as_rows(X, reset), y, reset=reset, **options)

    def _as_rows(self, X: Any, reset: bool) -> Any:
        """Estimators of pictures or sequences flatten them here."""
        return X

    def _rows_to_predict(self, X: ArrayLike, **options: Any) -> Any:
        check_is_fitted(self)
        return self._validated(X, reset=False, **options)

    def _run(
        self,
        learn: Callable[[int], Measures],
        epochs: int,
        validate: Callable[[], Measures] | None = None,
        stop: Callback | None = None,
    ) -> None:
        """Learn for up to `epochs` more epochs, which `learn` gets counted from the first ever."""
        if not hasattr(self, "history_"):
            self.history_ = History()
        total = len(self.history_) + epochs
        try:
            with self._callbacks() as callbacks:
                callbacks += [stop] if stop else []
                run_epochs(learn, total, validate=validate, callbacks=callbacks, history=self.history_)
        except DigitryError as error:
            if isinstance(error, DivergenceError) or not self.history_.records:
                del self.history_  # Nothing usable was learned, so the estimator counts as unfitted.
            raise
        self.n_iter_ = len(self.history_) - (0 if self._counts_on else total - epochs)
        if self.history_.interrupted:
            warnings.warn(f"interrupted after {self.n_iter_} epochs; what was learned is kept", stacklevel=2)

    @contextmanager
    def _callbacks(self) -> Iterator[list[Callback]]:
        with progress_bar(type(self).__name__, bool(self.verbose)) as show:
            yield [show, *(self.callbacks or ())]


@contextmanager
def as_digitry_error() -> Iterator[None]:
    """Pass on scikit-learn's complaints about input in our own type, which is a ValueError too."""
    try:
        yield
    except DigitryError:
        raise
    except ValueError as error:
        raise DigitryError(str(error)) from None


def stacked_if_nested(X: Any) -> Any:
    """A list of pictures or sequences as one array. Anything else is left for scikit-learn to check."""
    return np.asarray(X) if isinstance(X, list | tuple) and len(X) and np.ndim(X[0]) > 1 else X


def find_classes(labels: ArrayLike | None) -> NDArray[Any]:
    """The sorted classes among `labels`."""
    if labels is None:
        raise DigitryError("classes must be passed on the first call to partial_fit")
    with as_digitry_error():
        check_classification_targets(labels)
        return unique_labels(labels) if is_multilabel(labels) else np.unique(labels)


def class_numbers(classes: NDArray[Any], y: NDArray[Any]) -> NDArray[np.int32]:
    """The place of each label of `y` in `classes`."""
    labels, inverse = np.unique(y, return_inverse=True)
    places = {label: place for place, label in enumerate(classes.tolist())}
    if unknown := [label for label in labels.tolist() if label not in places]:
        raise DigitryError(f"y holds the labels {unknown[:10]}, which are not among the classes {classes}")
    return np.array([places[label] for label in labels.tolist()], np.int32)[inverse]


def class_count(classes: Any) -> int:
    require(isinstance(classes, np.ndarray) and classes.ndim == 1, "classes")
    return len(classes)


def require(condition: Any, what: str) -> None:
    """One line of a `_check_state`."""
    if not condition:
        raise DigitryError(f"the {what} do not fit the rest of the model")
