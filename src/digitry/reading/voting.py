"""From several looks at a picture to its numbers, with their confidences and their places."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from digitry.errors import DigitryError
from digitry.imaging.lines import BREAK, SIGNS, STRIDE
from digitry.reading.looks import Look
from digitry.reading.patterns import Expectation
from digitry.reading.results import Box, Character, Number
from digitry.reading.values import value_of

SURPRISE = 0.04
"""The odds, before looking, of a text that the user rules out against one that the user expects."""
PLAUSIBLE = 0.02
"""If no expected text is as likely as this, the picture plainly shows something else."""
SMALLEST_CHANCE = 1e-5


@dataclass(frozen=True)
class Calibration:
    """Platt's scaling (1999): confidence = logistic(slope · logit(probability) + shift)."""

    slope: float = 1.0
    shift: float = 0.0

    def __post_init__(self) -> None:
        if not (0 < self.slope < 20 and abs(self.shift) < 20):
            raise DigitryError(f"{self} is out of range")

    def __call__(self, probability: float) -> float:
        return round(1 / (1 + math.exp(-self.slope * logit(probability) - self.shift)), 4)


def logit(probability: float) -> float:
    return math.log(max(probability, SMALLEST_CHANCE) / max(1 - probability, SMALLEST_CHANCE))


@dataclass(frozen=True)
class Voter:
    """How votes become numbers. `valued` says that the alphabet's numbers have values."""

    calibration: Calibration
    min_confidence: float
    valued: bool

    def numbers(self, looks: Sequence[Look], expectation: Expectation) -> list[Number]:
        """The numbers of the text whose mean probability over the looks is greatest."""
        votes: dict[str, float] = {}
        for look in looks:
            for text, (probability, _, rival, share) in look.spellings.items():
                votes[text] = votes.get(text, 0.0) + probability * (1 - share) / len(looks)
                if share:
                    votes[rival] = votes.get(rival, 0.0) + probability * share / len(looks)
        if not expectation:
            votes = _pooled(votes)
        shown = max(votes, key=votes.__getitem__, default="")
        if expectation:
            accepted = {text: reading for text in votes if (reading := expectation.accept(text))}
            fitting = sum(votes[text] for text in accepted)
            if any(votes[text] >= PLAUSIBLE for text in accepted):
                return [self._expected(looks, votes, accepted, fitting, expectation)]
        if not shown:
            return []
        boxes, doubts = _boxes(looks, shown), _doubts(shown, votes)
        if expectation:
            return [self._number(shown, round(fitting, 4), doubts, boxes, Expectation(), fits=False)]
        numbers, start = [], 0
        for text in shown.split(BREAK):
            # The other numbers of the line may be in doubt while this one is not.
            rivals = ((other.split(BREAK), vote) for other, vote in votes.items())
            agreed = sum(vote for parts, vote in rivals if text in parts) if BREAK in shown else votes[shown]
            own = slice(start, start + len(text))
            numbers.append(self._number(text, self.calibration(agreed), doubts[own], boxes[own], expectation))
            start = own.stop + 1
        return numbers

    def _expected(
        self,
        looks: Sequence[Look],
        votes: dict[str, float],
        accepted: dict[str, str],
        fitting: float,
        expectation: Expectation,
    ) -> Number:
        """Bayes' rule, with the texts that the user rules out made unlikely but not impossible."""
        evidence = fitting + SURPRISE * (1 - fitting)
        chances: dict[str, float] = {}
        for text, vote in votes.items():
            key = accepted.get(text, text + BREAK)
            chances[key] = chances.get(key, 0.0) + vote * (1 if text in accepted else SURPRISE) / evidence
        reading = max(accepted.values(), key=chances.__getitem__)
        shown = max((text for text in accepted if accepted[text] == reading), key=votes.__getitem__)
        boxes = _boxes(looks, shown)
        if len(reading) > len(shown):  # the point, and any zeros before it, stand between the boxes
            boxes = _with_unseen(reading, shown, boxes)
        doubts = _doubts(reading, {text.rstrip(BREAK): chance for text, chance in chances.items()})
        return self._number(reading, self.calibration(chances[reading]), doubts, boxes, expectation)

    def _number(
        self,
        text: str,
        confidence: float,
        doubts: Sequence[float],
        boxes: Sequence[Box],
        expectation: Expectation,
        fits: bool = True,
    ) -> Number:
        characters = tuple(
            Character(character, max(self.calibration(1 - doubt), confidence), box)
            for character, doubt, box in zip(text, doubts, boxes, strict=True)
        )
        value = expectation.value(text) if self.valued else None
        box = (boxes[0][0], boxes[-1][1], boxes[-1][2], boxes[0][3])
        return Number(text, value, confidence, fits and confidence >= self.min_confidence, characters, box)


