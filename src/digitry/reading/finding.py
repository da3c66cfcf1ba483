"""Every number in a photo or a page: find the words, turn the page upright, straighten each and read it."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple, Protocol

import numpy as np

from digitry.reading.boxes import moved, points
from digitry.reading.crops import turn
from digitry.reading.detector import Search, pyramid, shipped_detector
from digitry.reading.patterns import Expectation
from digitry.reading.phrases import (
    NUMERIC,
    WORTH_READING,
    aligned,
    cut_patch,
    join_phrases,
    lengthened,
    main_direction,
)
from digitry.reading.results import Number
from digitry.reading.words import BELIEVED, Word, pairs

LEAST_CONFIDENCE = 0.4
"""A lone digit that is less likely than this is no number."""
PROMINENT = 2
"""This many of the largest phrases are read with full effort, however the first look goes."""
LEVEL = math.cos(math.radians(55))
"""The cosine of the greatest tilt at which writing is presumed to be the right way up."""
SLIGHT_TILT, LARGEST_TURNED = 28, 12_000
"""A tilt of fewer degrees is left as it is, as is one of a picture whose sides add up to more pixels."""
SAMPLE, SAMPLES = 3, 4
"""To tell which way is up, this many phrases are read both ways, in up to this many rounds."""


class Effort(Enum):
    """How many looks a picture is worth."""

    GLANCE = "one"
    TENTATIVE = "more only if the first is promising and may yet become sure"
    FULL = "as many as it takes"


class ReadLines(Protocol):
    def __call__(
        self,
        greys: Sequence[np.ndarray],
        expectation: Expectation = ...,
        single: bool = ...,
        effort: Effort = ...,
    ) -> list[list[Number]]:
        """The numbers of pictures that each hold one line, with boxes in their own pixels."""


class Found(NamedTuple):
    """A number, and the phrase that it was read in."""

    number: Number
    phrase: Word


@dataclass(frozen=True)
class Page:
    """A picture turned upright, with its phrases. Its point z is `origin + z * turn` in the original."""

    levels: Sequence[np.ndarray]
    phrases: list[Word]
    direction: complex
    """That of most of the writing."""
    turn: complex = 1
    origin: complex = 0
    doubtful: bool = False
    """Whether it reads as well upside down."""

    def placed(self, points: np.ndarray) -> np.ndarray:
        """Where points of the original lie on this page."""
        return (points - self.origin) / self.turn

    def source(self, points: np.ndarray) -> np.ndarray:
        """Where points of this page lie in the original."""
        return self.origin + points * self.turn

    def restored(self, number: Number) -> Number:
        return moved(number, self.origin, self.turn) if self.turn != 1 else number


@dataclass(frozen=True)
class Finder:
    """Joins a reader to the shipped detector. `latin`: its digits are those that the detector knows."""

    read_lines: ReadLines
    min_confidence: float
    latin: bool = True
    general: bool = False
    """Whether the reader knows 0 to 9 from generated pictures alone, as the shipped classifier does."""
    threads: int | None = 1

    def search(self, grey: np.ndarray) -> Search:
        return Search(shipped_detector(), pyramid(grey), self.threads)

    def survey(self, search: Search) -> Page:
        """Find the phrases of a picture. One that is far from upright is turned, and searched again."""
        page, grey = self._page(search), search.levels[0]
        direction, doubtful = self._way_of_reading(page)
        degrees = math.degrees(cmath.phase(direction))
        if abs(degrees - 90 * round(degrees / 90)) < SLIGHT_TILT or sum(grey.shape) > LARGEST_TURNED:
            degrees = 90 * round(degrees / 90)
        if not degrees:
            return page
        upright, step = turn(grey, -degrees % 360), cmath.rect(1, math.radians(degrees))
        origin = (complex(*grey.shape[::-1]) - complex(*upright.shape[::-1]) * step) / 2
        return replace(self._page(self.search(upright)), turn=step, origin=origin, doubtful=doubtful)

    def _page(self, search: Search) -> Page:
        levels, words = search.levels, search.words()
        if not words:
            return Page(levels, [], 1)
        direction = main_direction(words)
        return Page(levels, join_phrases([aligned(word, direction) for word in words]), direction)

    def _way_of_reading(self, page: Page) -> tuple[complex, bool]:
        """The page's direction or the opposite, whichever reads better, and whether both read alike."""
        phrases = [phrase for phrase in page.phrases if (phrase.direction / page.direction).real > LEVEL]
        level = page.direction.real > LEVEL
        # Upside down, letters can read as digits, so a level page is turned only on the word of its numbers.
        phrases = [
            phrase for phrase in phrases if phrase.digits.mean() > NUMERIC or not (level and self.latin)
        ]
        phrases.sort(key=lambda phrase: -phrase.weight * phrase.digits.mean() ** 2)
        forward = backward = 0.0
        for first in range(0, min(len(phrases), SAMPLES * SAMPLE), SAMPLE):
            sample = phrases[first : first + SAMPLE]
            forward += sum(map(_evidence, self._read(page, sample, Effort.GLANCE)))
            opposites = [phrase.facing(-phrase.direction) for phrase in sample]
            backward += sum(map(_evidence, self._read(page, opposites, Effort.GLANCE)))
            if forward > 1.3 * backward + 2 or backward > 2 * forward + 6:
                break
        if not phrases or (level and backward < 1.4 * forward + 1.5):
            return page.direction, False
        direction = page.direction if forward >= backward else -page.direction
        doubtful = max(forward, backward) < 1.15 * min(forward, backward)
        return direction, doubtful

    def numbers(self, page: Page) -> list[Found]:
        """All the numbers of a page, in its own pixels and in no order."""
        phrases = [phrase for phrase in page.phrases if phrase.numeric >= WORTH_READING or not self.latin]
        along = [phrase for phrase in phrases if (phrase.direction / page.direction).real >= LEVEL]
        across = [phrase for phrase in phrases if (phrase.direction / page.direction).real < LEVEL]
        likely = [phrase for phrase in along if phrase.numeric >= NUMERIC or not self.latin]
        likely.sort(
            key=lambda phrase: -phrase.height * min(phrase.length / phrase.height, 3) * phrase.score**16
        )
        doubtful = [phrase for phrase in along if phrase.numeric < NUMERIC and self.latin]
        found = [
            *self._found(
                page, [lengthened(phrase, page.phrases) for phrase in likely[:PROMINENT]], Effort.FULL
            ),
            *self._found(page, likely[PROMINENT:], Effort.TENTATIVE),
            *self._found(page, doubtful, Effort.GLANCE),
            *self._strays(page, across),
        ]
        # The longer a number, the likelier that one of its digits is in doubt, and the less that it is none.
        found = _once_each(
            [
                item
                for item in found
                if item.number.confidence >= max(LEAST_CONFIDENCE ** (len(item.number.text) ** 0.5), 0.03)
            ]
        )
        # Straightened until its rings stand level, a percent sign is 0/0.
        found = [
            item
            for item in found
            if item.number.text != "0/0" or (item.phrase.direction * page.turn).real > 0.98
        ]
        return self._in_context(page, found) if self.latin else found

    def _in_context(self, page: Page, found: list[Found]) -> list[Found]:
        """A digit or two are sure only if they read the same from further back. The 3 of m³ does not."""
        short = [item for item in found if item.number.confidence > 0.55 and len(item.number.text) < 3]
        words = [as_word(item) for item in short]
        wider = [
            word._replace(height=1.4 * word.height, length=word.length + 3 * word.height) for word in words
        ]
        doubted = {
            id(item)
            for item, numbers in zip(short, self._read(page, wider, Effort.GLANCE), strict=True)
            if item.number.text not in [number.text for number in numbers]
        }
        return [self._doubted(item) if id(item) in doubted else item for item in found]

    def _doubted(self, item: Found) -> Found:
        confidence = round(0.55 * item.number.confidence, 4)
        return item._replace(
            number=replace(item.number, confidence=confidence, sure=confidence >= self.min_confidence)
        )

    def _strays(self, page: Page, phrases: Sequence[Word]) -> list[Found]:
        """The sure numbers among phrases that run across the others, and so may read either way."""
        phrases = [
            phrase for phrase in phrases if phrase.length > 2 * phrase.height and phrase.numeric >= NUMERIC
        ]
        opposites = [phrase.facing(-phrase.direction) for phrase in phrases]
        glances = [self._read(page, way, Effort.GLANCE) for way in (phrases, opposites)]
        chosen = []
        for phrase, opposite, forward, backward in zip(phrases, opposites, *glances, strict=True):
            ahead, behind = _evidence(forward), _evidence(backward)
            if max(ahead, behind) > max(1.3 * min(ahead, behind), 0.5):
                chosen.append(phrase if ahead > behind else opposite)
        found = self._found(page, chosen, Effort.TENTATIVE)
        return [item for item in found if item.number.sure and len(item.number.text) > 2]

    def reread(self, page: Page, phrases: Sequence[Word], expectation: Expectation) -> list[Found]:
        """Read each phrase as one number, steered by what the user expects."""
        return self._found(page, phrases, Effort.FULL, expectation)

    def _found(
        self, page: Page, phrases: Sequence[Word], effort: Effort, expectation: Expectation | None = None
    ) -> list[Found]:
        readings = self._read(page, phrases, effort, expectation)
        return [
            Found(self._weighed(number, phrase, page), phrase)
            for phrase, numbers in zip(phrases, readings, strict=True)
            for number in numbers
        ]

    def _read(
        self, page: Page, phrases: Sequence[Word], effort: Effort, expectation: Expectation | None = None
    ) -> list[list[Number]]:
        """With an `expectation`, even an empty one, each phrase is one number."""
        readings = []
        for first in range(0, len(phrases), 256):
            cuts = [cut_patch(page.levels, phrase) for phrase in phrases[first : first + 256]]
            lines = self.read_lines(
                [patch for patch, _, _ in cuts], expectation or Expectation(), expectation is not None, effort
            )
            readings += [
                [moved(number, *cut[1:]) for number in line] for line, cut in zip(lines, cuts, strict=True)
            ]
        return readings

    def _weighed(self, number: Number, phrase: Word, page: Page) -> Number:
        """The reader takes what it is shown for writing. The detector saw what is around, and may object."""
        corners = points(number.box)
        numeric = (
            phrase.numeric_between(corners[[0, 3]].mean(), corners[[1, 2]].mean()) if self.latin else 1.0
        )
        # Each further digit that the reader finds makes an accident less likely.
        belief = (min(1.0, phrase.score / BELIEVED) ** 2 * min(1.0, numeric / NUMERIC)) ** (
            3 / len(number.text) ** 1.5
        )
        confidence = round(number.confidence * belief * (0.5 if page.doubtful else 1), 4)
        return replace(number, confidence=confidence, sure=number.sure and confidence >= self.min_confidence)


def _evidence(numbers: Sequence[Number]) -> float:
    return sum(number.confidence**3 * len(number.text) for number in numbers)


def as_word(item: Found) -> Word:
    """The part of its phrase that a number covers."""
    corners = points(item.number.box)
    length = ((corners[1] - corners[0]) / item.phrase.direction).real
    return item.phrase._replace(centre=complex(corners.mean()), length=float(length))


def _once_each(found: list[Found]) -> list[Found]:
    """Where two patches have read the same ink, keep the fuller reading."""
    if len(found) < 2:
        return found
    near = pairs([as_word(item) for item in found], 0)
    merit = np.array([_evidence([item.number]) for item in found])
    losers = np.where(merit[near.first] >= merit[near.second], near.second, near.first)
    dropped = set(losers[(near.gap < -0.25) & (near.drop < np.where(near.ratio > 0.7, 0.45, 0.8))].tolist())
    return [item for number, item in enumerate(found) if number not in dropped]
