"""For estimators that take pictures: as an array of them, or as flat rows with an `image_shape`."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from digitry.errors import DigitryError
from digitry.nets._shared.base import stacked_if_nested
from digitry.nets._shared.distortions import Distortions


class TakesPictures:
    """Sets `image_shape_`: (height, width, channels), or None where the rows are not pictures."""

    image_shape: tuple[int, ...] | None = None
    distortions: Distortions | bool | None = None
    n_features_in_: int

    def _as_rows(self, X: Any, reset: bool) -> Any:
        X = stacked_if_nested(X)
        stacked = getattr(X, "ndim", 0) in (3, 4)
        if reset:
            shape = X.shape[1:] if stacked and self.image_shape is None else self.image_shape
            self.image_shape_ = None if shape is None else _with_channels(shape)
        if not stacked:
            return X
        if self.image_shape_ not in (None, _with_channels(X.shape[1:])):
            raise DigitryError(
                f"X holds pictures of shape {X.shape[1:]}, but {self.image_shape_} is expected"
            )
        return X.reshape(len(X), math.prod(X.shape[1:]))

    def _check_pictures(self) -> None:
        if self.image_shape_ is None:
            if self.distortions:
                raise DigitryError(
                    "distortions need pictures: pass X as (n, height, width), or set image_shape"
                )
        elif len(self.image_shape_) != 3 or math.prod(self.image_shape_) != self.n_features_in_:
            raise DigitryError(
                f"image_shape {self.image_shape_} does not fit rows of {self.n_features_in_} values"
            )

    def _distorted(self, rows: NDArray[np.float32], rng: np.random.Generator) -> NDArray[np.float32]:
        if not self.distortions or self.image_shape_ is None:
            return rows
        distortions = self.distortions if isinstance(self.distortions, Distortions) else Distortions()
        return distortions.apply(rows.reshape(-1, *self.image_shape_), rng).reshape(rows.shape)


def _with_channels(shape: Iterable[int]) -> tuple[int, ...]:
    return (*map(int, shape), 1)[:3]
