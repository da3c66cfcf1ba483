"""Hopfield's associative memory (1982): show it part of a pattern, or a damaged one, and it finds the rest.

Every unit is +1 or −1 and is linked to every other. A recall visits the units one at a time and sets

    sᵢ = sign(Σⱼ wᵢⱼ·sⱼ)

The links are symmetric, so each change lowers the energy E = −½·Σᵢⱼ wᵢⱼ·sᵢ·sⱼ, and the state comes to rest
in a valley. A learning rule is a way to dig a valley at each pattern ξ.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import logsumexp, softmax
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from digitry import checks
from digitry.engine.jit import jit
from digitry.engine.loop import Callback, Measures
from digitry.errors import DigitryError
from digitry.nets._shared.base import Estimator, Floats, require
from digitry.nets._shared.pictures import TakesPictures
from digitry.nets._shared.saving import storable

MOST_UNITS = 8192
"""The rules with links keep units² numbers, half a gigabyte at this size. The modern rule has no limit."""
_TIE = 1e-9


def hebb(weights: Floats, patterns: Floats) -> None:
    """Units that fire together wire together: Δwᵢⱼ = ξᵢ·ξⱼ / N. Holds about 0.138·N random patterns."""
    weights += patterns.T @ (patterns / len(weights))
    np.fill_diagonal(weights, 0)


@jit
def storkey(weights: Floats, patterns: Floats) -> None:
    """Hebb's rule less what is already known (1997): Δwᵢⱼ = (ξᵢ·ξⱼ − ξᵢ·hⱼᵢ − hᵢⱼ·ξⱼ) / N.

    hᵢⱼ is the field that unit i gets from all units but j.
    """
    units = len(weights)
    for number in range(len(patterns)):
        xi = patterns[number]
        field = weights @ xi
        for i in range(units):
            for j in range(units):
                h_ij, h_ji = field[i] - weights[i, j] * xi[j], field[j] - weights[i, j] * xi[i]
                weights[i, j] += (xi[i] * xi[j] - (xi[i] * h_ji + h_ij * xi[j])) / units
            weights[i, i] = 0


def projection(patterns: Floats) -> Floats:
    """W = Ξ⁺·Ξ projects on the patterns' span, so nearly N of them are stable, however alike they are."""
    weights = np.linalg.pinv(patterns, rcond=1e-10) @ patterns
    if np.trace(weights) > len(weights) - 0.5:
        warnings.warn(
            "the patterns span every direction, so none can be restored; use rule='modern'", stacklevel=2
        )
    np.fill_diagonal(weights, 0)
    return weights


@jit
def update(weights: Floats, state: Floats, field: Floats, units: NDArray[np.int64]) -> int:
    """Turn each of `units` towards its field, which is kept at W·state. Returns how many changed."""
    changed = 0
    for i in units:
        wanted = 1.0 if field[i] > _TIE else -1.0 if field[i] < -_TIE else state[i] or -1.0
        if wanted != state[i]:
            change, state[i] = wanted - state[i], wanted
            for j in range(len(field)):
                field[j] += change * weights[i, j]
            changed += 1
    return changed


@dataclass(frozen=True)
class Recall:
    """The way from a cue to a memory."""

    steps: Floats
    """The states passed through, each shaped like the cue. The first is the cue."""
    energies: Floats
    """The energy of each of those."""
    converged: bool

    @property
    def pattern(self) -> Floats:
        return self.steps[-1]


