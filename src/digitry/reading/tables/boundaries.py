"""Where the rows of a table part, from the network's gaps and the page's rules. Lengths are in ems.

The columns are found in the same way, with x and y swapped in the boxes.
"""

from collections.abc import Iterator

import numpy as np

from digitry.reading.tables.layout import EM

HINTED, DOUBTFUL = 0.15, (0.3, 0.7)
"""A gap whose probability peaks above the first may be one. Between the other two, it is in doubt."""
RULED = 0.6
"""The share of a boundary that a rule must cover."""
EVEN = 0.7
"""Rows of which the lower has this share of the taller one's height are alike."""
SLACK = 0.3
"""How far a rule may lie from its gap."""
MARGIN, NEAR, FARTHEST_BORDER = 0.2, 1.5, 20
"""How far a table goes beyond its region: with no border, to any, and to one that its rules reach."""


def runs(mask: np.ndarray) -> list[list[int]]:
    """The start and the end of each stretch that is true."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist()


def _inner_runs(mask: np.ndarray) -> list[list[int]]:
    return [[start, end] for start, end in runs(mask) if start > 0 and end < len(mask)]


def boundaries(
    gaps: np.ndarray, span: np.ndarray, breadth: np.ndarray, lines: tuple[np.ndarray, ...], words: np.ndarray
) -> tuple[np.ndarray, bool]:
    """The boundaries of the rows, and whether any is in doubt.

    `gaps` has a probability for each pixel of `span`. A boundary lies on a rule if its gap has one, and
    otherwise where it crosses the fewest words.
    """
    rules, crossing = lines
    lengths = (np.minimum(rules[:, 2], breadth[1]) - np.maximum(rules[:, 0], breadth[0])).clip(0)
    places = (rules[:, 1] + rules[:, 3]) / 2
    order = np.flatnonzero(lengths)[np.argsort(places[lengths > 0])]
    places, shares = places[order], lengths[order] / np.ptp(breadth)
    total = np.r_[0, np.cumsum(shares)]
    support = total[places.searchsorted(places + SLACK)] - total[places.searchsorted(places - SLACK)]
    beside = words[(words[:, 2] > breadth[0]) & (words[:, 0] < breadth[1])]
    tops, bottoms = np.sort(beside[:, 1]) - SLACK / 2, np.sort(beside[:, 3]) + SLACK / 2
    edges = []
    faint = [run for run in _inner_runs(gaps > HINTED) if gaps[slice(*run)].max() <= 0.5]
    for start, end in [*_inner_runs(gaps > 0.5), *faint]:
        first, last = places.searchsorted(span[0] + np.array([start / EM - SLACK, end / EM + SLACK]))
        if first < last and support[first:last].max() > RULED / 2:
            near = first + np.flatnonzero(support[first:last] >= 0.9 * support[first:last].max())
            edges.append(places[near[len(near) // 2]])
        else:
            spots = span[0] + (np.arange(start, end) + 0.5) / EM
            crossed = tops.searchsorted(spots) - bottoms.searchsorted(spots)
            edges.append(spots[np.argmin(crossed + abs(spots - spots.mean()) / (1 + np.ptp(spots)))])
    firm = len(edges) - len(faint)
    known = np.sort([*span, *edges[:firm]])
    # Among rows of one height, one of twice that height hints at a gap too.
    heights = np.diff(known) / np.median(np.diff(known))
    doubled = (abs(heights - 2) < 0.2) & ((abs(heights - 1) < 0.2).mean() > EVEN)
    hinted = [*edges[firm:], *(known[:-1] + np.diff(known) / 2)[doubled]]
    del edges[firm:]
    for edge in hinted:
        if _parts_numbers(edge, np.sort([*span, *edges]), beside):
            edges.append(edge)
    borders, middles = places[support > RULED], (beside[:, 1] + beside[:, 3]) / 2
    crossing = crossing[(crossing[:, 1] > breadth[0] - NEAR) & (crossing[:, 1] < breadth[1] + NEAR), ::2]
    ends = [
        sign * _border(sign * end, sign * borders, sign * middles, np.sort(sign * crossing))
        for sign, end in zip((-1, 1), span, strict=True)
    ]
    found = np.unique([*ends, *(edge for edge in edges if ends[0] + SLACK < edge < ends[1] - SLACK)])
    weak = False
    for start, end in _inner_runs(gaps > DOUBTFUL[0]):
        if gaps[start:end].max() < DOUBTFUL[1]:
            low, high = span[0] + np.array([start, end]) / EM + (-SLACK, SLACK)
            others = np.unique([*ends, *found[(found < low) | (found > high)]])
            above, _, below = _sides((low + high) / 2, others, beside)
            # It matters only with writing on both sides, and a rule settles it.
            weak |= min(above, below) > 0 and not ((borders > low) & (borders < high)).any()
    usual = float(np.median(np.diff(found)))
    before, after = (
        [sign * own for own in _further(sign * end, sign * borders, np.sort(sign * crossing), usual)]
        for sign, end in zip((-1, 1), ends, strict=True)
    )
    return np.sort(np.r_[before, found, _walls(borders, found, beside), after]), weak


def _sides(place: float, edges: np.ndarray, words: np.ndarray) -> tuple[int, int, int]:
    """How many words of the row that `place` is in lie before it, across it and behind it."""
    after, middles = edges.searchsorted(place).clip(1, len(edges) - 1), (words[:, 1] + words[:, 3]) / 2
    own = words[(middles > edges[after - 1]) & (middles < edges[after])]
    before, behind = int((own[:, 3] < place + SLACK).sum()), int((own[:, 1] > place - SLACK).sum())
    return before, max(len(own) - before - behind, 0), behind


def _parts_numbers(place: float, edges: np.ndarray, words: np.ndarray) -> bool:
    """A gap that the network only hints at is one if a fair share of the numbers stand on each side."""
    before, across, behind = _sides(place, edges, words[words[:, 4] > 0])
    return min(before, behind) > max(max(before, across, behind) / 4, 2)


def _walls(rules: np.ndarray, edges: np.ndarray, words: np.ndarray) -> list[float]:
    """The rules that part writing from writing, make two usual rows, or double another."""
    found = []
    usual = np.median(np.diff(edges))
    for run in np.split(rules, np.flatnonzero(np.diff(rules) > SLACK) + 1) if len(rules) else ():
        place, after = float(np.median(run)), edges.searchsorted(run[0])
        if (
            0 < after < len(edges)
            and (room := min(place - edges[after - 1], edges[after] - place)) > 1.5 * SLACK
        ):
            before, crossed, behind = _sides(place, edges, words)
            double = room < 1 and not min(before, behind) + crossed
            even = room > EVEN * usual
            if double or even or min(before, behind) > max(crossed, 1):
                found.append(place)
    return found


def _border(end: float, rules: np.ndarray, words: np.ndarray, crossing: np.ndarray) -> float:
    """The first rule after `end`, unless a word comes first. `crossing` rules must reach a far one."""
    limit = words[words > end + 2 * SLACK].min(initial=end + FARTHEST_BORDER)
    found = rules[(rules > end - 2 * SLACK) & (rules < limit)]
    if not len(found):
        return end + MARGIN
    border = float(np.median(found[found < found.min() + SLACK]))
    reaching = (crossing[:, 0] < border - 2 * SLACK) & (crossing[:, 1] >= border - 2 * SLACK)
    return border if border < end + NEAR or reaching.any() else end + MARGIN


def _further(end: float, rules: np.ndarray, crossing: np.ndarray, usual: float) -> Iterator[float]:
    """The rules of the rows after `end` that go on as a grid, however empty: its `crossing` rules run on."""

    def crossed(start: float, stop: float) -> float:
        return (np.minimum(crossing[:, 1], stop) - np.maximum(crossing[:, 0], start)).clip(0).sum() / (
            stop - start
        )

    inside = crossed(end - usual, end)
    while inside > 2 and len(beyond := np.sort(rules[rules > end + 2 * SLACK])):
        step = float(np.median(beyond[beyond < beyond[0] + SLACK])) - end
        if (
            not EVEN < step / usual < 1 / EVEN
            or crossed(end, end + step) < RULED * inside
            or crossed(end, end + 2 * SLACK) < RULED * inside / 2
        ):
            break
        yield (end := end + step)
