"""Whether a PDF's text says what its page shows. A font can name the wrong characters, and look right."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from digitry.imaging.pdf_text import Typeset
from digitry.reading.pipeline import Pipeline
from digitry.reading.rectify import cut_patch
from digitry.reading.spots import Spot

FIRST, SAMPLE = 2, 10
"""So many words are read. The rest of the sample is, only if one of the first is at odds with its text."""
LENGTHS = range(3, 12)
ALIKE = 0.55
"""A misread word still has this share of its characters right."""
LAST_LATIN = "\u024f"


def is_garbled(page: Typeset, words: Sequence[int], pipeline: Pipeline) -> bool:
    """Judged by a sample of `words`: of those with digits, and of the others."""
    fit = [
        word
        for word in words
        if len(page.texts[word]) in LENGTHS and page.corners[word, 0] != page.corners[word, 1]
    ]
    kinds = ([word for word in fit if page.texts[word][-1].isdigit() == numeric] for numeric in (True, False))
    samples = [own[len(own) // (2 * SAMPLE) :: len(own) // SAMPLE + 1] for own in kinds]
    if not any(_at_odds(page, [word for sample in samples for word in sample[:FIRST]], pipeline)):
        return False
    verdicts = (_at_odds(page, sample, pipeline) for sample in samples)
    return any(sum(own) > max(len(own) / 2, 1) for own in verdicts)


def _at_odds(page: Typeset, words: Sequence[int], pipeline: Pipeline) -> list[bool]:
    """For each word that is plainly read, whether its text is another. Other scripts can only be misread."""
    corners = (page.corners[list(words)] * page.zoom).tolist()
    numeric = [float(page.texts[word][-1].isdigit()) for word in words]  # Which reader is to look first.
    spots = [
        Spot((a + c) / 2, (b - a) / abs(b - a), abs(b - a), abs(d - a), 1, kind, 0, 0)
        for (a, b, c, d), kind in zip(corners, numeric, strict=True)
    ]
    lines = pipeline.lines([cut_patch([page.proof], spot, -0.2, -0.2) for spot in spots], words=True)
    verdicts = []
    for word, line in zip(words, lines, strict=True):
        text, seen = page.texts[word], pipeline.decoder.decode(line)
        plain = len(seen) == 1 and seen[0].confidence > 0.5 and len(seen[0].text) in LENGTHS
        if plain and (max(text) <= LAST_LATIN or seen[0].number):
            verdicts.append(SequenceMatcher(None, seen[0].text.casefold(), text.casefold()).ratio() < ALIKE)
    return verdicts
