from itertools import islice

import numpy as np

import digitry
from digitry.reading.dial import ANGLES, SIZE, shipped
from digitry.synth.dials.pictures import dial_pictures
from digitry.teaching.dial import apart, batches, train_dial


def test_every_view_of_a_dial_is_taught_its_own_angle():
    for batch in islice(batches(np.random.default_rng(0)), 0, 64, 16):
        guesses = shipped().network.predict(batch.x, threads=1).argmax(1)
        assert np.median(apart(guesses * 10 / ANGLES, batch.y.argmax(1) * 10 / ANGLES)) < 0.2


def test_the_confidence_is_calibrated_on_fresh_dials():
    pictures, truths = zip(*islice(dial_pictures(np.random.default_rng(7), SIZE), 800), strict=True)
    values, confidences = shipped().values(pictures)
    right = apart(values, np.array(truths, float)) <= 0.2
    assert abs(confidences.mean() - right.mean()) < 0.025
    assert right[confidences >= 0.9].mean() > 0.97 and right[confidences < 0.5].mean() < 0.3


def test_a_short_training_learns_and_can_be_saved(tmp_path):
    train_dial(samples=8000, threads=1).save(tmp_path / "dial.safetensors")
    pictures, truths = zip(*islice(dial_pictures(np.random.default_rng(7), SIZE), 200), strict=True)
    values, _ = digitry.load(tmp_path / "dial.safetensors").values(pictures)
    assert np.mean(apart(values, np.array(truths, float)) <= 1) > 0.4  # Guessing gives 0.2.
