import json

import numpy as np
import pytest

import digitry
from digitry import engine
from digitry.errors import DigitryError
from digitry.imaging.normalise import normalise_glyph
from digitry.reading.classifier import Classifier

pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")


def session(model, folder):
    from digitry.reading.export import export

    export(model, folder / "model.onnx")
    return onnxruntime.InferenceSession(folder / "model.onnx", providers=["CPUExecutionProvider"])


def test_the_shipped_classifier_gives_the_same_probabilities(typeset, tmp_path):
    glyphs = np.stack([normalise_glyph(np.asarray(typeset(character))) for character in "0123456789&"])
    runtime = session("digits", tmp_path)
    (probabilities,) = runtime.run(None, {"glyphs": glyphs[..., None]})
    assert probabilities == pytest.approx(digitry.load("digits").probabilities(glyphs), abs=1e-4)
    classes = json.loads(runtime.get_modelmeta().custom_metadata_map["classes"])
    assert "".join(classes[best] for best in probabilities.argmax(axis=1)[:10]) == "0123456789"


def test_every_kind_of_layer_gives_the_same_answers(tmp_path):
    rng = np.random.default_rng(0)
    layers = [
        engine.Conv(5, (2, 3), padding="valid", bias=False), engine.AveragePool(2), engine.BatchNorm(),
        engine.Tanh(0.7), engine.Residual([engine.Conv(5, (4, 3), dilation=(1, 2)), engine.ReLU()]),
        engine.MaxPool((3, 2)), engine.Columns(), engine.Dense(6), engine.Flatten(), engine.Dropout(0.5),
        engine.Dense(9, bias=False), engine.BatchNorm(), engine.Logistic(2), engine.Step(0.5),
        engine.Dense(3),
    ]  # fmt: skip
    network = engine.Network(layers, (32, 32, 1), rng=rng)
    for name, tensor in network.tensors().items():
        tensor += rng.uniform(0, 0.1, tensor.shape) * (not name.endswith("weights"))
    classifier = Classifier(network, "abc", temperature=1.7)
    glyphs = rng.normal(0, 1, (7, 32, 32)).astype(np.float32)
    (probabilities,) = session(classifier, tmp_path).run(None, {"glyphs": glyphs[..., None]})
    assert probabilities == pytest.approx(classifier.probabilities(glyphs), abs=1e-5)
    assert probabilities.std(axis=0).max() > 0.01


@pytest.mark.parametrize("width", [32, 144, 640])
def test_the_shipped_reader_gives_the_same_frames(width, tmp_path):
    reader = digitry.load("numbers")
    views = np.random.default_rng(0).normal(0, 1, (3, 32, width, 1)).astype(np.float32)
    probabilities, band, rolls = session(reader, tmp_path).run(None, {"views": views})
    outputs = reader.network.predict(views)[:, 0]
    assert probabilities == pytest.approx(reader.layout.chances(outputs), abs=1e-3)
    assert band == pytest.approx(np.stack(reader.layout.band(outputs), axis=-1), abs=1e-2)
    assert rolls == pytest.approx(reader.layout.rolls(outputs), abs=1e-3)


def test_the_documented_steps_read_a_number_without_digitry(typeset, tmp_path, monkeypatch, request):
    from digitry.reading.export import export

    page = (request.config.rootpath / "docs" / "export.md").read_text(encoding="utf-8")
    (code,) = [block.split("```")[0] for block in page.split("```python")[1:] if "def read(" in block]
    export("numbers", tmp_path / "numbers.onnx")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(code, names)
    for text in ("-7.2", "1,234.50", "08:45", "1100"):
        assert names["read"](np.asarray(typeset(text))) == text == digitry.read(typeset(text)).text


def test_a_network_that_is_not_the_engine_s_is_refused(tmp_path):
    with pytest.raises(DigitryError, match="cannot be exported"):
        session(Classifier(object(), "01"), tmp_path)
    assert not list(tmp_path.iterdir())
