"""What is usual in a column, as odds: its forms, and the digits in each place, such as a leading 1.

Among the readings of a doubtful cell, the likeliest by Bayes' rule becomes its guess. It stays unsure.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from digitry.reading.tables.columns import FEWEST, MOST, figures
from digitry.reading.tables.drafts import Entry

NEW_FORM, NEW_DIGIT = 0.1, 0.5
"""What each form and each digit counts before any is seen, as in Laplace's smoothing."""
LEAST_VOTE = 0.03
"""Of the present reading, which the column's form may have found beyond the likeliest few."""


def guessed(entries: Sequence[Entry]) -> list[Entry]:
    texts, counts = list(map(figures, entries)), defaultdict[object, float](float)
    for entry, text in zip(entries, texts, strict=True):
        for trait in _traits(text) if text else ():
            counts[trait] += entry.confidence
    forms = [count for trait, count in counts.items() if isinstance(trait, str)]
    if sum(map(bool, texts)) <= FEWEST or max(forms) < MOST * sum(forms):
        return list(entries)
    # Where the cells are bare numbers, a stray mark or letter in a very doubtful one is a misreading.
    plain = [text == entry.text != "" for entry, text in zip(entries, texts, strict=True) if entry.ink]
    bare = sum(plain) >= MOST * len(plain)

    def guess(entry: Entry, text: str) -> Entry:
        marred = bare and entry.confidence <= 0.5 and any(map(str.isdigit, entry.text))
        if entry.sure or not entry.readings or (text != entry.text and not marred):
            return entry
        own, votes = set(_traits(text)), entry.readings()
        votes = {reading: vote for reading, vote in votes.items() if text or vote > LEAST_VOTE}
        if text:
            votes[text] = max(votes.get(text, 0), LEAST_VOTE)

        def odds(reading: str) -> float:
            alike, *digits = (
                max(counts[trait] - entry.confidence * (trait in own), 0) for trait in _traits(reading)
            )
            shares = ((count + NEW_DIGIT) / (alike / 10 + NEW_DIGIT) for count in digits)
            return votes[reading] * (alike + NEW_FORM) * math.prod(shares)

        best = max(votes, key=odds, default=entry.text)
        if best == entry.text:
            return entry
        return replace(entry, text=best, confidence=min(votes[best], entry.confidence))

    return list(map(guess, entries, texts))


def _traits(text: str) -> Iterator[object]:
    """Its form, and then each digit with its place in that form."""
    yield (form := re.sub(r"\d", "#", text).replace(",", "."))
    yield from ((form, place, digit) for place, digit in enumerate(text) if digit.isdecimal())
