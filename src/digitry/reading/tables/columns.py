"""What is known of a column: what the user says of it, and the form that its own cells share."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from digitry.errors import DigitryError
from digitry.reading.patterns import Expectation
from digitry.reading.tables.drafts import Entry
from digitry.reading.tables.values import written

FEWEST, MOST = 3, 0.7
"""A form is a column's own if at least so many of its numbers have it, and this share of them."""
FEWEST_FOR_WIDTH, NEARLY_ALL = 8, 0.9
"""The same for the count of the digits before the point, which varies more freely."""
LOOK_ALIKES = "IlOoSi|"
PLAUSIBLE = 0.3
"""A less likely reading has no say in its column's form."""
_LIMIT = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
_SPELT = re.compile(
    rf"(?P<name>[^=@]*)(?:=(?P<pattern>[^@]+))?(?:@\s*(?P<minimum>{_LIMIT})?\s*\.\.\s*(?P<maximum>{_LIMIT})?\s*)?"
)
_PLAIN = re.compile(
    r"[-+]?(?P<whole>(?:\d{1,3}(?=([.,])\d{3}\2?)(?:\2\d{3})+(?=[.,]\d)|\d{1,3}(?:,\d{3})+|\d*))(?P<rest>.*)"
)


@dataclass(frozen=True)
class Column:
    """A column as the user knows it. What it is told replaces what all the numbers are told."""

    name: str = ""
    pattern: str | None = None
    decimals: int | None = None
    minimum: float | None = None
    maximum: float | None = None

    @classmethod
    def of(cls, column: "Column | str") -> "Column":
        """From `NAME[=PATTERN][@MIN..MAX]`. Either end of the range may be left out."""
        if isinstance(column, Column):
            return column
        if not isinstance(column, str) or (match := _SPELT.fullmatch(column)) is None:
            raise DigitryError(f"column {column!r}: give NAME[=PATTERN][@MIN..MAX], as in 'rain=*.#@0..200'")
        low, high = (None if match[end] is None else float(match[end]) for end in ("minimum", "maximum"))
        return cls(match["name"].strip(), match["pattern"], None, low, high)

    def expectation(self, general: Expectation) -> Expectation:
        own = {name: getattr(self, name) for name in ("pattern", "decimals", "minimum", "maximum")}
        try:
            return replace(general, **{name: value for name, value in own.items() if value is not None})
        except DigitryError as error:
            raise DigitryError(f"column {self.name!r}: {error}") from error


def figures(entry: Entry) -> str:
    """Its number's text, with no unit and no brackets. Empty if it is no number."""
    number = written(entry.text)
    return number.figures if number else ""


def expect(entry: Entry, expectation: Expectation, numbers_only: bool) -> Entry:
    """The cell as the user expects it, or else unsure. Words pass, unless `numbers_only`."""
    own = figures(entry)
    if not own and (
        not entry.ink or (entry.sure and not (numbers_only and any(map(str.isalnum, entry.text))))
    ):
        return entry
    number = written(entry.text)
    sign = "-" * bool(number and number.bracketed and expectation.pattern is None)
    accepted = expectation.accept(sign + own)
    if accepted is not None and (entry.sure or entry.exact):
        return replace(entry, text=entry.text.replace(own, accepted.removeprefix(sign)))
    found = None if entry.sure or not entry.decode else entry.decode(expectation)
    if found is None:
        found = replace(entry)
        found.doubt()
    return found


def form_of(text: str) -> tuple[str, str]:
    """The pattern of a number's whole part, and of the rest, where a comma counts as a point.

    >>> [form_of(text) for text in ("-45.7", "1,234.50", "12,345", "08:45", ",5")]
    [('##', '.#'), ('#,###', '.##'), ('##,###', ''), ('##', ':##'), ('', '.#')]
    """
    match = _PLAIN.fullmatch(text)
    assert match is not None
    return re.sub(r"\d", "#", match["whole"]), re.sub(r"\d", "#", match["rest"]).replace(",", ".")


