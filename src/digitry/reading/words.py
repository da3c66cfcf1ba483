"""From the detector's cells to words, and from words to the phrases that are read.

Points and directions are complex numbers, x + iy. Dividing by a direction turns it to point right.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from digitry.reading.survey import AXIS, CELL, DIGIT, HEADING, HEIGHT, INSET, OFFSET, USUAL_HEIGHT, WORD

CANDIDATE = -0.6
"""The logit from which a cell counts as part of a word."""
LEAST_PEAK = 0.7
"""A word needs one cell as likely as this."""


class Word(NamedTuple):
    """Writing on one straight line."""

    centre: complex
    direction: complex
    """Along the line, of length 1. Which way it reads is for `heading` to say."""
    length: float
    height: float
    score: float
    """How likely it is to be writing."""
    heading: complex
    """The detector's guess at the direction of reading. It is short where the detector is in doubt."""
    cells: np.ndarray
    digits: np.ndarray
    """For each point of `cells`, how likely it is to lie on a number."""

    @property
    def numeric(self) -> float:
        """How likely it is to hold a number."""
        return float(self.digits.max())

    def numeric_between(self, start: complex, end: complex) -> float:
        """How much the part between two points looks like a number."""
        along = ((self.cells - (start + end) / 2) / self.direction).real
        distance = abs(along) - abs(end - start) / 2
        nearest = distance.min()
        return float(self.digits[distance <= max(nearest, 0)].mean()) if nearest < self.height else 0.0

    def corners(self, along: float = 0.0, across: float = 0.0) -> np.ndarray:
        """Clockwise from the top left, with margins given in heights."""
        x, y = self.length / 2 + along * self.height, (0.5 + across) * self.height
        return self.centre + self.direction * np.array([-x - 1j * y, x - 1j * y, x + 1j * y, -x + 1j * y])

    def facing(self, direction: complex) -> "Word":
        """The same word, read the way that is nearer to `direction`."""
        return self if (self.direction / direction).real >= 0 else self._replace(direction=-self.direction)


