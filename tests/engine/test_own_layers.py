"""Layers written in NumPy: trained among the compiled ones, checked, saved and loaded."""

import pickle
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest

import digitry
from digitry import engine
from digitry.engine import MSE, SGD, AdamW, Batch, Layer, Network, Parameter, Trainer, check_gradient
from digitry.errors import DigitryError
from digitry.store.model_file import write_model

X = np.random.default_rng(0).normal(size=(40, 6, 6, 2))
Y = X[:, 0, :3, 0]


@dataclass(frozen=True)
class Dense(Layer):
    """Named like ours on purpose."""

    units: int
    slip: tuple[str, ...] = ()

    def output_shape(self, shape):
        return (*shape[:-1], self.units)

    def parameters(self, shape):
        return {"weights": Parameter((shape[-1], self.units)), "biases": Parameter((self.units,), 0.0)}

    def forward(self, x, own, training):
        def backward(delta):
            rows, deltas = x.reshape(-1, x.shape[-1]), delta.reshape(-1, self.units)
            found = {"x": delta @ own["weights"].T, "weights": rows.T @ deltas, "biases": deltas.sum(0)}
            match self.slip:
                case "scale", name:
                    found[name] = found[name] * 1.05
                case "sum", name:
                    found[name] = found[name].sum(0)
                case "forget", name:
                    del found[name]
                case ("raise",):
                    raise ZeroDivisionError("mine")
            return found.pop("x"), found

        return x @ own["weights"] + own["biases"], backward


def network(dense, last=None):
    body = [dense(8), engine.ReLU(), engine.Residual([engine.Conv(8), dense(8)]), engine.MaxPool()]
    return Network([*body, engine.Flatten(), last or dense(3)], (6, 6, 2), rng=np.random.default_rng(1))


@pytest.mark.parametrize("threads", [1, 3])
def test_a_numpy_layer_learns_just_as_its_compiled_twin_does(threads):
    theirs, ours = network(Dense), network(engine.Dense)
    for one in theirs, ours:
        Trainer(one, MSE(), SGD(0.001, 0.9), threads=threads).fit(lambda _: [Batch(X, Y, size=2)], 2)
    for name, value in ours.tensors().items():
        np.testing.assert_allclose(theirs.tensors()[name], value, atol=1e-4)
    np.testing.assert_allclose(theirs.predict(X), ours.predict(X), atol=1e-3)


@pytest.mark.parametrize("threads", [1, 3])
def test_a_failure_in_a_layer_is_raised_before_any_weight_changes(threads):
    broken = network(engine.Dense, Dense(3, ("raise",)))
    before = {name: value.copy() for name, value in broken.tensors().items()}
    with pytest.raises(ZeroDivisionError, match="mine"):
        Trainer(broken, MSE(), AdamW(), threads=threads).learn(Batch(X, Y, size=4))
    np.testing.assert_equal(broken.tensors(), before)


def test_a_layer_may_keep_statistics_of_the_whole_batch_and_cannot_spoil_its_input():
    class Counting(Layer):
        def parameters(self, shape):
            return {"seen": Parameter((1,), 0.0, learned=False)}

        def forward(self, x, own, training):
            own["seen"] += len(x) * training
            assert not x.flags.writeable
            return x, lambda delta: (delta, {})

    counted = Network(
        [Counting(), engine.Flatten(), engine.Dense(3)], (6, 6, 2), rng=np.random.default_rng(0)
    )
    Trainer(counted, MSE(), AdamW(weight_decay=1), threads=2).learn(Batch(X, Y, size=7))
    counted.predict(X)
    assert counted.tensors()["0.seen"] == 40


@pytest.mark.parametrize(
    "layer",
    [
        *(Dense(4), engine.Dense(4), engine.Conv(3), engine.MaxPool(), engine.ReLU(), engine.BatchNorm()),
        *(engine.Softmax(), engine.Dropout(0.5), engine.Residual([Dense(2), engine.Tanh()])),
    ],
    ids=repr,
)
def test_right_gradients_pass_the_check(layer):
    check_gradient(layer, (4, 5, 2))


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        *((Dense(4, ("scale", name)), f"gradient of {name} is wrong") for name in ("x", "weights", "biases")),
        (engine.Residual([Dense(5, ("scale", "weights"))]), "gradient of 0.weights is wrong"),
        (Dense(4, ("sum", "weights")), r"weights has the shape \(4,\), and must have \(5, 4\)"),
        (Dense(4, ("forget", "biases")), r"gives gradients for \['weights'\]"),
        (engine.Step(), "gradient of x is wrong"),
    ],
    ids=str,
)
def test_wrong_gradients_are_named(layer, message):
    with pytest.raises(DigitryError, match=message):
        check_gradient(layer, (5,))


def test_a_forward_pass_with_no_way_back_is_explained():
    class Bare(Layer):
        def forward(self, x, own, training):
            return x

    with pytest.raises(DigitryError, match=r"Bare.forward must return y and a function backward\(delta\)"):
        Network([Bare()], (2,), rng=None).predict([[1, 2]])


def test_a_saved_network_loads_where_its_class_is_defined_and_imports_nothing_elsewhere(tmp_path):
    original = network(engine.Dense, Dense(3, ("a", "tuple")))
    digitry.save_network(original, tmp_path / "model")
    for loaded in digitry.load(tmp_path / "model"), pickle.loads(pickle.dumps(network(engine.Dense))):
        assert loaded.layers[:-1] == original.layers[:-1]
        np.testing.assert_allclose(loaded.predict(X), original.predict(X), atol=1e-5)
    assert digitry.load(tmp_path / "model").layers == original.layers
    program = "import sys, digitry; digitry.load(sys.argv[1])"
    done = subprocess.run([sys.executable, "-c", program, tmp_path / "model"], capture_output=True, text=True)
    assert "needs your own layer Dense; define or import that class before loading" in done.stderr


@pytest.mark.parametrize("kind", ["own.this.Zen", "this.Zen", "Layer", "Activation", 5])
def test_a_file_can_name_only_a_layer_that_is_defined(tmp_path, kind):
    write_model(
        tmp_path / "model", "network", {"network": {"input_shape": [2], "layers": [{"kind": kind}]}}, {}
    )
    with pytest.raises(DigitryError, match=r"needs your own layer|not valid"):
        digitry.load(tmp_path / "model")
    assert "this" not in sys.modules


def test_a_setting_that_a_file_cannot_hold_is_refused_when_saving(tmp_path):
    class Loose(Layer):
        def __init__(self):
            self.gain = 2

    for layer, message in (
        (Loose(), "make it a dataclass"),
        (Dense(3, (print,)), "Dense.slip cannot be saved"),
    ):
        with pytest.raises(DigitryError, match=message):
            digitry.save_network(Network([layer], (2,), rng=np.random.default_rng(0)), tmp_path / "model")
    assert not (tmp_path / "model").exists()
