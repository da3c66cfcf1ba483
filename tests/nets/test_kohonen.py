import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, pairwise_distances

from digitry.nets import KohonenMap

SQUARE = np.random.default_rng(0).random((1500, 2))
both_ways = pytest.mark.parametrize("algorithm", ["online", "batch"])


@both_ways
@pytest.mark.parametrize("offset", [0, 1e9])
def test_competition_finds_the_clusters_however_far_from_zero(algorithm, offset):
    X, y, centres = make_blobs(600, 5, centers=4, cluster_std=0.5, random_state=1, return_centers=True)
    model = KohonenMap(4, topology="none", algorithm=algorithm, random_state=0)
    assert adjusted_rand_score(y, model.fit_predict(X + offset)) == 1
    assert pairwise_distances(centres, model.cluster_centers_ - offset).min(axis=1).max() < 0.2


@both_ways
@pytest.mark.parametrize("topology", ["rectangular", "hexagonal"])
@pytest.mark.parametrize("init", ["pca", "samples"])
def test_a_map_unfolds_over_a_square(algorithm, topology, init):
    som = KohonenMap((6, 6), topology=topology, algorithm=algorithm, init=init, radius=3, random_state=0)
    som.fit(SQUARE)
    # 36 units in the middles of equal cells would be 0.38 / 6 = 0.064 from a point, on average.
    assert som.quantization_error(SQUARE) < 0.075
    assert som.topographic_error(SQUARE) < 0.06


def test_an_online_step_moves_each_unit_by_its_nearness_to_the_winner():
    som = KohonenMap((1, 5), radius=1, final_radius=1, learning_rate=1, max_iter=1, random_state=0).fit(
        SQUARE
    )
    before, x = som.cluster_centers_, np.array([[0.9, 0.2]])
    h = np.exp(-((np.arange(5) - som.predict(x)) ** 2) / 2)[:, None]
    np.testing.assert_allclose(
        som.partial_fit(x).cluster_centers_ - before, 0.01 * h * (x - before), atol=1e-6
    )


def test_the_measures_follow_their_definitions():
    X = np.random.default_rng(0).random((200, 6))
    som = KohonenMap((4, 5), init="samples", max_iter=1, random_state=0).fit(X)
    distances, grid = pairwise_distances(X, som.cluster_centers_), som.weights_
    np.testing.assert_allclose(som.transform(X), distances)
    assert som.predict(X).tolist() == distances.argmin(axis=1).tolist()
    assert som.quantization_error(X) == pytest.approx(distances.min(axis=1).mean(), rel=1e-5)
    rows, columns = np.divmod(distances.argsort(axis=1)[:, :2], 5)
    assert som.topographic_error(X) == np.mean((np.ptp(rows, axis=1) > 1) | (np.ptp(columns, axis=1) > 1)) > 0
    corner = np.linalg.norm(grid[0, 0] - [grid[0, 1], grid[1, 0]], axis=1).mean()
    assert som.u_matrix()[0, 0] == pytest.approx(corner, rel=1e-5)


def test_a_hexagonal_unit_has_six_neighbours():
    places = KohonenMap((5, 5), topology="hexagonal", max_iter=1).fit(SQUARE).positions_
    assert np.isclose(pairwise_distances(places)[12], 1).sum() == 6


def test_the_pca_start_lays_the_long_side_along_the_data():
    som = KohonenMap((8, 2), max_iter=1, final_radius=0.1, random_state=0).fit(SQUARE * [1, 10])
    steps = np.diff(som.weights_[:, 0, 1])
    assert (steps > 0).all() or (steps < 0).all()


def test_a_stream_of_parts_makes_a_map():
    som = KohonenMap((6, 6), max_iter=30, random_state=0)
    for part in np.split(SQUARE, 30):
        som.partial_fit(part)
    assert som.quantization_error(SQUARE) < 0.085


def test_any_number_of_threads_gives_the_same_map():
    X = np.random.default_rng(0).random((9000, 4))
    one, three = (KohonenMap(threads=threads, max_iter=3, random_state=0).fit(X) for threads in (1, 3))
    np.testing.assert_allclose(one.weights_, three.weights_, atol=1e-5)
    nearest = three.transform(X).argmin(axis=1)
    assert np.mean(three.predict(X) == nearest) > 0.999
