"""From the evidence for a reading to the chance that it is right: one fitted logistic model.

    confidence = logistic(slope · logit(chance) + shift + weights · doubts)

`chance` is the reading's share of the vote. Each reader has its own slope and shift, as in Platt's scaling
(1999). The doubts are the detector's, which has their weights; a crop has none.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from digitry.errors import DigitryError
from digitry.reading.spots import Spot

SMALLEST_CHANCE = 1e-5
UNEXPLAINED = 0.2
"""The chance that a number is whole, although something unknown stands in or against it."""
CLEAR_HEIGHT = 12.0
"""In pixels. Smaller writing is harder to read than its votes say."""


def logit(probability: float) -> float:
    return math.log(max(probability, SMALLEST_CHANCE) / max(1 - probability, SMALLEST_CHANCE))


def logistic(score: float) -> float:
    return 0.5 + 0.5 * math.tanh(score / 2)


@dataclass(frozen=True)
class Calibration:
    slope: float = 1.0
    shift: float = 0.0

    def __post_init__(self) -> None:
        if not (0 < self.slope < 20 and abs(self.shift) < 20):
            raise DigitryError(f"{self} is out of range")

    def __call__(self, chance: float, doubt: float = 0.0) -> float:
        return round(logistic(self.slope * logit(chance) + self.shift + doubt), 4)


class Evidence(NamedTuple):
    """All that bears on whether a word was read right."""

    vote: float
    length: int
    spot: Spot | None = None
    numeric: bool = True
    """Whether it was read as a number."""
    spoilt: float = 0.0
    """The probability that a digit is struck out or all but gone."""
    unexplained: bool = False

    @property
    def chance(self) -> float:
        right_way = 1 - self.spot.upside_down if self.spot else 1.0
        return self.vote * right_way * (1 - self.spoilt) * (UNEXPLAINED if self.unexplained else 1)

    @property
    def doubts(self) -> list[float]:
        """Whether it is writing, and a number. Each also counts by shortness: an accident is seldom long."""
        if self.spot is None:
            return []
        spot, short = self.spot, 1 / self.length
        writing = math.log1p(100 * (1 - spot.score))
        kind = math.log1p(20 * (1 - spot.numeric)) * self.numeric
        return [
            short,
            writing,
            writing * short,
            kind,
            kind * short,
            max(math.log(CLEAR_HEIGHT / spot.height), 0),
        ]


def confidence(evidence: Evidence, calibration: Calibration, weights: Sequence[float]) -> float:
    doubt = sum(weight * own for weight, own in zip(weights, evidence.doubts, strict=False))
    return calibration(evidence.chance, doubt)
