import math

import numpy as np
import pytest

import digitry
from digitry.nets import Neuron

DAYS = [[1, 0, 0, 1], [0, 0, 1, 1]]
CORNERS = [[0, 0], [0, 1], [1, 0], [1, 1]]


def test_shall_we_go_to_the_sea(tmp_path):
    Neuron(weights=[5, 4, 1, 1], threshold=5).save(tmp_path / "sea.safetensors")
    sea = digitry.load(tmp_path / "sea.safetensors")
    assert sea.sums(DAYS).tolist() == [6, 2]
    assert sea.output(DAYS).tolist() == sea.predict(DAYS).tolist() == [1, 0]


def test_a_sum_that_equals_the_threshold_fires():
    assert Neuron([5, 4, 1, 1], 5).output([[1, 0, 0, 0]]) == 1
    assert Neuron([0.1, 0.7], 0.8).output([[1, 1]]) == 1


def test_the_smooth_activations_follow_their_formulas():
    logistic, tanh = (Neuron([5, 4, 1, 1], activation=name, a=4) for name in ("logistic", "tanh"))
    assert logistic.output(DAYS) == pytest.approx([1 / (1 + math.exp(-24)), 1 / (1 + math.exp(-8))])
    assert tanh.output(DAYS) == pytest.approx([math.tanh(6 / 4), math.tanh(2 / 4)])


def test_a_mistake_moves_the_weights_by_the_perceptron_rule():
    neuron = Neuron([1, -1], 2, learning_rate=0.5).partial_fit([[2, 1]], [1], classes=[0, 1])
    assert (neuron.weights_.tolist(), neuron.threshold_) == ([2, -0.5], 1.5)


@pytest.mark.parametrize("activation", ["step", "logistic", "tanh"])
def test_it_learns_and_but_never_xor(activation):
    neuron = Neuron(activation=activation, learning_rate=0.5, max_iter=300, random_state=0)
    assert neuron.fit(CORNERS, ["no", "no", "no", "yes"]).predict(CORNERS).tolist() == [
        "no",
        "no",
        "no",
        "yes",
    ]
    assert neuron.fit(CORNERS, [0, 1, 1, 0]).score(CORNERS, [0, 1, 1, 0]) <= 0.75


@pytest.mark.parametrize("seed", range(10))
def test_a_neuron_that_stopped_for_want_of_mistakes_makes_none_even_on_ties(seed):
    X = np.indices((2,) * 4).reshape(4, -1).T
    y = X @ [5, 4, 1, 1] >= 5
    assert Neuron([0, 0, 0, 0], random_state=seed).fit(X, y).score(X, y) == 1


def test_weights_must_match_the_features():
    with pytest.raises(digitry.DigitryError, match="2 features, but the neuron has 4 weights"):
        Neuron([5, 4, 1, 1]).predict(CORNERS)
