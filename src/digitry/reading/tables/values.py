"""The values of a table's cells. A column settles what one cell leaves open: 1,234, 12.500 and (402)."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from digitry.imaging.lines import RAISED
from digitry.reading.notation import Notation, Value, as_number, parse, possible_values

SPACED_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?:[ \u00a0\u2009\u202f'’]\d{3})+(?!\d)")
BARE_HUNDREDS = re.compile(r"[-+]?[1-9]\d\d")
FRACTION = re.compile(r" ?([¼-¾⅐-⅞])")
SPELT_OTHERWISE = " \u00a0.·−–—⁻'’\"′″"
LONGEST = 40
"""No longer text is a number."""
PROOF_OF_GROUPS = 0.2
"""With this share of whole hundreds among them, numbers such as 12.500 are thousands."""


class Amount(NamedTuple):
    value: Value | None = None
    unit: str | None = None


class Written(NamedTuple):
    """A number as it stands alone. `figures` is its text with no brackets."""

    figures: str
    bracketed: bool
    amount: Amount
    choices: tuple[Decimal, ...]
    """Its value with a decimal point and then with a decimal comma, if they differ."""


def _fraction(match: re.Match[str]) -> str:
    above, below = unicodedata.normalize("NFKC", match[1]).split("⁄")
    return "".join(RAISED[int(digit)] for digit in above) + "/" + below


def _is_whole(text: str, notation: Notation) -> bool:
    """Whether the cell holds nothing but the number and its unit, unlike 1st, 5pm and 12=."""
    own = notation.text + (notation.unit or "") + "x" * ("×" in notation.text)
    return all(
        mark in own or unicodedata.digit(mark, None) is not None or mark in SPELT_OTHERWISE for mark in text
    )


@lru_cache(maxsize=4096)
def written(text: str) -> Written | None:
    if len(text) > LONGEST or not any(map(str.isnumeric, text)):
        return None
    text = SPACED_THOUSANDS.sub(lambda found: "".join(filter(str.isdigit, found[0])), text)
    text = FRACTION.sub(_fraction, text)
    # A space may stand between a number and its unit or its sign, but not between two numbers.
    notation = None if re.search(r"\d\W*\s\W*\d", text) else parse("".join(text.split()))
    if notation is None or notation.doubtful or notation.label or not _is_whole(text, notation):
        return None
    bracketed = notation.text.startswith("(") and notation.text.endswith(")")
    figures = notation.text[1:-1] if bracketed else notation.text
    return Written(figures, bracketed, Amount(notation.value, notation.unit), tuple(possible_values(figures)))


def _points(numbers: Iterable[Written]) -> set[str]:
    """The decimal marks that these numbers prove."""
    marks = set()
    for number in numbers:
        last = max(number.figures.rfind("."), number.figures.rfind(","))
        if len(number.choices) == 1 and last >= 0:
            mark, decimal = number.figures[last], number.choices[0].as_tuple().exponent != 0
            marks.add(mark if decimal else ".,".replace(mark, ""))
    return marks


def _point(column: Sequence[Written], table: set[str]) -> str | None:
    """A column's decimal mark: as it proves, or as its whole numbers or the rest of its `table` suggest."""
    if proved := _points(column):
        return min(proved) if len(proved) == 1 else None
    marks = {"." if "." in number.figures else "," for number in column if len(number.choices) > 1}
    whole = [number.figures for number in column if number.figures.lstrip("+-").isdecimal()]
    if len(marks) != 1:
        return None
    if whole and all(len(figures.lstrip("+-")) <= 3 for figures in whole):
        hundreds = sum(bool(BARE_HUNDREDS.fullmatch(figures)) for figures in whole)
        if table != marks and (marks == {","} or hundreds >= PROOF_OF_GROUPS * len(column)):
            return ".,".replace(min(marks), "")
    return min(table) if len(table) == 1 else None


def _estimate_rows(body: Sequence[Sequence[Written | None]], texts: Sequence[Sequence[str]]) -> set[int]:
    """The rows of brackets that stand beneath estimates: every other row, or one that shares their label."""
    found = [[number.bracketed for number in row if number] for row in body]
    beneath = {
        row for row in range(1, len(body)) if found[row] and all(found[row]) and not all(found[row - 1])
    }
    if len(beneath) > 1 and 2 * len(beneath) >= sum(map(bool, found)):
        return beneath
    return {row for row in beneath if not texts[row][0] and texts[row - 1][0]}


def amounts(texts: Sequence[Sequence[str]], header_rows: int = 0) -> list[list[Amount]]:
    """The value and the unit of each cell."""
    numbers = [[written(text) for text in row] for row in texts]
    body = numbers[header_rows:]
    table = _points(number for row in body for number in row if number)
    estimates = {header_rows + row for row in _estimate_rows(body, texts[header_rows:])}
    found = [[Amount()] * len(row) for row in texts]
    for column in range(len(texts[0]) if texts else 0):
        own = [number for row in body if (number := row[column])]
        point, plain = _point(own, table), not all(number.bracketed for number in own)
        for row, line in enumerate(numbers):
            if number := line[column]:
                minus = plain and row >= header_rows and row not in estimates
                found[row][column] = Amount(_value(number, point, minus), number.amount.unit)
    return found


def _value(number: Written, point: str | None, minus: bool) -> Value | None:
    if number.bracketed and (not minus or number.figures[:1] in "+-"):
        return None
    if len(number.choices) > 1 and point:
        choice = number.choices[point == ","]
    elif number.bracketed and number.choices and (len(number.choices) == 1 or "," not in number.figures):
        choice = number.choices[0]
    else:
        return number.amount.value
    return as_number(-choice if number.bracketed else choice)
