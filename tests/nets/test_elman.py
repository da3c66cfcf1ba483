import numpy as np
import pytest

from digitry import DigitryError
from digitry.nets import ElmanRegressor, MLPRegressor, windows


def test_it_recalls_a_delayed_input_which_an_mlp_on_the_present_cannot():
    X = np.random.default_rng(0).uniform(-1, 1, (800, 10))
    y = X[:, -7]
    elman = ElmanRegressor(max_iter=30, random_state=0).fit(X[:600], y[:600])
    mlp = MLPRegressor(random_state=0).fit(X[:600, -1:], y[:600])
    assert elman.score(X[600:], y[600:]) > 0.98
    assert mlp.score(X[600:, -1:], y[600:]) < 0.05


def test_it_forecasts_an_unscaled_series_of_two_channels():
    time = np.arange(330)
    series = np.c_[1000 + 300 * np.sin(time / 4), 0.01 * np.cos(time / 2)]
    model = ElmanRegressor(channels=2, random_state=0).fit(*windows(series[:300], 8))
    assert (np.abs(model.forecast(series[:300], 30) - series[300:]).max(axis=0) < [15, 0.0005]).all()


def test_the_memory_follows_elmans_equation():
    X = np.random.default_rng(0).choice([-1.0, 1.0], (20, 5, 2))
    X = np.concatenate([X, -X])  # mean 0 and spread 1, so that scaling changes nothing
    model = ElmanRegressor(4, max_iter=2, random_state=0).fit(X, X[:, 0])
    own, h = model.network_.tensors(), np.zeros((40, 4))
    for step, found in enumerate(model.hidden_states(X).swapaxes(0, 1)):
        h = np.tanh(X[:, step] @ own["0.weights"] + h @ own["0.feedback"] + own["0.biases"])
        np.testing.assert_allclose(found, h, atol=0.05)


def test_rows_must_be_whole_steps():
    with pytest.raises(DigitryError, match="whole steps"):
        ElmanRegressor(channels=2).fit(np.eye(3), [1, 2, 3])
    with pytest.raises(DigitryError, match="longer than 5"):
        windows([1, 2, 3], 5)
