"""Kohonen's self-organising map (1982): learning without a teacher.

Each unit has a point w in the space of the samples, and a place on a grid. The unit nearest to a sample
wins it, and the winner and its neighbours on the grid move towards the sample:

    Δw = ε · h · (x − w),    h = exp(−(distance on the grid to the winner)² / 2σ²)

As ε and the radius σ shrink, the grid spreads over the data, and neighbouring units come to stand for
similar samples. With no grid only the winner moves, which is plain competitive clustering.
"""

import math
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.cluster import kmeans_plusplus
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.validation import check_is_fitted

from digitry import checks
from digitry.engine import map_on_threads
from digitry.engine.jit import jit
from digitry.engine.loop import Callback, Measures
from digitry.errors import DigitryError
from digitry.nets._shared.base import Estimator, Floats, require
from digitry.nets._shared.blas import blas_threads
from digitry.nets._shared.pictures import TakesPictures
from digitry.nets._shared.saving import storable

MOST_UNITS = 2**16
_REACH = 4.0  # radii beyond which a neighbour's h is taken as zero
_CELLS = 2**18  # numbers in one block of a table of samples by units, which then stays in cache
_START_SAMPLES = 2000
_FINAL_RATE = 0.01


@jit(fastmath=True)
def learn_online(
    weights: Floats, places: Floats, rows: Floats, order: NDArray[np.int64], rates: Floats, radii: Floats
) -> float:
    """The rule, a sample at a time. Returns the mean distance from a sample to its winner."""
    total = 0.0
    for step, sample in enumerate(order):
        winner, least = 0, np.float32(np.inf)
        for unit in range(len(weights)):
            square = np.float32(0)
            for i in range(rows.shape[1]):
                square += (rows[sample, i] - weights[unit, i]) ** 2
            if unit == 0 or square < least:
                winner, least = unit, square
        total += math.sqrt(least)
        for unit in range(len(weights)):
            apart = (places[unit, 0] - places[winner, 0]) ** 2 + (places[unit, 1] - places[winner, 1]) ** 2
            if apart <= (_REACH * radii[step]) ** 2:
                pull = np.float32(rates[step] * math.exp(-apart / (2 * radii[step] ** 2)))
                for i in range(rows.shape[1]):
                    weights[unit, i] += pull * (rows[sample, i] - weights[unit, i])
    return total / len(order)