def gather(places: np.ndarray, outputs: np.ndarray, scale: float) -> list[Word]:
    """The words among some cells of a picture that is `scale` times too small.

    Each cell votes for the nearest point on its word's middle line. Votes that touch belong together.
    """
    if not len(places):
        return []

    def pair(which: slice) -> np.ndarray:
        return outputs[:, which] @ (1, 1j)

    votes = (places + (0.5 + 0.5j) + pair(OFFSET)) * CELL
    x, y = ((part - part.min()).astype(int) // 2 for part in (votes.real, votes.imag))
    ballot = np.zeros((y.max() + 2, x.max() + 2), np.uint8)
    ballot[y, x] = ballot[y + 1, x] = ballot[y, x + 1] = ballot[y + 1, x + 1] = 1
    owners = cv2.connectedComponents(ballot)[1][y, x] - 1
    order = np.argsort(owners, kind="stable")
    owners, votes, outputs = owners[order], votes[order], outputs[order]
    starts, chances = np.flatnonzero(np.diff(owners, prepend=-1)), _logistic(outputs[:, WORD])
    weights = chances**2

    def mean(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(weights * values, starts) / np.add.reduceat(weights, starts)

    heights, centres = USUAL_HEIGHT * 2 ** mean(outputs[:, HEIGHT].clip(-3, 3)), mean(votes)
    offsets = votes - centres[owners]
    directions = _directions(mean(pair(AXIS)), mean(offsets**2), heights)
    along = (offsets / directions[owners]).real
    first, last = np.minimum.reduceat(along, starts), np.maximum.reduceat(along, starts)
    centres += directions * (first + last) / 2
    lengths, peaks = last - first + 2 * INSET * heights, np.maximum.reduceat(chances, starts)
    columns = (centres * scale, directions, lengths * scale, heights * scale, peaks, mean(pair(HEADING)))
    # A cell at the rim of a word has not been taught to tell digits from letters.
    cells, digits, ends = votes * scale, _logistic(outputs[:, DIGIT]), [*starts[1:].tolist(), len(votes)]
    core = chances >= 0.7 * peaks[owners]
    return [
        Word(*values, cells[start:end][core[start:end]], digits[start:end][core[start:end]])
        for start, end, *values in zip(
            starts.tolist(), ends, *(column.tolist() for column in columns), strict=True
        )
        if values[4] >= LEAST_PEAK
    ]


def _logistic(scores: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(scores / 2)


def _directions(axes: np.ndarray, spreads: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """The detector's own idea of a short word's axis, and the principal axis of a long word's votes."""
    doubled = axes + 1e-6 + 6 * spreads / heights**2
    return np.sqrt(doubled / abs(doubled))


def joined(words: Sequence[Word]) -> Word:
    """One word that spans several."""
    if len(words) == 1:
        return words[0]
    centres, directions, lengths, heights, scores, headings = map(
        np.array, list(zip(*words, strict=True))[:6]
    )
    weights = lengths * scores**2 / (lengths @ scores**2)
    ends = centres + directions * lengths * np.array([[-0.5], [0.5]])
    centre, height = centres @ weights, heights @ weights
    spread = ((centres - centre) ** 2 + (directions * lengths) ** 2 / 12) @ weights
    direction = complex(_directions(directions**2 @ weights, spread, height))
    along = ((ends - centre) / direction).real
    return Word(
        complex(centre + direction * (along.max() + along.min()) / 2),
        direction,
        float(np.ptp(along)),
        float(height),
        float(scores.max()),
        complex(headings @ weights),
        np.concatenate([word.cells for word in words]),
        np.concatenate([word.digits for word in words]),
    ).facing(words[0].direction)


class Pairs(NamedTuple):
    """Words that are near one another, each pair as seen from the longer one."""

    first: np.ndarray
    second: np.ndarray
    gap: np.ndarray
    """From end to end along the line, in the taller one's heights; below 0 where they overlap."""
    drop: np.ndarray
    """From one middle line to the other, in those heights."""
    ratio: np.ndarray
    """The smaller height over the larger."""
    parallel: np.ndarray


def pairs(words: Sequence[Word], reach: float) -> Pairs:
    """The pairs of words that may be within `reach` heights of each other."""
    centres, directions, lengths, heights = map(np.array, list(zip(*words, strict=True))[:4])
    radii, order = lengths + (1 + reach) * heights, np.argsort(centres.imag)
    low, high = (centres.imag[order].searchsorted(centres.imag + way * radii) for way in (-1, 1))
    first = np.repeat(np.arange(len(words)), high - low)
    second = order[np.arange(len(first)) - np.repeat(np.cumsum(high - low) - high, high - low)]
    rank = np.argsort(np.argsort(lengths, kind="stable"))
    kept = (rank[first] > rank[second]) & (abs(centres[second] - centres[first]) < radii[first])
    first, second = first[kept], second[kept]
    tall, apart = (
        np.maximum(heights[first], heights[second]),
        (centres[second] - centres[first]) / directions[first],
    )
    aligned = abs((directions[second] / directions[first]).real) > 0.9
    return Pairs(
        first,
        second,
        (abs(apart.real) - (lengths[first] + lengths[second]) / 2) / tall,
        abs(apart.imag) / tall,
        np.minimum(heights[first], heights[second]) / tall,
        aligned | (lengths[second] < 1.5 * heights[second]),
    )


def groups(words: Sequence[Word], first: np.ndarray, second: np.ndarray) -> list[list[Word]]:
    """The words, in the groups that these links make."""
    members = [[number] for number in range(len(words))]
    for one, other in zip(first.tolist(), second.tolist(), strict=True):
        if members[one] is not members[other]:
            large, small = sorted((members[one], members[other]), key=len, reverse=True)
            large += small
            for number in small:
                members[number] = large
    return [[words[number] for number in group] for own, group in enumerate(members) if group[0] == own]
