import numpy as np
import pytest
from sklearn.datasets import load_digits

from digitry import DigitryError
from digitry.nets import ConvClassifier, Distortions

STILL = {"shift": 0, "turn": 0, "slant": 0, "stretch": 0, "elastic": 0}


def test_it_reads_digits_alike_from_pictures_and_from_rows_in_another_range():
    digits = load_digits()
    model = ConvClassifier((16, 16), max_iter=8, batch_size=32, distortions=True, random_state=0)
    from_pictures = model.fit(digits.images[:1000], digits.target[:1000]).predict(digits.images[1000:])
    from_rows = model.fit(digits.data[:1000] / 16, digits.target[:1000]).predict(digits.data[1000:] / 16)
    assert from_pictures.tolist() == from_rows.tolist()
    assert np.mean(from_rows == digits.target[1000:]) > 0.9


def test_it_sees_colour_and_refuses_pictures_of_another_shape():
    X = np.random.default_rng(0).integers(0, 100, (90, 5, 7, 3), np.uint8)
    y = np.arange(90) % 3
    X[np.arange(90), :, :, y] += 100
    model = ConvClassifier((8,), max_iter=30, random_state=0).fit(X, y)
    assert model.score(X, y) == 1
    with pytest.raises(DigitryError, match=r"\(7, 5, 3\)"):
        model.predict(X.swapaxes(1, 2))


def test_a_handful_of_pictures_in_few_steps_is_enough():
    digits = load_digits()
    model = ConvClassifier(random_state=0).fit(digits.images[:100], digits.target[:100])
    assert model.score(digits.images[:100], digits.target[:100]) > 0.95


def test_no_distortion_changes_nothing():
    pictures = np.random.default_rng(0).random((3, 5, 8, 2), np.float32)
    np.testing.assert_allclose(Distortions(**STILL).apply(pictures, np.random.default_rng(0)), pictures)


@pytest.mark.parametrize(("name", "spread"), [("shift", 4 / 3**0.5), ("elastic", 4)])
def test_distortions_move_pixels_as_far_as_they_say(name, spread):
    ramp = np.broadcast_to(np.arange(40, dtype=np.float32)[:, None], (2000, 40, 40, 1))
    moved = Distortions(**STILL | {name: 0.1}).apply(ramp, np.random.default_rng(0)) - ramp
    assert moved[:, 20, 20].std() == pytest.approx(spread, rel=0.05)


def test_a_negative_distortion_is_refused():
    with pytest.raises(DigitryError, match="turn"):
        Distortions(turn=-1)
