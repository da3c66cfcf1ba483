import itertools
from collections import defaultdict

import numpy as np
import pytest

from digitry.engine.beam import likeliest_texts


@pytest.mark.parametrize("seed", range(20))
def test_with_room_for_all_it_finds_every_allowed_text_with_the_sum_of_its_spellings(seed):
    rng = np.random.default_rng(seed)
    chances = rng.dirichlet([2, 2, 2], rng.integers(1, 7))
    may_start = (lambda prefix: "21" not in prefix) if seed % 2 else None
    exact = defaultdict(float)
    for path in itertools.product(range(3), repeat=len(chances)):
        text = "".join(" 12"[key] for key, _ in itertools.groupby(path) if key)
        if not may_start or may_start(text):
            exact[text] += chances[range(len(path)), path].prod()
    # The same frames come twice, round others, since no span may leave anything behind for the next.
    among, size = np.vstack([chances, rng.dirichlet([2, 2, 2], 3), chances]), len(chances)
    spans = [(0, size), (size, size + 3), (size + 3, 2 * size + 3)]
    first, _, found = likeliest_texts(among, spans, "12", 200, 1e-30, may_start)
    assert first == found
    assert {text: chance for text, chance, _ in found} == pytest.approx(exact)
    assert [chance for _, chance, _ in found] == pytest.approx(sorted(exact.values(), reverse=True))
    assert all(len(text) == len(frames) and list(frames) == sorted(set(frames)) for text, _, frames in found)


def test_a_frame_that_leaves_no_text_a_chance_ends_the_search_empty():
    chances = np.array([[0, 1.0], [0.5, 0.5]])
    assert likeliest_texts(chances, [(0, 2)], "1", 4, 1e-3, lambda prefix: False) == [[]]
