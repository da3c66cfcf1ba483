"""From the detector's cells to words.

Points and directions are complex numbers, x + iy. Dividing by a direction turns it to point right.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from digitry.reading.survey import AXIS, CELL, DIGIT, HEIGHT, INSET, OFFSET, USUAL_HEIGHT, WORD

LEAST_PEAK = 0.5
"""A candidate for a word has a cell as likely as this."""
LEAST_WORD, LEAST_ALONE, BELIEVED = 0.9, 0.94, 0.96
"""The scores that a word and a lone character need, and the one from which they are writing without doubt."""
DOCUMENT, BARE = 25, 3
"""Among this many plain words, or with no more candidates than this, a doubtful mark is likely writing."""
CLUSTER = 4.5
"""Characters within this many heights keep each other company."""


class Word(NamedTuple):
    """Writing on one straight line."""

    centre: complex
    direction: complex
    """Along the line, of length 1. The detector cannot tell which way it reads."""
    length: float
    height: float
    score: float
    """How likely it is to be writing."""
    cells: np.ndarray
    digits: np.ndarray
    """For each point of `cells`, how likely it is to lie on a number."""

    @property
    def numeric(self) -> float:
        """How likely it is to hold a number."""
        return float(self.digits.max())

    @property
    def weight(self) -> float:
        """Its say in which way the page runs: more if it is long or large, and little if doubtful."""
        return float(min(max(self.length / self.height - 0.8, 0.1), 8) * self.height**0.5 * self.score**16)

    def numeric_between(self, start: complex, end: complex) -> float:
        """How much the part between two points looks like a number."""
        along = ((self.cells - (start + end) / 2) / self.direction).real
        distance = abs(along) - abs(end - start) / 2
        nearest = distance.min()
        return float(self.digits[distance <= max(nearest, 0)].mean()) if nearest < 1.5 * self.height else 0.0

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
        across, down = outputs[:, which].T.astype(float)  # A product would set the threads of BLAS spinning.
        return across + 1j * down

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
    columns = (centres * scale, directions, lengths * scale, heights * scale, peaks)
    # One cell says little about digits, so each takes the mean of its stretch of the word.
    counts = np.maximum((last - first) / heights, 1).round()
    stretches = ((along - first[owners]) / (last - first + 1e-3)[owners] * counts[owners]).astype(int)
    stretches += (np.cumsum(counts) - counts).astype(int)[owners]
    digits = (
        np.bincount(stretches, weights * _logistic(outputs[:, DIGIT]))[stretches]
        / np.bincount(stretches, weights)[stretches]
    )
    cells, ends = votes * scale, [*starts[1:].tolist(), len(votes)]
    rows = zip(starts.tolist(), ends, *(column.tolist() for column in columns), strict=True)
    return [
        Word(centre, direction, length, height, score, cells[start:end], digits[start:end])
        for start, end, centre, direction, length, height, score in rows
        if score >= LEAST_PEAK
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
    centres, directions, lengths, heights, scores = map(np.array, list(zip(*words, strict=True))[:5])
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


def credible(words: Sequence[Word]) -> list[Word]:
    """The words that are likely enough, but for those that their company gives away.

    Outside a document, half-believed short words in a cluster are the scale of a dial, or texture. A word
    with small ones inside it is a whole dial, a sign or a block of print, seen from afar.
    """
    if not words:
        return []
    lengths, heights, scores = (np.array(column) for column in list(zip(*words, strict=True))[2:5])
    near, lone = pairs(words, CLUSTER), lengths < 1.5 * heights
    first, second, count = near.first, near.second, len(words)
    short, document = lengths < 3.5 * heights, (scores[~lone] > 0.99).sum() >= DOCUMENT
    close = short[first] & short[second] & (near.ratio > 0.6) & (np.hypot(near.gap + 1, near.drop) < CLUSTER)
    both = np.concatenate([first[close], second[close]]), np.concatenate([second[close], first[close]])
    company, doubted = (
        np.bincount(both[0], minlength=count),
        np.bincount(both[0], scores[both[1]] < BELIEVED, count),
    )
    clustered = (doubted >= 2) & (doubted >= 0.5 * company) & (scores < 0.995) & (not document)

    inside = (near.ratio < 0.4) & (near.gap < 0) & (near.drop < 0.55) & (heights[first] > heights[second])
    plain = (scores[second] > 0.99) & ~lone[second]
    contents = np.bincount(first[inside], 1 + 3 * plain[inside], count)
    hollow = contents >= np.where(scores < 0.98, 3, 8)
    kept = (
        (scores >= np.where(lone, LEAST_ALONE, LEAST_WORD) - 0.3 * (document or count <= BARE))
        & ~clustered
        & ~hollow
    )
    return [word for word, keep in zip(words, kept.tolist(), strict=True) if keep]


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
