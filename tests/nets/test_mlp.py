import numpy as np
import pytest
from scipy import sparse
from sklearn import neural_network
from sklearn.datasets import load_digits, make_classification, make_moons
from sklearn.exceptions import ConvergenceWarning, NotFittedError

from digitry.errors import DigitryError, DivergenceError
from digitry.nets import MLPClassifier, MLPRegressor, forecast, windows

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

CORNERS, XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
MOONS = make_moons(300, noise=0.15, random_state=0)


def test_trace_matches_a_step_worked_out_on_paper():
    """Input (1, 0), ideal 1, ε = 0.7, α = 0.3, no bias.

    Hidden: sums 0.45 and 0.78, outputs 0.6106 and 0.6857.
    Output: sum 0.6106·1.5 − 0.6857·2.3 = −0.6611, output 0.3405.
    δ out = (1 − 0.3405)·0.3405·0.6595 = 0.1481.
    δ hidden = 0.1481·1.5·0.6106·0.3894 = 0.0528, and 0.1481·(−2.3)·0.6857·0.3143 = −0.0734.
    Δw = 0.7·δ·input: 0.0633 and 0.0711 into the output; 0.0370 and −0.0514 from the first input.
    """
    model = MLPClassifier.textbook((2,), 0.7, 0.3, bias=False, output="auto", max_iter=1).fit(CORNERS, XOR)
    model.coefs_ = [[[0.45, 0.78], [-0.12, 0.13]], [[1.5], [-2.3]]]
    hidden, output = first = model.trace([1, 0], 1)
    for found, expected in [
        (hidden.sums, [0.45, 0.78]),
        (hidden.outputs, [0.6106, 0.6857]),
        (output.sums, [-0.6611]),
        (output.outputs, [0.3405]),
        (output.deltas, [0.1481]),
        (hidden.deltas, [0.0528, -0.0734]),
        (output.weight_changes, [[0.0633], [0.0711]]),
        (hidden.weight_changes, [[0.0370, -0.0514], [0, 0]]),
    ]:
        np.testing.assert_allclose(found, expected, atol=1e-4)

    assert model.coefs_[1].ravel() == pytest.approx([1.5, -2.3])
    model.partial_fit([[1, 0]], [1])
    assert model.coefs_[1].ravel() == pytest.approx([1.5633, -2.2289], abs=1e-4)
    for before, layer in zip(first, model.trace([0, 1], 1), strict=True):
        rule = 0.7 * np.outer(layer.inputs, layer.deltas) + 0.3 * before.weight_changes
        np.testing.assert_allclose(layer.weight_changes, rule, atol=1e-6)


def test_trace_foretells_adams_step_through_a_softmax():
    X, y = np.random.default_rng(0).random((30, 3)), list("abc") * 10
    model = MLPClassifier((5, 4), max_iter=3, random_state=0).fit(X, y)
    layers, before = model.trace(X[0], "b"), [weights.copy() for weights in model.coefs_]
    np.testing.assert_allclose(layers[-1].deltas, [0, 1, 0] - model.predict_proba(X[:1])[0], atol=1e-6)
    for layer, old, new in zip(layers, before, model.partial_fit(X[:1], ["b"]).coefs_, strict=True):
        np.testing.assert_allclose(layer.weight_changes, new - old, atol=1e-7)


@pytest.mark.parametrize(("hidden", "solved"), [((), False), ((4,), True)])
def test_xor_needs_a_hidden_layer(hidden, solved):
    model = MLPClassifier.textbook(hidden, max_iter=1500, random_state=0).fit(CORNERS, XOR)
    assert (model.score(CORNERS, XOR) == 1) == solved


@pytest.mark.parametrize("name", ["MLPClassifier", "MLPRegressor"])
def test_every_parameter_of_scikit_learn_is_there_with_its_default(name):
    theirs = getattr(neural_network, name)().get_params()
    assert theirs.items() <= globals()[name]().get_params().items()


@pytest.mark.parametrize(
    ("name", "classes", "settings"),
    [
        ("MLPClassifier", 3, {"solver": "sgd"}),
        ("MLPClassifier", 2, {"solver": "sgd", "nesterovs_momentum": False, "activation": "logistic"}),
        ("MLPClassifier", 3, {"solver": "adam", "activation": "tanh"}),
        ("MLPRegressor", 3, {"solver": "sgd", "activation": "identity"}),
        ("MLPRegressor", 3, {"solver": "adam", "activation": "tanh"}),
    ],
)
def test_from_the_same_weights_it_takes_scikit_learns_steps(name, classes, settings):
    X, y = make_classification(60, 6, n_informative=4, n_classes=classes, random_state=0)
    settings |= {"alpha": 0.5, "batch_size": 20, "shuffle": False, "learning_rate_init": 0.01}
    settings |= {"hidden_layer_sizes": (7, 5), "warm_start": True, "max_iter": 1, "random_state": 0}
    ours, theirs = globals()[name](**settings).fit(X, y), getattr(neural_network, name)(**settings).fit(X, y)
    ours.coefs_, ours.intercepts_ = theirs.coefs_, theirs.intercepts_
    for model in ours, theirs:
        model.set_params(max_iter=4).fit(X, y)
    for mine, other in zip(ours.coefs_ + ours.intercepts_, theirs.coefs_ + theirs.intercepts_, strict=True):
        np.testing.assert_allclose(mine, other, atol=1e-4)
    assert ours.loss_ == pytest.approx(theirs.loss_, rel=0.02)


