"""From a recognised line to its words and numbers, under what the user expects. It takes no further look."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from digitry.imaging.lines import LETTERS, RAISED, SIGNS, UNREAD
from digitry.reading.confidence import Evidence, confidence
from digitry.reading.line_model import LineModel
from digitry.reading.merging import Written, merged
from digitry.reading.notation import Notation, parse
from digitry.reading.patterns import Expectation
from digitry.reading.recognise import Line
from digitry.reading.rectify import Patch
from digitry.reading.results import Box, Character, Number, Word
from digitry.reading.steering import steer
from digitry.reading.voting import CODE, Glyph, elect, on_wheels, text_of

_LOOKS_LIKE = str.maketrans(RAISED + ",′″x?", "0123456789-.'\"×" + UNREAD)
"""A number's text has the second of these where the picture may show the first, or the other way."""


@dataclass(frozen=True)
class Decoder:
    """`load_doubts` gives the detector's weights in the model of confidence."""

    numbers: LineModel
    load_words: Callable[[], LineModel]
    load_doubts: Callable[[], Sequence[float]]
    min_confidence: float

    @cached_property
    def _figures(self) -> str:
        """The alphabet's digits that are not decimal ones. In hexadecimal, 10 is not ten."""
        return "".join(own for own in self.numbers.alphabet if own not in SIGNS and not own.isdecimal())

    def parse(self, written: str) -> Notation | None:
        return parse(written, self._figures)

    def _gist(self, written: str) -> object:
        """12.5 and 12,5 are one answer, and so are 12 and 12%. 7.100 and 7,100 are not."""
        if (notation := self.parse(written)) is None:
            return CODE if any(map(str.isdecimal, written)) else LETTERS
        return notation.text.replace(",", "."), notation.value, written[0] == LETTERS

    def spelt(self, line: Line) -> list[Written]:
        """The characters of each word of a line."""
        counted = elect(line.numbers, self._gist) if line.numbers else []
        return merged(counted, elect(line.words, str) if line.words else [], self.parse)

    def decode(self, line: Line) -> list[Word]:
        """Every word of a line. Letters are spelt only if the word reader has seen it."""
        return [self._word(written, line) for written in self.spelt(line)]

    def evidence(self, word: Written, line: Line) -> Evidence:
        glyphs = word.glyphs
        notation = self.parse(text_of(glyphs)) if word.counted else None
        vote, spoilt = min(glyph.vote for glyph in glyphs), max(glyph.spoilt for glyph in glyphs)
        return Evidence(
            vote, len(glyphs), line.patch.spot, bool(notation), spoilt, bool(notation and notation.doubtful)
        )

    def _word(self, word: Written, line: Line, notation: Notation | None = None, fits: bool = True) -> Word:
        glyphs, patch, evidence = word.glyphs, line.patch, self.evidence(word, line)
        written, box = text_of(glyphs).replace(LETTERS, UNREAD), _box(patch, glyphs[0], glyphs[-1])
        doubts = self.load_doubts() if patch.spot else ()
        if (notation := notation or (self.parse(text_of(glyphs)) if word.counted else None)) is None:
            if UNREAD in written:
                return Word(written, 0.0, False, box)
            chance = confidence(
                evidence, (self.load_words() if line.words else self.numbers).calibration, doubts
            )
            return Word(written, chance, chance >= self.min_confidence, box)
        calibration, own = self.numbers.calibration, _aligned(notation.text, glyphs)
        chance = confidence(evidence, calibration, doubts)
        sure = fits and chance >= self.min_confidence and not notation.doubtful
        characters = tuple([
            Character(character, max(calibration(1 - glyph.doubt), chance), _box(patch, glyph, glyph))
            for character, glyph in zip(notation.text, own, strict=True)
        ])  # fmt: skip
        text, value, unit, label, _ = notation
        number = Number(
            text, value, chance, sure, characters, _box(patch, own[0], own[-1]), None, unit, label
        )
        if (position := _position(notation, own)) is not None:
            either = confidence(
                evidence._replace(vote=min(evidence.vote + own[-1].rival, 1)), calibration, doubts
            )
            either *= fits and not evidence.unexplained
            number = replace(number, position=position, position_confidence=either)
        return Word(written, chance, sure, box, number)

    def decode_as(self, line: Line, expectation: Expectation) -> Word | None:
        """A line as one number, whatever its gaps. It is unsure if it plainly shows none that is expected."""
        verdict = steer(line.numbers, self.numbers.layout, expectation, self.parse)
        if verdict is None:
            return None
        glyphs, fits = verdict
        spelt = elect(line.words, str) if LETTERS in text_of(glyphs) else []
        word = next((word for word in merged([glyphs], spelt, self.parse) if word.counted), None)
        if word is None or (notation := self.parse(text_of(word.glyphs))) is None:
            return None
        if fits and (reading := expectation.accept(notation.text)):
            valued = not self._figures and (notation.value is not None or "(" not in reading)
            notation = notation._replace(text=reading, value=expectation.value(reading) if valued else None)
        return self._word(word, line, notation, fits)


def _aligned(text: str, glyphs: Sequence[Glyph]) -> list[Glyph]:
    """A glyph for each character of a number's text. One that the picture does not show has no width."""
    written = text_of(glyphs)
    if (start := written.find(text)) >= 0:
        return list(glyphs[start : start + len(text)])
    left, placed = list(glyphs), list[Glyph]()
    for character in reversed(text):
        same = [
            place
            for place, glyph in enumerate(left)
            if glyph.character.translate(_LOOKS_LIKE) == character.translate(_LOOKS_LIKE)
        ]
        if same and (not placed or same[-1] >= len(left) - 2):
            placed.append(left[same[-1]])
            del left[same[-1] :]
        else:
            top, _, _, bottom = (beside := placed[-1] if placed else glyphs[-1]).corners
            placed.append(beside._replace(doubt=0.0, corners=(top, top, bottom, bottom)))
    return placed[::-1]


def _position(notation: Notation, glyphs: Sequence[Glyph]) -> float | None:
    digits = [glyph for glyph in glyphs if glyph.character.isdecimal()]
    if notation.value is None or not on_wheels(digits):
        return None
    decimals = len(notation.text.replace(",", ".").partition(".")[2])
    return round(max(notation.value + digits[-1].roll / 10**decimals, 0.0), decimals + 2)


def _box(patch: Patch, first: Glyph, last: Glyph) -> Box:
    """From one glyph to another, in whole pixels of the picture."""
    (width, height), origin, step, box = patch.size, patch.origin, patch.step, []
    for corner in first.corners[0], last.corners[1], last.corners[2], first.corners[3]:
        point = origin + corner * step
        x, y = round(point.real), round(point.imag)
        box.append((0 if x < 0 else width if x > width else x, 0 if y < 0 else height if y > height else y))
    return tuple(box)
