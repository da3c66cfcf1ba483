"""A network's insides: circles and weighted arrows, activation functions, and first-layer weights."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch
from numpy.typing import ArrayLike, NDArray

from digitry.engine import Conv, Dense, Layer, Logistic, Network, Recurrent, ReLU, Step, Tanh
from digitry.errors import DigitryError
from digitry.plots.figures import figure_and_axes, literal

POSITIVE, NEGATIVE = "#2166ac", "#b2182b"
MOST_CIRCLES = 10
MOST_LABELLED_LINKS = 16
_RADIUS, _GAP = 0.24, 2.6

Matrix = NDArray[Any]


def plot_network(model: Any, inputs: Sequence[str] | None = None, *, axes: Axes | None = None) -> Figure:
    """Draw a neuron, a perceptron, an MLP or an agent's actor as circles and arrows.

    Blue links are positive and red ones negative; thicker is stronger. A layer shows its first ten
    neurons. A small network has its weights written on the arrows, and its biases in the circles.
    """
    layers = _dense_layers(model)
    sizes = [*(len(weights) for weights, _ in layers), layers[-1][0].shape[1]]
    shown = [min(size, MOST_CIRCLES) for size in sizes]
    height = max(*shown, 2)
    figure, axes = figure_and_axes(axes, (1.7 * len(sizes) + 1.2, min(0.75 * height + 0.8, 5.5)))
    places = [np.c_[np.full(n, _GAP * at), (n - 1) / 2 - np.arange(n)] for at, n in enumerate(shown)]
    labelled = sum(a * b for a, b in pairwise(shown)) <= MOST_LABELLED_LINKS
    for (weights, biases), (starts, ends) in zip(layers, pairwise(places), strict=True):
        _draw_links(axes, weights[: len(starts), : len(ends)], starts, ends, labelled)
        for end, bias in zip(ends, biases if labelled else [], strict=False):
            axes.text(end[0], end[1], bias, ha="center", va="center", fontsize=7, zorder=5)
    for size, layer in zip(sizes, places, strict=True):
        for centre in layer:
            axes.add_patch(Circle(tuple(centre), _RADIUS, facecolor="#f4f4f4", edgecolor="#333", zorder=4))
        if size > len(layer):
            axes.text(layer[0, 0], layer[-1, 1] - 0.4, f"of {size:,}", ha="center", va="top", fontsize=8)
    names = getattr(model, "feature_names_in_", []) if inputs is None else inputs
    for (x, y), name in zip(places[0], map(str, names), strict=False):
        axes.text(x - 1.5 * _RADIUS, y, name, ha="right", va="center", **literal(name))
    axes.set(xlim=(-0.4, places[-1][0, 0] + 0.4), ylim=(-height / 2 - 0.2, height / 2), aspect="equal")
    axes.set_axis_off()
    return figure


def _draw_links(axes: Axes, weights: Matrix, starts: Matrix, ends: Matrix, labelled: bool) -> None:
    strongest = float(np.abs(weights).max()) or 1.0
    for (source, target), weight in np.ndenumerate(weights):
        start, end, share = starts[source], ends[target], abs(weight) / strongest
        step = (end - start) / np.linalg.norm(end - start) * _RADIUS
        colour = POSITIVE if weight > 0 else NEGATIVE
        if weight:
            width = 0.4 + (2.4 if labelled else 1.4) * share
            style = {"color": colour, "linewidth": width, "alpha": 0.35 + 0.6 * share, "mutation_scale": 9}
            axes.add_patch(FancyArrowPatch(tuple(start + step), tuple(end - step), arrowstyle="-|>", **style))
        if labelled:
            box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            x, y = start + 0.3 * (end - start)
            axes.text(x, y, _short(weight), ha="center", va="center", fontsize=8, color=colour, bbox=box)


def _short(value: float) -> str:
    return f"{value:.2g}".replace("-", "−") if abs(value) < 10 else f"{value:.0f}".replace("-", "−")


def _dense_layers(model: Any) -> list[tuple[Matrix, list[str]]]:
    """Each layer's weights as (inputs, units), and what to write in its circles."""
    if hasattr(model, "threshold_") and hasattr(model, "weights_"):
        return [(model.weights_[:, None], [f"≥{_short(model.threshold_)}"])]
    if hasattr(model, "a_layers_"):
        first = slice(MOST_CIRCLES)
        fixed = [
            (layer.matrix(first), [f"≥{b}" for b in layer.thresholds[first]]) for layer in model.a_layers_
        ]
        return [*fixed, (model.weights_, [])]
    network = _network(model)
    if any(isinstance(layer, Conv | Recurrent) for layer in network.layers):
        raise DigitryError("plot_network draws dense layers only; for filters, use plot_weights")
    tensors = network.tensors()
    return [
        (
            tensors[f"{place}.weights"],
            [_short(bias) for bias in tensors.get(f"{place}.biases", [])[:MOST_CIRCLES]],
        )
        for place, layer in enumerate(network.layers)
        if isinstance(layer, Dense)
    ]