@pytest.mark.parametrize(
    "settings",
    [
        *({"activation": name} for name in ("tanh", "softmax")),
        {"activation": "logistic", "steepness": 4},
        *({"loss": name} for name in ("squared_error", "mse", "root_mse", "arctan")),
        *({"solver": name} for name in ("lbfgs", "muon")),
        {"solver": "sgd", "learning_rate": "adaptive", "learning_rate_init": 0.3},
        {"solver": "sgd", "learning_rate": "invscaling", "learning_rate_init": 0.5, "power_t": 0.1},
        {"learning_rate": "cosine", "dropout": 0.2, "output": "logistic"},
    ],
    ids=str,
)
def test_each_option_learns_a_curved_boundary(settings):
    usual = {"learning_rate_init": 0.05, "batch_size": 50, "max_iter": 100, "random_state": 0}
    model = MLPClassifier((20,), n_iter_no_change=50, **usual | settings).fit(*MOONS)
    assert model.score(*MOONS) > 0.95
    np.testing.assert_allclose(model.predict_proba(MOONS[0]).sum(axis=1), 1)


def test_without_bias_the_origin_cannot_be_told():
    model = MLPClassifier(bias=False, max_iter=5).fit(*MOONS)
    assert model.predict_proba([[0, 0]]).tolist() == [[0.5, 0.5]]


def test_class_weights_move_the_odds():
    X, y = np.zeros((400, 1)), np.arange(400) < 40
    for class_weight, share in (None, 0.1), ("balanced", 0.5), ({True: 27}, 0.75):
        model = MLPClassifier((), solver="lbfgs", class_weight=class_weight).fit(X, y)
        assert model.predict_proba(X[:1])[0, 1] == pytest.approx(share, abs=0.01)


def test_early_stopping_on_ones_own_set_returns_the_best_epoch():
    X, y = MOONS
    model = MLPClassifier(early_stopping=True, n_iter_no_change=5, random_state=0).fit(
        X, y, X_val=X, y_val=1 - y
    )
    assert model.n_iter_ < 20
    assert model.score(X, 1 - y) == max(model.validation_scores_) > model.validation_scores_[-1]


def test_sparse_rows_give_the_same_model():
    X, y = load_digits(return_X_y=True)
    dense, thin = (
        MLPClassifier(max_iter=2, random_state=0).fit(rows, y) for rows in (X, sparse.csr_array(X))
    )
    np.testing.assert_allclose(dense.predict_proba(X), thin.predict_proba(sparse.csr_array(X)), atol=1e-6)


def test_an_unfinished_fit_warns_and_a_runaway_one_leaves_no_model():
    with pytest.warns(ConvergenceWarning):
        MLPClassifier(max_iter=2).fit(*MOONS)
    model = MLPRegressor(solver="sgd", learning_rate_init=10)
    with pytest.raises(DivergenceError, match="lower the learning rate"):
        model.fit(MOONS[0] * 100, MOONS[1])
    with pytest.raises(NotFittedError):
        model.predict(MOONS[0])


def test_partial_fit_refuses_a_class_that_it_was_not_told_of():
    model = MLPClassifier().partial_fit([[0], [1]], ["a", "b"], classes=["a", "b"])
    with pytest.raises(DigitryError, match="'c'"):
        model.partial_fit([[2]], ["c"])


def test_arctan_shrugs_off_outliers_and_poisson_fits_counts():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (500, 1))
    spoiled = np.where(np.arange(500) % 10, x[:, 0], 30)
    settings = {"learning_rate_init": 0.1, "learning_rate": "cosine", "random_state": 0}
    assert MLPRegressor((), loss="arctan", **settings).fit(x, spoiled).score(x, x) > 0.99
    counts = MLPRegressor((), loss="poisson", **settings).fit(x, rng.poisson(np.exp(2 + x[:, 0])))
    assert counts.predict([[0], [1]]) == pytest.approx(np.exp([2, 3]), rel=0.05)


def test_it_forecasts_a_series_of_two_channels():
    circle = np.c_[np.sin(np.arange(320) / 5), np.cos(np.arange(320) / 5)]
    model = MLPRegressor((), solver="lbfgs", alpha=0, random_state=0).fit(*windows(circle[:300], 4))
    np.testing.assert_allclose(forecast(model, circle[:300], 20), circle[300:], atol=0.05)
