"""What generated lines of numbers say: numbers as people write them, and what stands beside them."""

import re
import string

from numpy.random import Generator

from digitry.imaging.lines import ALIKE, BREAK, LETTERS, MARKS, RAISED, SIGNS
from digitry.synth.effects import between, pick
from digitry.synth.ink.drawing import Token

_WORDS = """
    Total TOTAL Subtotal Cash CASH Change CHANGE Tax TAX VAT GST Date Time Qty QTY Price Amount AMOUNT
    Item Tel Invoice Bill BILL Order Room Page Table Net Sum Paid Balance Discount DISCOUNT Weight Serial
    Code SOLD Ref hello Hello nil NIL none Stop STOP Loss BOOK oil OIL Solid ISO Zoo IOU SOS BOSS All ill
    Box Good lot OFF ON Error yes YES no NO OK the and of to in is for n/a N/A Thank you
""".split()  # noqa: SIM905
_BEFORE = "$ $ $ $ $ € € € £ £ ¥ # # No. No. no. Nr. Nº RM RM Rs Rs. USD EUR R$ S$ x X * @ = [".split()  # noqa: SIM905
_AFTER = """
    % % % % % % kWh kWh kW KWH Wh m³ m³ m² kg kg g mg ml mL L km cm mm m °C °C °F ° ° V A mA W Hz h min s
    pcs lb oz € € $ USD EUR am pm AM PM x X * * ! ? ] = SR ZR T N F k K M psi bar rpm km/h th st µm
""".split()  # noqa: SIM905
_BETWEEN = ["x", "X", "×", "to", "of", "@", "=", "*", "and", "kg", "h", "m", "by", "-", "/", "±"]
_SYMBOLS = "%%##$$%#$€£&?!*@=()<>~_\"'-+.:†‡§¶•©"
_STRANGE = "¶¶¶§§††‡•©®™¢‰*&@?!¤¬÷ΩπΔµ∞≈√←→↑↓▲▼◊■★✓{}"
_LETTERS = "eeeeetttaaaooiiinnnsssrrhhlllddccuummffppggwybbvkxjqz"
_FRACTIONS = list("¼½¾¼½¾⅓⅔⅛⅜⅝⅞")
_DIGIT_LIKE = set("OoIlijJSsZzBbgqGDQ")

_RAISE, _LOWER = str.maketrans("0123456789-", RAISED), str.maketrans(string.digits, "₀₁₂₃₄₅₆₇₈₉")
_IN_NOTATION = re.compile(rf"(?<=\d)[Ee](?=[-+−]?\d)|[x×](?= ?10[{RAISED}])")


def marks_for(alphabet: str) -> str:
    """The marks that a reader of `alphabet` learns. Hexadecimal takes E for a digit."""
    taken = alphabet.lower() + alphabet.upper() + RAISED * (not set(string.digits) <= set(alphabet))
    return "".join(mark for mark in MARKS if mark not in taken)