def _network(model: Any) -> Network:
    for found in (model, *(getattr(model, name, None) for name in ("network_", "actor_", "network"))):
        if isinstance(found, Network):
            return found
    raise DigitryError(f"this {type(model).__name__} has no layers of weights to draw; is it fitted?")


def plot_activations(*activations: Layer, axes: Axes | None = None) -> Figure:
    """Draw the engine's activation functions, by default the step, the logistic, tanh and ReLU."""
    figure, axes = figure_and_axes(axes, (4.6, 3.4))
    sums = np.linspace(-4, 4, 801)
    for layer in activations or (Step(), Logistic(), Tanh(), ReLU()):
        outputs = Network([layer], (1,), rng=np.random.default_rng(0)).predict(sums[:, None])
        settings = "".join(f", {name} {value:g}" for name, value in vars(layer).items())
        axes.plot(sums, outputs, label=type(layer).__name__ + settings)
    axes.set(xlabel="sum", ylabel="output", ylim=(-1.2, 2.2))
    axes.grid(alpha=0.3)
    axes.legend(fontsize=8)
    return figure


def plot_weights(
    model: Any,
    image_shape: Sequence[int] | None = None,
    *,
    most: int = 32,
    columns: int = 8,
    axes: Axes | None = None,
) -> Figure:
    """Draw what the first layer looks for: a picture for each of its first `most` neurons or filters.

    `image_shape` is needed only where the inputs are flat rows that do not make a square.
    """
    if hasattr(model, "a_layers_"):
        layer = model.a_layers_[0]
        weights = layer.matrix(slice(None, None, max(len(layer) // most, 1)))
    elif hasattr(model, "threshold_") and hasattr(model, "weights_"):
        weights = model.weights_[:, None]
    else:
        weights = next(
            tensor for name, tensor in _network(model).tensors().items() if name.endswith("weights")
        )
    units = np.moveaxis(weights[..., :most], -1, 0).astype(np.float64)
    pictures = as_pictures(
        units, image_shape or (units.shape[1:] if units.ndim > 2 else getattr(model, "image_shape_", None))
    )
    pictures /= np.maximum(np.abs(pictures).max(axis=(1, 2), keepdims=True), 1e-30)
    columns = min(len(pictures), columns)
    figure, axes = figure_and_axes(
        axes, (0.7 * columns + 0.2, 0.7 * math.ceil(len(pictures) / columns) + 0.2)
    )
    show_tiles(axes, pictures, columns, cmap="RdBu", vmin=-1, vmax=1)
    return figure


def as_pictures(rows: ArrayLike, image_shape: Sequence[int] | None) -> Matrix:
    """Rows as (n, height, width), with any channels averaged. Without a shape they must make squares."""
    flat = np.reshape(rows, (np.shape(rows)[0], -1))
    shape = image_shape or (math.isqrt(flat.shape[1]),) * 2
    if len(shape) < 2 or math.prod(shape) != flat.shape[1]:
        raise DigitryError(
            f"rows of {flat.shape[1]} values need an image_shape of that many, such as (height, width)"
        )
    return flat.reshape(len(flat), shape[0], shape[1], -1).mean(axis=3)


def show_tiles(axes: Axes, pictures: Matrix, columns: int, **colours: Any) -> None:
    """Show pictures side by side in rows of `columns`, with a thin gap round each."""
    count, height, width = pictures.shape
    rows, zoom = math.ceil(count / columns), max(24 // max(height, width), 1)
    large = pictures.repeat(zoom, axis=1).repeat(zoom, axis=2)
    tiles = np.pad(large, [(0, rows * columns - count), (1, 1), (1, 1)], constant_values=np.nan)
    sheet = tiles.reshape(rows, columns, *tiles.shape[1:]).swapaxes(1, 2).reshape(rows * tiles.shape[1], -1)
    axes.imshow(sheet, interpolation="nearest", **colours)
    axes.set_axis_off()
