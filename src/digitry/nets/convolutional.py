"""A convolutional network (LeCun et al. 1989): the same small filters look at every part of a picture.

A filter is a neuron that sees a few neighbouring pixels, and its weights are shared by all positions:

    out[y, x] = Σ over dy, dx of  w[dy, dx] · picture[y + dy, x + dx]

So a stroke that is learned in one place is known everywhere. Pooling keeps the strongest answer of each
2×2 square, which forgives small shifts and lets the next layer's filters see twice as far.
"""

import math
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from digitry import checks, engine
from digitry.engine import BatchNorm, Callback, Conv, Dense, Dropout, Flatten, Layer, MaxPool, ReLU, Softmax
from digitry.nets._shared import gradient
from digitry.nets._shared.base import require
from digitry.nets._shared.distortions import Distortions
from digitry.nets._shared.pictures import TakesPictures
from digitry.nets._shared.samples import Samples
from digitry.nets._shared.saving import storable
from digitry.nets._shared.targets import GradientClassifier


@storable
class ConvClassifier(TakesPictures, GradientClassifier):
    """Classifies pictures, given as (n, height, width[, channels]) or as rows, in any range of values.

    Parameters
    ----------
    channels : the number of filters in each layer. Multiples of 16 are the fastest.
    kernel_size : the side of a filter
    hidden_layer_sizes : the dense layers after the filters
    image_shape : (height, width[, channels]) of flat rows. Without it, a row is a square if it can be.
    distortions : True, or a `Distortions`, to show a newly distorted copy of each picture in each epoch
    solver : "muon" or "adam". The rate rises to `learning_rate_init`, and falls to zero by `max_iter`.
    dropout, weight_decay, label_smoothing : three guards against learning the samples by heart
    class_weight, early_stopping, callbacks, threads : as for `MLPClassifier`
    """

    _rules: ClassVar = gradient.RULES | {
        "channels": checks.several(checks.COUNT, 1, 32),
        "kernel_size": checks.COUNT,
        "hidden_layer_sizes": checks.several(checks.COUNT),
        "solver": checks.one_of("muon", "adam"),
        "weight_decay": checks.NOT_NEGATIVE,
        "label_smoothing": checks.BELOW_ONE,
    }

    def __init__(
        self,
        channels: tuple[int, ...] = (32, 64, 64),
        *,
        kernel_size: int = 3,
        hidden_layer_sizes: tuple[int, ...] = (128,),
        image_shape: tuple[int, ...] | None = None,
        distortions: Distortions | bool | None = None,
        solver: str = "muon",
        learning_rate_init: float = 0.004,
        batch_size: int = 128,
        max_iter: int = 15,
        dropout: float = 0.1,
        weight_decay: float = 0.05,
        label_smoothing: float = 0.05,
        class_weight: dict[Any, float] | str | None = None,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 10,
        callbacks: list[Callback] | None = None,
        verbose: bool = False,
        threads: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.channels = channels
        self.kernel_size = kernel_size
        self.hidden_layer_sizes = hidden_layer_sizes
        self.image_shape = image_shape
        self.distortions = distortions
        self.solver = solver
        self.learning_rate_init = learning_rate_init
        self.batch_size = batch_size
        self.max_iter = max_iter
        self.dropout = dropout
        self.weight_decay = weight_decay
        self.label_smoothing = label_smoothing
        self.class_weight = class_weight
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.callbacks = callbacks
        self.verbose = verbose
        self.threads = threads
        self.random_state = random_state

    def _build(self, samples: Samples) -> None:
        rows = samples.rows
        if self.image_shape_ is None:
            side = math.isqrt(rows.shape[1])
            self.image_shape_ = (side, side, 1) if side**2 == rows.shape[1] else (1, rows.shape[1], 1)
        self._check_pictures()
        self._scale = max(float(rows.max()), -float(rows.min())) or 1.0
        super()._build(samples)

    def _check_state(self) -> None:
        super()._check_state()
        require(isinstance(self._scale, float), "scales")

    def _input_shape(self) -> tuple[int, ...]:
        assert self.image_shape_ is not None
        return self.image_shape_

    def _inputs(self, rows: Any) -> NDArray[np.float32]:
        return super()._inputs(rows) / np.float32(self._scale)

    def _layers(self) -> list[Layer]:
        layers: list[Layer] = []
        height, width, _ = self._input_shape()
        for channels in self.channels:
            tall, wide = (2 if side >= 4 else 1 for side in (height, width))
            height, width = height // tall, width // wide
            pooling = [MaxPool((tall, wide))] if tall * wide > 1 else []
            layers += [Conv(int(channels), int(self.kernel_size), bias=False), *pooling, BatchNorm(), ReLU()]
        layers += [Flatten(), Dropout(self.dropout)]
        for units in self.hidden_layer_sizes:
            layers += [Dense(int(units)), ReLU()]
        return [*layers, Dense(self.n_outputs_), Softmax()]

    def _loss(self) -> engine.Loss:
        return engine.CrossEntropy(self.label_smoothing)

    def _optimizer(self, batch_weight: float) -> engine.Optimizer:
        return (engine.Muon if self.solver == "muon" else engine.AdamW)(
            self.learning_rate_init, self.weight_decay
        )
