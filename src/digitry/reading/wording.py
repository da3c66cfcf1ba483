"""From a word reader's frames to the lines of text that they may spell, weighed by the language."""

import math
from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np

from digitry.engine.beam import Text, likeliest_texts
from digitry.imaging.lines import BREAK
from digitry.reading.frames import Layout
from digitry.reading.spelling import Spelling

BEAM, FAINTEST = 12, 1e-3
PLAIN_SPACE = 0.8
"""A space that is this likely parts a line."""
CHOICES, LEAST_CHOICE = 4, 3e-3
"""Each part offers this many texts to the vote, of those that are this likely beside its best."""
LANGUAGE = 0.4
"""The weight of the language's logarithms beside the network's, which has learnt a little of it too."""
SPACING = 0.6
"""Its further weight on whether a doubtful space is there, which the look of tight type says little about."""

Cost = Callable[[str], float]


def wordings_of(chances: np.ndarray, layout: Layout, cost: Cost) -> list[dict[str, Spelling]]:
    """For each view, its likeliest texts. `cost` is that of a word in the language.

    Each part between two plain spaces is spelt by itself, so that a long line leaves room for its every
    doubt.
    """
    views, frames, classes = chances.shape
    owners, edges = np.nonzero(np.diff(chances[..., -1] < PLAIN_SPACE, prepend=False, append=False))
    spans = (owners * frames + edges).reshape(-1, 2).tolist()
    found = likeliest_texts(chances.reshape(-1, classes), spans, layout.characters, BEAM, FAINTEST, runs=2)
    parts: list[list[list[Text]]] = [[] for _ in range(views)]
    for (first, last), texts in zip(spans, found, strict=True):
        view, start = divmod(first, frames)
        parts[view].append(_choices(texts, start, min(start + last - first, frames - 1), cost))
    return list(map(_lines, parts))


def _choices(texts: Sequence[Text], start: int, end: int, cost: Cost) -> list[Text]:
    """The likeliest of a part's texts, each with the one space that follows it, which is at `end`."""
    if texts[1:]:
        weights = [chance * _odds(text, cost) for text, chance, _ in texts]
        scale, least = sum([chance for _, chance, _ in texts]) / sum(weights), LEAST_CHOICE * max(weights)
        ranked = sorted(zip(weights, texts, strict=True), reverse=True)[:CHOICES]
        texts = [(text, scale * weight, frames) for weight, (text, _, frames) in ranked if weight >= least]
    choices = []
    for text, chance, frames in texts:
        if bare := text.strip(BREAK):
            frames = frames[text.index(bare) :][: len(bare)]
            choices.append((bare + BREAK, chance, (*[start + frame for frame in frames], end)))
        else:
            choices.append(("", chance, ()))
    return choices or [("", 0.0, ())]


def _odds(text: str, cost: Cost) -> float:
    own = cost(text)
    spaces = own - cost(text.replace(BREAK, "")) if BREAK in text else 0.0
    return math.exp(-LANGUAGE * own - SPACING * spaces)


def _lines(parts: Sequence[Sequence[Text]]) -> dict[str, Spelling]:
    """The line of each part's best text, and those that differ from it in one part."""
    best = [own[0] for own in parts]
    spellings: dict[str, Spelling] = {}
    others = ([*best[:n], other, *best[n + 1 :]] for n, own in enumerate(parts) for other in own[1:])
    for line in (best, *others):
        texts, chances, frames = zip(("", 1.0, ()), *line, strict=True)
        spellings.setdefault("".join(texts)[:-1], Spelling(math.prod(chances), (*chain(*frames),)[:-1]))
    return spellings
