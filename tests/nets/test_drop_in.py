"""Swapping the import is safe: the same program, run on scikit-learn's MLP and on ours, sees the same."""

import copy
import pickle

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize
from sklearn import neural_network
from sklearn.base import is_classifier
from sklearn.datasets import make_moons
from sklearn.metrics import log_loss, mean_squared_error

import digitry
from digitry import DigitryError, nets

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore:Got `batch_size`"
)

TARGETS = ["binary", "strings", "labels", "sparse labels", "number", "numbers", "counts"]
MOONS = make_moons(60, noise=0.2, random_state=0)


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def problem(rng, target):
    X = rng.normal(size=(rng.integers(25, 70), rng.integers(2, 6)))
    X[:3] = X[3:6]  # Repeated rows
    scores = X @ rng.normal(size=(X.shape[1], 3))
    y = {
        "binary": scores[:, 0] > np.median(scores[:, 0]),
        "strings": np.array(["c", "a", "b"])[scores[:, 0].argsort().argsort() % 3],
        "labels": (scores > 0).astype(int),
        "sparse labels": pick(rng, sparse.csr_array, sparse.csr_matrix)((scores > 0).astype(int)),
        "number": scores[:, 0],
        "numbers": scores,
        "counts": np.rint(np.exp(scores[:, 0].clip(-1, 1))),
    }[target]
    return pick(rng, np.asarray, np.asarray, sparse.csr_array, np.ndarray.tolist)(X), y


def settings(rng):
    return {
        "hidden_layer_sizes": pick(rng, (5,), (6, 4), 3),
        "activation": pick(rng, "tanh", "logistic", "identity", "relu"),
        "solver": pick(rng, "sgd", "adam"),
        "alpha": pick(rng, 0, 1e-4, 0.3),
        "batch_size": pick(rng, "auto", 7, 24, 1000),
        "learning_rate": pick(rng, "constant", "invscaling", "adaptive"),
        "learning_rate_init": pick(rng, 0.003, 0.01),
        "power_t": pick(rng, 0.5, 0.1),
        "momentum": pick(rng, 0, 0.8),
        "nesterovs_momentum": pick(rng, True, False),
        "beta_1": pick(rng, 0.9, 0.5),
        "epsilon": pick(rng, 1e-6, 1e-3),
        # A tolerance that no epoch meets, or patience that none exhausts: rounding cannot tip either.
        **pick(rng, {"tol": 100, "n_iter_no_change": 3}, {"n_iter_no_change": 1000}),
        "shuffle": False,
        "warm_start": True,
    }


def twins(name, X, y, weights=None, **parameters):
    """Both models with the same weights, after an epoch too slow to have moved them."""
    still = {"max_iter": 1, "learning_rate_init": 1e-12, "solver": "sgd"}
    ours, theirs = (
        getattr(package, name)(**parameters | still, random_state=0).fit(X, y, weights)
        for package in (nets, neural_network)
    )
    ours.coefs_, ours.intercepts_ = theirs.coefs_, theirs.intercepts_
    for model in ours, theirs:
        model.set_params(**{"solver": "adam", "learning_rate_init": 0.001, "max_iter": 200} | parameters)
    return ours, theirs


def assert_alike(ours, theirs, X, tolerance=2e-4):
    for mine, other in zip(ours.coefs_ + ours.intercepts_, theirs.coefs_ + theirs.intercepts_, strict=True):
        np.testing.assert_allclose(mine, other, atol=tolerance)
    for name in "n_layers_", "n_outputs_", "n_features_in_", "out_activation_", "classes_":
        np.testing.assert_array_equal(getattr(ours, name, None), getattr(theirs, name, None))
    mine, other = ours.predict(X), theirs.predict(X)
    assert (type(mine), mine.shape, mine.dtype) == (type(other), other.shape, other.dtype)
    if is_classifier(ours):
        assert (mine != other).mean() < 0.05
        mine, other = ours.predict_proba(X), theirs.predict_proba(X)
    np.testing.assert_allclose(mine, other, atol=10 * tolerance)


