import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.patches import Circle, FancyArrowPatch

from digitry import DigitryError
from digitry.engine import Logistic
from digitry.nets import HopfieldMemory, KohonenMap, MLPClassifier, Neuron, RosenblattClassifier
from digitry.plots import plot_activations, plot_map, plot_network, plot_recall, plot_regions, plot_weights
from digitry.plots.networks import NEGATIVE, POSITIVE


def patches(figure, kind):
    return [patch for patch in figure.axes[0].patches if isinstance(patch, kind)]


def texts(figure):
    return [text.get_text() for text in figure.axes[0].texts]


def test_a_network_is_circles_and_arrows_that_show_sign_and_strength():
    figure = plot_network(Neuron([5, -1], 3), ["$sun$", "rain"])
    strong, weak = patches(figure, FancyArrowPatch)
    assert len(patches(figure, Circle)) == 3
    assert [to_hex(arrow.get_edgecolor()) for arrow in (strong, weak)] == [POSITIVE, NEGATIVE]
    assert strong.get_linewidth() > weak.get_linewidth()
    assert sorted(texts(figure)) == sorted(["5", "−1", "≥3", "$sun$", "rain"])


def test_a_wide_layer_shows_ten_circles_and_its_size():
    figure = plot_network(RosenblattClassifier(4000).fit(np.eye(3), [0, 1, 2]))
    assert len(patches(figure, Circle)) == 3 + 10 + 3
    assert "of 4,000" in texts(figure)


def test_an_activation_is_drawn_from_its_formula():
    sums, outputs = plot_activations(Logistic(2)).axes[0].lines[0].get_xydata().T
    np.testing.assert_allclose(outputs, 1 / (1 + np.exp(-2 * sums)), atol=1e-6)


@pytest.mark.filterwarnings("error")
def test_regions_lie_where_the_model_says():
    X, y = pd.DataFrame({"across": [0, 1, 0, 1], "up": [0, 0, 1, 1]}), ["low", "low", "high", "high"]
    axes = plot_regions(Neuron(random_state=0).fit(X, y), X, y).axes[0]
    regions = axes.images[0].get_array()
    assert (regions[0, 125], regions[-1, 125], axes.images[0].origin, axes.get_ylabel()) == (
        1,
        0,
        "lower",
        "up",
    )


def test_weights_are_laid_out_as_the_picture():
    sheet = plot_weights(Neuron([1, 0, 0, 0, 0, -2]), (2, 3)).axes[0].images[0].get_array()
    assert (sheet[1, 1], sheet[-2, -2]) == (0.5, -1)


def test_a_map_names_each_unit_by_its_commonest_label():
    X, y = [[0], [0], [0], [9]], ["a", "a", "b", "c"]
    assert sorted(texts(plot_map(KohonenMap(2, random_state=0).fit(X), X, y))) == ["a", "c"]


def test_a_recall_runs_from_the_cue_to_the_memory():
    cue = np.eye(4)
    cue[0, 3] = 1
    figure = plot_recall(HopfieldMemory().fit([np.eye(4)]).recall(cue))
    np.testing.assert_array_equal([axes.images[0].get_array() for axes in figure.axes[:-1]], [cue, np.eye(4)])


def test_what_cannot_be_drawn_is_explained():
    for mistake, cause in [
        (lambda: plot_network(MLPClassifier()), "fitted"),
        (lambda: plot_weights(Neuron([1, 2, 3])), "image_shape"),
        (lambda: plot_regions(Neuron([1, 2, 3]), np.eye(3)), "two features"),
    ]:
        with pytest.raises(DigitryError, match=cause):
            mistake()
