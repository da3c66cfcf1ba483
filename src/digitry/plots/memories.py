"""The networks that learn without a teacher: a Kohonen map, and a Hopfield recall."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from digitry.errors import DigitryError
from digitry.plots.figures import figure_and_axes, literal
from digitry.plots.networks import as_pictures, show_tiles


def plot_map(
    model: Any, X: ArrayLike | None = None, y: ArrayLike | None = None, *, axes: Axes | None = None
) -> Figure:
    """Draw a `KohonenMap`'s U-matrix, in which dark ridges part the clusters.

    With `X`, each unit shows how many samples it wins; with `y` too, their commonest label.
    """
    heights = model.u_matrix().ravel()
    sides, radius = (6, 3**-0.5) if model.topology == "hexagonal" else (4, 2**-0.5)
    angles = (np.arange(sides) + 0.5) * 2 * math.pi / sides
    outline = radius * np.c_[np.cos(angles), np.sin(angles)]
    figure, axes = figure_and_axes(axes, (5, 4))
    cells = PolyCollection(
        model.positions_[:, None] + outline, array=heights, cmap="bone_r", edgecolor="white"
    )
    axes.add_collection(cells)
    figure.colorbar(cells, ax=axes, label="distance to the neighbours", shrink=0.7)
    if X is not None:
        winners, dark = model.predict(X), heights > (heights.min() + heights.max()) / 2
        labels = winners if y is None else np.asarray(y).ravel()
        if len(labels) != len(winners):
            raise DigitryError(f"X has {len(winners)} samples, but y has {len(labels)} labels")
        size = min(10, 130 / max(model.shape_))
        for unit in np.unique(winners):
            label, count = Counter(labels[winners == unit].tolist()).most_common(1)[0]
            text, colour = str(count if y is None else label), "white" if dark[unit] else "black"
            across, down = model.positions_[unit]
            axes.text(across, down, text, ha="center", va="center", size=size, color=colour, **literal(text))
    axes.autoscale_view()
    axes.invert_yaxis()
    axes.set_aspect("equal")
    axes.set_axis_off()
    return figure


def plot_units(model: Any, image_shape: Sequence[int] | None = None, *, axes: Axes | None = None) -> Figure:
    """Draw each unit of a `KohonenMap` of pictures as the picture that it stands for."""
    pictures = as_pictures(model.cluster_centers_, image_shape or model.image_shape_)
    figure, axes = figure_and_axes(axes, (4.2, 0.2 + 4 * min(model.shape_[0] / model.shape_[1], 1.5)))
    show_tiles(axes, pictures, model.shape_[1], cmap="gray_r")
    return figure


def plot_recall(recall: Any, image_shape: Sequence[int] | None = None, *, most: int = 8) -> Figure:
    """Draw up to `most` steps of a `HopfieldMemory.recall`, from the cue to the memory, over its energy."""
    steps = recall.steps
    pictures = as_pictures(steps, image_shape or (steps.shape[1:] if steps.ndim > 2 else None))
    chosen = np.unique(np.linspace(0, len(steps) - 1, max(most, 2)).round().astype(int))
    figure = Figure(figsize=(max(0.85 * len(chosen), 4), 2.9), layout="constrained")
    grid = figure.add_gridspec(2, len(chosen), height_ratios=(1, 1.4))
    for column, step in enumerate(chosen):
        axes = figure.add_subplot(grid[0, column], xticks=[], yticks=[])
        axes.imshow(
            pictures[step], cmap="gray_r", vmin=steps.min(), vmax=steps.max(), interpolation="nearest"
        )
        axes.set_title(str(step) if step else "cue", fontsize=9)
    axes = figure.add_subplot(grid[1, :], xlabel="step", ylabel="energy")
    axes.plot(recall.energies, marker="o", markersize=4, markevery=chosen.tolist())
    axes.locator_params("x", integer=True)
    axes.grid(alpha=0.3)
    return figure
