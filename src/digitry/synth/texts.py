"""What generated lines say: numbers as people write them, and the words that stand beside them."""

import string
from typing import NamedTuple

from numpy.random import Generator

from digitry.imaging.lines import BREAK, SIGNS
from digitry.synth.effects import between, pick

_WORDS = """
    Total TOTAL Subtotal Cash CASH Change CHANGE Tax TAX VAT GST Date Time Qty QTY Price Amount AMOUNT
    Item Tel Invoice Bill BILL Order Room Page Table Net Sum Paid Balance Discount DISCOUNT Weight Serial
    Code SOLD Ref hello Hello nil NIL none Stop STOP Loss BOOK oil OIL Solid ISO Zoo IOU SOS BOSS All ill
    Box Good lot OFF ON Error yes YES no NO OK the and of to in is for n/a N/A Thank you
""".split()  # noqa: SIM905
_BEFORE = """
    $ $ $ $ ( ( $ $ $ $ € € £ ¥ # # # No. No. no. Nr. Nº RM Rs Rs. USD EUR R$ S$ x X * @ = ~ < > ( ( [ A
    N P T V
""".split()  # noqa: SIM905
_AFTER = """
    % % % % kWh kWh kWh kW KWH Wh m³ m³ m² kg kg g mg ml mL L km cm mm m °C °C °F ° V A mA W Hz h min s
    pcs lb oz € $ USD EUR am pm AM PM x X * ! ! ? ) ) ] = SR ZR T N F k K M psi bar rpm km/h th st
""".split()  # noqa: SIM905
_CLOSE_COMPANY = (
    ("(", ")"), ("(", ")"), ("[", "]"), ("$", ""), ("$", ""), ("£", ""), ("#", ""), ("A", ""),
    ("No", ""), ("", "%"), ("", "%"), ("", "°"), ("", "°C"), ("", "°C"), ("", "°F"), ("", "!"),
    ("", "g"), ("", "lb"), ("", "oz"), ("", "ml"),
)  # fmt: skip
_BETWEEN = ["x", "X", "x", "to", "of", "@", "=", "*", "and", "kg", "h", "m", "by"]
_SYMBOLS = "%%##$$%#$€£&?!*@=()<>~_\"'-+.:"
_LETTERS = "eeeeetttaaaooiiinnnsssrrhhlllddccuummffppggwybbvkxjqz"
_DIGIT_LIKE = set("OoIlijJSsZzBbgqGDQ")


class Token(NamedTuple):
    """A character to draw, and what a reader should make of it: itself, `BREAK`, or nothing."""

    character: str
    label: str


def read_as_written(text: str) -> list[Token]:
    return [Token(character, character) for character in text]


def passed_over(text: str) -> list[Token]:
    return [Token(character, "") for character in text]


