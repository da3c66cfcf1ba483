"""From the text of a number to its value."""

import re
from decimal import Decimal

Value = int | float

_SIGNED = re.compile(r"(?P<before>[-+]?)(?P<body>[\d.,]+)(?P<after>-?)")
# Thousands, or the lakhs and crores of India, with either mark between the groups.
_GROUPED = r"(?!0)(\d{{1,3}}({0}\d{{3}})+|\d{{1,2}}({0}\d\d)+{0}\d{{3}})"
_FORMS = [
    (re.compile(rf"(\d*|{_GROUPED.format(re.escape(group))})({re.escape(point)}\d+)?"), group, point)
    for group, point in (",.", ".,")
]


def possible_values(text: str) -> list[Decimal]:
    """Every value that `text` can stand for: with a decimal point, and then with a decimal comma."""
    match = _SIGNED.fullmatch(text)
    if match is None or (match["before"] and match["after"]):
        return []
    sign, body = match["before"] + match["after"], match["body"]
    plain = (
        body.replace(group, "").replace(point, ".") for form, group, point in _FORMS if form.fullmatch(body)
    )
    return list(dict.fromkeys(Decimal(sign + number) for number in plain))


def value_of(text: str) -> Value | None:
    """The value of `text`, if it has just one. A lone point is a decimal point, so 1.234 has; 1,234 has two.

    >>> [value_of(text) for text in ("007", "-7,2", "1.234,50", "1,234", "08:45")]
    [7, -7.2, 1234.5, None, None]
    """
    values = possible_values(text)
    if not values or (len(values) > 1 and "," in text):
        return None
    return as_number(values[0])


def as_number(value: Decimal) -> Value:
    """An int, unless it is written with decimals."""
    return int(value) if value.as_tuple().exponent == 0 else float(value)
