"""The Explore view's numbers, against sums done by hand."""

import base64
import math

import numpy as np
import pytest

XOR = [[-0.6, -0.6, 0], [-0.6, 0.6, 1], [0.6, -0.6, 1], [0.6, 0.6, 0]]


@pytest.fixture
def ask(client):
    return lambda route, **settings: client.post(f"/api/explore/{route}", json=settings).json()


@pytest.mark.parametrize(("inputs", "total", "output"), [([1, 0, 0, 1], 6, 1), ([0, 0, 1, 1], 2, 0)])
def test_the_seaside_example(ask, inputs, total, output):
    result = ask("neuron", weights=[5, 4, 1, 1], threshold=5, inputs=inputs)
    assert (result["sum"], result["output"]) == (total, output)


def test_a_step_shows_the_numbers_of_backpropagation_and_takes_it(ask):
    layers = [{"weights": [[0.5], [-1.0]], "biases": [0.25]}, {"weights": [[2.0]], "biases": [-0.5]}]
    result = ask("points", points=[[1, 0.5, 1]], hidden=[1], rate=0.5, layers=layers, step=0)
    inner = math.tanh(0.5 - 0.5 + 0.25)
    output = 1 / (1 + math.exp(0.5 - 2 * inner))
    delta = (1 - output) * output * (1 - output)
    inner_delta = 2 * delta * (1 - inner**2)
    hidden, last = result["step"]["layers"]
    assert [*last["outputs"], *last["deltas"]] == pytest.approx([output, delta], abs=1e-5)
    changes = [0.5 * inner_delta, 0.25 * inner_delta]
    assert np.ravel(hidden["weight_changes"]) == pytest.approx(changes, abs=1e-5)
    assert np.ravel(result["layers"][0]["weights"]) == pytest.approx(np.add([0.5, -1], changes), abs=1e-5)


def test_a_perceptron_corrects_a_mistake_by_its_input(ask):
    layers = [{"weights": [[-1.0], [0.0]], "biases": [0.0]}]
    (layer,) = ask("points", points=[[0.5, 1, 1]], rate=0.5, layers=layers, step=0)["layers"]
    assert layer == {"weights": [[-0.75], [0.5]], "biases": [0.5]}


@pytest.mark.parametrize(("hidden", "solved"), [([], False), ([4], True)])
def test_xor_needs_a_hidden_layer(ask, hidden, solved):
    result = {"layers": None}
    for _ in range(6):
        result = ask("points", points=XOR, hidden=hidden, rate=1, layers=result["layers"], epochs=50)
    assert (result["right"] == 4) == solved


def test_weights_of_another_network_are_refused(ask):
    layers = [{"weights": [[1.0]], "biases": [0.0]}]
    assert "shapes" in ask("points", points=XOR, layers=layers)["error"]


def test_the_memory_restores_a_noisy_digit_as_its_energy_falls(ask):
    digits = (
        np.frombuffer(base64.b64decode(ask("memory")["patterns"]["levels"]), np.uint8).reshape(10, -1) > 0
    )
    cue = digits[5] ^ (np.random.default_rng(0).random(digits.shape[1]) < 0.15)
    result = ask("memory", cue=cue.astype(int).tolist())
    assert result["digit"] == 5
    assert (np.diff(result["energies"]) < 0).all()


def test_the_map_goes_from_disorder_to_regions_of_one_digit(ask):
    result = ask("map", size=8)
    assert result["errors"][0] > 0.5 > 0.15 > result["errors"][-1]
    assert result["purity"] > 0.8


def test_the_agent_goes_on_from_its_last_practice_and_improves(ask):
    untrained = ask("agent", seed=1)
    ask("agent", seed=1, steps=3000)
    trained = ask("agent", seed=1, steps=3000)
    assert (untrained["steps"], trained["steps"]) == (0, 6000)
    assert len(trained["frames"]) > 2 * len(untrained["frames"])
