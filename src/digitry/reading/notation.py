"""How numbers are written: from a word as it stands to its text, its value and its unit."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from digitry.imaging.lines import ALIKE, LETTERS, RAISED, SIGNS, UNREAD

Value = int | float

CURRENCIES = frozenset("""
    $ € £ ¥ ₹ ₽ ₩ ¢ US$ A$ C$ R$ S$ HK$ NZ$ RM Rs Rs. Rp kr kr. Kr Fr. zł Kč USD EUR GBP JPY CHF CNY INR CAD
    AUD MYR SGD SEK NOK DKK PLN BRL
""".split())  # fmt: skip  # noqa: SIM905
UNITS = CURRENCIES | frozenset("""
    % ‰ ° °C °F ′ ″ K k M bn mm cm m km µm nm ft mi yd m² m³ cm² cm³ km² ha mg g kg Kg KG t lb lbs oz µg ml mL
    ML cl dl l L gal s ms sec min h hr hrs V mV kV A mA Ah mAh W kW MW Wh kWh KWH KWh MWh GWh VA kVA kVAh
    kvarh J kJ MJ cal kcal N kN Nm Pa hPa kPa MPa bar mbar psi mmHg Hz kHz MHz GHz dB Ω kΩ rpm bpm mph km/h
    m/s m³/h l/min mg/dL mg/dl mg/L mmol/L mmol/l ppm ppb pcs kB KB MB GB TB px
