"""Decision regions: what a classifier of two features answers all over the plane."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from digitry.errors import DigitryError
from digitry.plots.figures import figure_and_axes, literal

_RESOLUTION = 250
_BORDER = 0.15


def plot_regions(model: Any, X: ArrayLike, y: ArrayLike | None = None, *, axes: Axes | None = None) -> Figure:
    """Colour the plane by `model.predict`, under the samples `X` in the colours of their labels `y`."""
    points = np.asarray(X, np.float64)
    if points.ndim != 2 or points.shape[1] != 2:
        raise DigitryError(
            f"decision regions need samples of two features, but X has the shape {points.shape}"
        )
    border = _BORDER * np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1)
    xs, ys = np.linspace(points.min(axis=0) - border, points.max(axis=0) + border, _RESOLUTION).T
    grid: Any = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
    columns = list(getattr(X, "columns", []))
    frame: Any = type(X)
    answers = model.predict(frame(dict(zip(columns, grid.T, strict=True))) if columns else grid)
    labels = np.asarray(model.predict(X) if y is None else y).ravel()
    classes, numbers = np.unique(np.concatenate([labels, answers]), return_inverse=True)
    colours = colormaps["tab10"](np.arange(len(classes)) % 10)

    figure, axes = figure_and_axes(axes, (4.2, 3.8))
    axes.imshow(
        numbers[len(labels) :].reshape(_RESOLUTION, -1),
        cmap=ListedColormap(colours),
        vmin=-0.5,
        vmax=len(classes) - 0.5,
        alpha=0.25,
        extent=(xs[0], xs[-1], ys[0], ys[-1]),
        origin="lower",
        aspect="auto",
        interpolation="nearest",
    )
    size = np.clip(4000 / len(points), 6, 90)
    for label, colour in zip(classes, colours, strict=True):
        chosen = points[labels == label]
        axes.scatter(
            chosen[:, 0],
            chosen[:, 1],
            size,
            color=colour,
            edgecolors="white",
            linewidths=0.4,
            label=str(label),
        )
    if len(classes) <= 10:
        for text in axes.legend(
            fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False
        ).get_texts():
            text.set(**literal(text.get_text()))
    for name, axis in zip(map(str, columns), (axes.xaxis, axes.yaxis), strict=False):
        axis.set_label_text(name, **literal(name))
    return figure
