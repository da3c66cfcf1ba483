"""From the words that the detector sees at every size to the phrases that are read: each once, and joined."""

import math
from collections.abc import Callable

import numpy as np

from digitry.reading.spots import MAYBE_NUMERIC, Pairs, Spot, joined, pairs

SPACE, NUMBER_SPACE = 0.8, 1.6
"""Words that are less than this many heights apart are read together. The second is for digits, since
a display's 1 leaves most of its place empty, and so does a point in wide print."""
RULE_STEP = 0.4
"""A gap is searched for a rule at points up to this many heights apart."""
LONGEST = 14
"""In heights. On a curled page, a longer phrase would leave its straight box."""
IN_LINE, ALIKE = 0.35, 0.6
"""Two words of a line are less than the first apart up or down, in heights, and of heights this alike."""
SAME_SIZE, DECIMALS_SPACE = 0.8, 0.3
"""On a display, digits whose heights are less alike than the first belong together only if that close."""
LIKELY, OVERLAP = 0.95, 0.3
"""A spot with a lower score joins one of another kind only if they overlap by this many heights."""
CERTAIN = 0.98
"""The score from which a word overrules those that lie within it, or around it."""
COVERED = 0.7
"""A word that has this share of its length under better ones is the same word again."""


def distinct(spots: list[Spot]) -> list[Spot]:
    """Drop each word that is mostly covered by a better one, as when two copies have both found it."""
    if len(spots) < 2:
        return spots
    near = pairs(spots, SPACE)
    lengths, heights, scores = (np.array([spot[field] for spot in spots]) for field in (2, 3, 4))
    overlap = (-near.gap * np.maximum(heights[near.first], heights[near.second])).clip(
        0, lengths[near.second]
    )
    in_line = (near.drop < IN_LINE) & (near.ratio > ALIKE)
    # From close by, a stroke of a large word is like a small one. From afar, so is a whole paragraph.
    nested = (near.ratio < ALIKE) & (near.drop < 0.5) & (overlap >= COVERED * lengths[near.second])
    nested &= heights[near.first] > heights[near.second]
    large, small = near.first[nested], near.second[nested]
    gone = np.bincount(large, scores[small] > np.maximum(scores[large], CERTAIN), len(spots)) > 1
    stroke = np.zeros(len(spots), bool)
    stroke[small[(scores[large] > np.maximum(scores[small], CERTAIN)) & ~gone[large]]] = True
    # But a stroke does not go on in line outside the large word.
    for own, other in (near.first, near.second), (near.second, near.first):
        outside = ~stroke[other] & (scores[other] > LIKELY) & (scores[own] > CERTAIN)
        stroke[own[in_line & outside & (near.gap < SPACE)]] = False
    gone |= stroke
    merit, covered = lengths * scores**4, np.zeros(len(spots))
    first_wins = merit[near.first] > merit[near.second]
    winners, losers = np.where(first_wins, [near.first, near.second], [near.second, near.first])
    links = np.flatnonzero(in_line & (overlap > 0))
    for link in links[np.argsort(-merit[winners[links]])].tolist():  # Only a word that stays covers another.
        if not gone[winners[link]]:
            covered[losers[link]] += overlap[link]
            gone[losers[link]] |= covered[losers[link]] >= COVERED * lengths[losers[link]]
    return [spot for spot, own in zip(spots, gone.tolist(), strict=True) if not own]


def _reach(spots: list[Spot], near: Pairs, tabular: bool) -> np.ndarray:
    """For each pair, the gap below which the two are read together."""
    kinds = np.array([(spot.score, spot.numeric, spot.displayed) for spot in spots]).T
    scores, numeric, displayed = kinds[:, [near.first, near.second]]
    on_display, maybe = (displayed > 0.5).sum(axis=0), (numeric >= MAYBE_NUMERIC).sum(axis=0)
    return np.select(
        [
            (on_display == 1) & (scores < LIKELY).any(axis=0),
            (on_display == 1) | (maybe == 1),
            (on_display == 2) & (near.ratio < SAME_SIZE),
            (on_display == 2) | ((numeric > 0.5).all(axis=0) & (not tabular)),
        ],
        [-OVERLAP, 0, DECIMALS_SPACE, NUMBER_SPACE],
        SPACE,
    )


def join_phrases(
    spots: list[Spot], ruled: Callable[[Spot, complex], bool], tabular: bool = False
) -> list[Spot]:
    """Join neighbours of one kind, the closest first. `ruled` says if a rule crosses a line at a point.

    On a `tabular` page, a wide gap between digits is more likely to be that between two columns.
    """
    if len(spots) < 2:
        return spots
    near = pairs(spots, NUMBER_SPACE)
    links = np.flatnonzero(
        (near.gap < _reach(spots, near, tabular)) & (near.drop < IN_LINE) & (near.ratio > ALIKE)
    )
    members = [[spot] for spot in spots]
    owner = list(range(len(spots)))

    def root(number: int) -> int:
        while owner[number] != number:
            number = owner[number]
        return number

    for link in links[np.argsort(near.gap[links])].tolist():
        spot, gap = spots[near.first[link]], near.gap[link]
        one, other = root(near.first[link]), root(near.second[link])
        length = sum(own.length for own in members[one] + members[other])
        if one == other or (gap >= 0 and length >= LONGEST * spot.height):
            continue
        way, steps = spot.direction * (1 if near.ahead[link] else -1), math.ceil(gap / RULE_STEP)
        between = (spot.length / 2 + gap * spot.height * (step + 0.5) / steps for step in range(steps))
        if not any(ruled(spot, spot.centre + way * distance) for distance in between):
            members[one], owner[other] = members[one] + members[other], one
    return [joined(members[number]) for number in range(len(spots)) if owner[number] == number]
