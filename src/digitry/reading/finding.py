"""Every number in a photo or a page: find the words, turn the page upright, straighten each and read it."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from digitry.reading.crops import turn
from digitry.reading.detector import pyramid, shipped_detector
from digitry.reading.patterns import Expectation
from digitry.reading.results import Box, Character, Number
from digitry.reading.words import BELIEVED, Word, groups, joined, pairs

PATCH_ROWS, PATCH_HEIGHT, PATCH_MARGIN = 40, 1.35, 0.45
"""A patch has this many rows for this many heights of its word, and this margin at each end."""
REACH = 0.7
"""The most prominent phrases get up to this many heights more."""
SPACE = 0.8
"""Words that are less than this many heights apart are read together."""
WORTH_READING, NUMERIC = 0.15, 0.5
"""How much a word must look like a number to be read, and for the reader's confidence to stand unchanged."""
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

    levels: list[np.ndarray]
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


def points(box: Box) -> np.ndarray:
    return np.array([complex(x, y) for x, y in box])


def as_box(corners: Sequence[complex] | np.ndarray) -> Box:
    return tuple([(float(corner.real), float(corner.imag)) for corner in corners])


def placed_box(box: Box, bounds: tuple[int, ...]) -> Box:
    """A box within the region that has these left, top, right and bottom, in whole pixels of the picture."""
    left, top, right, bottom = bounds
    return tuple(
        [(round(min(max(x + left, left), right)), round(min(max(y + top, top), bottom))) for x, y in box]
    )


def height_of(number: Number) -> float:
    corners = points(number.box)
    return float(abs(corners[2] + corners[3] - corners[0] - corners[1])) / 2


def moved(number: Number, origin: complex, step: complex) -> Number:
    """The number with each point z of its boxes at `origin + z * step`."""

    def move(box: Box) -> Box:
        return as_box([origin + complex(x, y) * step for x, y in box])

    characters = tuple([Character(own.text, own.confidence, move(own.box)) for own in number.characters])
    return replace(number, characters=characters, box=move(number.box))


