"""Endless labelled lines for the two line readers: of numbers, and of printed words."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from numpy.random import Generator

from digitry.imaging.lines import ALIKE, BREAK, LETTERS, PUNCTUATION, RAISED, SIGNS, UNREAD
from digitry.synth import effects
from digitry.synth.camera import GLASS, PAPER, TYPE, Kind, Line, photograph
from digitry.synth.effects import between, pick
from digitry.synth.fonts.faces import Font
from digitry.synth.fonts.vetting import DIGITS
from digitry.synth.ink import flaws
from digitry.synth.ink.displays import can_display, counter_line, display_line, display_text, unlit_text
from digitry.synth.ink.drawing import Drawing, Token, blank, labelled, read_as_written
from digitry.synth.ink.handwriting import handwrite, scrawl
from digitry.synth.ink.presses import overlay
from digitry.synth.ink.printing import LOWERED, font_stamp, plain_line, print_line
from digitry.synth.prose import Foreign, Prose
from digitry.synth.texts import Texts

WIDEST = 208
"""Columns of the widest view. The network is convolutional, so short lines teach it to read long ones."""
_ALONE = 0.17
"""The share of lines of numbers that are one character."""
_BUILT = str.maketrans("", "", RAISED + LOWERED + "·")
"""These are made from other characters."""
_LOW, _LIKE_CAPITALS = "aceimnoprstuvwxyz", "ciopsvwxz"
"""Small letters that are not tall, and those that by themselves could be taken for capitals or digits."""
_APART = 400
"""Drawings between two views of the same one."""


@dataclass(frozen=True)
class Faces:
    """The fonts that lines are drawn in. One that is listed twice is used twice as often."""

    printed: Sequence[Font]
    written: Sequence[Font] = ()
    """Those to trace with a pen, by default the printed ones."""
    foreign: Sequence[Font] = ()
    """Those with other scripts, by default the printed ones."""

    def hand(self, rng: Generator) -> Font:
        return pick(rng, self.written or self.printed)

    @property
    def names(self) -> list[str]:
        return sorted({font.name for font in (*self.printed, *self.written, *self.foreign)})


class LineMaker:
    """An endless supply of lines of some `KINDS`."""

    KINDS: ClassVar[Mapping[str, Kind]]
    WIDTH: ClassVar[int]
    """The mean of its views, in columns."""

    def __init__(self, alphabet: str, faces: Faces, shares: Mapping[str, float] | None = None) -> None:
        """`shares` replace those of some of the kinds."""
        self.faces, self.foreign = faces, Foreign(alphabet, faces.foreign or sorted(set(faces.printed)))
        shares = {name: kind.share for name, kind in self.KINDS.items()} | dict(shares or {})
        shares["foreign"] *= bool(self.foreign)
        self._kinds = [name for name, share in shares.items() for _ in range(round(400 * share))]

    def draw(self, kind: str, rng: Generator) -> Drawing:
        """A new line of one of the `KINDS`."""
        raise NotImplementedError

    def lines(self, rng: Generator, views: int = 2) -> Iterator[Line]:
        """Lines without end. Each drawing is photographed `views` times, some way apart."""
        recent: deque[tuple[str, Drawing]] = deque(maxlen=_APART * views)
        words: deque[Drawing] = deque(maxlen=100)
        while True:
            kind = pick(rng, self._kinds)
            drawing = self.draw(kind, rng)
            recent.appendleft((kind, drawing))
            if kind == "letters":
                words.append(drawing)
            for age in range(0, len(recent), _APART):
                (kind, drawing), (other_kind, other) = recent[age], pick(rng, recent)
                alike = {kind, other_kind} <= {"handwriting", "print", "marks"}
                line = photograph(drawing, self.KINDS[kind], rng, other if alike else None, words)
                if line.view.shape[1] <= WIDEST:
                    yield line


def _nothing(rng: Generator) -> Drawing:
    width = between(rng, 10, 150)
    return scrawl(rng) if rng.random() < 0.3 else Drawing(blank(width + 48), 24, width + 24)


_PRINT = Kind(0.17, TYPE, height=(18, 32), stretch=(0.5, 1.3))
_DISPLAY = Kind(0.17, GLASS, stretch=(0.65, 1.75), softest=2.6, faintest=0.06, inverted=0.25)
_HAND = Kind(0.37, PAPER, height=(17, 30), stretch=(0.65, 1.2), softest=2.3, roomy=0.2, small=0.35)


class NumberLines(LineMaker):
    """Numbers in an alphabet, with the marks and the words that stand by them."""

    WIDTH = 84
    KINDS: ClassVar[Mapping[str, Kind]] = {
        "handwriting": _HAND,
        "print": replace(_PRINT, share=0.16),
        "marks": replace(_PRINT, share=0.0825, height=(17, 27), stretch=(0.65, 1.3), softest=1.2, clean=0.3),
        "faded": replace(_PRINT, share=0.0075, softest=0.8, clean=0.8, faintest=0.6),
        "overlay": replace(_PRINT, share=0.0125, stretch=(0.7, 1.3), softest=1, clean=0.6, inverted=0.7),
        "display": _DISPLAY,
        "unlit": replace(_DISPLAY, share=0.005, strongest=0.17, faintest=0.04, inverted=0.5, clean=0.4),
        "counter": Kind(0.085, GLASS, (15, 28), (0.55, 1.2), faintest=0.3, inverted=0.4, clean=0.2),
        "figure": Kind(0.025, TYPE, height=(14, 30), defocused=0.15),
        "defocus": Kind(
            0.025,
            ((0.1, effects.mottle), (0.2, effects.borders)),
            (15, 25),
            defocused=1,
            roomy=0.8,
            clean=0.35,
        ),
        "letters": Kind(0.035, TYPE, height=(17, 27), stretch=(0.55, 1.15), softest=1.2),
        "foreign": replace(_PRINT, share=0.01, height=(16, 26)),
        "nothing": Kind(0.0125, (*PAPER, *GLASS)),
        # Drills for the end of a long training. The other kinds have a few of these among them.
        "struck": replace(_PRINT, share=0, height=(17, 27), clean=0.5),
        "symbol": replace(_PRINT, share=0, height=(17, 27), stretch=(0.65, 1.3), clean=0.4),
        "eights": replace(_DISPLAY, share=0, faintest=0.3, inverted=0.5, clean=0.4),
    }

    def __init__(self, alphabet: str, faces: Faces, shares: Mapping[str, float] | None = None) -> None:
        self.texts = Texts(alphabet)
        lacking = [] if can_display(self.texts) else ["display", "unlit", "eights"]
        lacking += ["counter", "eights"] * (self.texts.digits != DIGITS)
        super().__init__(alphabet, faces, dict(shares or {}) | dict.fromkeys(lacking, 0.0))

    def draw(self, kind: str, rng: Generator) -> Drawing:
        texts, alone, font = self.texts, rng.random() < _ALONE, pick(rng, self.faces.printed)
        digit = read_as_written(pick(rng, texts.digits))
        match kind:
            case "display":
                return display_line(digit if alone else display_text(texts, rng), font, rng)
            case "unlit":
                return display_line(unlit_text(rng), font, rng, housed=False)
            case "eights":
                return display_line(
                    read_as_written("8" * pick(rng, (3, 4, 4, 5, 6))), font, rng, housed=False
                )
            case "struck":
                drawing = plain_line(read_as_written(texts.number(rng, 5)), font, rng)
                if drawing.marks:
                    flaws.strike(drawing, rng)
                return drawing
            case "counter":
                return counter_line(texts, font, rng, alone)
            case "nothing":
                return _nothing(rng)
            case "letters":
                return print_line(texts.tokens(texts.look_alike(rng)), font, rng)
            case "foreign":
                word, font = self.foreign.word(rng)
                return print_line(labelled(word, LETTERS), font, rng, well=0.7)
            case "figure" | "defocus":
                return (print_line if kind == "figure" else plain_line)(digit, font, rng)
            case "faded":
                drawing = plain_line(read_as_written(texts.figures(int(between(rng, 3, 7)), rng)), font, rng)
                if drawing.marks:
                    flaws.fade_digit(drawing, rng)
                return drawing
            case "overlay":
                drawing = plain_line(
                    texts.tokens(texts.marked(rng) if alone else self._score(rng)), font, rng
                )
                drawing.ink = overlay(drawing.ink, rng)
                return drawing
            case "marks" | "symbol":
                text = (texts.with_symbol if kind == "symbol" else texts.code if alone else texts.marked)(rng)
                # Few fonts have primes, fractions or ≤.
                fonts = (pick(rng, self.faces.printed) for _ in range(12))
                font = next((own for own in fonts if not own.missing(text.translate(_BUILT))), font)
                return _flawed(print_line(texts.tokens(text), font, rng, well=0.6), rng, 0.03, 0.1)
            case "handwriting":
                tokens = digit if alone else texts.tokens(self._written(rng))
                return _flawed(handwrite(tokens, self.faces.hand(rng), rng), rng, 0.012, 0.03)
        font = self.faces.hand(rng) if rng.random() < 0.1 else font
        return _flawed(
            print_line(digit if alone else texts.tokens(self._typed(rng)), font, rng), rng, 0.05, 0.15
        )

    def _score(self, rng: Generator) -> str:
        first, second = (self.texts.figures(pick(rng, (1, 2, 2, 3)), rng) for _ in range(2))
        return first + pick(rng, ("", "", ":", "/", ".", ",")) + second

    def _written(self, rng: Generator) -> str:
        texts, luck, zero = self.texts, rng.random(), self.texts.digits[0]
        if luck < 0.22:
            figures = texts.figures(pick(rng, (2, 2, 3)), rng)
            # By Benford's law, measurements start with a 1 more often than with anything else.
            return texts.digits[1:2] + figures[1:] if luck < 0.06 else figures
        if luck < 0.42:  # a sum of money, often round
            zeros = pick(rng, (0, 0, 0, 2, 2, 3))
            thousands = texts.figures(pick(rng, (1, 1, 2, 2, 3)), rng) + pick(rng, (",", ".", ".", "", ""))
            return thousands * (luck < 0.4) + texts.figures(3 - zeros, rng) + zero * zeros
        if luck < 0.54:
            return texts.figures(pick(rng, (1, 1, 2, 2, 3)), rng) + pick(rng, ".,") + texts.figures(1, rng)
        if luck < 0.56:
            return texts.marked(rng)
        if luck < 0.6:
            return texts.word(rng)
        return texts.in_company(rng) if luck < 0.65 else texts.number(rng, 4 + (rng.random() < 0.3))

    def _typed(self, rng: Generator) -> str:
        texts, luck = self.texts, rng.random()
        if luck < 0.03:
            return texts.figures(int(between(rng, 7, 13)), rng)
        if luck < 0.115:  # two numbers, or groups of thousands
            second = texts.figures(3, rng) if rng.random() < 0.3 else texts.amount(rng)
            return texts.amount(rng) + BREAK * pick(rng, (1, 1, 1, 2, 4, 7, 10)) + second
        if luck < 0.13:  # the end of a sentence
            return texts.number(rng, 4) + pick(rng, "..,:")
        if luck < 0.27:  # a price, or a credit as accounts print it
            return f"{texts.figures(pick(rng, (1, 1, 2, 2, 3)), rng)}.{texts.figures(2, rng)}" + "-" * (
                luck < 0.14
            )
        return texts.in_company(rng) if luck < 0.68 else texts.number(rng, 6)


def _flawed(drawing: Drawing, rng: Generator, spoilt: float, ruled: float) -> Drawing:
    """The drawing, struck out or blotted by the chance `spoilt`, and among rules by the chance `ruled`."""
    luck = rng.random()
    if drawing.marks[1:] and luck < 2.5 * spoilt:
        (flaws.strike if luck < spoilt else flaws.blot if luck < 1.4 * spoilt else flaws.tick)(drawing, rng)
    if drawing.marks and rng.random() < ruled:
        flaws.rule(drawing, rng)
    return drawing


_WORDS = Kind(0.9, TYPE, (15, 27), (0.7, 1.5), softest=1.3, defocused=0, inverted=0.08, clean=0.3, roomy=0.05)


class WordLines(LineMaker):
    """Printed words in the letters of `prose`. Handwriting and other scripts are labelled as unread."""

    WIDTH = 126
    KINDS: ClassVar[Mapping[str, Kind]] = {
        "print": _WORDS,
        "handwriting": replace(_HAND, share=0.035, stretch=_WORDS.stretch),
        "foreign": replace(_WORDS, share=0.04),
        "display": replace(_DISPLAY, share=0.015, faintest=0.2),
        "nothing": Kind(0.01, (*PAPER, *GLASS)),
        # A drill: a word with no tall letter is cut out as if its small ones were capitals.
        "short": replace(_WORDS, share=0, height=(27, 36), stretch=(0.8, 1.3)),
    }

    def __init__(self, prose: Prose, faces: Faces, shares: Mapping[str, float] | None = None) -> None:
        self.prose, self._texts = prose, Texts(DIGITS + SIGNS)
        self._known = set(prose.alphabet + DIGITS + PUNCTUATION + BREAK)
        super().__init__(prose.alphabet, faces, shares)

    def _tokens(self, text: str) -> list[Token]:
        labels = (ALIKE.get(character, character) for character in text)
        return [
            Token(own, label if set(label) <= self._known else UNREAD)
            for own, label in zip(text, labels, strict=True)
        ]

    def draw(self, kind: str, rng: Generator) -> Drawing:
        font, text = (
            pick(rng, self.faces.printed),
            self.prose.phrase(rng, int(between(rng, 1, 10)))[:15].strip(),
        )
        if kind == "nothing":
            return _nothing(rng)
        if kind == "foreign":
            word, font = self.foreign.word(rng)
            return print_line(labelled(word, UNREAD), font, rng, well=0.7)
        if kind == "handwriting":
            tokens = [Token(own, BREAK if own == BREAK else UNREAD) for own in text[:8]]
            return handwrite(tokens, self.faces.hand(rng), rng)
        if kind == "display":
            shown = display_text(self._texts, rng)
            return display_line(
                [self._tokens(own)[0] if label else Token(own, "") for own, label in shown], font, rng
            )
        if kind == "short":
            low = "".join(own for own in self.prose.word(rng) if own in _LOW)[: pick(rng, (1, 2, 6, 9, 9))]
            text = low if set(low) - set(_LIKE_CAPITALS) else text
        if (small := font_stamp(font, "a")) and small.top < 4:  # a font of capitals alone
            text = text.upper()
        return _flawed(print_line(self._tokens(text), font, rng, well=0.55), rng, 0, 0.25)
