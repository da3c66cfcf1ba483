from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.datasets import load_digits

import digitry
from digitry.batch import workers
from digitry.errors import DigitryError, DivergenceError
from digitry.store.dataset import Dataset
from digitry.synth.fonts.faces import matplotlib_fonts
from digitry.synth.glyphs import GlyphSampler
from digitry.teaching.classifier import fit_temperature, teach
from digitry.teaching.glyph_lessons import Lessons
from digitry.teaching.glyph_network import Method
from digitry.teaching.train import train

FONTS = matplotlib_fonts()
QUICK = {"fonts": FONTS, "plain": True, "net": "mlp", "hidden": (16,), "samples": 2000, "threads": 1}


def handwriting(part, names="0123456789"):
    """Some of scikit-learn's real digits, the first few classes under other names if wished."""
    real = load_digits()
    chosen = [i for i in range(len(real.target))[part] if real.target[i] < len(names)]
    pictures = [(real.images[i] * 255 / 16).astype(np.uint8) for i in chosen]
    return Dataset("digits", list(map(str, chosen)), [names[real.target[i]] for i in chosen], pictures)


def accuracy(model, dataset):
    return np.mean(
        [
            r.text == label
            for r, label in zip(model.classify_many(dataset.sources), dataset.labels, strict=True)
        ]
    )


def same_weights(first, second):
    others = second.network.tensors()
    return all(np.array_equal(tensor, others[name]) for name, tensor in first.network.tensors().items())


@pytest.fixture(scope="module")
def plain():
    return Lessons.gather(fonts=FONTS, plain=True, samples=2000)


def test_a_network_taught_by_fonts_reads_real_handwriting_and_survives_saving(tmp_path):
    model = train(fonts=FONTS, samples=5000, threads=1)
    model.save(tmp_path / "mine.safetensors")
    loaded = digitry.load(tmp_path / "mine.safetensors")
    assert accuracy(loaded, handwriting(slice(300))) > 0.65
    assert not loaded.classify(np.random.default_rng(0).random((28, 28))).sure
    assert "DejaVuSans.ttf" in loaded.recipe["fonts"]
    assert (loaded.recipe["samples"], loaded.recipe["seed"], loaded.recipe["finished"]) == (5000, 0, True)
    assert model.history["loss"][-1] < model.history["loss"][0]


@pytest.mark.parametrize(
    "options",
    [
        {"activation": "logistic"},
        {"activation": "tanh", "optimizer": "adamw", "bias": False},
        {"activation": "step"},
        {"loss": "mse", "optimizer": "sgd"},
        {"loss": "root-mse", "optimizer": "sgd", "momentum": 0.5},
        {"loss": "arctan", "learning_rate": 0.003},
        {"hidden": (), "optimizer": "sgd"},
    ],
    ids=str,
)
def test_every_choice_of_method_learns(plain, options):
    model = teach(plain, Method(**{"net": "mlp", "hidden": (64,)} | options), epochs=5, threads=1)
    assert model.history["accuracy"][-1] > 0.85
    assert any("bias" in name for name in model.network.tensors()) == options.get("bias", True)


def test_the_seed_decides_the_model():
    options = QUICK | {"plain": False, "samples": 200}
    assert same_weights(train(**options, seed=3), train(**options, seed=3))
    assert not same_weights(train(**options, seed=3), train(**options, seed=4))


def test_ctrl_c_keeps_the_work_and_the_run_resumes_to_the_same_model(plain, tmp_path):
    def interrupt(history):
        if len(history) == 3:
            raise KeyboardInterrupt

    method, options = Method(net="mlp", hidden=(16,)), {"epochs": 3, "threads": 1}
    stopped = teach(plain, method, **options, callbacks=[interrupt], checkpoint=tmp_path / "run")
    assert stopped.history.interrupted
    assert not stopped.recipe["finished"]
    assert stopped.history["accuracy"][-1] > 0.5
    with pytest.raises(DigitryError, match="cannot resume"):
        train(**QUICK | {"alphabet": "ABCDEFGHIJ"}, epochs=3, checkpoint=tmp_path / "run")
    resumed = teach(plain, method, **options, checkpoint=tmp_path / "run")
    assert same_weights(resumed, teach(plain, method, **options))


def test_real_samples_alone_may_have_any_labels():
    names = ["nought", "one", "007"]
    model = train(data=handwriting(slice(600), names), net="mlp", epochs=2, threads=1)
    assert model.alphabet == sorted(names)
    assert "fonts" not in model.recipe
    assert accuracy(model, handwriting(slice(600, 900), names)) > 0.9


