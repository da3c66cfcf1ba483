import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_digits, load_wine
from sklearn.model_selection import cross_val_score

from digitry import DigitryError
from digitry.nets import RosenblattClassifier


def fired_by_the_definition(model, X):
    on = model.s_outputs(X)
    for layer in model.a_layers_:
        on = on.astype(int) @ layer.matrix().astype(int) >= layer.thresholds
    return on


@settings(max_examples=25)
@given(
    samples=st.sampled_from([4, 65, 600]),
    layers=st.lists(st.integers(1, 300), min_size=1, max_size=3),
    links=st.integers(1, 9),
    slack=st.integers(0, 4),
    classes=st.sampled_from([2, 3, 20]),
)
def test_the_bit_tricks_give_what_the_matrices_do(samples, layers, links, slack, classes):
    X, y = (
        np.random.default_rng(samples).random((samples, 3)),
        np.arange(samples) % min(classes, samples // 2),
    )
    model = RosenblattClassifier(layers, links=links, slack=slack, max_iter=2, random_state=0).fit(X, y)
    fired = fired_by_the_definition(model, X)
    np.testing.assert_array_equal(model.a_outputs(X), fired)
    np.testing.assert_array_equal(model.decision_function(X), np.squeeze(fired @ model.weights_.astype(int)))


def test_long_lists_of_firing_units_lose_none():
    X = np.random.default_rng(0).random((10, 3))
    model = RosenblattClassifier(20_000, slack=3, max_iter=1, random_state=0).fit(X, [0, 1] * 5)
    assert model.a_outputs(X).sum(axis=1).min() > 5000
    np.testing.assert_array_equal(model.a_outputs(X), fired_by_the_definition(model, X))


@pytest.mark.parametrize("threshold", [0, 20])
def test_learning_is_error_correction_from_zero(threshold):
    rng = np.random.default_rng(0)
    X, y = rng.random((80, 4)), rng.choice([-1, 1], 80)
    model = RosenblattClassifier(60, margin=0, threshold=threshold, shuffle=False, max_iter=3, random_state=0)
    fired, weights = model.fit(X, y).a_outputs(X), np.zeros(60, int)
    for active, truth in [*zip(fired, y, strict=True)] * 3:
        if truth * weights[active].sum() <= threshold:
            weights[active] += truth
    assert model.weights_[:, 0].tolist() == weights.tolist()
    sums = fired @ weights
    assert model.respond(X).tolist() == np.where(np.abs(sums) > threshold, np.sign(sums), 0).tolist()
    assert threshold == 0 or 0 < np.count_nonzero(model.respond(X)) < 80


@pytest.mark.parametrize("seed", range(3))
def test_on_separable_data_the_corrections_end_within_novikoffs_bound(seed):
    rng = np.random.default_rng(seed)
    X = rng.random((600, 5))
    model = RosenblattClassifier(40, margin=0, max_iter=1, random_state=seed).fit(X, np.arange(600) % 2)
    fired, teacher = model.a_outputs(X), rng.standard_normal(40)
    teacher -= fired.mean(axis=0) * (fired.mean(axis=0) @ teacher) / (fired.mean(axis=0) ** 2).sum()
    distances = fired @ teacher / np.linalg.norm(teacher)
    clear = np.abs(distances) > 0.2
    bound = fired.sum(axis=1).max() / 0.2**2  # (radius / margin)²

    model._weights[:] = model.n_corrections_ = 0  # the same links, but nothing learned
    for _ in range(int(bound)):
        if model.partial_fit(X[clear], (distances[clear] > 0).astype(int)).converged_:
            break
    assert model.converged_
    assert 0 < model.n_corrections_ <= bound
    assert model.respond(X[clear]).tolist() == np.sign(distances[clear]).tolist()


def test_contradictory_labels_are_reported_as_not_converged():
    model = RosenblattClassifier(max_iter=7, margin=0).fit([[0], [0], [1]], [0, 1, 1])
    assert (model.converged_, model.n_iter_) == (False, 7)


@pytest.mark.parametrize("a_units", [4000, (1000, 2000)])
def test_the_defaults_work_on_an_unscaled_table(a_units):
    X, y = load_wine(return_X_y=True)
    assert cross_val_score(RosenblattClassifier(a_units, random_state=0), X, y, cv=3).mean() > 0.92


def test_kussuls_perceptron_reads_digits_with_local_links_on_any_number_of_threads():
    digits = load_digits()
    models = [
        RosenblattClassifier.for_pictures(
            (8, 8), 4000, window=4, distortions=True, max_iter=8, threads=threads, random_state=0
        ).fit(digits.images[:1200], digits.target[:1200])
        for threads in (1, 3)
    ]
    np.testing.assert_array_equal(models[0].weights_, models[1].weights_)
    assert models[0].score(digits.images[1200:], digits.target[1200:]) > 0.88
    assert all(np.ptp(place, axis=1).max() == 3 for place in np.divmod(models[0].a_layers_[0].sources, 8))


def test_views_average_the_answers_to_shifted_pictures():
    X = np.pad(np.random.default_rng(0).random((30, 6, 6)), [(0, 0), (1, 1), (1, 1)])
    model = RosenblattClassifier(300, max_iter=2).fit(X, np.arange(30) % 3)
    moved = [np.roll(X, shift, (1, 2)) for shift in [(0, 0), (0, 1), (1, 0), (0, -1), (-1, 0)]]
    expected = np.mean([model.decision_function(view) for view in moved], axis=0)
    np.testing.assert_allclose(model.set_params(views=5).decision_function(X), expected)


@pytest.mark.parametrize(
    "parameters", [{"window": 2}, {"distortions": True}, {"views": 5}, {"image_shape": (3, 3)}]
)
def test_options_for_pictures_need_the_pictures_shape(parameters):
    with pytest.raises(DigitryError, match="image_shape"):
        RosenblattClassifier(**parameters).fit(np.eye(4), [0, 1, 0, 1])
