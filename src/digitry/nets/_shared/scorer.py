"""A fitted Rosenblatt perceptron in the role of a glyph classifier's network."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from digitry.nets._shared.base import require
from digitry.nets._shared.saving import Tensors, put_together, take_apart


@dataclass(frozen=True)
class PerceptronScorer:
    """Its score for a class is that R-unit's sum. `scale` brings the sums near to log-odds."""

    perceptron: Any
    """A `RosenblattClassifier`."""
    scale: float = 1.0

    def predict(self, x: NDArray[np.float32], threads: int | None = None) -> NDArray[np.float32]:
        sums = self.perceptron.class_sums(x, threads)
        return (sums * self.scale).astype(np.float32)

    def describe(self) -> dict[str, Any]:
        return take_apart(self.perceptron)[0] | {"scale": self.scale}

    def tensors(self) -> Tensors:
        return take_apart(self.perceptron)[1]


def restore_scorer(description: Mapping[str, Any], tensors: Tensors) -> PerceptronScorer:
    """The inverse of a scorer's `describe()` and `tensors()`."""
    perceptron = put_together(description, tensors)
    require(hasattr(perceptron, "class_sums"), "layers")
    return PerceptronScorer(perceptron, float(description["scale"]))
