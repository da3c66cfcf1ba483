"""From the detector's cells to spots: the places where it sees writing.

Points and directions are complex numbers, x + iy. Dividing by a direction turns it to point right.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from digitry.reading.detector_io import (
    AXIS,
    CELL,
    DIGIT,
    DISPLAY,
    HAND,
    HEIGHT,
    INSET,
    OFFSET,
    USUAL_HEIGHT,
    WORD,
)

LEAST_SCORE = 0.7
"""A spot has a cell that is as likely as this to be on a word."""
MAYBE_NUMERIC = 0.15
"""A spot that is this likely to hold a number is shown to the number reader."""
PLAINLY_NUMERIC = 0.85
_SPREAD = 6
"""How much the line of a word's votes counts for its axis, beside the detector's own idea of that."""


class Spot(NamedTuple):
    """Writing on one straight line."""

    centre: complex
    direction: complex
    """Along the line, of length 1."""
    length: float
    height: float
    """Of its digits or capitals."""
    score: float
    """The probability that it is writing. The next three are those of its kind."""
    numeric: float
    handwritten: float
    displayed: float
    upside_down: float = 0.0
    """The probability that it reads against `direction`, all things considered."""

    @property
    def weight(self) -> float:
        """Its say in which way the page runs: more if it is long or large, and little if doubtful."""
        return float(min(max(self.length / self.height - 0.8, 0.1), 8) * self.height**0.5 * self.score**16)

    @property
    def maybe_letter(self) -> bool:
        """Whether it is print, and not plainly a number. A lone letter, enlarged, can pass for a digit."""
        return self.numeric < PLAINLY_NUMERIC and max(self.handwritten, self.displayed) < 0.5

    def corners(self, along: float = 0.0, across: float = 0.0) -> np.ndarray:
        """Clockwise from the top left, with margins given in heights."""
        x, y = self.length / 2 + along * self.height, (0.5 + across) * self.height
        return self.centre + self.direction * np.array([-x - 1j * y, x - 1j * y, x + 1j * y, -x + 1j * y])

    def facing(self, direction: complex) -> "Spot":
        """The same spot, read the way that is nearer to `direction`."""
        return self if (self.direction / direction).real >= 0 else self._replace(direction=-self.direction)

    def moved(self, origin: complex, turn: complex) -> "Spot":
        """With each point z at `origin + z * turn`."""
        return self._replace(centre=origin + self.centre * turn, direction=self.direction * turn)


def gather(places: np.ndarray, outputs: np.ndarray, scale: float) -> list[Spot]:
    """The words among some cells of a picture that is `scale` times too small.

    Each cell votes for the nearest point on its word's middle line. Votes that touch belong together.
    """
    if not len(places):
        return []

    def pair(which: slice) -> np.ndarray:
        across, down = outputs[:, which].T.astype(float)  # A product would set the threads of BLAS spinning.
        return across + 1j * down

    votes = (places + (0.5 + 0.5j) + pair(OFFSET)) * CELL
    x, y = ((part - part.min()).astype(int) // 2 for part in (votes.real, votes.imag))
    ballot = np.zeros((y.max() + 2, x.max() + 2), np.uint8)
    ballot[y, x] = ballot[y + 1, x] = ballot[y, x + 1] = ballot[y + 1, x + 1] = 1
    owners = cv2.connectedComponents(ballot)[1][y, x] - 1
    order = np.argsort(owners, kind="stable")
    owners, votes, outputs = owners[order], votes[order], outputs[order]
    starts, chances = np.flatnonzero(np.diff(owners, prepend=-1)), probabilities(outputs[:, WORD])
    weights = chances**2

    def mean(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(weights * values, starts) / np.add.reduceat(weights, starts)

    heights, centres = USUAL_HEIGHT * 2 ** mean(outputs[:, HEIGHT].clip(-3, 3)), mean(votes)
    offsets = votes - centres[owners]
    directions = _directions(mean(pair(AXIS)), mean(offsets**2), heights)
    along = (offsets / directions[owners]).real
    first, last = np.minimum.reduceat(along, starts), np.maximum.reduceat(along, starts)
    centres += directions * (first + last) / 2
    lengths, scores = last - first + 2 * INSET * heights, np.maximum.reduceat(chances, starts)
    kinds = [mean(probabilities(outputs[:, kind])) for kind in (DIGIT, HAND, DISPLAY)]
    columns = (
        centres * scale,
        directions,
        lengths * scale,
        heights * scale,
        scores,
        *kinds,
    )
    return [
        Spot(*row)
        for row in zip(*(column[scores >= LEAST_SCORE].tolist() for column in columns), strict=True)
    ]


def probabilities(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def _directions(axes: np.ndarray, spreads: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """The detector's own idea of a short word's axis, and the principal axis of a long word's votes."""
    doubled = axes + 1e-6 + _SPREAD * spreads / heights**2
    return np.sqrt(doubled / abs(doubled))


def joined(spots: Sequence[Spot]) -> Spot:
    """One spot that spans several."""
    if len(spots) == 1:
        return spots[0]
    centres, directions, lengths, heights, scores, *rest = map(np.array, zip(*spots, strict=True))
    weights = lengths * scores**2 / (lengths @ scores**2)
    ends = centres + directions * lengths * np.array([[-0.5], [0.5]])
    centre, height = centres @ weights, heights @ weights
    spread = ((centres - centre) ** 2 + (directions * lengths) ** 2 / 12) @ weights
    direction = complex(_directions(directions**2 @ weights, spread, height))
    along = ((ends - centre) / direction).real
    middle = complex(centre + direction * (along.max() + along.min()) / 2)
    means = [(column @ weights).item() for column in rest]
    return Spot(middle, direction, float(np.ptp(along)), float(height), float(scores.max()), *means).facing(
        spots[0].direction
    )


class Pairs(NamedTuple):
    """Spots that are near one another, each pair as seen from the longer one."""

    first: np.ndarray
    second: np.ndarray
    gap: np.ndarray
    """From end to end along the line, in the taller one's heights; below 0 where they overlap."""
    drop: np.ndarray
    """From one middle line to the other, in those heights."""
    ratio: np.ndarray
    """The smaller height over the larger."""
    ahead: np.ndarray
    """Whether the second follows the first."""


def pairs(spots: Sequence[Spot], reach: float) -> Pairs:
    """The pairs of spots that may be within `reach` heights of each other."""
    centres, directions, lengths, heights = (np.array([spot[field] for spot in spots]) for field in range(4))
    radii, order = lengths + (1 + reach) * heights, np.argsort(centres.imag)
    low, high = (centres.imag[order].searchsorted(centres.imag + way * radii) for way in (-1, 1))
    first = np.repeat(np.arange(len(spots)), high - low)
    second = order[np.arange(len(first)) - np.repeat(np.cumsum(high - low) - high, high - low)]
    rank = np.argsort(np.argsort(lengths, kind="stable"))
    kept = (rank[first] > rank[second]) & (abs(centres[second] - centres[first]) < radii[first])
    first, second = first[kept], second[kept]
    tall, apart = (
        np.maximum(heights[first], heights[second]),
        (centres[second] - centres[first]) / directions[first],
    )
    gap = (abs(apart.real) - (lengths[first] + lengths[second]) / 2) / tall
    return Pairs(
        first,
        second,
        gap,
        abs(apart.imag) / tall,
        np.minimum(heights[first], heights[second]) / tall,
        apart.real > 0,
    )
