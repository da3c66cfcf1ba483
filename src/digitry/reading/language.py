"""How likely a word is in the languages that a word reader has learnt: a model of character n-grams.

A letter's probability is that after the longest run before it that the word lists have, less a fixed factor
for each letter by which that run falls short (Brants et al., 2007). Case and digits are judged apart from
that.
"""

import math
import re
import zlib
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from digitry.errors import DigitryError

ORDER = 5
MOST_GRAMS = 230_000
"""The commonest are kept, at five bytes each."""
MOST_WORDS = 100_000
"""Of one list."""
STEP = 0.05
"""Costs are negative natural logarithms, and are stored in steps of this."""
BACK_OFF, UNSEEN = 0.9, 9.0
ANY_LETTER, CODE = 3.0, 4.0
"""A name or a code costs the second, and the first for each letter. An odd word is half taken for one."""
USUAL_LETTER = 2.0
"""Taken off for each letter, so that a word gains nothing by losing one."""
ODD_CASE, DIGIT_BESIDE_LETTER = 3.5, 2.0

_NO_KEYS, _NO_COSTS = np.zeros(0, np.uint32), np.zeros(0, np.uint8)
_RUNS = re.compile(r"[^\W\d_]+")
_CHANGES = re.compile(r"(?<=[^\W\d_])\d|(?<=\d)[^\W\d_]")


class Language:
    """`keys` are the sorted checksums of n-grams, if any, and `costs` those of their last letters."""

    def __init__(self, keys: np.ndarray = _NO_KEYS, costs: np.ndarray = _NO_COSTS) -> None:
        if keys.dtype != np.uint32 or costs.dtype != np.uint8 or keys.ndim != 1 or keys.shape != costs.shape:
            raise DigitryError("its model of language is damaged")
        self.keys, self.costs = keys, costs
        self.cost, self._letter = lru_cache(8192)(self._cost), lru_cache(16384)(self._last_letter)

    def __reduce__(self) -> tuple[type, tuple[np.ndarray, np.ndarray]]:
        return Language, (self.keys, self.costs)

    @classmethod
    def learn(cls, word_lists: Sequence[Iterable[str]]) -> "Language":
        """From lists of words. The first counts as much as all the others together."""
        counts: dict[str, float] = {}
        for number, words in enumerate(word_lists):
            marked = [f"^{word}$" for word in sorted({word.lower() for word in words if word.isalpha()})]
            marked = marked[:: len(marked) // MOST_WORDS + 1]
            # A list has each word once, but in a text the short ones are the commonest.
            weights = np.array([len(word) ** -3.0 for word in marked])
            weights /= weights.sum() * (len(word_lists) - 1 if number else 1)
            for word, weight in zip(marked, weights.tolist(), strict=True):
                for gram in (gram for place in range(1, len(word)) for gram in _grams(word, place)):
                    counts[gram] = counts.get(gram, 0.0) + weight
        totals: dict[str, float] = {}
        for gram, share in counts.items():
            totals[gram[:-1]] = totals.get(gram[:-1], 0.0) + share
        kept = sorted(counts, key=lambda gram: (-counts[gram], gram))[:MOST_GRAMS]
        costs = np.array([math.log(totals[gram[:-1]] / counts[gram]) / STEP for gram in kept])
        keys, places = np.unique(np.array(list(map(_key, kept)), np.uint32), return_index=True)
        return cls(keys, costs[places].round().clip(0, 255).astype(np.uint8))

    def tensors(self) -> dict[str, np.ndarray]:
        return {"language.keys": self.keys, "language.costs": self.costs} if len(self.keys) else {}

    @classmethod
    def taken_from(cls, tensors: dict[str, np.ndarray]) -> "Language":
        """Remove a language's `tensors()` from those of a model."""
        return cls(tensors.pop("language.keys", _NO_KEYS), tensors.pop("language.costs", _NO_COSTS))

    def _cost(self, word: str) -> float:
        """How much less likely a word is than a usual one, as a logarithm."""
        cost = DIGIT_BESIDE_LETTER * len(_CHANGES.findall(word))
        for run in _RUNS.findall(word):
            cost += ODD_CASE * (run not in (run.lower(), run.upper(), run.capitalize()))
            spelling = self._spelling(run.lower())
            cost += min(spelling, (spelling + CODE + ANY_LETTER * len(run)) / 2) - USUAL_LETTER * (
                len(run) + 1
            )
        return cost

    def _spelling(self, letters: str) -> float:
        if not len(self.keys):
            return USUAL_LETTER * (len(letters) + 1)
        word = f"^{letters}$"
        return sum([self._letter(word[max(end - ORDER, 0) : end]) for end in range(2, len(word) + 1)])

    def _last_letter(self, run: str) -> float:
        keys = self.keys.data  # For a single key, NumPy's search is the slower one.
        for short in range(len(run)):
            key = _key(run[short:])
            if (place := bisect_left(keys, key)) < len(keys) and keys[place] == key:
                return int(self.costs[place]) * STEP + short * BACK_OFF
        return UNSEEN


def _grams(word: str, place: int) -> list[str]:
    """The runs that end at `place`, the longest first."""
    return [word[start : place + 1] for start in range(max(place + 1 - ORDER, 0), place + 1)]


def _key(gram: str) -> int:
    return zlib.crc32(gram.encode())
