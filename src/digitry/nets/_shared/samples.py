"""The samples that a network learns from by backpropagation: weighing them, and keeping some aside."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.model_selection import train_test_split
from sklearn.utils import check_array
from sklearn.utils.class_weight import compute_sample_weight

from digitry.errors import DigitryError
from digitry.nets._shared.base import Floats, as_digitry_error, class_numbers


class Samples(NamedTuple):
    rows: Any
    """Float32, dense or sparse."""
    targets: NDArray[Any]
    weights: NDArray[np.float32] | None
    repeats: int = 0
    """How many more samples there were before they were `merged`."""

    def merged(self) -> "Samples":
        """Equal samples as one, with the sum of their weights. So a weight of k is exactly k copies."""
        rows, count = dense(self.rows), len(self.targets)
        table = np.c_[rows, self.targets.reshape(count, -1)]
        keys = np.ascontiguousarray(table).view(f"V{table.itemsize * table.shape[1]}").ravel()
        _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        weights = np.bincount(inverse, self.weights).astype(np.float32)
        kept = first[weights > 0]
        return Samples(rows[kept], self.targets[kept], weights[weights > 0], count - len(kept))


class HeldOut(NamedTuple):
    """Samples that are scored after each epoch, and never learned."""

    rows: Any
    y: NDArray[Any]
    weights: NDArray[np.float32] | None = None


def dense(rows: Any) -> NDArray[Any]:
    return rows.toarray() if sparse.issparse(rows) else rows


def weigh(
    y: NDArray[Any], given: ArrayLike | None, class_weight: Any, classes: Any
) -> NDArray[np.float32] | None:
    """Each sample's `given` weight times that of its class, or None if neither is set."""
    if given is None and class_weight is None:
        return None
    with as_digitry_error():
        weights = np.ones(len(y)) if given is None else check_array(given, ensure_2d=False, dtype=np.float64)
        if weights.shape != (len(y),):
            raise DigitryError(f"sample_weight has the shape {weights.shape}, but there are {len(y)} samples")
        if class_weight is not None:
            weights = weights * _by_class(y, class_weight, classes)
    if not (weights.min() >= 0 and weights.max() > 0):
        raise DigitryError("sample and class weights must not be negative, and not all weights may be zero")
    return weights.astype(np.float32)


def _by_class(y: NDArray[Any], weights: Any, classes: NDArray[Any]) -> Floats:
    if y.ndim > 1:
        return compute_sample_weight(weights, y)
    # By class number, since scikit-learn would take the labels "007" and "7" for the same integer.
    if isinstance(weights, dict):
        if unknown := weights.keys() - set(classes.tolist()):
            raise DigitryError(f"class_weight names {unknown}, which is not among the classes {classes}")
        weights = {number: weights.get(label, 1.0) for number, label in enumerate(classes.tolist())}
    return compute_sample_weight(weights, class_numbers(classes, y))


def split(y: NDArray[Any], share: float, by_class: bool, seed: int) -> list[NDArray[np.int64]]:
    """The places of the samples to learn from, and of the `share` that is kept aside."""
    strata = None
    if by_class and y.ndim == 1:  # Each part gets its share of every class, where there are samples enough.
        counts, aside = np.unique(y, return_counts=True)[1], math.ceil(share * len(y))
        strata = y if counts.min() > 1 and len(counts) <= min(aside, len(y) - aside) else None
    with as_digitry_error():
        parts = train_test_split(np.arange(len(y)), test_size=share, stratify=strata, random_state=seed)
    if len(parts[1]) < 2:
        raise DigitryError("the validation set is too small; raise validation_fraction or give more samples")
    return parts