def program(rng, X, y, weights):
    """Things that people do with a fitted model, in any order."""
    epochs, alpha, activation = int(rng.integers(1, 7)), pick(rng, 0, 0.1), pick(rng, "tanh", "logistic")

    def fit(model):
        model.set_params(max_iter=epochs).fit(X, y, weights)

    def partial_fit(model):
        for _ in range(epochs):
            model.partial_fit(X, y, sample_weight=weights)

    def change_parameters(model):
        fit(model.set_params(alpha=alpha, activation=activation))

    def assign(model):
        model.intercepts_[-1] = np.full(model.n_outputs_, 0.25)
        model.coefs_[0] *= 0.5
        model.coefs_[-1][0] = 0.125

    def take_out_and_put_back(model):
        first, last = model.coefs_[0], model.coefs_[-1]
        model.coefs_[0] = np.zeros_like(first)
        model.coefs_[0] = first
        last *= 0.5

    def keep_and_restore(model):
        kept = copy.deepcopy(model.coefs_)
        model.coefs_ = [0.5 * own for own in model.coefs_]
        model.coefs_[:] = kept

    steps = fit, partial_fit, change_parameters, assign, take_out_and_put_back, keep_and_restore
    return [fit, *(pick(rng, *steps) for _ in range(4)), pick(rng, fit, partial_fit)]


@pytest.mark.parametrize("seed", range(70))
def test_a_random_program_sees_what_it_would_with_scikit_learn(seed):
    rng, target = np.random.default_rng(seed), TARGETS[seed % len(TARGETS)]
    X, y = problem(rng, target)
    weights = pick(rng, None, rng.uniform(0.2, 3, y.shape[0]))
    parameters = settings(rng) | ({"loss": "poisson"} if target == "counts" else {})
    name = "MLPClassifier" if target in TARGETS[:4] else "MLPRegressor"
    ours, theirs = twins(name, X, y, weights, **parameters)
    for step in program(rng, X, y, weights):
        step(ours), step(theirs)
        assert_alike(ours, theirs, X)
        assert (ours.t_, ours.n_iter_) == (theirs.t_, theirs.n_iter_)
        np.testing.assert_allclose(ours.loss_curve_[1:], theirs.loss_curve_[1:], rtol=0.01)
        ours = pickle.loads(pickle.dumps(ours)) if rng.random() < 0.3 else ours


@pytest.mark.parametrize("target", ["binary", "strings", "number"])
def test_lbfgs_takes_the_same_steps_on_all_the_samples_and_offers_no_partial_fit(target):
    rng = np.random.default_rng(0)
    X, y = problem(rng, target)
    name = "MLPRegressor" if target == "number" else "MLPClassifier"
    ours, theirs = twins(name, X, y, hidden_layer_sizes=(4,), activation="tanh", alpha=0.5, warm_start=True)
    weights, before = rng.uniform(0.2, 3, len(y)), ours.coefs_[0]
    start = before.copy()
    for model in ours, theirs:
        model.set_params(solver="lbfgs", early_stopping=True, max_iter=6).fit(X, y, weights)
    assert_alike(ours, theirs, X, 1e-3)
    assert ours.loss_ == pytest.approx(theirs.loss_, rel=1e-4)
    assert np.array_equal(before, start)
    assert not hasattr(ours, "partial_fit") and hasattr(ours.set_params(solver="sgd"), "partial_fit")


def test_lbfgs_says_which_limit_stopped_it():
    with pytest.warns(UserWarning, match="max_fun=3 was reached"):
        nets.MLPClassifier(solver="lbfgs", max_fun=3, random_state=0).fit(*MOONS)


@pytest.mark.parametrize("activation", ["tanh", "logistic", "relu", "identity"])
def test_float64_rows_are_answered_in_float64(activation):
    X = np.random.default_rng(0).normal(size=(3000, 3))
    ours, theirs = twins("MLPRegressor", X, X[:, 0], activation=activation, hidden_layer_sizes=(100, 5))
    theirs.coefs_, theirs.intercepts_ = (
        [own.astype(float) for own in a] for a in (ours.coefs_, ours.intercepts_)
    )
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), rtol=0, atol=1e-13)
    np.testing.assert_allclose(ours.predict(X.astype(np.float32)), theirs.predict(X), atol=1e-5)


