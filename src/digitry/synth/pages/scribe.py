"""What is written on sheets, and with what."""

from collections.abc import Callable

from numpy.random import Generator

from digitry.imaging.lines import SIGNS
from digitry.synth.effects import between, pick
from digitry.synth.fonts.vetting import DIGITS
from digitry.synth.ink.drawing import Drawing, labelled, read_as_written
from digitry.synth.ink.handwriting import handwrite
from digitry.synth.ink.printing import print_line
from digitry.synth.lines import Faces
from digitry.synth.prose import Foreign, Prose
from digitry.synth.texts import Texts

TEXTS = Texts(DIGITS + SIGNS)


class Scribe:
    """Makes up numbers and phrases, and draws them."""

    def __init__(self, faces: Faces, prose: Prose) -> None:
        self.faces, self.prose = faces, prose
        self.foreign = Foreign(prose.alphabet, faces.foreign or faces.printed)

    def writer(self, rng: Generator, by_hand: bool = False) -> Callable[[str], Drawing]:
        """One font, or one hand. Rows of dashes and dots are no words."""
        font = self.faces.hand(rng) if by_hand or rng.random() < 0.04 else pick(rng, self.faces.printed)
        well = pick(rng, (1, 1, 0.1))

        def write(text: str) -> Drawing:
            tokens = (
                labelled(text) if len(text) > 2 and not any(map(str.isalnum, text)) else read_as_written(text)
            )
            return handwrite(tokens, font, rng) if by_hand else print_line(tokens, font, rng, well)

        return write

    def number(self, rng: Generator) -> str:
        luck = rng.random()
        if luck < 0.2:
            return pick(rng, DIGITS + "1")
        if luck < 0.38:
            return f"{TEXTS.figures(pick(rng, (1, 1, 2, 3)), rng)}.{pick(rng, ('00', TEXTS.figures(2, rng)))}"
        if luck < 0.5:
            return TEXTS.marked(rng)
        return TEXTS.figures(int(between(rng, 7, 14)), rng) if luck < 0.54 else TEXTS.number(rng, 5)

    def phrase(self, rng: Generator, count: int, numbers: float) -> str:
        """`count` words, of which about the share `numbers` are numbers."""
        styles: list[Callable[[str], str]] = [str, str, str, str.upper, str.upper, str.title]
        words, style = [], pick(rng, styles)
        for luck in rng.random(count).tolist():
            if luck < numbers:
                words.append(
                    self.number(rng)
                    if luck < 0.82 * numbers
                    else pick(rng, (TEXTS.in_company,) * 3 + (TEXTS.code,))(rng)
                )
            else:
                word = self.prose.word(rng) if rng.random() < 0.75 else TEXTS.word(rng)
                words.append(
                    pick(rng, ("{}",) * 18 + ("{},", "{}.", "{}:", "{} :", "({})", "{} &")).format(
                        style(word)
                    )
                )
        return " ".join(words)

    def stranger(self, rng: Generator) -> Drawing:
        """A word in some other script."""
        word, font = (
            self.foreign.word(rng) if self.foreign else (TEXTS.word(rng), pick(rng, self.faces.printed))
        )
        return print_line(labelled(word, "a"), font, rng, 0.8)
