"""From a recognised line to its words and numbers, under what the user expects. It takes no further look."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from digitry.imaging.lines import BREAK, LETTERS, SIGNS, UNREAD
from digitry.reading.confidence import Evidence, confidence
from digitry.reading.line_model import LineModel
from digitry.reading.merging import Written, merged
from digitry.reading.notation import Notation, parse
from digitry.reading.patterns import Expectation
from digitry.reading.recognise import Line
from digitry.reading.rectify import Patch
from digitry.reading.results import Box, Character, Number, Word
from digitry.reading.spelling import Spelling, closed_up, spellings_of
from digitry.reading.voting import Ballot, Glyph, count, elect, on_wheels, place, text_of

SURPRISE = 0.04
"""The odds, before looking, of a text that the user rules out against one that the user expects."""
PLAUSIBLE = 0.02
"""If no expected text is as likely as this, the picture plainly shows something else."""
SETTLED = 0.9
"""Where the expected texts have this share of the vote already, a steered search would add nothing."""
_PASSED_OVER = str.maketrans("", "", BREAK + LETTERS + "$€£¥%°")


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
            return LETTERS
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
        glyphs, written, evidence = word.glyphs, text_of(word.glyphs), self.evidence(word, line)
        notation, patch = notation or (self.parse(written) if word.counted else None), line.patch
        model, written = (
            self.load_words() if line.words and not notation else self.numbers,
            written.replace(LETTERS, UNREAD),
        )
        doubts = self.load_doubts() if patch.spot else ()
        chance = confidence(evidence, model.calibration, doubts) if notation or UNREAD not in written else 0.0
        sure = (
            fits and chance >= self.min_confidence and not evidence.unexplained and bool(notation or chance)
        )
        box = _box(patch, glyphs[0], glyphs[-1])
        if notation is None:
            return Word(written, chance, sure, box)
        own = _aligned(notation.text, glyphs)
        characters = tuple([
            Character(character, max(confidence(Evidence(1 - glyph.doubt, 1), model.calibration, ()), chance), _box(patch, glyph, glyph))
            for character, glyph in zip(notation.text, own, strict=True)
        ])  # fmt: skip
        text, value, unit, label, _ = notation
        number = Number(
            text, value, chance, sure, characters, _box(patch, own[0], own[-1]), None, unit, label
        )
        if (position := _position(notation, own)) is not None:
            either = evidence._replace(vote=min(evidence.vote + own[-1].rival, 1))
            number = replace(
                number, position=position, position_confidence=confidence(either, model.calibration, doubts)
            )
        return Word(written, chance, sure, box, number)

    def decode_as(self, line: Line, expectation: Expectation) -> Word | None:
        """A line as one number, however wide its gaps. If it plainly shows none that is expected, it is unsure.

        Bayes' rule makes the texts that the user rules out unlikely, but not impossible.
        """
        ballots = self._ballots(line, expectation, steered=False)
        accepted = self._accepted(votes := count(ballots), expectation)
        if expectation and sum(votes[text] for text in accepted) < SETTLED:
            ballots = self._ballots(line, expectation, steered=True)
            accepted = self._accepted(votes := count(ballots), expectation)
        fitting = sum(votes[text] for text in accepted)
        fits = any(votes[text] >= PLAUSIBLE for text in accepted) or not expectation
        evidence = fitting + SURPRISE * (1 - fitting) if expectation else 1
        chances: dict[str, float] = {}
        for text, reading in accepted.items():
            chances[reading] = chances.get(reading, 0.0) + votes[text] / evidence
        if fits and expectation:
            shown = max(accepted, key=lambda text: (chances[accepted[text]], votes[text]))
        else:
            shown = max(votes, key=votes.__getitem__, default="")
        if (written := self._number_in(shown)) is None:
            return None
        vote = chances.get(accepted.get(shown, ""), 0.0) if fits else fitting
        glyphs = place(
            ballots,
            shown,
            {text: own / evidence for text, own in votes.items() if text in accepted} if fits else votes,
        )
        counted = [glyph._replace(vote=vote) for glyph in glyphs[shown.index(written) :][: len(written)]]
        words = merged([counted], elect(line.words, str) if LETTERS in written else [], self.parse)
        own = next((own for own in words if own.counted), None)
        if own is None or (notation := self.parse(text_of(own.glyphs))) is None:
            return None
        if fits and (reading := expectation.accept(notation.text)):
            value = None if self._figures else expectation.value(reading)
            notation = notation._replace(text=reading, value=notation.value if reading[0] == "(" else value)
        return self._word(own, line, notation, fits)

    def _ballots(self, line: Line, expectation: Expectation, steered: bool) -> list[Ballot]:
        """The texts of each look, closed up. A pattern says that letters are of no account."""
        ballots: list[Ballot] = []
        for look in line.numbers:
            found = look.spellings
            if steered:
                # The rule for drums may yet change a digit, so only the pattern can judge a prefix of theirs.
                own = replace(expectation, minimum=None, maximum=None) if look.rolled else expectation
                rolls, layout = look.rolls if look.rolled else None, self.numbers.layout
                found = found | spellings_of(
                    look.chances, rolls, layout, lambda text: own.may_start(text.translate(_PASSED_OVER))
                )  # noqa: B023
            closed: dict[str, Spelling] = {}
            for raw, spelling in found.items():
                text, frames = closed_up(raw, spelling.frames, letters=expectation.pattern is None)
                rival = closed_up(spelling.rival, spelling.frames, expectation.pattern is None)[0]
                earlier = closed.get(text, Spelling(0.0, frames, rival, spelling.share))
                closed[text] = earlier._replace(probability=earlier.probability + spelling.probability)
            ballots.append((look, closed))
        return ballots

    def _number_in(self, text: str) -> str | None:
        """The longest word that is a number."""
        return max(filter(self.parse, text.split()), key=len, default=None)

    def _accepted(self, votes: dict[str, float], expectation: Expectation) -> dict[str, str]:
        """The reading to give for each text that is acceptable."""
        notations = ((text, self.parse(self._number_in(text) or "")) for text in votes)
        return {text: reading for text, own in notations if own and (reading := expectation.accept(own.text))}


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


_LOOKS_LIKE = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻,′″x?", "0123456789-.'\"×" + UNREAD)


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
        box.append((min(max(round(point.real), 0), width), min(max(round(point.imag), 0), height)))
    return tuple(box)