@pytest.mark.parametrize(
    "options",
    [
        {"activation": "step"},
        {"activation": "softmax", "dropout": 0.3},
        {"activation": "tanh", "steepness": 3, "output": "logistic", "loss": "mse", "bias": False},
    ],
)
def test_both_precisions_agree_on_what_scikit_learn_lacks(options):
    X, y = MOONS
    model = nets.MLPClassifier((6,), max_iter=5, random_state=0, **options).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X), model.predict_proba(X.astype(np.float32)), atol=1e-5)


def test_an_optimiser_finds_the_bottom_of_a_learned_bowl():
    X = np.random.default_rng(0).uniform(-2, 2, (300, 2))
    model = nets.MLPRegressor((12,), "tanh", solver="lbfgs", random_state=0).fit(
        X, ((X - 0.5) ** 2).sum(axis=1)
    )
    assert minimize(lambda x: model.predict([x])[0], [-1.0, 1.5]).x == pytest.approx([0.5, 0.5], abs=0.1)


def test_a_change_to_the_list_of_layers_that_cannot_work_is_refused():
    model = nets.MLPClassifier((3,), bias=False, max_iter=1).fit(*MOONS)
    for change in (
        lambda: model.coefs_.append(np.zeros((1, 1))),
        lambda: model.coefs_.__setitem__(0, np.zeros((2, 4))),
        lambda: model.coefs_.__setitem__(slice(1, None), []),
        lambda: model.intercepts_.__setitem__(0, np.ones(3)),
    ):
        with pytest.raises(DigitryError):
            change()
    with pytest.raises(ValueError, match="read-only"):
        model.intercepts_[0] += 1


def test_assigned_weights_and_sparse_labels_survive_saving(tmp_path):
    X, y = problem(np.random.default_rng(1), "sparse labels")
    model = nets.MLPClassifier((3,), max_iter=1).fit(X, y)
    model.coefs_[1], model.intercepts_[1] = np.zeros((3, 3)), [1, -1, 1]
    model.save(tmp_path / "m")
    assert digitry.load(tmp_path / "m").predict(X).toarray().tolist() == [[1, 0, 1]] * y.shape[0]


def test_early_stopping_takes_rare_classes_and_never_learns_what_it_set_aside():
    """Each row has a feature of its own, whose weights move only if that row is learned."""
    X, y = np.eye(40), np.r_[np.arange(39) % 6, 9]
    model = nets.MLPClassifier((), alpha=0, early_stopping=True, warm_start=True, max_iter=1, random_state=0)
    model.fit(X, y)
    moved = []
    model.set_params(callbacks=[lambda history: moved.append(model.coefs_[0].any(axis=1))])
    for _ in range(5):
        model.coefs_[0][:] = 0
        model.fit(X, y)
    assert np.any(moved, axis=0).sum() == 36


def test_the_validation_score_weighs_its_samples():
    X, y = np.zeros((200, 1)), np.arange(200) % 2
    model = nets.MLPClassifier((), early_stopping=True, learning_rate_init=0.3, random_state=0)
    assert model.fit(X, y, 1 + 8 * y).best_validation_score_ == pytest.approx(0.9)


@pytest.mark.parametrize(
    "model",
    [
        nets.MLPClassifier(max_iter=4),
        nets.MLPClassifier(max_iter=4, output="softmax", dropout=0.5),
        nets.MLPClassifier(max_iter=4, solver="lbfgs"),
        nets.ConvClassifier((4,), max_iter=2, label_smoothing=0),
        nets.MLPRegressor(max_iter=4, loss="mse"),
    ],
    ids=repr,
)
def test_the_history_has_the_loss_on_the_validation_set(model):
    X, y = MOONS
    model.fit(X[:40], y[:40], X_val=X[40:], y_val=y[40:])
    if is_classifier(model):
        expected = log_loss(y[40:], model.predict_proba(X[40:]))
    else:
        expected = mean_squared_error(y[40:], model.predict(X[40:]))
    assert len(model.history_["validation_loss"]) == model.n_iter_
    assert model.history_["validation_loss"][-1] == pytest.approx(expected, rel=1e-4)
