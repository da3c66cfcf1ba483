"""Rosenblatt's perceptron (1958), with Kussul and Baidyk's additions for pictures (2004).

    S-units  ──fixed random links──▶  A-units  ──learned integer weights──▶  R-units

S-units (sensory) are on or off. An A-unit (association) fires when its links, each −1, 0 or +1, add up to
its threshold. An R-unit (response) adds the weights of the A-units that fire. Only those weights learn,
only after a mistake, and only by ±1. If some weights would answer every sample rightly, then the
mistakes stop after finitely many: that is the perceptron convergence theorem.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin

from digitry import checks
from digitry.engine import thread_count
from digitry.engine.jit import jit
from digitry.engine.loop import Callback, Measures
from digitry.errors import DigitryError
from digitry.nets._shared import association
from digitry.nets._shared.base import (
    IMAGE_SHAPE,
    Estimator,
    Floats,
    class_count,
    class_numbers,
    find_classes,
    require,
)
from digitry.nets._shared.distortions import Distortions
from digitry.nets._shared.pictures import TakesPictures
from digitry.nets._shared.saving import storable
from digitry.nets.bit_planes import BLOCK, LANES, Indices, add_rows, aligned_zeros, pack
from digitry.prefetch import map_ahead

Weights = NDArray[np.int16]

MOST_LINKS = 2**25
MOST_WEIGHTS = 2**30
# Links, excitatory ones and slack. Few A-units fire, so a unit that listens to them must be easy to please.
_LATER_LAYERS = 3, 2, 1
_LIMIT = 2**15 - 1
_SHIFTS = [(0, 0), (0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)]
# The margin is a share of the sum as if each weight were this much higher, so it is never next to nothing.
_RESERVE = 10


@jit
def correct(weights: Weights, active: Indices, reward: int, punish: int) -> None:
    """Error correction: links from the A-units that fired gain one to `reward`, and lose one to `punish`."""
    for unit in active:
        weights[unit, reward] = min(weights[unit, reward] + 1, _LIMIT)
        weights[unit, punish] = max(weights[unit, punish] - 1, -_LIMIT)


@jit
def learn(
    weights: Weights,
    lists: Indices,
    counts: Indices,
    truths: Indices,
    classes: int,
    threshold: float,
    margin: float,
) -> tuple[int, int]:
    """Show the samples one by one. Returns how many were answered wrongly, and how many were corrected."""
    sums = np.empty(weights.shape[1], np.int32)
    mistakes = corrections = 0
    for sample, truth in enumerate(truths):
        active = lists[sample, : counts[sample]]
        add_rows(weights, active, sums)
        rival = 1 if truth == 0 else 0
        for other in range(classes):
            if other != truth and sums[other] > sums[rival]:
                rival = other
        # Half the gap, because for two classes that is the one R-unit's sum, signed by the truth.
        lead = (sums[truth] - sums[rival]) / 2
        mistakes += lead <= threshold
        if lead <= threshold + margin * (abs(sums[truth]) + _RESERVE * len(active)) / 2:
            correct(weights, active, truth, rival)
            corrections += 1
    return mistakes, corrections


@jit
def _sums(weights: Weights, lists: Indices, counts: Indices) -> Indices:
    sums = np.empty((len(counts), weights.shape[1]), np.int32)
    for sample, count in enumerate(counts):
        add_rows(weights, lists[sample, :count], sums[sample])
    return sums


@storable
class RosenblattClassifier(ClassifierMixin, TakesPictures, Estimator):
    """Rosenblatt's perceptron, for tables as it stands and for pictures through `for_pictures`.

    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["same", "differ", "differ", "same"]
    >>> perceptron = RosenblattClassifier(margin=0, random_state=0).fit(X, y)
    >>> perceptron.converged_, perceptron.respond(X).tolist()
    (True, [1, -1, -1, 1])

    Parameters
    ----------
    a_units : how many A-units, or a number for each of several A-layers
    links : how many links of an A-unit in the first layer are not zero
    excitatory : how many of those are +1. None tosses a coin for each.
    slack : each A-unit's threshold is drawn from its greatest possible sum down to this much less
    levels : the most S-units for one column of a table. A picture has one for each pixel.
    threshold : an R-unit whose sum is no further from zero than this is undecided, and is corrected
    margin : correct a right answer too, unless it leads its best rival by this share. 0 is the classic rule.
    image_shape : (height, width[, channels]) of flat rows; stacked pictures need none. Ink must be bright.
    window : the side of the square from which an A-unit takes its pixels. None is the whole picture.
    distortions : True, or a `Distortions`, to show a newly distorted copy of each picture in each epoch
    views : 1, or 5 or 9 to let copies that are shifted by a pixel join in each answer
    threads : None uses every core. The result does not depend on it.

    Attributes
    ----------
    a_layers_ : the fixed links and thresholds
    converged_ : whether the last epoch needed no correction
    n_corrections_ : how many corrections there have been in all
    """

    _rules: ClassVar = {
        "a_units": checks.COUNT | checks.several(checks.COUNT, 1),
        "links": checks.COUNT,
        "excitatory": checks.NONE | checks.whole(0),
        "slack": checks.whole(0),
        "levels": checks.COUNT,
        "threshold": checks.NOT_NEGATIVE,
        "margin": checks.BELOW_ONE,
        "window": checks.NONE | checks.COUNT,
        "views": checks.Rule("1, 5 or 9", lambda v: checks.COUNT.allows(v) and v in (1, 5, 9)),
    }

    def __init__(
        self,
        a_units: int | tuple[int, ...] = 4000,
        *,
        links: int = 4,
        excitatory: int | None = None,
        slack: int = 1,
        levels: int = 16,
        threshold: float = 0,
        margin: float = 0.5,
        max_iter: int = 20,
        shuffle: bool = True,
        image_shape: tuple[int, ...] | None = None,
        window: int | None = None,
        distortions: Distortions | bool | None = None,
        views: int = 1,
        callbacks: list[Callback] | None = None,
        verbose: bool = False,
        threads: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.a_units = a_units
        self.links = links
        self.excitatory = excitatory
        self.slack = slack
        self.levels = levels
        self.threshold = threshold
        self.margin = margin
        self.max_iter = max_iter
        self.shuffle = shuffle
        self.image_shape = image_shape
        self.window = window
        self.distortions = distortions
        self.views = views
        self.callbacks = callbacks
        self.verbose = verbose
        self.threads = threads
        self.random_state = random_state

    @classmethod
    def for_pictures(cls, image_shape: tuple[int, ...], a_units: Any = 64_000, **parameters: Any) -> Self:
        """Kussul's perceptron: local windows, and A-units that fire only when every link agrees.

        The more units there are, the choosier each can be, so links and windows grow with their number.
        """
        checks.check_parameters(
            "for_pictures",
            {"image_shape": image_shape, "a_units": a_units},
            {**cls._rules, "image_shape": IMAGE_SHAPE},
        )
        size = np.ravel(a_units)[0]
        excitatory, links, window = (
            (1, 4, 0.3) if size < 24_000 else (2, 6, 0.36) if size < 200_000 else (3, 8, 0.42)
        )
        side = max(3, round(window * min(image_shape[:2])))
        kussul = {"links": links, "excitatory": excitatory, "slack": 0, "window": side, "margin": 0.12}
        return cls(a_units, image_shape=image_shape, **{**kussul, **parameters})

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Wire the A-units, and learn until an epoch needs no correction or `max_iter` have passed."""
        self._forget()
        rows, labels = self._validated(X, y, reset=True)
        self._build(rows, find_classes(labels))
        return self._learn(rows, labels, self.max_iter)

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """One more epoch, on these samples. The first call needs `classes`, and fixes the S-units' levels."""
        first = self._starts_afresh()
        rows, labels = self._validated(X, y, reset=first)
        if first:
            self._build(rows, find_classes(classes))
        return self._learn(rows, labels, 1)

    def decision_function(self, X: ArrayLike) -> Floats:
        """Each R-unit's sum: one a class, or for two classes a single one that is positive for the second."""
        sums = self.class_sums(X)
        return sums[:, 1] if len(self.classes_) == 2 else sums

    def class_sums(self, X: ArrayLike, threads: int | None = None) -> Floats:
        """The same with a column for each class, even if there are only two."""
        rows = self._rows_to_predict(X)
        blocks = [rows[start : start + BLOCK] for start in range(0, len(rows), BLOCK)]
        sums = np.concatenate(list(_map_blocks(self._block_sums, blocks, threads or self.threads)))
        return sums[:, : len(self.classes_)]

    def respond(self, X: ArrayLike) -> NDArray[np.int8]:
        """Each R-unit's answer: +1 above `threshold`, −1 below minus that, and between them 0, undecided."""
        sums = self.decision_function(X)
        return (np.sign(sums) * (np.abs(sums) > self.threshold)).astype(np.int8)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class whose R-unit has the greatest sum, however narrowly."""
        sums = self.decision_function(X)
        return self.classes_[(sums > 0).astype(int) if sums.ndim == 1 else sums.argmax(axis=1)]

    def s_outputs(self, X: ArrayLike) -> NDArray[np.bool_]:
        """Which S-units each sample turns on."""
        return self._sense(self._rows_to_predict(X))

    def a_outputs(self, X: ArrayLike) -> NDArray[np.bool_]:
        """Which units of the last A-layer each sample fires."""
        rows = self._rows_to_predict(X)
        fired = np.zeros((len(rows), len(self.a_layers_[-1])), bool)
        for start in range(0, len(rows), BLOCK):
            lists, counts = self._associate(rows[start : start + BLOCK])
            for sample, count in enumerate(counts):
                fired[start + sample, lists[sample, :count]] = True
        return fired

    @property
    def weights_(self) -> Weights:
        """The A–R weights, as (A-units, R-units)."""
        return self._weights[:, 1:2] if len(self.classes_) == 2 else self._weights[:, : len(self.classes_)]

    def _build(self, rows: NDArray[np.float32], classes: NDArray[Any]) -> None:
        self._check_pictures()
        if self.image_shape_ is None and (self.window or self.views > 1):
            raise DigitryError(
                "window and views need pictures: pass X as (n, height, width), or set image_shape"
            )
        if (self.excitatory or 0) > self.links:
            raise DigitryError(f"excitatory is {self.excitatory}, but an A-unit has only {self.links} links")
        if len(classes) < 2:
            raise DigitryError("y holds only one class, and a perceptron needs two or more to tell apart")
        sizes = np.atleast_1d(self.a_units).tolist()
        if sum(sizes) * self.links > MOST_LINKS or sizes[-1] * len(classes) > MOST_WEIGHTS:
            raise DigitryError(
                f"a_units is too large: the limits are {MOST_LINKS:,} links and {MOST_WEIGHTS:,} weights"
            )
        self.classes_, inputs = classes, rows.shape[1]
        if self.image_shape_ is None:
            self.s_features_, self.s_levels_ = _levels(rows, self.levels)
            inputs = len(self.s_levels_)
        self.a_layers_: list[association.ALayer] = []
        links, excitatory, slack = self.links, self.excitatory, self.slack
        for units in sizes:
            if self.window and self.image_shape_ and not self.a_layers_:
                sources = association.in_windows(units, self.links, self.window, self.image_shape_, self._rng)
            else:
                sources = association.anywhere(units, links, inputs, self._rng)
            self.a_layers_.append(association.wire(sources, inputs, excitatory, slack, self._rng))
            links, excitatory, slack = _LATER_LAYERS
            inputs = units
        # Two classes get two columns as well. They stay each other's negative, so they are one R-unit.
        self._weights = aligned_zeros((inputs, math.ceil(len(classes) / LANES) * LANES), np.int16)
        self.n_corrections_, self.converged_ = 0, False

    def _sense(self, rows: NDArray[np.float32]) -> NDArray[np.bool_]:
        if self.image_shape_ is None:
            return rows[:, self.s_features_] > self.s_levels_
        # Kussul's level, twice the mean, suits thin strokes. The cap keeps a large filled shape visible.
        low, mean, high = (measure(rows, axis=1, keepdims=True) for measure in (np.min, np.mean, np.max))
        return rows > np.minimum(2 * mean - low, (low + high) / 2)

    def _associate(self, rows: NDArray[np.float32]) -> tuple[Indices, Indices]:
        """For a block of samples, the lists of the last layer's units that fire, and their lengths."""
        planes = pack(self._sense(rows))
        for layer in self.a_layers_[:-1]:
            planes = layer.fire(planes)
        lists, counts = self.a_layers_[-1].list_firing(planes)
        return lists[: len(rows)], counts[: len(rows)]

    def _block_sums(self, rows: NDArray[np.float32]) -> Floats:
        return np.mean([_sums(self._weights, *self._associate(view)) for view in self._views(rows)], axis=0)

    def _views(self, rows: NDArray[np.float32]) -> Iterator[NDArray[np.float32]]:
        yield rows
        if self.image_shape_ and self.views > 1:
            height, width, _ = self.image_shape_
            padded = np.pad(rows.reshape(-1, *self.image_shape_), [(0, 0), (1, 1), (1, 1), (0, 0)], "edge")
            for down, right in _SHIFTS[1 : self.views]:
                yield padded[:, 1 + down :, 1 + right :][:, :height, :width].reshape(rows.shape)

    def _learn(self, rows: NDArray[np.float32], labels: NDArray[Any], epochs: int) -> Self:
        truths = class_numbers(self.classes_, labels)
        settings = len(self.classes_), float(self.threshold), float(self.margin)

        def show(block: tuple[NDArray[np.int64], int]) -> tuple[Indices, Indices, Indices]:
            chosen, seed = block
            pictures = self._distorted(rows[chosen], np.random.default_rng(seed))
            return *self._associate(pictures), truths[chosen]

        def epoch(_: int) -> Measures:
            order = self._rng.permutation(len(rows)) if self.shuffle else np.arange(len(rows))
            blocks = [
                (order[at : at + BLOCK], int(self._rng.integers(2**63))) for at in range(0, len(rows), BLOCK)
            ]
            counts = [
                learn(self._weights, *shown, *settings) for shown in _map_blocks(show, blocks, self.threads)
            ]
            mistakes, corrections = np.sum(counts, axis=0).tolist()
            self.n_corrections_ += corrections
            self.converged_ = corrections == 0
            return {"error": mistakes / len(rows), "corrections": corrections}

        self._run(epoch, epochs, stop=lambda history: self.converged_ and not self.distortions)
        return self

    def _check_state(self) -> None:
        self._check_pictures()
        inputs = self.n_features_in_
        if self.image_shape_ is None:
            features = self.s_features_
            require(
                features.dtype.kind == "i" and self.s_levels_.shape == features.shape == (len(features),),
                "S-units",
            )
            require(features.min() >= 0 and features.max() < inputs, "S-units")
            inputs = len(features)
        require(self.a_layers_, "A-layers")
        for layer in self.a_layers_:
            require(isinstance(layer, association.ALayer) and layer.inputs == inputs, "A-layers")
            inputs = len(layer)
        shape = inputs, math.ceil(class_count(self.classes_) / LANES) * LANES
        require(self._weights.shape == shape and self._weights.dtype == np.int16, "weights")


def _levels(rows: NDArray[np.float32], levels: int) -> tuple[Indices, NDArray[np.float32]]:
    """S-units for a table: each watches one feature, and is on above one of that feature's quantiles."""
    features, cuts = [], []
    for feature, column in enumerate(rows.T):
        values = np.unique(column)
        below = np.arange(len(values) - 1)
        if len(below) > levels:
            quantiles = np.quantile(column, np.linspace(0, 1, levels + 2)[1:-1], method="lower")
            below = np.unique(np.minimum(np.searchsorted(values, quantiles), below[-1]))
        between = values[below] / 2 + values[below + 1] / 2 if len(below) else values
        features += [feature] * len(between)
        cuts.append(between)
    return np.array(features, np.int32), np.concatenate(cuts)


def _map_blocks(function: Callable[[Any], Any], blocks: list[Any], threads: int | None) -> Iterator[Any]:
    count = min(thread_count(threads, len(blocks)), len(blocks))
    return map_ahead(function, blocks, count, count) if count > 1 else map(function, blocks)
