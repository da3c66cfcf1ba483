"""Layers and losses against a float64 NumPy forward pass, and gradients against its finite differences."""

import itertools
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from scipy.special import expit, log_softmax, softmax

from digitry.engine import (
    CTC,
    MSE,
    Arctan,
    AveragePool,
    BatchNorm,
    BinaryCrossEntropy,
    Columns,
    Conv,
    CrossEntropy,
    Dense,
    Dropout,
    Flatten,
    Logistic,
    MaxPool,
    Network,
    Recurrent,
    ReLU,
    Residual,
    RootMSE,
    Softmax,
    SquaredError,
    Step,
    Tanh,
    backpropagate,
)
from digitry.engine.backend.simd import LANES

quick = settings(
    max_examples=25, deadline=None, derandomize=True, database=None, phases=[Phase.explicit, Phase.generate]
)
counts, threads = st.integers(1, 9), st.integers(1, 3)
widths = st.integers(1, 40) | st.sampled_from([16, 32, 48, 64, 100])


def two(size):
    return (size, size) if isinstance(size, int) else size


def convolve(layer, x, weights):
    (tall, wide), (down, across) = two(layer.size), two(layer.dilation)
    reach = (tall - 1) * down, (wide - 1) * across
    if layer.padding == "same":
        x = np.pad(x, [(0, 0), *[(r // 2, r - r // 2) for r in reach], (0, 0)])
    height, width = x.shape[1] - reach[0], x.shape[2] - reach[1]
    taps = itertools.product(range(tall), range(wide))
    return sum(x[:, i * down :, j * across :][:, :height, :width] @ weights[i, j] for i, j in taps)


def reference(layers, tensors, x, prefix=""):
    for index, layer in enumerate(layers):
        own = {name.removeprefix(f"{prefix}{index}."): value for name, value in tensors.items()}
        match layer:
            case Dense():
                x = x @ own["weights"] + own.get("biases", 0)
            case Conv():
                x = convolve(layer, x, own["weights"]) + own.get("biases", 0)
            case MaxPool() | AveragePool():
                (tall, wide), (n, height, width, c) = two(layer.size), x.shape
                x = x[:, : height - height % tall, : width - width % wide]
                x = x.reshape(n, height // tall, tall, width // wide, wide, c)
                x = x.max((2, 4)) if isinstance(layer, MaxPool) else x.mean((2, 4))
            case BatchNorm():
                axes = tuple(range(x.ndim - 1))
                x = (x - x.mean(axes)) / np.sqrt(x.var(axes) + 1e-5) * own["gains"] + own["biases"]
            case Recurrent():
                states = [np.zeros((len(x), layer.units))]
                for now in x.swapaxes(0, 1):
                    states.append(
                        np.tanh(now @ own["weights"] + states[-1] @ own["feedback"] + own["biases"])
                    )
                x = np.stack(states[1:], 1) if layer.sequence else states[-1]
            case Residual():
                x = x + reference(layer.layers, tensors, x, f"{prefix}{index}.")
            case Flatten():
                x = x.reshape(len(x), -1)
            case Columns():
                x = x.swapaxes(1, 2).reshape(len(x), 1, x.shape[2], -1)
            case ReLU():
                x = np.maximum(x, 0)
            case Logistic():
                x = expit(layer.steepness * x)
            case Tanh():
                x = np.tanh(layer.steepness * x)
            case Softmax():
                x = softmax(x, -1)
    return x


def squared_error(actual, ideal):
    return ((ideal - actual) ** 2).sum() / 2 / len(actual)


def check(
    layers, shape, count, threads, loss=None, expected=squared_error, ideal=None, density=1, weights=None
):
    rng = np.random.default_rng(count)
    network = Network(layers, shape, rng=rng)
    for value in network.tensors().values():
        if value.ndim == 1:
            value += rng.uniform(0, 0.3, value.shape)
    x = (rng.normal(size=(count, *shape)) * (rng.random((count, *shape)) < density)).astype(np.float32)
    values = {name: value.astype(float) for name, value in (network.tensors() | {"x": x}).items()}
    outputs = reference(layers, values, values["x"])
    ideal = rng.random(outputs.shape) if ideal is None else ideal

    found = backpropagate(network, loss or SquaredError(), x, ideal, weights, threads=threads, fuse=True)

    np.testing.assert_allclose(found.outputs[-1], outputs, atol=2e-4)
    if BatchNorm() not in layers:
        np.testing.assert_allclose(network.predict(x, threads), outputs, atol=2e-4)
    assert found.loss == pytest.approx(expected(outputs, ideal), rel=1e-4, abs=1e-6)
    assert set(found.gradients) == {
        name for name in network.tensors() if not name.endswith(("mean", "variance"))
    }
    for name, gradient in (found.gradients | {"x": found.input_gradient}).items():
        direction = rng.normal(size=gradient.shape)
        moved = [values | {name: values[name] + step * direction} for step in (1e-8, -1e-8)]
        up, down = (expected(reference(layers, at, at["x"]), ideal) for at in moved)
        tolerance = 3e-4 * float(np.linalg.norm(gradient)) + 2e-5 * (1 + found.loss)
        assert (gradient * direction).sum() == pytest.approx((up - down) / 2e-8, abs=tolerance), name


@quick
@given(
    widths | st.just(700),
    widths,
    widths,
    st.booleans(),
    counts | st.just(300),
    threads,
    st.sampled_from([0.1, 1]),
)
def test_dense(inputs, hidden, outputs, bias, count, threads, density):
    check([Dense(hidden, bias), Tanh(), Dense(outputs, bias)], (inputs,), count, threads, density=density)


@quick
@given(st.integers(130, 300), st.integers(130, 300), counts, st.integers(2, 3), st.sampled_from([0.1, 1]))
def test_dense_with_its_weights_dealt_out_to_threads(inputs, hidden, count, threads, density):
    check([Dense(hidden), ReLU(), Dense(inputs)], (inputs,), count, threads, density=density)


@quick
@given(st.sampled_from([ReLU(), Logistic(), Logistic(2.5), Tanh(0.4), Softmax()]), widths, counts, threads)
def test_activations(activation, width, count, threads):
    check([Dense(width), activation], (5,), count, threads)


sizes = st.tuples(st.integers(1, 4), st.integers(1, 5))
gaps = st.tuples(st.integers(1, 2), st.integers(1, 2))
convolutions = st.builds(Conv, widths, sizes, st.sampled_from(["same", "valid"]), gaps, st.booleans())
pictures = st.tuples(st.integers(9, 14), st.integers(11, 24), st.integers(1, 20) | st.sampled_from([16, 32]))
windows = st.tuples(st.integers(1, 3), st.integers(1, 3))


@quick
@given(convolutions, pictures, counts, threads)
@example(Conv(100, (2, 4)), (11, 12, 32), 7, 2)  # sums of more rows than a block, in narrow tiles
def test_convolution(conv, shape, count, threads):
    check([conv], shape, count, threads)


@quick
@given(convolutions, windows, pictures, st.booleans(), counts, threads)
def test_convolution_fused_with_pooling(conv, window, shape, relu_first, count, threads):
    check(
        [conv, *([ReLU(), MaxPool(window)] if relu_first else [MaxPool(window), ReLU()])],
        shape,
        count,
        threads,
    )


@quick
@given(
    st.builds(
        Conv,
        st.sampled_from([16, 24, 32, 48]),
        st.sampled_from([(1, 3), (3, 3), (5, 5)]),
        st.sampled_from(["same", "valid"]),
        gaps,
    ),
    st.tuples(st.integers(11, 16), st.integers(14, 90), st.sampled_from([16, 24, 32, 48])),
    st.lists(st.builds(MaxPool, windows), max_size=1),
    counts,
    threads,
)
def test_convolution_by_winograds_method(conv, shape, pooling, count, threads):
    check([conv, *pooling], shape, count, threads)


@quick
@given(st.sampled_from([MaxPool, AveragePool]), windows, pictures, counts, threads)
def test_pooling(pool, window, shape, count, threads):
    check([pool(window)], shape, count, threads)


@quick
@given(pictures, counts, threads)
def test_batch_normalisation(shape, count, threads):
    check([BatchNorm(), Tanh()], shape, count, threads)


@quick
@given(st.integers(1, 7), widths, widths, st.booleans(), counts, threads)
def test_feedback_through_time(steps, features, units, sequence, count, threads):
    check([Recurrent(units, sequence)], (steps, features), count, threads)


@pytest.mark.parametrize("units", [1, 130])
def test_feedback_layers_on_one_another(units):
    check([Recurrent(units), Residual([Recurrent(units)]), Recurrent(3, False), Dense(2)], (4, 2), 5, 2)


@quick
@given(st.integers(8, 40), counts, threads)
def test_a_line_reader_of_many_kinds_of_layer(width, count, threads):
    layers = [Conv(16), MaxPool(), BatchNorm(), ReLU(), Conv(32), ReLU(), MaxPool(), Columns(), Dense(24)]
    check(
        [*layers, Residual([Conv(24, (1, 3), dilation=(1, 2)), ReLU()]), Flatten(), Dense(3)],
        (8, width, 1),
        count,
        threads,
    )


@quick
@given(st.lists(st.sampled_from(range(10)), min_size=2, max_size=6), counts, threads)
def test_layers_in_any_order_whichever_of_them_fuse(choices, count, threads):
    kinds = [
        Conv(16),
        Conv(16, (1, 3), dilation=2),
        Dense(16),
        ReLU(),
        Tanh(),
        MaxPool((1, 2)),
        AveragePool((1, 2)),
    ]
    kinds += [Residual([Conv(16), ReLU()]), Residual([ReLU(), Dense(16)]), Residual([Residual([Conv(16)])])]
    check([Conv(16), *(kinds[choice] for choice in choices)], (5, 67, 2), count, threads)


LOSSES = {
    MSE(): lambda actual, ideal: ((ideal - actual) ** 2).mean(),
    RootMSE(): lambda actual, ideal: np.sqrt(((ideal - actual) ** 2).mean()),
    Arctan(): lambda actual, ideal: (np.arctan(ideal - actual) ** 2).mean(),
    CrossEntropy(): lambda scores, ideal: -(ideal * log_softmax(scores, -1)).sum(-1).mean(),
    BinaryCrossEntropy(): lambda scores, ideal: (np.logaddexp(0, scores) - ideal * scores).sum(-1).mean(),
}


@pytest.mark.parametrize("loss", LOSSES, ids=repr)
@quick
@given(widths, counts, threads)
def test_losses(loss, width, count, threads):
    check([Dense(width)], (4,), count, threads, loss, LOSSES[loss])


@quick
@given(counts, threads)
def test_weighted_and_smoothed_class_numbers(count, threads):
    weights = np.linspace(0, 2, count)

    def expected(scores, labels):
        return -(weights * ((np.eye(5)[labels] * 0.9 + 0.02) * log_softmax(scores, -1)).sum(-1)).mean()

    check(
        [Dense(5)], (4,), count, threads, CrossEntropy(0.1), expected, np.arange(count) % 5, weights=weights
    )


@quick
@given(st.integers(1, 5), st.lists(st.lists(st.integers(1, 2), max_size=6), min_size=1, max_size=3), threads)
def test_ctc_sums_every_spelling(frames, texts, threads):
    def expected(scores, _):
        total = 0
        for chances, text in zip(softmax(scores, -1), texts, strict=True):
            paths = itertools.product(range(3), repeat=frames)
            spellings = [path for path in paths if [c for c, _ in itertools.groupby(path) if c] == text]
            total -= np.log(sum(chances[range(frames), path].prod() for path in spellings) or 1)
        return total / len(texts)

    padded = np.array([text + [-1] * (6 - len(text)) for text in texts])
    check([Dense(3)], (frames, 4), len(texts), threads, CTC(), expected, padded)


def test_dropout_silences_its_share_and_passes_the_error_through_the_rest():
    network = Network([Dropout(0.25)], (1000,), rng=np.random.default_rng(0))
    x = np.ones((20, 1000))
    found = backpropagate(network, SquaredError(), x, np.full_like(x, -1), threads=2)
    kept = found.outputs[0] != 0
    assert kept.mean() == pytest.approx(0.75, abs=0.01)
    assert abs(np.corrcoef(kept)[np.triu_indices(20, 1)]).max() < 0.15
    np.testing.assert_allclose(found.outputs[0], kept / 0.75, rtol=1e-6)
    np.testing.assert_allclose(found.input_gradient, kept * (1 / 0.75 + 1) / 0.75 / 20, rtol=1e-6)
    assert (network.predict(x) == x).all()


def test_a_step_fires_at_its_threshold_and_gives_the_perceptron_rule():
    network = Network([Dense(1, bias=False), Step(5)], (2,), rng=np.random.default_rng(0))
    network.tensors()["0.weights"][:, 0] = 5, 4
    assert network.predict([[1, 0], [0, 1]]).tolist() == [[1], [0]]
    assert backpropagate(network, SquaredError(), [[0, 1]], [1]).gradients["0.weights"].tolist() == [
        [0],
        [-1],
    ]


def test_saturated_activations_stay_finite():
    x = np.array([[-1e30, -200, -20, 0, 20, 200, 1e30]])
    for layer, expected in (Logistic(), expit(x)), (Tanh(), np.tanh(x)), (Softmax(), softmax(x)):
        np.testing.assert_allclose(
            Network([layer], (7,), rng=np.random.default_rng(0)).predict(x), expected, atol=1e-6
        )


@pytest.mark.skipif("DIGITRY_LANES" in os.environ, reason="already at a forced width")
@pytest.mark.parametrize("lanes", sorted({4, 8, 16} - {LANES}))
def test_every_other_vector_width(lanes):
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-qx",
        "-p",
        "no:cacheprovider",
        *(
            os.fspath(Path(__file__).with_name(f"test_{name}.py"))
            for name in ("gradients", "training", "beam")
        ),
    ]
    done = subprocess.run(
        command, env=os.environ | {"DIGITRY_LANES": str(lanes)}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
