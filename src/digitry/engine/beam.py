"""The likeliest texts that frames of CTC probabilities spell: prefix beam search (Graves and Jaitly, 2014).

A text's probability is the sum over all its ways of being spelt. From frame to frame the search keeps the
likeliest prefixes, each with its probability of ending in a blank, and of ending in its last character.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from digitry.engine.backend.kernels import Doubles, Floats, Ints, Longs, inlined, kernel
from digitry.engine.backend.simd import Array, shifted

_UNJUDGED, _ALLOWED, _REFUSED = range(3)
# The counts from which a search goes on, and those of the texts and characters that it has written.
_SPAN, _FRAME, _KEPT, _PREFIXES, _MARKS, _ASKED, _TEXTS, _WRITTEN = range(8)

Text = tuple[str, float, tuple[int, ...]]
"""A text, its probability, and the frame of each of its characters."""


class _Tree(NamedTuple):
    """Every prefix that has been tried. Number 0 is the empty one, and as a link it stands for none."""

    verdict: Ints
    parent: Ints
    last: Ints
    child: Ints
    sibling: Ints
    place: Ints
    """Where it last stood in a beam."""
    mark_frame: Ints
    mark_before: Ints
    """A mark says in which frame a character stands, and links to that of the character before."""


class _Beam(NamedTuple):
    """Prefixes, each with its two probabilities, its last mark, and how likely the step was that set it."""

    prefix: Ints
    mark: Ints
    blank: Doubles
    character: Doubles
    step: Doubles


@inlined
def _laid_out(ints: Ints, doubles: Doubles, size: int) -> tuple[_Tree, _Beam, _Beam]:
    def i(n: int) -> Ints:
        return shifted(ints, n * size)

    def d(n: int) -> Doubles:
        return shifted(doubles, n * size)

    tree = _Tree(i(0), i(1), i(2), i(3), i(4), i(5), i(6), i(7))
    return tree, _Beam(i(8), i(9), d(0), d(1), d(2)), _Beam(i(10), i(11), d(3), d(4), d(5))


@inlined
def _put(beam: _Beam, n: int, prefix: int, mark: int, blank: float, character: float, step: float) -> None:
    beam.prefix[n], beam.mark[n] = prefix, mark
    beam.blank[n], beam.character[n], beam.step[n] = blank, character, step


@inlined
def _longer(tree: _Tree, prefix: int, character: int, counts: Longs) -> int:
    found: int = tree.child[prefix]
    while found and tree.last[found] != character:
        found = tree.sibling[found]
    if not found:
        found = counts[_PREFIXES] = counts[_PREFIXES] + 1
        tree.verdict[found], tree.parent[found], tree.last[found] = _UNJUDGED, prefix, character
        tree.place[found], tree.child[found], tree.sibling[found] = 0, 0, tree.child[prefix]
        tree.child[prefix] = found
    return found


@inlined
def _grow(
    tree: _Tree,
    kept: _Beam,
    grown: _Beam,
    chances: Floats,
    classes: int,
    runs: int,
    faintest: float,
    counts: Longs,
) -> tuple[int, int]:
    """Hear one frame. Returns how many prefixes and marks there then are."""
    size, marks = counts[_KEPT], counts[_MARKS]
    least = faintest * (kept.blank[0] + kept.character[0])
    for n in range(size):  # A blank leaves a prefix as it is.
        blank = (kept.blank[n] + kept.character[n]) * chances[0]
        _put(grown, n, kept.prefix[n], kept.mark[n], blank, 0.0, kept.step[n])
        tree.place[kept.prefix[n]] = n
    for character in range(1, classes):
        for n in range(counts[_KEPT] if chances[character] > faintest else 0):
            step = (kept.blank[n] + kept.character[n]) * chances[character]
            if character == tree.last[kept.prefix[n]]:  # So does a repeat, unless a blank parts the two.
                parted = kept.blank[n] * chances[character] if character < classes - runs else 0.0
                grown.character[n] += step - parted
                step = parted
            longer = _longer(tree, kept.prefix[n], character, counts) if step >= least and step > 0 else 0
            if longer and tree.verdict[longer] != _REFUSED:
                place = tree.place[longer]
                if place >= size or grown.prefix[place] != longer:
                    place, tree.place[longer], size = size, size, size + 1
                    _put(grown, place, longer, 0, 0.0, 0.0, 0.0)
                grown.character[place] += step
                if step > grown.step[place]:
                    marks += 1
                    tree.mark_frame[marks], tree.mark_before[marks] = counts[_FRAME], kept.mark[n]
                    grown.mark[place], grown.step[place] = marks, step
    return size, marks


@inlined
def _prune(beam: _Beam, size: int, room: int, faintest: float) -> int:
    """Bring the likeliest prefixes to the front, in order. Returns how many are worth keeping."""
    for n in range(min(size, room)):
        best = n
        for other in range(n + 1, size):
            if beam.blank[other] + beam.character[other] > beam.blank[best] + beam.character[best]:
                best = other
        beam.prefix[n], beam.prefix[best] = beam.prefix[best], beam.prefix[n]
        beam.mark[n], beam.mark[best] = beam.mark[best], beam.mark[n]
        for column in beam.blank, beam.character, beam.step:
            column[n], column[best] = column[best], column[n]
        if beam.blank[n] + beam.character[n] < faintest * (beam.blank[0] + beam.character[0]):
            return n
    return min(size, room)


@inlined
def _write(tree: _Tree, beam: _Beam, n: int, written: Ints, start: int) -> int:
    """Put each of a prefix's characters and its frame into `written`, from `start`. Returns the end."""
    end, prefix, mark = start, beam.prefix[n], beam.mark[n]
    while prefix:
        end, prefix = end + 1, tree.parent[prefix]
    prefix = beam.prefix[n]
    for place in range(end - 1, start - 1, -1):
        written[2 * place], written[2 * place + 1] = tree.last[prefix], tree.mark_frame[mark]
        prefix, mark = tree.parent[prefix], tree.mark_before[mark]
    return end