def _pooled(votes: dict[str, float]) -> dict[str, float]:
    """12.5 and 12,5 are one number, so the likelier takes the other's votes. 7.100 and 7,100 are not."""
    for text in [text for text in votes if "," in text]:
        twin = text.replace(",", ".")
        if twin in votes and (value := value_of(text)) is not None and value == value_of(twin):
            loser, winner = sorted((text, twin), key=votes.__getitem__)
            votes[winner] += votes.pop(loser)
    return votes


def _doubts(text: str, votes: dict[str, float]) -> list[float]:
    """For each character, the probability of the texts that have something else in its place."""
    doubts = [max(0.0, 1 - sum(votes.values())) / len(text)] * len(text)
    for other, vote in votes.items():
        if other == text or vote < SMALLEST_CHANCE:
            continue
        if len(other) == len(text):
            places = [place for place in range(len(text)) if text[place] != other[place]]
        else:
            start = _shared_start(text, other)
            end = _shared_start(text[start:][::-1], other[start:][::-1])
            places = list(range(start, len(text) - end))
        for place in places:
            doubts[place] += vote
    return doubts


def _shared_start(text: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, text, other)))


def _boxes(looks: Sequence[Look], text: str) -> list[Box]:
    """Each character's box, from the look that saw `text` best."""
    look = max((look for look in looks if text in look.spellings), key=lambda look: look.spellings[text][0])
    frames = look.spellings[text].frames
    centres = [STRIDE * (frame + 0.5) for frame in frames]
    middles, heights = look.middles.tolist(), look.heights.tolist()
    usual = min(look.pitch or math.inf, 0.8 * (look.height or heights[frames[0]]) * look.window.stretch)
    widths = [usual * (0.45 if character in SIGNS else 1) for character in text]
    # Neighbours share the room between them in proportion to their widths.
    shared = [a + (b - a) * u / (u + v) for (a, u), (b, v) in pairwise(zip(centres, widths, strict=True))]
    boxes = []
    for frame, x, width, low, high in zip(
        frames, centres, widths, [0, *shared], [*shared, look.window.columns], strict=True
    ):
        left, right = min(max(x - width / 2, low), high), min(x + width / 2, high)
        top, bottom = middles[frame] - heights[frame] / 2, middles[frame] + heights[frame] / 2
        corners = ((left, top), (right, top), (right, bottom), (left, bottom))
        boxes.append(tuple(look.window.places(corners)))
    return boxes


def _with_unseen(reading: str, shown: str, boxes: Sequence[Box]) -> list[Box]:
    """Boxes for `reading`, which is `shown` with characters added. Those get boxes of no width."""
    left, placed = list(zip(shown, boxes, strict=True)), list[Box]()
    for character in reversed(reading):
        if left and left[-1][0].replace(",", ".") == character:
            placed.append(left.pop()[1])
        else:
            top, _, _, bottom = placed[-1]
            placed.append((top, top, bottom, bottom))
    return placed[::-1]
