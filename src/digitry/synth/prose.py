"""What generated lines of words say: words of a list or made-up ones, with numbers and punctuation."""

import string
from collections import defaultdict
from collections.abc import Iterable, Sequence

from numpy.random import Generator

from digitry.imaging.lines import PUNCTUATION, RAISED
from digitry.synth.effects import between, pick
from digitry.synth.fonts.faces import Font
from digitry.synth.texts import Texts

_ACCENTED = "àáâãäåæçèéêëìíîïñòóôõöøùúûüœ"
LATIN = string.ascii_letters + _ACCENTED + _ACCENTED.upper() + "ßÿ"
"""The letters of Western Europe."""
_LENGTHS = (1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 5, 6, 6, 7, 7, 8, 8, 9, 10, 11, 12)
_SHAPES = (
    *["{}"] * 46, *["{},", "{}.", "{}:", "({})"] * 3, "({}", "{})", "{} :", "{};", "{}?", "{}!", "{}*",
    "{}(s)",
    "{}’s", "{}'s", "“{}”", '"{}"', "‘{}’", "[{}]", "«{}»", "¿{}", "¡{}", "{}#",
)  # fmt: skip
_JOINTS = (
    *[" "] * 28,
    "-",
    "-",
    "/",
    "/",
    " - ",
    " – ",
    "—",
    " & ",
    " / ",
    ",",
    ".",
    "_",
    "@",
    "(",
    " = ",
    "’",
)
_ELEMENTS = ("O", "O", "O", "O", "C", "H", "N", "S", "P", "K", "Cl", "Na", "Ca", "Fe", "Si", "Al", "Mg")
"""For formulas, the only codes in which an O stands beside a digit."""
_SCRIPTS = (
    (0x3B1, 0x3C9), (0x430, 0x44F), (0x410, 0x42F), (0x561, 0x586), (0x5D0, 0x5EA), (0xFE8D, 0xFEF4),
    (0x660, 0x669),
    (0x905, 0x939), (0x966, 0x96F), (0x995, 0x9A8), (0xB85, 0xBB9), (0xC85, 0xCB9), (0xE01, 0xE2E),
    (0x10D0, 0x10F0),
    (0x3041, 0x3093), (0x30A1, 0x30F3), (0x4E00, 0x9FA5), (0x4E00, 0x9FA5),
)  # fmt: skip
"""The first and the last letter, or digit, of scripts that a reader may meet without knowing them."""


class Prose:
    """Random phrases in the letters of `alphabet`, from a list for each language, the commonest first."""

    def __init__(self, alphabet: str, word_lists: Sequence[Iterable[str]] = ()) -> None:
        self.alphabet, self._texts = alphabet, Texts(string.digits)
        self._known = set(alphabet + string.digits + PUNCTUATION)
        self._small = [letter for letter in alphabet if not letter.isupper()] or list(alphabet)
        self._common = [letter for letter in self._small if letter.isascii()] or self._small
        self._lists = [table for words in word_lists for table in [self._by_length(words)] if table]
        self._lists += self._lists[:1] * len(self._lists)

    def _by_length(self, words: Iterable[str]) -> dict[int, list[str]]:
        """A word with a rare letter is listed several times, so that accents are learnt."""
        table: dict[int, list[str]] = defaultdict(list)
        letters = set(self.alphabet)
        for word in words:
            if letters.issuperset(word):
                table[len(word)] += [word] * (1 if word.isascii() else 4)
        return dict(table)

    def word(self, rng: Generator) -> str:
        length = pick(rng, _LENGTHS)
        if self._lists and rng.random() < 0.9 and (words := pick(rng, self._lists).get(length)):
            return pick(rng, words)
        letters = self._small if rng.random() < 0.3 else self._common
        return "".join(pick(rng, letters) for _ in range(min(length, 7)))

    def _item(self, rng: Generator, case: str) -> str:
        luck, texts = rng.random(), self._texts
        if luck < 0.74:
            word = self.word(rng)
            cased = {"lower": word, "title": word[:1].upper() + word[1:], "upper": word.upper()}[case]
            word = cased if self._known.issuperset(cased) else word
            return pick(rng, _SHAPES).format(word) + pick(rng, RAISED[:10]) * (luck < 0.012)
        if luck < 0.76:
            return pick(rng, PUNCTUATION[:-12]) * pick(rng, (1, 1, 1, 2, 3))
        if luck < 0.775 and set(string.ascii_letters) <= self._known:
            return "".join(
                pick(rng, _ELEMENTS) + pick(rng, ("", "", "2", "2", "3", "4"))
                for _ in range(pick(rng, (2, 2, 3)))
            )
        if luck < 0.88 or not set(string.ascii_letters) <= self._known:
            return (
                pick(rng, _SHAPES[30:60]).format(texts.number(rng, 5)) if luck < 0.86 else texts.amount(rng)
            )
        return pick(
            rng, (texts.code, texts.code, texts.in_company, texts.in_company, texts.marked, texts.with_symbol)
        )(rng)

    def phrase(self, rng: Generator, length: int) -> str:
        """Words until there are about `length` characters."""
        text, case = "", pick(rng, ("lower", "lower", "title", "title", "upper", "upper"))
        while len(text) < length:
            own = "title" if case == "lower" and not text and rng.random() < 0.5 else case
            text += pick(rng, _JOINTS) * bool(text) + self._item(rng, own if rng.random() < 0.93 else "upper")
        return text.replace("fi", "ﬁ").replace("fl", "ﬂ") if rng.random() < 0.15 else text


class Foreign:
    """Made-up words in scripts that `alphabet` does not have, each with a font that can draw it."""

    def __init__(self, alphabet: str, fonts: Sequence[Font]) -> None:
        self._scripts = []
        for first, last in _SCRIPTS:
            letters = "".join(map(chr, range(first, last + 1, (last - first) // 300 + 1)))
            able = [font for font in fonts if len(font.missing(letters)) < 0.8 * len(letters)]
            if able and not set(letters.lower()) & set(alphabet.lower()):
                self._scripts.append((letters, able))

    def __bool__(self) -> bool:
        return bool(self._scripts)

    def word(self, rng: Generator) -> tuple[str, Font]:
        letters, fonts = pick(rng, self._scripts)
        font = pick(rng, fonts)
        drawn = (pick(rng, letters) for _ in range(40))
        return "".join(letter for letter in drawn if not font.missing(letter))[
            : int(between(rng, 2, 8))
        ], font
