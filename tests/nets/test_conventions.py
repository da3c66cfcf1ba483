"""What every estimator promises: scikit-learn's conventions, saving, a history, and clear errors."""

import copy
import pickle

import numpy as np
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import digitry
from digitry import DigitryError
from digitry.nets import (
    ConvClassifier,
    Distortions,
    ElmanRegressor,
    HopfieldMemory,
    KohonenMap,
    MLPClassifier,
    MLPRegressor,
    Neuron,
    RosenblattClassifier,
)
from digitry.store.model_file import read_model, write_model

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore:the patterns span"
)

ESTIMATORS = [
    Neuron(max_iter=20),
    RosenblattClassifier(500, max_iter=10),
    MLPClassifier((16,), learning_rate_init=0.02, max_iter=40),
    MLPRegressor((16,), learning_rate_init=0.02, max_iter=40),
    ConvClassifier((16,), hidden_layer_sizes=(), learning_rate_init=0.02),
    HopfieldMemory(),
    ElmanRegressor(16, learning_rate_init=0.03, max_iter=30),
    KohonenMap((3, 4), max_iter=5),
]
each = pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)


def flowers(estimator):
    """Two kinds of iris as a DataFrame, with names for labels, or numbers for a regressor."""
    iris = load_iris(as_frame=True)
    X, y = iris.data[:100], iris.target[:100]
    return X, y.astype(float) if is_regressor(estimator) else y.map(
        dict(enumerate(map(str, iris.target_names)))
    )


def fitted(estimator, **parameters):
    X, y = flowers(estimator)
    return clone(estimator).set_params(random_state=0, **parameters).fit(X, y), X, y


def answers(model, X):
    return np.asarray(model.transform(X) if hasattr(model, "transform") else model.predict(X))


@each
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_passes_scikit_learns_checks(estimator):
    check_estimator(estimator)


@each
def test_works_in_a_pipeline_under_grid_search(estimator):
    X, y = flowers(estimator)
    last = (
        [MLPClassifier(solver="lbfgs", max_iter=20, random_state=0)]
        if isinstance(estimator, HopfieldMemory)
        else []
    )
    pipeline = make_pipeline(StandardScaler(), clone(estimator).set_params(random_state=0), *last)
    X, y = X.sample(frac=1, random_state=0), y.sample(frac=1, random_state=0)
    grid = {f"{type(estimator).__name__.lower()}__max_iter": [15, 30]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(X, y)
    floor = 0.9 if is_classifier(estimator) else 0.7 if is_regressor(estimator) else 0.45 if last else -1.5
    assert search.best_score_ > floor


@each
def test_a_saved_or_pickled_model_answers_alike_and_learns_on(estimator, tmp_path):
    model, X, y = fitted(estimator)
    model.save(tmp_path / "model.safetensors")
    for twin in digitry.load(tmp_path / "model.safetensors"), pickle.loads(pickle.dumps(model)):
        assert type(twin) is type(model)
        assert twin.get_params() == model.get_params()
        assert twin.history_ == model.history_
        assert list(twin.feature_names_in_) == list(X.columns)
        np.testing.assert_array_equal(answers(twin, X), answers(model, X))
        assert len(twin.partial_fit(X, y).history_) == len(model.history_) + 1


@each
def test_a_file_whose_arrays_do_not_fit_together_is_refused(estimator, tmp_path):
    model, _, _ = fitted(estimator)
    path = tmp_path / "model.safetensors"
    model.save(path)
    stored = read_model(path)
    for name in stored.tensors.keys() - {"labels_", "patterns_"}:
        write_model(path, "estimator", stored.metadata, stored.tensors | {name: stored.tensors[name][:-1]})
        with pytest.raises(DigitryError, match=r"model\.safetensors"):
            digitry.load(path)


def test_a_file_cannot_name_other_code_or_point_links_out_of_bounds(tmp_path):
    path = tmp_path / "model.safetensors"
    fitted(RosenblattClassifier(50))[0].save(path)
    stored = read_model(path)
    metadata = copy.deepcopy(stored.metadata)
    metadata["state"]["_check_state"] = 1
    wild = {"a_layers_/0/sources": stored.tensors["a_layers_/0/sources"] + 10**6}
    for changed, tensors in (
        (stored.metadata | {"estimator": "Popen"}, {}),
        (metadata, {}),
        (stored.metadata, wild),
    ):
        write_model(path, "estimator", changed, stored.tensors | tensors)
        with pytest.raises(DigitryError):
            digitry.load(path)


def test_unusual_parameters_survive_saving(tmp_path):
    pictures, labels = np.random.default_rng(0).random((20, 4, 4)), np.array(["007", "7"] * 10)
    settings = {
        "class_weight": {"007": 2.0},
        "distortions": Distortions(turn=0.3),
        "n_iter_no_change": np.inf,
    }
    model = MLPClassifier(max_iter=1, callbacks=[lambda history: None], **settings).fit(pictures, labels)
    model.save(tmp_path / "model.safetensors")
    twin = digitry.load(tmp_path / "model.safetensors")
    assert twin.get_params() == model.get_params() | {"callbacks": None}
    assert twin.predict(pictures).tolist() == model.predict(pictures).tolist()


@each
def test_bad_input_gets_an_error_that_names_the_cause(estimator, tmp_path):
    with pytest.raises(NotFittedError):
        estimator.save(tmp_path / "model.safetensors")
    model, X, y = fitted(estimator)
    with pytest.raises(DigitryError, match="NaN"):
        clone(model).fit(X.mask(X > 5), y)
    with pytest.raises(DigitryError, match="feature"):
        answers(model, X.iloc[:, :3])
    for name in model.get_params():
        with pytest.raises(DigitryError, match=f"{name} must be"):
            clone(model).set_params(**{name: -1j}).fit(X, y)


@each
def test_progress_goes_to_standard_error_and_a_callback_can_stop_the_fit(estimator, capsys):
    model, _, _ = fitted(estimator, verbose=True, callbacks=[lambda history: True])
    printed = capsys.readouterr()
    assert (printed.out, len(model.history_)) == ("", 1)
    assert printed.err.startswith(f"{type(model).__name__} 1/")


def test_a_terminal_gets_a_bar(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    fitted(KohonenMap(max_iter=3), verbose=True)
    assert "━" in capsys.readouterr().err


def test_ctrl_c_keeps_what_was_learned():
    def interrupt(history):
        if len(history) == 30:
            raise KeyboardInterrupt

    with pytest.warns(UserWarning, match="interrupted after 30"):
        model, X, y = fitted(MLPClassifier(learning_rate_init=0.01), callbacks=[interrupt])
    assert model.score(X, y) == 1