class Texts:
    """Random lines for an alphabet. All in it but the signs are digits, and the signs are always used."""

    def __init__(self, alphabet: str) -> None:
        self.digits = "".join(character for character in alphabet if character not in SIGNS)
        self._taken = set(self.digits.lower() + self.digits.upper())
        self._marks = set(marks_for(alphabet))
        self._plain = set(self.digits + SIGNS) | self._marks - set("Ee×")

    def tokens(self, text: str) -> list[Token]:
        """`text` as a number reader should see it: digits, signs and marks, and runs of all else."""
        notation = {match.start() for match in _IN_NOTATION.finditer(text)}
        tokens: list[Token] = []
        for word in text.split(BREAK):
            lettered = any(map(str.isalpha, word)) and not any(own in self.digits for own in word)
            for character, after in zip(word, word[1:] + BREAK, strict=False):
                label = ALIKE.get(character, character)
                if len(tokens) in notation and character.replace("x", "×") in self._marks:
                    label = character.replace("x", "×")
                elif lettered or not set(label) <= self._plain:
                    label = LETTERS
                elif tokens and tokens[-1].label == LETTERS and label not in self.digits:  # No. and m³
                    label = label if label == "-" and after in self.digits else LETTERS
                tokens.append(Token(character, label))
            tokens.append(Token(BREAK, BREAK))
        return tokens[:-1]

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

    def _some(self, least: int, most: int, rng: Generator) -> str:
        return self.figures(int(between(rng, least, max(least, most) + 1)), rng)

    def number(self, rng: Generator, longest: int = 6) -> str:
        """A count, an amount, a fraction, a time or a date, of seldom more than `longest` digits."""

        def some(least: int, most: int) -> str:
            return self._some(least, most, rng)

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

    def amount(self, rng: Generator) -> str:
        """A short number that has a value."""
        whole = self._some(1, pick(rng, (1, 2, 3)), rng)
        return whole + pick(rng, "...,") + self._some(1, 2, rng) if rng.random() < 0.55 else whole

    def marked(self, rng: Generator) -> str:
        """A number with marks that bear on its value."""

        def some(least: int = 1, most: int = 2) -> str:
            return self._some(least, most, rng)

        luck, amount, space = rng.random(), self.amount(rng), pick(rng, ("", "", "", " "))
        if luck < 0.16:
            return pick(
                rng, ("({})", "({})", "({})", "$({})", "(${})", "({}%)", "(-{})", "({}", "{})")
            ).format(amount if luck < 0.13 else f"{some(1, 1)},{some(3, 3)}")
        if luck < 0.3:
            return pick(rng, "<<<>>±±±≤≥~") + space + amount
        if luck < 0.42:
            return pick(rng, (some(1, 1), some(1, 1), some(), "")) + "·" + some(1, 3)
        if luck < 0.52:
            minute, second = pick(rng, (("′", "″"), ("'", '"'), ("’", "”")))
            return pick(rng, (
                f"{some()}°{some(2)}{minute}", f"{some()}°{some(2)}{minute}{some(2)}{second}",
                amount + second,
                f"{some(1, 1)}{minute}{some(2)}{second}{some(2)}", f"{some(1, 1)}{minute}{some()}{second}",
                f"{some()}{minute}{some(3, 3)}", f"{some()}±{some(1, 1)}",
            ))  # fmt: skip
        if "E" not in self._marks or RAISED[0] not in self._marks:
            return amount + "%"
        mantissa = some(1, 1) + pick(rng, ("", "." + some(), "." + some()))
        if luck < 0.64:
            return mantissa + pick(rng, "Ee") + pick(rng, ("+", "-", "-", "")) + some()
        power = (pick(rng, ("", "", "-")) + some(1, pick(rng, (1, 1, 2)))).translate(_RAISE)
        if luck < 0.72:
            return pick(rng, ("", f"{mantissa}{space}{pick(rng, '××x')}{space}")) + "10" + power
        if luck < 0.81:
            return amount + some(1, 1).translate(_RAISE)
        if luck < 0.88:
            cents = pick(rng, ("99", "95", "00", some(2), some(2))).translate(_RAISE)
            return pick(rng, ("$", "$", "€", "£", "")) + some() + pick(rng, ("", "", "", ".")) + cents
        built = (
            some(1, 1).translate(_RAISE)
            + "/"
            + pick(rng, ("2", "4", "8", "16", some(1, 1))).translate(_LOWER)
        )
        return some(0, 2) + pick(rng, _FRACTIONS + [built] * 5)

    def word(self, rng: Generator) -> str:
        """A real or a made-up word that could not be taken for a number."""
        if rng.random() < 0.4:
            return self._without_digits(pick(rng, _WORDS))
        letters = pick(rng, (_LETTERS, _LETTERS, string.ascii_lowercase, "ooooolllliissbgzdtkne"))
        word = "".join(pick(rng, letters) for _ in range(int(between(rng, 1, 7))))
        word = pick(rng, (word, word, word.upper(), word.upper(), word.title()))
        return self._without_digits(word + pick(rng, "aenmrEANR") if set(word) <= _DIGIT_LIKE else word)

    def code(self, rng: Generator) -> str:
        """Letters and digits in one word. An O or an I would be anyone's guess, so there is none."""
        letters = pick(rng, ("ABBCDEFGHJKLMNPQRSSTUVWXYZ",) * 3 + ("abcdefghkmnpqrstuvwxyz",))
        form = pick(rng, ("a#", "a#", "a#", "aa#", "#a#", "#a#", "a-#", "#a", "a#a", "aa#-#"))
        parts = {"a": lambda: self._without_digits(pick(rng, letters)), "#": lambda: self._some(1, 3, rng)}
        return "".join(parts[part]() if part in parts else part for part in form)

    def look_alike(self, rng: Generator) -> str:
        """Letters and symbols that pass for digits when seen alone, in the company that gives them away."""
        if rng.random() < 0.15:
            return self._without_digits(pick(rng, "%%%%%##$$&&£€?@"))
        letters = [
            pick(rng, "oooooiilllssbgzdq" if rng.random() < 0.5 else _LETTERS)
            for _ in range(int(between(rng, 2, 6)))
        ]
        letters.insert(int(rng.random() * (len(letters) + 1)), pick(rng, "aeeklmnnprrtuwhcf"))
        word = "".join(letters)
        return self._without_digits(pick(rng, (word, word.upper(), word.upper(), word.title())))

    def unit(self, rng: Generator) -> str:
        return self._without_digits(pick(rng, _AFTER))

    def with_symbol(self, rng: Generator) -> str:
        """A number with a symbol against it, which is neither a digit nor a mark."""
        number, symbol = self.amount(rng), self._without_digits(pick(rng, _STRANGE))
        return number + symbol if rng.random() < 0.8 else symbol + number

    def in_company(self, rng: Generator) -> str:
        """A number with a word, a unit, a symbol or another number, or one of those in its place."""
        luck, space = rng.random(), pick(rng, ("", " "))
        if luck < 0.15:
            return self.word(rng) + pick(rng, ("", "", "", ":", ".", "!", "-" + self.word(rng)))
        if luck < 0.2:
            return self._without_digits(pick(rng, _SYMBOLS) * pick(rng, (1, 1, 1, 2, 3)))
        number = self.number(rng, 4)[:5].rstrip(SIGNS) if rng.random() < 0.4 else self.amount(rng)
        if luck < 0.45:
            before = self._without_digits(pick(rng, _BEFORE))
            sign = "-" * (before in "$€£" and number[0] not in SIGNS and rng.random() < 0.2)
            return sign + before + space + number + "]" * (before == "[")
        if luck < 0.7:
            return number + space + self.unit(rng)
        if luck < 0.81:
            return self.word(rng)[-4:] + pick(rng, (" ", " ", ": ", ":", ". ", "=", " : ")) + number
        if luck < 0.88:
            return number + " " + self.word(rng)[:4]
        if luck < 0.9:
            return self.with_symbol(rng)
        word = self._without_digits(pick(rng, _BETWEEN))
        return number + (space + word + space if word and luck < 0.96 else "   ") + self.figures(2, rng)

    def _without_digits(self, word: str) -> str:
        """Hexadecimal takes some letters for digits."""
        return "".join(character for character in word if character not in self._taken)