def learn_batch(weights: Floats, places: Floats, rows: Floats, radius: float, threads: int | None) -> float:
    """Where the rule would come to rest if the winners stayed as they are: w = Σ h·x / Σ h."""
    sums, counts, distance = _tally(weights, rows, _nearest(weights, rows, threads))
    step = max(_CELLS // len(places), 1)
    for start in range(0, len(places), step):
        apart = cdist(places[start : start + step], places, "sqeuclidean") / radius**2
        h = np.exp(-apart / 2, where=apart <= _REACH**2, out=np.zeros_like(apart))
        pull = (h @ counts)[:, None]
        np.divide(h @ sums, pull, out=weights[start : start + step], where=pull > 0)
    return distance


@jit(fastmath=True)
def _tally(weights: Floats, rows: Floats, winners: NDArray[np.int64]) -> tuple[Floats, Floats, float]:
    """The sum and the number of the samples that each unit wins, and their mean distance from it."""
    sums, counts, total = np.zeros(weights.shape), np.zeros(len(weights)), 0.0
    for sample, unit in enumerate(winners):
        square = 0.0
        for i in range(rows.shape[1]):
            sums[unit, i] += rows[sample, i]
            square += (rows[sample, i] - weights[unit, i]) ** 2
        counts[unit] += 1
        total += math.sqrt(square)
    return sums, counts, total / len(rows)


def _nearest(weights: Floats, rows: Floats, threads: int | None, count: int = 1) -> NDArray[np.intp]:
    """The `count` nearest units to each row. x·w − ½|w|² ranks them as distance does, and is one product."""
    halves, step = (weights**2).sum(axis=1) / 2, max(_CELLS // len(weights), 16)

    def rank(start: int) -> NDArray[np.intp]:
        scores = rows[start : start + step] @ weights.T
        scores -= halves
        return scores.argmax(axis=1) if count == 1 else np.argpartition(scores, -count)[:, -count:].copy()

    starts = range(0, len(rows), step)
    with blas_threads(1 if len(starts) > 1 else threads):
        return np.concatenate(map_on_threads(rank, starts, threads))


@storable
class KohonenMap(ClassNamePrefixFeaturesOutMixin, TransformerMixin, TakesPictures, Estimator):
    """`predict` gives each sample's winning unit, and `transform` its distance to every unit.

    >>> clusters = KohonenMap(2, topology="none", random_state=0).fit([[0, 0], [0, 2], [9, 9], [9, 7]])
    >>> sorted(clusters.cluster_centers_.round(3).tolist())
    [[0.0, 1.0], [9.0, 8.0]]

    Parameters
    ----------
    shape : (rows, columns), or a number of units in one row
    topology : "rectangular", "hexagonal", or "none" for competitive clustering
    algorithm : "batch" or "online"
    init : "pca", "samples" or "auto"
        Start as a flat sheet along the two principal components, or on samples that lie far apart
        (k-means++). "auto" is the first for a map and the second for clustering.
    radius, final_radius : σ at the start (None: a quarter of the longer side) and at the end
        A smaller final radius fits the samples more closely, and a larger one gives a smoother map.
    learning_rate : ε at the start of online learning; it falls to a hundredth of that
    max_iter : the number of epochs
    threads : those that search for winners; None uses every core. Online learning takes one.

    Attributes
    ----------
    weights_ : (rows, columns, features). `cluster_centers_` is the same with one row a unit.
    positions_ : each unit's (x, y) on the grid, where neighbours are 1 apart.
    labels_ : the winners of the samples last fitted.
    """

    _rules: ClassVar = {
        "shape": checks.COUNT | checks.several(checks.COUNT, 2, 2),
        "topology": checks.one_of("rectangular", "hexagonal", "none"),
        "algorithm": checks.one_of("batch", "online"),
        "init": checks.one_of("auto", "pca", "samples"),
        "radius": checks.NONE | checks.POSITIVE,
        "final_radius": checks.POSITIVE,
        "learning_rate": checks.number("a number above 0, up to 1", lambda v: 0 < v <= 1),
    }

    def __init__(
        self,
        shape: int | tuple[int, int] = (10, 10),
        *,
        topology: str = "rectangular",
        algorithm: str = "batch",
        init: str = "auto",
        radius: float | None = None,
        final_radius: float = 0.6,
        learning_rate: float = 0.5,
        max_iter: int = 20,
        callbacks: list[Callback] | None = None,
        verbose: bool = False,
        threads: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.shape = shape
        self.topology = topology
        self.algorithm = algorithm
        self.init = init
        self.radius = radius
        self.final_radius = final_radius
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.callbacks = callbacks
        self.verbose = verbose
        self.threads = threads
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        self._forget()
        return self._learn(X, True, self.algorithm, self.max_iter)

    def partial_fit(self, X: ArrayLike, y: None = None) -> Self:
        """One epoch of online learning. ε and σ reach their final values after `max_iter` calls."""
        return self._learn(X, self._starts_afresh(), "online", 1)

    def fit_predict(self, X: ArrayLike, y: None = None) -> NDArray[np.intp]:
        return self.fit(X).labels_

    def predict(self, X: ArrayLike) -> NDArray[np.intp]:
        """The number of each sample's winner, counted row by row."""
        return self._winners(self._centred(X))

    def transform(self, X: ArrayLike) -> Floats:
        return cdist(self._rows_to_predict(X, dtype=np.float64), self.cluster_centers_)

    def quantization_error(self, X: ArrayLike) -> float:
        """The mean distance from a sample to its winner."""
        rows = self._centred(X)
        return _tally(self._weights, rows, self._winners(rows))[2] * self._scale

    def topographic_error(self, X: ArrayLike) -> float:
        """The share of samples whose two nearest units do not touch on the grid, even at a corner."""
        rows = self._centred(X)
        if self.topology == "none" or len(self._weights) < 2:
            raise DigitryError("topographic error needs a map of two or more units, with a topology")
        best = _nearest(self._weights, rows, self.threads, 2)
        first, second = self.positions_[best.T]
        return float(np.mean(np.linalg.norm(first - second, axis=1) > 1.5))

    def score(self, X: ArrayLike, y: None = None) -> float:
        """Minus the quantisation error, so that greater is better."""
        return -self.quantization_error(X)

    def u_matrix(self) -> Floats:
        """Each unit's mean distance from its neighbours' points. Ridges part the clusters (Ultsch)."""
        check_is_fitted(self)
        pairs = KDTree(self.positions_).query_pairs(1.01, output_type="ndarray")
        gaps = np.linalg.norm(self._weights[pairs[:, 0]] - self._weights[pairs[:, 1]], axis=1) * self._scale
        total, count = (np.bincount(pairs.ravel(), w, len(self._weights)) for w in (np.repeat(gaps, 2), None))
        return (total / np.maximum(count, 1)).reshape(self.shape_)

    @property
    def cluster_centers_(self) -> Floats:
        return self._weights.astype(np.float64) * self._scale + self._centre

    @property
    def weights_(self) -> Floats:
        return self.cluster_centers_.reshape(*self.shape_, -1)

    @property
    def _n_features_out(self) -> int:
        return len(self._weights)

    def _centred(self, X: ArrayLike) -> Floats:
        return self._in_own_units(self._rows_to_predict(X, dtype=(np.float64, np.float32)))

    def _in_own_units(self, rows: Floats) -> Floats:
        """Centred and scaled as a whole, so that float32 loses nothing of data that lies far from zero."""
        centred = np.subtract(rows, self._centre.astype(rows.dtype), out=np.empty(rows.shape, np.float32))
        centred /= np.float32(self._scale)
        return centred

    def _winners(self, rows: Floats) -> NDArray[np.intp]:
        return _nearest(self._weights, rows, self.threads)

    def _build(self, given: Floats) -> None:
        self.shape_ = tuple(map(int, (1, *np.atleast_1d(self.shape))[-2:]))
        if (units := math.prod(self.shape_)) > MOST_UNITS:
            raise DigitryError(f"a map of {units:,} units is over the limit of {MOST_UNITS:,}")
        y, x = np.indices(self.shape_).reshape(2, -1).astype(np.float64)
        self.positions_ = (
            np.c_[x + y % 2 / 2, y * math.sqrt(0.75)] if self.topology == "hexagonal" else np.c_[x, y]
        )
        some = given[self._rng.permutation(len(given))[: max(_START_SAMPLES, 4 * units)]]
        self._centre = some.mean(axis=0).astype(np.float64)
        self._scale = float(np.abs(some - self._centre).max()) or 1.0
        some, seed = self._in_own_units(some), int(self._rng.integers(2**31))
        if self.init == "pca" or (self.init == "auto" and self.topology != "none"):
            _, spreads, axes = randomized_svd(some, min(2, *some.shape), n_iter=2, random_state=seed)
            sheet = (self.positions_ - self.positions_.mean(axis=0)) / np.maximum(
                self.positions_.std(axis=0), 1e-9
            )
            longer_first = sheet if self.shape_[1] >= self.shape_[0] else sheet[:, ::-1]
            start = longer_first[:, : len(axes)] * spreads / math.sqrt(len(some)) @ axes
        else:
            start = np.resize(
                kmeans_plusplus(some, min(units, len(some)), random_state=seed)[0], (units, some.shape[1])
            )
        self._weights = np.ascontiguousarray(start, np.float32)

    def _radii(self, progress: Floats) -> Floats:
        if self.topology == "none":
            return np.full(progress.shape, 0.5 / _REACH)
        start = self.radius or max(max(self.shape_) / 4, self.final_radius)
        # The last fifth of the run settles at the final radius.
        return start * (self.final_radius / start) ** np.minimum(progress / 0.8, 1)

    def _learn(self, X: ArrayLike, first: bool, algorithm: str, epochs: int) -> Self:
        given = self._validated(X, reset=first, dtype=(np.float64, np.float32))
        if first:
            with blas_threads(self.threads):
                self._build(given)
        rows = self._in_own_units(given)

        def epoch(number: int) -> Measures:
            if algorithm == "batch":
                radii = self._radii(np.array([(number + 1) / self.max_iter]))
                distance = learn_batch(self._weights, self.positions_, rows, radii[0], self.threads)
            else:
                progress = np.minimum((number + np.arange(len(rows)) / len(rows)) / self.max_iter, 1)
                radii, rates = self._radii(progress), self.learning_rate * _FINAL_RATE**progress
                order = self._rng.permutation(len(rows))
                distance = learn_online(self._weights, self.positions_, rows, order, rates, radii)
            return {"quantization_error": distance * self._scale}

        with blas_threads(self.threads):
            self._run(epoch, epochs)
        self.labels_ = self._winners(rows)
        return self

    def _check_state(self) -> None:
        units = math.prod(self.shape_)
        require(self._weights.shape == (units, self.n_features_in_) and units > 0, "weights")
        require(self.positions_.shape == (units, 2) and self._centre.shape == (self.n_features_in_,), "units")
        require(isinstance(self._scale, float), "scales")