@dataclass(frozen=True)
class Form:
    """What a column's numbers share: all after the whole part, and perhaps the whole part's width."""

    rest: str
    whole: str | None
    grouped: bool
    signed: bool
    points: str
    """The decimal marks that it uses. Handwriting hardly tells them apart."""

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Form | None":
        forms = [form_of(text) for text in texts]
        [(rest, count)] = Counter(rest for _, rest in forms).most_common(1) or [("", 0)]
        if count < max(FEWEST, MOST * len(forms)):
            return None
        wholes = Counter(whole for whole, own in forms if own == rest)
        [(whole, alike)] = wholes.most_common(1)
        fixed = alike >= max(FEWEST_FOR_WIDTH, NEARLY_ALL * count)
        grouped = any(own.strip("#") for own in wholes)
        points = {
            text[-len(rest)]
            for text, own in zip(texts, forms, strict=True)
            if own[1] == rest and rest[:1] == "."
        }
        signed = any(text[0] == "-" for text in texts)
        return cls(rest, whole if fixed else None, grouped, signed, "".join(sorted(points)) or ".")

    def fits(self, text: str) -> bool:
        whole, rest = form_of(text)
        return rest == self.rest and self.whole in (None, whole)

    @property
    def expectations(self) -> list[Expectation]:
        whole = self.whole if self.whole is not None else "*,?*,?*" if self.grouped else "*"
        return [
            Expectation("-?" * self.signed + whole + self.rest.replace(".", point)) for point in self.points
        ]


def taught(entries: Sequence[Entry]) -> list[Entry]:
    """A column's cells, with the doubtful ones decoded under its form, and those that break it unsure.

    Numbers with different units have different forms, as where rows of counts and of percentages alternate.
    """
    numbers = [written(entry.text) for entry in entries]
    units = [number and number.amount.unit for number in numbers]
    voters: dict[str | None, list[str]] = {}
    for entry, number in zip(entries, numbers, strict=True):
        if number and entry.confidence >= PLAUSIBLE:
            voters.setdefault(number.amount.unit, []).append(number.figures)
    forms = {unit: Form.of(texts) for unit, texts in voters.items()}
    mostly_numbers = sum(map(bool, numbers)) >= MOST * sum(entry.ink for entry in entries)
    doubles = sum(not entry.exact and _is_several(entry.text) for entry in entries)
    if sum(map(bool, numbers)) + doubles >= max(FEWEST, sum(entry.ink for entry in entries) / 3):
        entries = [
            entry if number else _checked(entry) for entry, number in zip(entries, numbers, strict=True)
        ]
    return [
        _under(entry, form) if (form := forms.get(unit or None)) and (number or mostly_numbers) else entry
        for entry, number, unit in zip(entries, numbers, units, strict=True)
    ]


def _is_several(text: str) -> bool:
    parts = text.split()
    return len(parts) > 1 and all(written(part) and part[0] != "(" for part in parts)


def _checked(entry: Entry) -> Entry:
    """Among single numbers, a cell of several may be two cells, and digits with letters may be misread."""
    parts = entry.text.split()
    mixed = (
        len(parts) == 1
        and 2 * sum(own.isdigit() or own in LOOK_ALIKES for own in entry.text) > len(entry.text)
        and not entry.exact
    )
    if _is_several(entry.text) or mixed:
        entry = replace(entry)
        entry.doubt()
    return entry


def _may_be_figures(entry: Entry) -> bool:
    """A search under a form is slow, and finds no number where the reader has seen none."""
    return not entry.sure and bool(not entry.readings or entry.readings())


def _under(entry: Entry, form: Form) -> Entry:
    own = figures(entry)
    if entry.exact or not entry.ink or (entry.sure and (not own or form.fits(own))):
        return entry
    readings = map(entry.decode, form.expectations) if entry.decode and _may_be_figures(entry) else ()
    found = max(filter(None, readings), key=lambda reading: reading.confidence, default=None)
    if found and figures(found) == own:
        return max(entry, found, key=lambda reading: reading.confidence)
    if found is None and own and form.fits(own):
        return entry
    # A reading that only the column's form brings about is a good guess, and no more.
    found = replace(found or entry)
    found.doubt()
    return found
