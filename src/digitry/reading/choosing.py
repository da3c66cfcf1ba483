"""What `read` makes of a picture: whether it is one line or a whole scene, and which numbers are wanted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from digitry.reading.boxes import height_of, points
from digitry.reading.finding import Finder, Found, Page, as_word
from digitry.reading.lone import with_second_opinion
from digitry.reading.patterns import Expectation
from digitry.reading.phrases import NUMERIC
from digitry.reading.results import Number, Reading
from digitry.reading.words import BARE, Word

ONE_LINE, SMALL = 40, 160
"""A picture of up to the first height in pixels is one line. Up to the second, that is tried first."""
FILLING, LARGE = 0.42, 0.22
"""Shares of the height: digits that leave no room for a second line, and those of a loose crop."""
CERTAIN = 0.98
SECOND_CHANCES = 3
"""How many of the most prominent phrases are read again, steered, although they did not fit at first."""
PARALLEL = math.cos(math.radians(9))

Lines = list[list[Number]]


@dataclass(frozen=True, repr=False)
class PageReading(Reading):
    """The numbers found in a whole picture, each of which stands by itself."""

    counts: tuple[int, ...] = ()
    """How many of the numbers are on each line."""

    @property
    def lines(self) -> Lines:
        numbers = iter(self.numbers)
        return [[next(numbers) for _ in range(count)] for count in self.counts]

    @property
    def text(self) -> str:
        return "\n".join(" ".join(number.text for number in line) for line in self.lines)


def prominence(number: Number) -> float:
    """Mostly the height of the digits. A lone or a doubtful mark counts for less."""
    return height_of(number) * min(len(number.text), 4) ** 0.3 * (1 + number.confidence)


@dataclass(frozen=True)
class Wish:
    """What the user has said about the numbers of a picture."""

    expectation: Expectation
    single: bool = False
    largest: bool = False

    @property
    def choosy(self) -> bool:
        return self.single or self.largest or bool(self.expectation)


def read_pictures(finder: Finder, greys: Sequence[np.ndarray], wish: Wish) -> list[tuple[Lines, bool]]:
    """For each picture, its numbers by line, and whether it was taken for a whole scene."""

    def as_lines(pictures: Sequence[np.ndarray]) -> Lines:
        return finder.read_lines(pictures, wish.expectation, wish.single or bool(wish.expectation))

    def as_crop(line: list[Number], grey: np.ndarray) -> tuple[Lines, bool]:
        if finder.general and not wish.expectation:
            line = with_second_opinion(line, grey, finder.min_confidence)
        return [[max(line, key=prominence)] if wish.largest and line else line], False

    def read(grey: np.ndarray, line: list[Number] | None) -> tuple[Lines, bool]:
        if line is not None and (len(grey) <= ONE_LINE or _fills(line, grey)):
            return as_crop(line, grey)
        search = finder.search(grey)
        large = search.words(LARGE / 2 * len(grey))
        if line is None and any(word.height >= LARGE * len(grey) for word in large):
            (line,) = as_lines([grey])
        if line and _confirmed(line, grey, large):
            return as_crop(line, grey)
        page = finder.survey(search)
        found = finder.numbers(page)
        if line == [] and len(grey) <= SMALL:  # The reader has had a good look at whatever fills the picture.
            found = [item for item in found if item.number.sure or item.phrase.height < FILLING * len(grey)]
        if len(grey) > SMALL and _crowded(page):
            line = []
        elif line is None:
            (line,) = as_lines([grey])
        if line and _is_crop(line, grey, page, found):
            return as_crop(line, grey)
        lines = reading_order(_wanted(finder, page, found, wish), page.direction)
        return [[page.restored(item.number) for item in row] for row in lines], True

    small = iter(as_lines([grey for grey in greys if len(grey) <= SMALL]))
    return [read(grey, next(small) if len(grey) <= SMALL else None) for grey in greys]


def _share(line: Sequence[Number], grey: np.ndarray) -> float:
    return max(map(height_of, line), default=0.0) / len(grey)


def _fills(line: Sequence[Number], grey: np.ndarray) -> bool:
    return _share(line, grey) >= FILLING and min(number.confidence for number in line) >= 0.5


def _middle(line: Sequence[Number]) -> float:
    return float(np.mean([points(number.box).imag.mean() for number in line]))


def _confirmed(line: Sequence[Number], grey: np.ndarray, words: Sequence[Word]) -> bool:
    """Whether a large line is beyond doubt, and is all that the detector sees of about its size."""
    tall, middle = _share(line, grey) * len(grey), _middle(line)
    rivals = [word for word in words if word.height > 0.5 * tall]
    return (
        tall >= LARGE * len(grey)
        and min(number.confidence for number in line) >= CERTAIN
        and any(word.numeric >= NUMERIC for word in rivals)
        and all(
            abs(word.centre.imag - middle) < 0.4 * tall and abs(word.direction.real) > 0.97 for word in rivals
        )
    )


def _crowded(page: Page) -> bool:
    """Whether there is much writing, and none of it large."""
    return len(page.phrases) > 5 and max(phrase.height for phrase in page.phrases) < LARGE * len(
        page.levels[0]
    )


def _is_crop(line: Sequence[Number], grey: np.ndarray, page: Page, found: Sequence[Found]) -> bool:
    """Whether the picture read as one line says more than the numbers found in it."""
    share, confidence = _share(line, grey), min(number.confidence for number in line)
    if not found:
        # Alone on a page, a scrawl that the detector took for a letter is as much a number as in a crop.
        centre = page.placed(points(line[0].box).mean())
        seen = any(abs(phrase.centre - centre) < phrase.length for phrase in page.phrases)
        alone = confidence >= 0.5 and len(page.phrases) <= BARE
        return (share >= LARGE and len(grey) <= SMALL) or (alone and (share >= LARGE or seen))
    if len(grey) > SMALL and max(phrase.height for phrase in page.phrases) < 0.5 * share * len(grey):
        return False  # The detector saw numbers, and nothing of this size.
    numbers = [page.restored(item.number) for item in found]
    tall, middle = share * len(grey), _middle(line)
    # Beside digits that fill a picture, much smaller ones are captions.
    rivals = [
        number for number in numbers if share < LARGE or height_of(number) > 0.5 * tall or confidence < 0.5
    ]
    beside = [number for number in rivals if abs(points(number.box).imag.mean() - middle) > 0.6 * tall]
    if any(number.sure or share < FILLING for number in beside) or share < LARGE / 2:
        return False
    if (
        sum(len(number.text) for number in rivals if number.sure) > sum(len(number.text) for number in line)
        and confidence < CERTAIN
    ):
        return False
    tilted = abs((page.turn * page.direction).real) < 0.97 or (page.turn != 1 and share < FILLING)
    handicap = 0.0 if tilted or share < LARGE else 0.4
    return confidence + handicap >= min((number.confidence for number in rivals), default=0.0)


def _wanted(finder: Finder, page: Page, found: list[Found], wish: Wish) -> list[Found]:
    """Those that the user asks for. If none is as expected, the most prominent, which is then unsure."""
    found = sorted(found, key=lambda item: -prominence(item.number))
    if wish.expectation and found:
        found = _as_expected(finder, page, found, wish.expectation)
    elif wish.single and found:
        found = finder.reread(page, [found[0].phrase], wish.expectation)
    return found[:1] if wish.single or wish.largest else found


def _as_expected(finder: Finder, page: Page, found: list[Found], expectation: Expectation) -> list[Found]:
    def fits(item: Found) -> bool:
        return expectation.accept(item.number.text) is not None

    def own(item: Found) -> bool:
        return sum(other.phrase is item.phrase for other in found) == 1

    fitting = [item for item in found if fits(item)]
    # A doubtful digit or a wide gap may be all that keeps a prominent number from fitting.
    tallest = max((item.phrase.height for item in fitting if item.number.sure), default=0.0)
    taken = {id(item.phrase) for item in fitting}
    others = {id(item.phrase): item.phrase for item in found if item.phrase.height > 1.2 * tallest}
    retried = [phrase for key, phrase in others.items() if key not in taken][:SECOND_CHANCES]
    plain = [item.phrase if own(item) else as_word(item) for item in fitting]
    again = finder.reread(page, plain + retried, expectation)
    again.sort(key=lambda item: -prominence(item.number))
    kept = [item for item in again if fits(item) and item.number.confidence >= 0.1]
    if not kept:
        return again[:1]
    largest = kept[0].phrase
    firm = {id(phrase) for phrase, item in zip(plain, fitting, strict=True) if item.number.sure}

    def stands(item: Found) -> bool:
        """Beside a large number, small print counts if it plainly fits, and is on the same face or sheet."""
        parallel = (item.phrase.direction / largest.direction).real > PARALLEL
        return item.number.sure and parallel and id(item.phrase) in firm

    return [item for item in kept if item.phrase.height > 0.7 * largest.height or stands(item)]


def reading_order(found: Sequence[Found], direction: complex) -> list[list[Found]]:
    """Lines from the top down, each from left to right, on a page whose writing runs in `direction`."""
    places = [complex(points(item.number.box).mean()) / direction for item in found]
    lines: list[list[int]] = []
    for number in sorted(range(len(found)), key=lambda number: places[number].imag):
        beside = min(lines[-1], key=lambda other: abs(places[other] - places[number])) if lines else number
        apart, tall = places[number] - places[beside], min(found[n].phrase.height for n in (number, beside))
        if lines and apart.imag < 0.6 * tall:
            lines[-1].append(number)
        else:
            lines.append([number])
    return [[found[number] for number in sorted(line, key=lambda n: places[n].real)] for line in lines]