""".split())  # fmt: skip  # noqa: SIM905
_ENDINGS = frozenset(["st", "nd", "rd", "th", "am", "pm", "AM", "PM", "x", "X", "×", "h"])
"""These belong with a number, and are no unit."""
LARGEST_EXPONENT = 300

_LOWER = str.maketrans(RAISED, "0123456789-")
_PRIMES = str.maketrans("'\"", "′″")
_TYPED = str.maketrans(ALIKE)
_DECIMAL = r"\d+(?:[.,]\d+)?"
_SIGN = re.escape(SIGNS)


@lru_cache(maxsize=16)
def _grammar(figures: str) -> re.Pattern[str]:
    """What may stand before a number, the number, and what may follow it."""
    digit = rf"[\d{re.escape(figures)}]"
    return re.compile(
        rf"""
        (?P<before>(?:(?!{digit})[^{RAISED}])*?)
        (?P<bound>[<>≤≥±~]?)(?P<sign>[-+]?)(?P<symbol>[$€£¥]?)(?P<open>\(?)(?P<symbol2>[$€£¥]?)(?P<sign2>[-+]?)
        (?:
            (?P<mixed>\d*)(?P<above>[{RAISED[:10]}]+)/(?P<below>\d+)
          | (?P<exponent>(?:\d+[.,]\d+|\d)[Ee][-+]?\d{{1,3}}|\d+[Ee][-+]\d{{1,3}})(?![\w{LETTERS}])
          | (?P<base>(?:{_DECIMAL}[×x])?10|[\d.,]*\d)[.,]?(?P<power>⁻?[{RAISED[:10]}]+)
          | (?P<lap>\d+'\d\d"\d+)
          | (?P<compound>\d+°{_DECIMAL}(?:'(?:{_DECIMAL}"?)?)?
              | \d+'(?!\d\d\d){_DECIMAL}"?|{_DECIMAL}±{_DECIMAL})
          | (?P<plain>(?:(?<![\w{LETTERS}])[.,])?{digit}
              (?:[{_SIGN}'{UNREAD}]*{digit})*(?:(?<=[.,]\d\d)-(?!.))?)
        )
        (?P<inside>%?)(?P<close>\)?)(?P<after>(?:(?!{digit}).)*)
        """,
        re.VERBOSE,
    )


class Notation(NamedTuple):
    """A number. `text` holds every mark that bears on its value, which is given only if it is unambiguous."""

    text: str
    value: Value | None
    unit: str | None = None
    label: str | None = None
    """A word that is written against it, as in No.12."""
    doubtful: bool = False
    """Whether something stands in or against it that may change it."""


@lru_cache(maxsize=4096)
def parse(written: str, figures: str = "") -> Notation | None:
    """The number that a word is, or None. `figures` are further characters that count as digits.

    >>> parse("$(1,307.25)")[:3], parse("12³/4")[:2], parse("A45")
    (('(1,307.25)', -1307.25, '$'), ('12+3/4', 12.75), None)
    """
    parts = _grammar(figures).fullmatch(written.translate(_TYPED))
    if parts is None:
        return None
    before, after = parts["before"].lstrip("([\"',:"), parts["after"].rstrip(".,:;!?-=/)]")
    unit = parts["symbol"] or parts["symbol2"] or parts["inside"] or None
    if before + (unit or "") in CURRENCIES:
        before, unit = "", before + (unit or "")
    doubtful = UNREAD in parts[0] or LETTERS in parts[0]
    if before == LETTERS and len(parts["plain"] or "...") < 3:  # an error code; an amount may have a currency
        return None
    if (
        before
        and not doubtful
        and any(map(str.isalpha, before))
        and before[-1] not in ".:=#º"
        and (before not in "xX" or parts["sign"])
    ):
        return None
    if (ending := after.translate(_PRIMES)) in UNITS and not unit:
        unit = ending
    elif after and after not in _ENDINGS:
        doubtful = True
    body = parts["sign2"] + _body(parts, unit in CURRENCIES)
    if parts["open"] and parts["close"]:
        body = f"({body})"
    elif _is_amount(body, unit):  # its other bracket may have been lost
        doubtful |= bool(parts["open"] or parts["close"])
    text = parts["bound"] + parts["sign"] + body
    value = (
        None
        if figures or (text[0] == "(" and not parts["sign2"] and not _is_amount(body[1:-1], unit))
        else value_of(text)
    )
    if parts["above"] and not parts["mixed"] and not figures:  # ¾ has a value, where 3/4 may be a date
        value = value_of(text.replace(body, f"0+{body}"))
    return Notation(text, value, unit, before if any(map(str.isalpha, before)) else None, doubtful)


def _body(parts: re.Match[str], money: bool) -> str:
    if parts["above"]:
        return (
            f"{parts['mixed']}{'+' * bool(parts['mixed'])}{parts['above'].translate(_LOWER)}/{parts['below']}"
        )
    if parts["power"]:
        base, power = parts["base"].replace("x", "×"), parts["power"].translate(_LOWER)
        cents = len(power) == 2 and power.isdecimal() and (money or parts.end("base") < parts.start("power"))
        return f"{base}{'.' if cents else '^'}{power}"
    if parts["lap"]:
        return parts["lap"].replace("'", ":").replace('"', ".")
    return (
        parts["exponent"]
        or (parts["compound"] or "").translate(_PRIMES)
        or parts["plain"].replace(UNREAD, "?")
    )


def _is_amount(body: str, unit: str | None) -> bool:
    """Whether brackets would mean a minus, as in accounts. Around 402 they may hold a note or a count."""
    return unit in CURRENCIES or (unit is None and bool(re.search(r"\d[.,]\d\d$|\d,\d{3}", body)))


_SIGNED = re.compile(r"(?P<before>[-+]?)(?P<body>[\d.,']+)(?P<after>-?)")
_SCALED = re.compile(
    rf"(?:(?P<mantissa>[-+]?{_DECIMAL})(?:[Ee]|×10\^)|(?P<sign>[-+]?)10\^)(?P<exponent>[-+]?\d+)"
)
_MIXED = re.compile(r"(?P<sign>[-+]?)(?P<whole>\d+)\+(?P<above>\d+)/(?P<below>0*[1-9]\d*)")
# Thousands, or the lakhs and crores of India, with any of the marks between the groups.
_GROUPED = r"(?!0)(\d{{1,3}}({0}\d{{3}})+|\d{{1,2}}({0}\d\d)+{0}\d{{3}})"
_FORMS = [
    (re.compile(rf"(\d*|{_GROUPED.format(re.escape(group))})({re.escape(point)}\d+)?"), group, point)
    for group, point in (",.", ".,", "'.")
]


def possible_values(text: str) -> list[Decimal]:
    """Every value that `text` can stand for: with a decimal point, and then with a decimal comma."""
    if text.startswith("(") and text.endswith(")"):
        return [-abs(value) for value in possible_values(text[1:-1]) if "+" not in text[1]]
    if scaled := _SCALED.fullmatch(text):
        mantissa, exponent = (
            (scaled["mantissa"] or f"{scaled['sign']}1").replace(",", "."),
            int(scaled["exponent"]),
        )
        return (
            [Decimal(f"{Decimal(mantissa).scaleb(exponent):f}")] if abs(exponent) <= LARGEST_EXPONENT else []
        )
    if mixed := _MIXED.fullmatch(text):
        value = Decimal(mixed["whole"]) + Decimal(mixed["above"]) / Decimal(mixed["below"])
        return [-value if mixed["sign"] == "-" else value]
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

    >>> [value_of(text) for text in ("007", "-7,2", "1.234,50", "2.5×10^4", "1,234", "08:45")]
    [7, -7.2, 1234.5, 25000, None, None]
    """
    values = possible_values(text)
    if not values or (len(values) > 1 and "," in text):
        return None
    return as_number(values[0])


def as_number(value: Decimal) -> Value:
    """An int, unless it is written with decimals."""
    return int(value) if value.as_tuple().exponent == 0 else float(value)


def for_scripts(text: str, value: Value | None) -> str:
    """A number as plain output gives it: brackets, exponents and fractions as their decimal value.

    >>> for_scripts("(482.60)", -482.6), for_scripts("4.7e-05", 4.7e-05), for_scripts("1,234.50", 1234.5)
    ('-482.60', '0.000047', '1,234.50')
    """
    if value is None or _SIGNED.fullmatch(text):
        return text
    own = (f"{own:f}" for own in possible_values(text) if as_number(own) == value)
    return next(own, f"{Decimal(str(value)):f}")
