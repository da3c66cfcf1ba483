import numpy as np
import pytest

from digitry import DigitryError
from digitry.nets import HopfieldMemory

RULES = ["hebb", "storkey", "projection", "modern"]


def random_patterns(count, units=200):
    return np.random.default_rng(count).choice([-1, 1], (count, units))


def test_hebbs_weights_and_energy_worked_by_hand():
    memory = HopfieldMemory("hebb").fit([[1, 1, -1], [1, -1, -1]])
    np.testing.assert_allclose(memory.weights_ * 3, [[0, 0, -2], [0, 0, 0], [-2, 0, 0]])
    assert memory.energy([[1, 1, -1], [1, 1, 1]]) == pytest.approx([-2 / 3, 2 / 3])


def test_storkeys_weights_follow_the_formula_term_by_term():
    patterns, weights = random_patterns(4, 6), np.zeros((6, 6))
    for xi in patterns:
        h = np.array(
            [[sum(weights[i, k] * xi[k] for k in {*range(6)} - {i, j}) for j in range(6)] for i in range(6)]
        )
        weights = (weights + (np.outer(xi, xi) - xi[:, None] * h.T - h * xi) / 6) * (1 - np.eye(6))
    np.testing.assert_allclose(HopfieldMemory("storkey").fit(patterns).weights_, weights, atol=1e-12)


@pytest.mark.parametrize("rule", RULES)
def test_a_recall_goes_downhill_to_the_stored_picture(rule):
    pictures = (random_patterns(8).reshape(8, 10, 20) > 0).astype(np.uint8) * 255
    noisy = np.where(np.random.default_rng(0).random(pictures.shape) < 0.15, 255 - pictures, pictures)
    memory = HopfieldMemory(rule, random_state=0).fit(pictures)
    np.testing.assert_allclose(memory.transform(noisy), pictures)
    recall = memory.recall(noisy[0], every=10)
    assert recall.converged
    np.testing.assert_allclose(recall.steps[[0, -1]], [noisy[0], pictures[0]])
    assert len(recall.energies) == len(recall.steps) > 1
    assert (np.diff(recall.energies) < 0).all()


@pytest.mark.parametrize("rule", RULES)
def test_it_completes_a_pattern_and_keeps_the_known_part(rule):
    patterns, known = random_patterns(8), np.arange(200) < 80
    cue = np.where(known, patterns[3], np.nan)
    cue[0] *= -1
    memory = HopfieldMemory(rule).fit(patterns)
    np.testing.assert_allclose(memory.recall(cue, known).pattern, [cue[0], *patterns[3, 1:]])
    with pytest.raises(DigitryError, match="known="):
        memory.recall(cue)


@pytest.mark.parametrize(
    ("rule", "holds", "fails"), [("hebb", 16, 60), ("storkey", 50, 150), ("projection", 190, None)]
)
def test_each_rule_holds_more_than_the_last(rule, holds, fails):
    def held(count):
        patterns = random_patterns(count)
        recalled = HopfieldMemory(rule, random_state=0).fit(patterns).transform(patterns)
        return np.mean((recalled == patterns).mean(axis=1) >= 0.97)

    assert held(holds) > 0.9
    assert fails is None or held(fails) < 0.2


@pytest.mark.parametrize("rule", RULES[:3])
def test_storing_in_parts_gives_the_same_links(rule):
    patterns = random_patterns(9, 30)
    in_parts = HopfieldMemory(rule).partial_fit(patterns[:4]).partial_fit(patterns[4:])
    np.testing.assert_allclose(in_parts.weights_, HopfieldMemory(rule).fit(patterns).weights_, atol=1e-12)


def test_the_modern_rule_keeps_greys_and_more_patterns_than_units():
    rng = np.random.default_rng(0)
    patterns = rng.random((300, 40))
    recalled = HopfieldMemory("modern").fit(patterns).transform(patterns + rng.normal(0, 0.1, patterns.shape))
    np.testing.assert_allclose(recalled, patterns, atol=1e-3)


def test_huge_patterns_are_refused_at_once():
    with pytest.raises(DigitryError, match="modern"):
        HopfieldMemory().fit(np.eye(2, 100_000))


def test_a_full_projection_memory_says_so():
    with pytest.warns(UserWarning, match="none can be restored"):
        HopfieldMemory().fit(random_patterns(40, 20))