@storable
class HopfieldMemory(OneToOneFeatureMixin, TransformerMixin, TakesPictures, Estimator):
    """`fit` stores patterns, `transform` restores damaged ones, and `recall` shows how.

    Patterns are rows or pictures of any two values, such as 0 and 255. Other values go to the nearer of
    the least and the greatest, except under the modern rule, which keeps them.

    >>> memory = HopfieldMemory().fit([[1, 1, 1, 1, 0, 0, 0, 0], [1, 0, 1, 0, 1, 0, 1, 0]])
    >>> memory.transform([[1, 1, 0, 1, 0, 0, 0, 0]]).tolist()
    [[1.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0]]

    Parameters
    ----------
    rule : "hebb", "storkey", "projection" or "modern"
        The first three are the functions of those names. The modern rule (Ramsauer et al. 2020) has no
        links: s ← Σ ξ·softmax(−β/2·|s − ξ|²), which lowers E = −1/β·log Σ exp(−β/2·|s − ξ|²).
    beta : float
        How sharply the modern rule chooses. With a small β it recalls a blend of similar patterns.
    max_iter : int
        The most sweeps over the units in one recall.
    random_state : fixes the order in which the units are visited.

    Attributes
    ----------
    patterns_ : the stored patterns, scaled to ±1. `levels_` are the values that −1 and +1 stand for.
    weights_ : (units, units), or None under the modern rule.
    history_ : a record for each call that stored patterns, with the share of them that are `stable`.
    """

    _rules: ClassVar = {
        "rule": checks.one_of("hebb", "storkey", "projection", "modern"),
        "beta": checks.POSITIVE,
    }

    def __init__(
        self,
        rule: str = "projection",
        *,
        beta: float = 8.0,
        max_iter: int = 100,
        callbacks: list[Callback] | None = None,
        verbose: bool = False,
        random_state: Any = None,
    ) -> None:
        self.rule = rule
        self.beta = beta
        self.max_iter = max_iter
        self.callbacks = callbacks
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        self._forget()
        return self.partial_fit(X)

    def partial_fit(self, X: ArrayLike, y: None = None) -> Self:
        """Store more patterns beside those that are there."""
        first = self._starts_afresh()
        rows = self._validated(X, reset=first, dtype=np.float64)
        if first:
            self._build(rows)
        if (self.rule == "modern") != (self.weights_ is None):
            raise DigitryError("the rule has changed since the first patterns were stored; call fit")

        def store(_: int) -> Measures:
            patterns = self._states(rows)
            if self.weights_ is not None:
                patterns = np.where(patterns > 0, 1.0, -1.0)
            self.patterns_: Floats = np.concatenate([self.patterns_, patterns])
            if self.weights_ is None:
                return {"patterns": len(self.patterns_)}
            if self.rule == "projection":
                self.weights_: Floats | None = projection(self.patterns_)
            else:
                (hebb if self.rule == "hebb" else storkey)(self.weights_, patterns)
            stable = (self.patterns_ * (self.patterns_ @ self.weights_) >= -_TIE).all(axis=1)
            return {"patterns": len(self.patterns_), "stable": stable.mean()}

        self._run(store, 1)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """The memory that each row or picture of `X` leads to."""
        states = self._states(self._rows_to_predict(X, dtype=np.float64))
        nothing_known = np.zeros(self.n_features_in_, bool)
        for state in states:
            for _ in self._settle(state, nothing_known, len(state)):
                pass
        return self._values(states).reshape(np.shape(X) if hasattr(X, "ndim") else (len(states), -1))

    def recall(self, cue: ArrayLike, known: ArrayLike | None = None, *, every: int | None = None) -> Recall:
        """Follow one cue to its memory, with a step for each sweep, or for `every` so many units.

        To complete a pattern, mark the part that is there as `known`. It is kept, and the rest is ignored.
        """
        check_is_fitted(self)
        checks.check("every", every, checks.NONE | checks.COUNT, "recall")
        given = np.array(cue, np.float64)
        kept = np.zeros(given.shape, bool) if known is None else np.asarray(known, bool)
        if given.size != self.n_features_in_ or kept.shape != given.shape:
            raise DigitryError(
                f"a cue and its known mask need {self.n_features_in_} values each, in one shape"
            )
        state, kept = self._states(given.ravel()), kept.ravel()
        if known is not None:
            state[~kept] = 0
        if not np.isfinite(state).all():
            raise DigitryError(
                "the cue holds NaN or infinity; to leave a part open, pass known=~np.isnan(cue)"
            )
        states, changes = [state.copy()], []
        for change in self._settle(state, kept, every or len(state)):
            changes.append(change)
            if change:
                states.append(state.copy())
        steps = np.array(states)
        converged = not changes or changes[-1] is None
        return Recall(self._values(steps).reshape(-1, *given.shape), self._energies(steps), converged)

    def energy(self, X: ArrayLike) -> Floats:
        """The energy of each row or picture. Stored patterns lie low."""
        return self._energies(self._states(self._rows_to_predict(X, dtype=np.float64)))

    def _build(self, rows: Floats) -> None:
        units = rows.shape[1]
        if self.rule != "modern" and units > MOST_UNITS:
            raise DigitryError(f"patterns of {units:,} values are over {MOST_UNITS:,}; use rule='modern'")
        low, high = rows.min(), rows.max()
        self.levels_ = np.array([low, high] if low < high else sorted([low, 0 if low > 0 else 1]), np.float64)
        self.patterns_ = np.empty((0, units))
        self.weights_ = None if self.rule == "modern" else np.zeros((units, units))
        self._order = self._rng.permutation(units)

    def _states(self, values: Floats) -> Floats:
        return (values - self.levels_[0]) / np.ptp(self.levels_) * 2 - 1

    def _values(self, states: Floats) -> Floats:
        return (self.levels_[0] * (1 - states) + self.levels_[1] * (1 + states)) / 2

    def _settle(self, state: Floats, known: NDArray[np.bool_], every: int) -> Iterator[bool | None]:
        """Change `state` in place. Yields after each step whether it changed, and None on coming to rest."""
        free = self._order[~known[self._order]]
        field = state if self.weights_ is None else self.weights_ @ state
        for _ in range(self.max_iter):
            moved = False
            for start in range(0, len(free), len(free) + 1 if self.weights_ is None else every):
                if self.weights_ is None:
                    changed = self._attend(state, known)
                else:
                    changed = update(self.weights_, state, field, free[start : start + every]) > 0
                moved |= changed
                yield changed
            if not moved:
                yield None
                return

    def _attend(self, state: Floats, known: NDArray[np.bool_]) -> bool:
        """A step of the modern rule. Where a part is known, only that part is compared."""
        seen = known if known.any() else slice(None)
        shares = softmax(-self.beta / 2 * ((self.patterns_[:, seen] - state[seen]) ** 2).sum(axis=1))
        new = np.where(known, state, shares @ self.patterns_)
        changed = np.abs(new - state).max() > 1e-6
        state[:] = new
        return bool(changed)

    def _energies(self, states: Floats) -> Floats:
        if self.weights_ is not None:
            return -0.5 * ((states @ self.weights_) * states).sum(axis=1)
        squares = np.array([((self.patterns_ - state) ** 2).sum(axis=1) for state in states])
        return -logsumexp(-self.beta / 2 * squares, axis=1) / self.beta

    def _check_state(self) -> None:
        units = self.n_features_in_
        require(self.patterns_.shape[1:] == (units,) and self.levels_.shape == (2,), "patterns")
        require(self.weights_ is None or self.weights_.shape == (units, units), "weights")
        require(len(self._order) == units and np.array_equal(np.sort(self._order), range(units)), "units")
        numbers = [part for part in (self.patterns_, self.levels_, self.weights_) if part is not None]
        require(self._order.dtype.kind == "i" and all(part.dtype == np.float64 for part in numbers), "types")
