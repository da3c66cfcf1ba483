"""Files written by the first release, which every later one must open to the same answers.

`answers-1.json` holds what that release gave. Never write these files again: add new ones beside them.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import digitry

RELEASED = Path(__file__).parent / "released"
ANSWERS = json.loads((RELEASED / "answers-1.json").read_bytes())


def probe(*shape):
    """Input that depends on no generator of random numbers."""
    return np.sin(np.arange(np.prod(shape)) ** 2 % 101).reshape(shape).astype(np.float32)


def load(name):
    return digitry.load(RELEASED / f"{name}-1.safetensors")


def assert_as_released(name, answers):
    np.testing.assert_allclose(answers, ANSWERS[name]["answers"], atol=1e-3)


def test_the_first_classifier_gives_the_same_answers_on_the_first_pack():
    result = digitry.evaluate(RELEASED / "classifier-1.safetensors", RELEASED / "pack-1.npz")
    assert result.texts == result.dataset.labels == ["0", "01", "7"]
    assert result.confidences == pytest.approx([0.8078, 0.8119, 0.8139], abs=1e-3)


def test_a_classifier_on_rosenblatts_perceptron_gives_the_same_answers():
    glyphs = digitry.load_dataset(RELEASED / "pack-1.npz").glyphs()
    assert_as_released("perceptron-classifier", load("perceptron-classifier").probabilities(glyphs))


def test_the_first_reader_gives_the_same_outputs_and_texts(printed):
    reader = load("reader")
    assert_as_released("reader", reader.network.predict(probe(1, 32, 16, 1)))
    assert (reader.calibration.slope, reader.calibration.shift, reader.min_confidence) == (0.9, 0.1, 0.7)
    texts = ["101", "100", "110"]
    assert [reader.read(printed(text), single=True).text for text in texts] == texts


def test_the_first_detector_gives_the_same_outputs():
    assert_as_released("detector", load("detector").network.predict(probe(1, 4, 4, 4))[..., :7])


@pytest.mark.parametrize("name", [name for name, known in ANSWERS.items() if "type" in known])
def test_each_estimator_gives_the_same_answers_and_is_saved_whole(name, tmp_path):
    known, x = ANSWERS[name], probe(4) if name == "agent" else probe(3, 16)
    load(name).save(tmp_path / "again")
    for estimator in load(name), digitry.load(tmp_path / "again"):
        assert type(estimator).__name__ == known["type"] and len(estimator.history_) > 0
        assert_as_released(name, getattr(estimator, known["method"])(x))
        assert "classes" not in known or estimator.predict(x).tolist() == known["classes"]