@kernel
def _search(
    chances: Floats,
    classes: int,
    spans: Ints,
    runs: int,
    room: int,
    faintest: Doubles,
    steered: int,
    ints: Ints,
    doubles: Doubles,
    capacity: int,
    counts: Longs,
    written: Ints,
    texts: Doubles,
) -> None:
    """Search each of `spans`, which -1 ends, and give each text its span, its end and its probability.

    If `steered`, it stops to ask about each new prefix that it would keep, and hears the frame again.
    """
    tree, kept, grown = _laid_out(ints, doubles, capacity)
    while spans[2 * counts[_SPAN]] >= 0:
        first = spans[2 * counts[_SPAN]]
        if not counts[_ASKED]:
            tree.verdict[0], tree.last[0], tree.child[0] = _ALLOWED, 0, 0
            counts[_FRAME], counts[_KEPT], counts[_PREFIXES], counts[_MARKS] = 0, 1, 0, 0
            _put(kept, 0, 0, 0, 1.0, 0.0, 0.0)
        for frame in range(counts[_FRAME], spans[2 * counts[_SPAN] + 1] - first):
            now, counts[_FRAME], silent = shifted(chances, (first + frame) * classes), frame, True
            for character in range(1, classes):
                silent &= not now[character] > faintest[0]
            if silent:  # counts as a certain blank
                for n in range(counts[_KEPT]):
                    kept.blank[n], kept.character[n] = kept.blank[n] + kept.character[n], 0.0
                continue
            size, marks = _grow(tree, kept, grown, now, classes, runs, faintest[0], counts)
            size = _prune(grown, size, room, faintest[0])
            for n in range(size * steered):
                if tree.verdict[grown.prefix[n]] == _UNJUDGED:
                    counts[_ASKED] = grown.prefix[n]
                    texts[3 * counts[_TEXTS] + 1] = _write(tree, grown, n, written, counts[_WRITTEN])
                    return
            for n in range(size):
                _put(
                    kept, n, grown.prefix[n], grown.mark[n], grown.blank[n], grown.character[n], grown.step[n]
                )
            counts[_KEPT], counts[_MARKS] = size, marks
        for n in range(counts[_KEPT]):
            chance = kept.blank[n] + kept.character[n]
            if chance > 0:
                text = shifted(texts, 3 * counts[_TEXTS])
                counts[_WRITTEN] = _write(tree, kept, n, written, counts[_WRITTEN])
                text[0], text[1], text[2] = counts[_SPAN], counts[_WRITTEN], chance
                counts[_TEXTS] += 1
        counts[_SPAN], counts[_ASKED] = counts[_SPAN] + 1, 0


def likeliest_texts(
    chances: Array,
    spans: Sequence[tuple[int, int]],
    characters: str,
    room: int,
    faintest: float,
    may_start: Callable[[str], bool] | None = None,
    runs: int = 0,
) -> list[list[Text]]:
    """For each span of frames, up to `room` texts, the likeliest first. Their frames count from its start.

    `chances` has a row for each frame: the blank's probability, then that of each of `characters`.
    A character, or a prefix beside the best one, that is less likely than `faintest` is not tried. A prefix
    that `may_start` refuses is dropped at once, which leaves the room to those that can still succeed. The
    last `runs` characters stand for runs, such as a space does, so two of one in a row are one.
    """
    chances, names = np.require(chances, np.float32, ["C", "W"]), np.array([" ", *characters], "<U1")
    capacity, least = room * (int(np.count_nonzero(chances > faintest / 2)) + 1), np.array(faintest)
    ints, doubles, counts = np.empty(12 * capacity, np.int32), np.empty(6 * capacity), np.zeros(8, np.int64)
    written = np.empty((room * sum(end - start for start, end in spans) + 1, 2), np.int32)
    texts, edges = np.empty((room * len(spans) + 1, 3)), np.array([*spans, (-1, -1)], np.int32)
    work = ints, doubles, capacity, counts, written, texts
    search = _search.bound(chances, len(names), edges, runs, room, least, bool(may_start), *work)

    def spelt(start: int, end: int) -> str:
        return names.take(written[start:end, 0]).tobytes().decode("utf-32-le")

    search()
    while may_start and counts[_ASKED]:
        prefix = spelt(counts[_WRITTEN], int(texts[counts[_TEXTS], 1]))
        ints[counts[_ASKED]] = _ALLOWED if may_start(prefix) else _REFUSED
        search()
    letters, frames = spelt(0, counts[_WRITTEN]), tuple(written[: counts[_WRITTEN], 1].tolist())
    found: list[list[Text]] = [[] for _ in spans]
    start, texts = 0, texts[: counts[_TEXTS]]
    for (span, end), chance in zip(texts[:, :2].astype(int).tolist(), texts[:, 2].tolist(), strict=True):
        found[span].append((letters[start:end], chance, frames[start:end]))
        start = end
    return found