def test_real_samples_mixed_with_fonts_add_to_them():
    options, test = QUICK | {"hidden": (64,), "epochs": 3}, handwriting(slice(200, 500))
    assert (
        accuracy(train(**options, data=handwriting(slice(200))), test)
        > accuracy(train(**options), test) + 0.1
    )


def test_going_on_from_a_model_keeps_what_it_knew_and_leaves_it_unchanged():
    shipped, test = digitry.load("digits"), handwriting(slice(1000, 1300))
    tuned = train(
        from_model=shipped, data=handwriting(slice(100), "012"), fonts=FONTS, samples=300, threads=1
    )
    assert tuned.alphabet == shipped.alphabet
    assert accuracy(tuned, test) > 0.85
    assert same_weights(shipped, digitry.load("digits"))
    assert not same_weights(shipped, tuned)


def test_going_on_with_another_alphabet_carries_over_the_classes_in_common():
    model = train(from_model="digits", alphabet="X210", fonts=FONTS, samples=100, threads=1)
    assert model.alphabet == list("X210")
    assert accuracy(model, handwriting(slice(300), "012")) > 0.85


def test_rosenblatts_perceptron_is_taught_by_the_same_call():
    model = train(data=handwriting(slice(600)), net="rosenblatt", hidden=(2000,))
    assert accuracy(model, handwriting(slice(600, 900))) > 0.8


def test_the_temperature_undoes_a_known_overconfidence():
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 2, (5000, 6))
    labels = rng.multinomial(1, softmax(scores, axis=1)).argmax(axis=1)
    assert fit_temperature(3 * scores, labels) == pytest.approx(3, rel=0.06)


def test_divergence_says_what_to_change(plain):
    with pytest.raises(DivergenceError, match="learning rate"):
        teach(plain, Method(net="mlp", optimizer="sgd", learning_rate=1e12), threads=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"net": "rnn"}, "net: must be one of 'cnn', 'mlp', 'rosenblatt'"),
        ({"activation": "gelu"}, "activation: must be one of"),
        ({"hidden": (0,)}, "hidden: must be a whole number"),
        ({"learning_rate": -1}, "learning_rate"),
        ({"momentum": 2}, "momentum"),
        ({"samples": 0}, "samples: must be"),
        ({"epochs": 0}, "epochs: must be"),
        ({"alphabet": "7"}, "needs 2 to"),
        ({"alphabet": "0೧"}, "no usable font has ೧"),
        ({"net": "rosenblatt", "loss": "mse"}, "loss: cannot be chosen for Rosenblatt"),
        ({"from_model": "digits", "hidden": (5,)}, "hidden: cannot be chosen"),
        ({"alphabet": "01", "data": handwriting(slice(9))}, "not in the alphabet, such as '2'"),
        ({"data": handwriting(slice(9), ["cat", "dog"])}, "cannot be drawn from fonts"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(DigitryError, match=message):
        train(**{"fonts": FONTS} | options)


def test_the_shipped_model_reads_the_example_and_real_handwriting():
    result = digitry.classify(Path(__file__).parents[2] / "examples" / "digit.jpg")
    assert (result.text, result.sure) == ("5", True)
    assert accuracy(digitry.load("digits"), handwriting(slice(500))) > 0.9


def test_the_shipped_model_is_hardly_ever_sure_of_junk():
    junk, _ = GlyphSampler("", []).draw(500, np.random.default_rng(99), junk=1)
    assert sum(result.sure for result in digitry.load("digits").classify_glyphs(junk)) <= 3


def test_a_model_of_plain_glyphs_is_not_sure_of_handwriting_that_it_gets_wrong():
    data = handwriting(slice(600))
    results = train(**QUICK | {"net": "cnn", "hidden": None}).classify_many(data.sources)
    right, sure = (
        np.array([own.text for own in results]) == data.labels,
        np.array([own.sure for own in results]),
    )
    assert (sure & ~right).mean() < 0.02 < (~right).mean()


def test_a_seed_gives_the_same_model_whichever_cores_draw_its_samples(monkeypatch):
    monkeypatch.setattr(workers, "SECONDS_ALONE", 0)
    monkeypatch.setattr(workers, "SECONDS_TO_START", 0)
    alone, shared = (train(fonts=FONTS, samples=3000, seed=3, threads=threads) for threads in (1, 3))
    assert same_weights(alone, shared)
    assert alone.temperature == shared.temperature