@dataclass(frozen=True)
class Finder:
    """Joins a reader to the shipped detector. `latin`: its digits are those that the detector knows."""

    read_lines: ReadLines
    min_confidence: float
    latin: bool = True

    def survey(self, grey: np.ndarray) -> Page:
        """Find the phrases of a picture. One that is far from upright is turned, and searched again."""
        page = self._page(pyramid(grey))
        direction, doubtful = self._way_of_reading(page)
        degrees = math.degrees(cmath.phase(direction))
        if abs(degrees - 90 * round(degrees / 90)) < SLIGHT_TILT or sum(grey.shape) > LARGEST_TURNED:
            degrees = 90 * round(degrees / 90)
        if not degrees:
            return page
        upright, step = turn(grey, -degrees % 360), cmath.rect(1, math.radians(degrees))
        origin = (complex(*grey.shape[::-1]) - complex(*upright.shape[::-1]) * step) / 2
        return replace(self._page(pyramid(upright)), turn=step, origin=origin, doubtful=doubtful)

    def _page(self, levels: list[np.ndarray]) -> Page:
        words = shipped_detector().words(levels)
        if not words:
            return Page(levels, [], 1)
        direction = _main_direction(words)
        return Page(levels, _phrases([_aligned(word, direction) for word in words]), direction)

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
                page, [_lengthened(phrase, page.phrases) for phrase in likely[:PROMINENT]], Effort.FULL
            ),
            *self._found(page, likely[PROMINENT:], Effort.TENTATIVE),
            *self._found(page, doubtful, Effort.GLANCE),
            *self._strays(page, across),
        ]
        # The longer a number, the likelier that one of its digits is in doubt, and the less that it is none.
        return _once_each(
            [
                item
                for item in found
                if item.number.confidence >= max(LEAST_CONFIDENCE ** (len(item.number.text) ** 0.5), 0.03)
            ]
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
            cuts = [_patch(page.levels, phrase) for phrase in phrases[first : first + 256]]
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


def _main_direction(words: Sequence[Word]) -> complex:
    """The axis that most of the writing shares, pointing right rather than left."""
    axes = np.array([word.direction for word in words]) ** 2
    weights = np.array([word.weight for word in words])
    trials = np.exp(2j * np.pi * np.arange(24) / 24)
    # A tie goes to the level one: a time stamp up the side does not turn a photo.
    support = ((axes / trials[:, None]).real.clip(0) ** 4) @ weights * (1 + 0.3 * trials.real)
    axis = (axes / trials[support.argmax()]).real.clip(0) ** 4 * weights @ axes
    return complex(np.sqrt(axis / abs(axis)))


def _aligned(word: Word, direction: complex) -> Word:
    """A character or two say little about their tilt, so they take on some or all of the page's."""
    word = word.facing(direction)
    own = min(max(word.length / word.height - 1, 0.0) / 1.5, 1.0)
    blend = own * word.direction + (1 - own) * direction
    return word._replace(direction=blend / abs(blend))


def _phrases(words: list[Word]) -> list[Word]:
    """Join the pieces of a number. Words that are plainly letters stay apart, and so are never read."""
    near = pairs(words, SPACE)
    numeric = np.array([word.numeric >= WORTH_READING for word in words])
    reach = np.where(numeric[near.first] & numeric[near.second], SPACE, 0.1)
    linked = (near.gap < reach) & (near.drop < 0.35) & (near.ratio > 0.6) & near.parallel
    # A small, raised character at the end of a word is a power or a footnote, as in m³.
    power = (near.gap < 0.25) & (near.drop > 0.15) & (near.drop < 0.9)
    powers = {
        id(words[small])
        for large, small in zip(near.first[power].tolist(), near.second[power].tolist(), strict=True)
        if _is_power(words[small], words[large])
    }
    phrases = (joined(group) for group in groups(words, near.first[linked], near.second[linked]))
    return [phrase for phrase in phrases if id(phrase) not in powers]


def _lengthened(phrase: Word, others: Sequence[Word]) -> Word:
    """Reach further at each end where no word stands, for a faint first digit or the lone 1 of a display."""
    before = after = REACH * phrase.height
    for other in others:
        apart = (other.centre - phrase.centre) / phrase.direction
        gap = abs(apart.real) - (phrase.length + other.length) / 2
        if (
            abs(apart.imag) < 0.7 * phrase.height
            and gap > -0.5 * phrase.height
            and other.height > 0.5 * phrase.height
        ):
            room = max(gap - (PATCH_MARGIN + 0.1) * phrase.height, 0)
            before, after = (min(before, room), after) if apart.real < 0 else (before, min(after, room))
    return phrase._replace(
        centre=phrase.centre + phrase.direction * (after - before) / 2, length=phrase.length + before + after
    )


def _is_power(small: Word, large: Word) -> bool:
    apart = (small.centre - large.centre) / large.direction
    smaller = small.height < 0.75 * large.height or (
        large.length < 2.5 * large.height and large.numeric < NUMERIC
    )
    raised = apart.real > large.length / 2 - small.height and apart.imag < 0
    return smaller and raised and small.length < 1.3 * small.height


def _patch(levels: Sequence[np.ndarray], word: Word) -> tuple[np.ndarray, complex, complex]:
    """A level picture of a word, with the place of its top left corner and the step of one of its columns."""
    size = word.height * PATCH_HEIGHT / PATCH_ROWS
    origin, step = complex(word.corners(PATCH_MARGIN, (PATCH_HEIGHT - 1) / 2)[0]), word.direction * size
    columns = min(math.ceil((word.length + 2 * PATCH_MARGIN * word.height) / size), 32_000)
    number = min(max(math.floor(math.log2(size) + 0.4), 0), len(levels) - 1)
    first, across = (origin + step * (0.5 + 0.5j)) / 2**number - (0.5 + 0.5j), step / 2**number
    # OpenCV warps no picture with a side of over 32,767 pixels, so it gets only the part that matters.
    reach = first + across * np.array([0, columns, 1j * PATCH_ROWS, columns + 1j * PATCH_ROWS])
    grey = levels[number]
    left, top = (
        min(max(int(part.min()) - 2, 0), side - 1)
        for part, side in ((reach.real, grey.shape[1]), (reach.imag, grey.shape[0]))
    )
    part = grey[top : max(int(reach.imag.max()), top) + 3, left : max(int(reach.real.max()), left) + 3]
    matrix = np.array(
        [[across.real, -across.imag, first.real - left], [across.imag, across.real, first.imag - top]]
    )
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return (
        cv2.warpAffine(part, matrix, (columns, PATCH_ROWS), flags=flags, borderMode=cv2.BORDER_REPLICATE),
        origin,
        step,
    )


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
