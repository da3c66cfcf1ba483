"""The one way from picture to words: detect, rectify, recognise, decode. A crop is a page of one line."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from digitry.imaging.lines import HEIGHT, LETTERS, SIGNS, UNREAD
from digitry.reading.decode import Decoder
from digitry.reading.detect import Detection, detect
from digitry.reading.detector import Detector, shipped_detector
from digitry.reading.frames import DIGITS
from digitry.reading.line_model import LineModel
from digitry.reading.orientation import LEVEL
from digitry.reading.recognise import Line, recognise
from digitry.reading.rectify import Patch, cut_patch, rectify
from digitry.reading.spots import MAYBE_NUMERIC, Spot
from digitry.reading.views import HOPELESS

ONE_LINE, SMALL = 40, 160
"""A picture of up to the first height in pixels is one line. Up to the second, it may be."""
FILLING = 0.45
"""Writing that has this share of a picture's height leaves no room for a second line."""
CLEAR, UPRIGHT = 0.8, 0.95
"""The certainty a character from which writing is taken to have been seen, and to be upright."""


@dataclass(frozen=True)
class Page:
    """The lines of a picture. `detection` is None for a crop, which was read as one line."""

    lines: list[Line]
    detection: Detection | None = None

    @property
    def direction(self) -> complex:
        return self.detection.direction if self.detection else 1


@dataclass(frozen=True)
class Pipeline:
    """Joins the readers to a detector. The word reader is loaded only once a line needs it."""

    numbers: LineModel
    load_words: Callable[[], LineModel]
    min_confidence: float
    threads: int | None = None
    load_detector: Callable[[], Detector] = shipped_detector

    @cached_property
    def decoder(self) -> Decoder:
        return Decoder(
            self.numbers, self.load_words, lambda: self.load_detector().doubts, self.min_confidence
        )

    def pages(self, greys: Sequence[np.ndarray], *, settled: bool = False, words: bool = False) -> list[Page]:
        """Crops, pages and photos. `settled` says that they are upright; `words` reads all the writing."""
        crops = iter(self.lines([Patch.whole(grey) for grey in greys if len(grey) <= SMALL], words))
        return [
            self._page(grey, next(crops) if len(grey) <= SMALL else None, settled, words) for grey in greys
        ]

    def _page(self, grey: np.ndarray, crop: Line | None, settled: bool, words: bool) -> Page:
        if crop and (len(grey) <= ONE_LINE or _fills(crop)):
            return Page([crop])
        # What reads clearly as it stands is the right way up.
        detection = self.detect(grey, settled=settled or bool(crop and _is_upright(crop)))
        alone, lines = _is_one_line(detection), None
        if not alone:
            lines = self._spotted(detection, words)
            if any(map(_is_clear, lines)):
                return Page(lines, detection)
        # Large writing that is cut close has none of the surroundings that the detector knows it by.
        whole = crop or self.lines([Patch.whole(grey)], words)[0]
        if _fills(whole) or (crop and (alone or _is_clear(crop, HOPELESS))):
            return Page([whole])
        return Page(self._spotted(detection, words) if lines is None else lines, detection)

    def _spotted(self, detection: Detection, words: bool) -> list[Line]:
        return self.lines(rectify(detection, words or not self._latin), words)

    def detect(self, grey: np.ndarray, *, settled: bool = False, tabular: bool = False) -> Detection:
        return detect(
            self.load_detector(),
            grey,
            self._legibility,
            settled=settled,
            tabular=tabular,
            threads=self.threads,
        )

    def _legibility(self, levels: Sequence[np.ndarray], spots: Sequence[Spot]) -> list[float]:
        scores = [0.0] * len(spots)
        for numeric in {spot.numeric > 0.5 or not self._latin for spot in spots}:
            own = [n for n, spot in enumerate(spots) if numeric == (spot.numeric > 0.5 or not self._latin)]
            model, patches = (
                self.numbers if numeric else self.load_words(),
                [cut_patch(levels, spots[n]) for n in own],
            )
            for n, (look,) in zip(own, recognise(model, patches, self.threads, glance=True), strict=True):
                scores[n] = sum(map(str.isalnum, look.best[0])) * look.certainty
        return scores

    @property
    def _latin(self) -> bool:
        """Whether the reader's digits are those that the detector knows."""
        return set(self.numbers.alphabet) <= set(DIGITS + SIGNS)

    def lines(self, patches: Sequence[Patch], words: bool = False) -> list[Line]:
        """Each patch through the readers that it needs. Without `words`, letters matter only by a number."""
        lines = [Line(patch) for patch in patches]
        self._count([line for line in lines if self._begins_as_number(line.patch.spot, words)])
        spelt = [line for line in lines if not line.numbers or _has_letters(line, words)]
        if spelt:
            looks = recognise(
                self.load_words(), [line.patch for line in spelt], self.threads, glance=not words
            )
            for line, own in zip(spelt, looks, strict=True):
                line.words = own
        self._count([line for line in spelt if not line.numbers and self._may_be_number(line, words)])
        return lines

    def _begins_as_number(self, spot: Spot | None, words: bool) -> bool:
        if spot is None or not self._latin:
            return not words
        return spot.numeric >= (0.5 if words else MAYBE_NUMERIC)

    def _may_be_number(self, line: Line, words: bool) -> bool:
        """Whether the word reader saw digits, or could make little of what it saw."""
        texts = [text for look in line.words for text, own in look.spellings.items() if own.probability > 0.1]
        text = "".join(texts)
        return any(map(str.isdecimal, text)) or (words and (UNREAD in text or line.words[0].clarity < CLEAR))

    def _count(self, lines: list[Line]) -> None:
        looks = recognise(self.numbers, [line.patch for line in lines], self.threads)
        for line, own in zip(lines, looks, strict=True):
            line.numbers = own


def _has_letters(line: Line, words: bool) -> bool:
    """Whether the word reader has anything to add to what the number reader saw."""
    texts = "".join(look.best[0] for look in line.numbers)
    if words:
        return LETTERS in texts or UNREAD in texts or line.numbers[0].clarity < CLEAR or len(texts) < 3
    spot = line.patch.spot
    promising = not spot or max(look.clarity for look in line.numbers) > HOPELESS
    lone = spot and spot.maybe_letter and sum(map(str.isalnum, line.numbers[0].best[0])) == 1
    return bool(LETTERS in texts or lone) and any(map(str.isalnum, texts)) and promising


def _is_clear(line: Line, least: float = CLEAR) -> bool:
    look = (line.numbers or line.words)[0]
    return look.clarity >= least and any(map(str.isalnum, look.best[0]))


def _is_upright(crop: Line) -> bool:
    """A character or two can be an accident of writing that lies on its side."""
    return _is_clear(crop, UPRIGHT) and len((crop.numbers or crop.words)[0].digits) > 2


def _fills(crop: Line) -> bool:
    look = (crop.numbers or crop.words)[0]
    return look.height * look.window.height / HEIGHT >= FILLING * len(crop.patch.grey) and _is_clear(crop)


def _is_one_line(detection: Detection) -> bool:
    """Whether the detector saw no more than one level line, apart from captions."""
    if not detection.spots:
        return True
    main = max(detection.spots, key=lambda spot: spot.weight)
    rivals = (spot for spot in detection.spots if spot.height > main.height / 2 and spot.score > 0.9)
    return main.direction.real > LEVEL and all(
        abs((spot.centre - main.centre).imag) < main.height * 0.75 for spot in rivals
    )
