"""What a network's outputs stand for: the probabilities of classes, or numbers."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin

from digitry.nets._shared.base import (
    Floats,
    as_digitry_error,
    class_count,
    class_numbers,
    find_classes,
    require,
)
from digitry.nets._shared.gradient import GradientEstimator


class GradientClassifier(ClassifierMixin, GradientEstimator):
    """One output a class, which the last layer makes a probability."""

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """One more epoch, on these samples, at a steady rate. The first call needs all the `classes`."""
        return self._partial_fit(X, y, sample_weight, classes)

    def predict_proba(self, X: ArrayLike) -> Floats:
        return self._probabilities(self._outputs_for(X))

    def predict_log_proba(self, X: ArrayLike) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def _note_targets(self, y: NDArray[Any], classes: ArrayLike | None) -> None:
        self.classes_ = find_classes(classes)
        self.n_outputs_ = len(self.classes_)

    def _targets(self, y: NDArray[Any]) -> NDArray[Any]:
        return class_numbers(self.classes_, y)

    def _probabilities(self, outputs: Floats) -> Floats:
        outputs = outputs + np.finfo(np.float64).tiny
        return outputs / outputs.sum(axis=1, keepdims=True)

    def _answers(self, outputs: Floats) -> NDArray[Any]:
        return self.classes_[self._probabilities(outputs).argmax(axis=1)]

    def _check_state(self) -> None:
        super()._check_state()
        shares = self._probabilities(np.ones((1, self.n_outputs_)))
        require(shares.shape[1] == class_count(self.classes_), "classes")


class GradientRegressor(RegressorMixin, GradientEstimator):
    """One output for each column of `y`."""

    def partial_fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """One more epoch, on these samples, at a steady rate."""
        return self._partial_fit(X, y, sample_weight, None)

    def _note_targets(self, y: NDArray[Any], classes: ArrayLike | None) -> None:
        self.n_outputs_ = math.prod(y.shape[1:])

    def _targets(self, y: NDArray[Any]) -> NDArray[Any]:
        with as_digitry_error():
            return np.asarray(y, np.float64).reshape(len(y), -1)

    def _answers(self, outputs: Floats) -> NDArray[Any]:
        return outputs[:, 0] if self.n_outputs_ == 1 else outputs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