class Texts:
    """Random lines for an alphabet. All in it but the signs are digits, and the signs are always used."""

    def __init__(self, alphabet: str) -> None:
        self.digits = "".join(character for character in alphabet if character not in SIGNS)
        self._taken = set(self.digits.lower() + self.digits.upper())

    def figures(self, count: int, rng: Generator) -> str:
        """`count` digits, with more zeros, ones and repeats than chance would give."""
        text = ""
        for _ in range(count):
            luck = rng.random()
            if luck < 0.1 and text:
                text += text[-1]
            else:
                text += pick(rng, self.digits[:2] if luck < 0.22 else self.digits)
        return text

    def number(self, rng: Generator, longest: int = 6) -> str:
        """A count, an amount, a fraction, a time, a date or a code, of seldom more than `longest` digits."""

        def some(least: int, most: int) -> str:
            return self.figures(int(between(rng, least, max(least, most) + 1)), rng)

        zero, luck = self.digits[0], rng.random()
        if luck < 0.4:
            text = some(2, longest)
        elif luck < 0.47:
            text = some(1, longest - 3) + pick(rng, ("", "", ",", ".")) + some(0, 1) + zero * 2
        elif luck < 0.5:
            text = pick(rng, self.digits[1:] or zero) + pick(rng, "////:-") + some(1, 1)
        elif luck < 0.8:
            text = some(1, longest - 2) + pick(rng, "..,") + some(1, pick(rng, (1, 2, 2, 3)))
        elif luck < 0.84:
            group, point = pick(rng, ((",", "."), (",", "."), (".", ",")))
            text = some(1, 2) + group + some(3, 3) + pick(rng, (point + some(1, 2), group + some(3, 3), ""))
        elif luck < 0.9:
            text = some(1, 2) + ":" + some(2, 2) + (":" + some(2, 2)) * (rng.random() < 0.2)
        elif luck < 0.985:
            text = pick(rng, "///--.").join(some(1, 2) for _ in range(pick(rng, (2, 2, 3)))) + some(0, 1)
        else:
            text = "." + some(1, 3)
        if rng.random() < 0.11:
            text = pick(rng, "---+") + text
        return text

    def word(self, rng: Generator) -> str:
        """A real or a made-up word that could not be taken for a number."""
        if rng.random() < 0.4:
            return self._without_digits(pick(rng, _WORDS))
        letters = pick(rng, (_LETTERS, _LETTERS, string.ascii_lowercase, "ooooolllliissbgzdtkne"))
        word = "".join(pick(rng, letters) for _ in range(int(between(rng, 1, 7))))
        word = pick(rng, (word, word, word.upper(), word.upper(), word.title()))
        return self._without_digits(word + pick(rng, "aenmrEANR") if set(word) <= _DIGIT_LIKE else word)

    def look_alike(self, rng: Generator) -> list[Token]:
        """Letters and symbols that pass for digits when seen alone, in the company that gives them away."""
        luck = rng.random()
        if luck < 0.6:
            letters = [
                pick(rng, "oooooiilllssbgzdq" if rng.random() < 0.5 else _LETTERS)
                for _ in range(int(between(rng, 2, 6)))
            ]
            letters.insert(int(rng.random() * (len(letters) + 1)), pick(rng, "aeeklmnnprrtuwhcf"))
            word = "".join(letters)
            return passed_over(
                self._without_digits(pick(rng, (word, word.upper(), word.upper(), word.title())))
            )
        if luck < 0.69:
            return passed_over(self._without_digits(pick(rng, "%%%%%##$$&&£€?@")))
        before, after = pick(rng, _CLOSE_COMPANY)
        number = read_as_written(self.figures(pick(rng, (1, 2, 2, 3)), rng))
        return passed_over(self._without_digits(before)) + number + passed_over(self._without_digits(after))

    def unit(self, rng: Generator) -> str:
        return self._without_digits(pick(rng, _AFTER))

    def line(self, rng: Generator, longest: int = 6, wordy: float = 0.2) -> list[Token]:
        """Mostly one number. `wordy` is the chance of words or symbols beside it, or in its place."""
        if rng.random() >= wordy:
            return read_as_written(self.number(rng, longest))
        luck, space = rng.random(), pick(rng, ("", " "))
        if luck < 0.2:
            return passed_over(self.word(rng) + pick(rng, ("", "", "", ":", ".", "!", "-" + self.word(rng))))
        if luck < 0.26:
            return passed_over(self._without_digits(pick(rng, _SYMBOLS) * pick(rng, (1, 1, 1, 2, 3))))
        number = read_as_written(
            self.number(rng, 4)[:5].rstrip(SIGNS) if rng.random() < 0.7 else self.figures(1, rng)
        )
        if luck < 0.5:
            before = self._without_digits(pick(rng, _BEFORE))
            sign = [number.pop(0)] if number[0].label == "-" and before in "$€£" else []
            return (
                sign
                + passed_over(before + space)
                + number
                + passed_over({"(": ")", "[": "]"}.get(before, ""))
            )
        if luck < 0.72:
            return number + passed_over(space + self.unit(rng))
        if luck < 0.83:
            return passed_over(self.word(rng)[-4:] + pick(rng, (" ", " ", ": ", ":", ". ", "="))) + number
        if luck < 0.9:
            return number + passed_over(" " + self.word(rng)[:4])
        word = self._without_digits(pick(rng, _BETWEEN)) if rng.random() < 0.5 else ""
        gap = space + word + space if word else "   "
        return [*number, Token(gap[0], BREAK), *passed_over(gap[1:]), *read_as_written(self.figures(2, rng))]

    def _without_digits(self, word: str) -> str:
        """Hexadecimal takes some letters for digits."""
        return "".join(character for character in word if character not in self._taken)
