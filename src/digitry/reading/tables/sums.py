"""Sums and means that hold for most of a table's rows or columns, and the cells that spoil the others."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

FEWEST, MOST = 3, 0.6
"""A relation counts if it holds in so many lines, and in this share of those that can be checked."""
LONGEST_SUBTOTAL, LABELS = 12, 3
"""A total follows or precedes up to so many terms, or all of them but the first few, which may be labels."""
TELLING = 6
"""A mean is evidence only where its terms spread over this many times its tolerance."""


class Relation(NamedTuple):
    """In each of the lines `broken`, the place `target` is not the sum or the mean of `terms`."""

    terms: range
    target: int
    broken: np.ndarray
    excess: np.ndarray
    """For each of those lines, by how much the terms' sum is too large."""
    weight: int
    """1 for a sum, and the count of the terms for a mean."""
    slack: np.ndarray


def _candidates(count: int) -> Iterator[tuple[range, int, bool]]:
    """Terms, target, and whether the target may be their mean."""
    for target in range(count):
        for reach in range(2, LONGEST_SUBTOTAL + 1):
            if target - reach >= LABELS:
                yield range(target - reach, target), target, False
            if target + reach < count - 1:
                yield range(target + 1, target + 1 + reach), target, False
        last = target >= count - LABELS
        for start in range(min(LABELS, target - 1)):
            yield range(start, target), target, last
            if last and target - start > 2:  # A total may stand between the terms and their mean.
                yield range(start, target - 1), target, True
        if target < count - 2:
            yield range(target + 1, count), target, False


def _relations(values: np.ndarray, steps: np.ndarray, unknown: np.ndarray) -> Iterator[Relation]:
    """Those along the rows of `values`, which is NaN where there is no number."""
    present, filled = ~np.isnan(values), np.nan_to_num(values)
    sums, squares, counts, gaps = (
        np.pad(np.cumsum(own, axis=1), ((0, 0), (1, 0))) for own in (filled, filled**2, present, unknown)
    )
    found = [(terms.start, terms.stop, target, mean) for terms, target, mean in _candidates(values.shape[1])]
    start, stop, target, may_be_mean = np.array(found, int).reshape(-1, 4).T
    total, square, count, gap = (own[:, stop] - own[:, start] for own in (sums, squares, counts, gaps))
    checkable, step = present[:, target] & (count > 1) & (gap == 0), steps[:, target]
    spread = np.sqrt((square / count.clip(1) - (total / count.clip(1)) ** 2).clip(0))
    # Terms that were rounded add up to a little more or less than their rounded total.
    kinds = (
        (1, step / 1000, True),
        (1, step * np.sqrt(count), (abs(total) > 100 * step * np.sqrt(count))),
        (count, step * count * 1.001, (spread > TELLING * step) & (count > 2) & (may_be_mean > 0)),
    )
    settled: set[int] = set()
    for weight, slack, telling in kinds:
        excess = total - weight * filled[:, target]
        holds = checkable & (abs(excess) <= slack)
        proofs, cases = (holds & telling & (spread > 0)).sum(axis=0), checkable.sum(axis=0)
        own = np.flatnonzero(
            (proofs >= np.maximum(FEWEST, MOST * (checkable & telling & (spread > 0)).sum(axis=0)))
            & (holds.sum(axis=0) >= MOST * cases)
        )
        for one in own[np.argsort(-holds.sum(axis=0)[own], kind="stable")].tolist():
            if target[one] not in settled:
                settled.add(target[one])
                broken = np.flatnonzero(checkable[:, one] & ~holds[:, one])
                terms = range(start[one], stop[one])
                share = 1 if isinstance(weight, int) else len(terms)
                yield Relation(terms, target[one], broken, excess[broken, one], share, slack[broken, one])


def culprits(
    values: np.ndarray, steps: np.ndarray, confidences: np.ndarray, unknown: np.ndarray
) -> set[tuple[int, int]]:
    """The row and the column of the likeliest misreading in each line whose sum or mean fails.

    `steps` are the units of the numbers' last digits, and `unknown` marks writing that went unread.
    """
    lines = []
    blame = np.zeros(values.shape)
    for turned in (False, True):
        own = [array.T if turned else array for array in (values, steps, unknown)]
        for relation in _relations(*own):
            places = np.array([*relation.terms, relation.target])
            signs = np.where(places == relation.target, -relation.weight, 1)
            for line, excess, slack in zip(relation.broken, relation.excess, relation.slack, strict=True):
                value, step = own[0][line, places], own[1][line, places]
                cells = (places, np.full_like(places, line))[:: 1 if turned else -1]
                lines.append((cells, _one_digit_off(value, value - excess / signs, step, slack / abs(signs))))
                blame[cells] += ~np.isnan(value)
    found = set()
    for (rows, columns), explains in lines:
        # Best is a cell whose row and column both fail, then one that a single wrong digit would explain.
        likeliest = int(np.argmax(4 * blame[rows, columns] + explains - 1.5 * confidences[rows, columns]))
        found.add((int(rows[likeliest]), int(columns[likeliest])))
    return found


def _one_digit_off(read: np.ndarray, wanted: np.ndarray, steps: np.ndarray, slack: np.ndarray) -> np.ndarray:
    """Whether changing one digit of each number would bring it within `slack` of what is wanted."""
    powers = steps[:, None] * 10.0 ** np.arange(9)
    digits = np.floor(abs(read)[:, None] / powers + 1e-6) % 10
    change = (abs(wanted) - abs(read))[:, None] / powers
    whole = np.round(change)
    near = abs(change - whole) * powers <= slack[:, None] + 1e-9
    return (near & (whole != 0) & (digits + whole >= 0) & (digits + whole <= 9)).any(axis=1)
