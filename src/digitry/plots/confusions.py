"""What was read as what, and whether confidence means what it says."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from digitry.plots.figures import figure_and_axes, literal

# A larger matrix cannot be read, so only the classes most often confused are drawn.
MAX_CLASSES = 24


def plot_confusions(counts: Mapping[tuple[str, str], int], axes: Axes | None = None) -> Figure:
    """The confusion matrix of counts by `(true, read)`. Right answers are blue and mistakes red."""
    figure, axes = figure_and_axes(axes, (6, 6))
    mistakes: Counter[str] = Counter()
    for pair, count in counts.items():
        mistakes.update(dict.fromkeys(pair, count * (pair[0] != pair[1])))
    classes = sorted(
        (name for name, _ in mistakes.most_common(MAX_CLASSES)), key=lambda name: (not name, name)
    )
    matrix = np.array([[counts.get((true, read), 0) for read in classes] for true in classes])
    scale = LogNorm(0.5, max(matrix.max(), 2))
    diagonal = np.eye(len(classes), dtype=bool)
    for colours, hidden in ("Blues", ~diagonal), ("Reds", diagonal):
        axes.imshow(np.ma.masked_where(hidden | (matrix == 0), matrix), cmap=colours, norm=scale)
    for row, column in np.argwhere(matrix):
        count = matrix[row, column]
        colour = "white" if scale(count) > 0.6 else "black"
        axes.text(column, row, count, ha="center", va="center", color=colour, size=min(9, 110 / len(classes)))
    ticks = [name or "∅" for name in classes]
    axes.set_xticks(
        range(len(classes)), ticks, rotation=90 * (max(map(len, ticks)) > 2), **literal("".join(ticks))
    )
    axes.set_yticks(range(len(classes)), ticks, **literal("".join(ticks)))
    cut = f": the {len(classes)} most confused" if len(mistakes) > len(classes) else ""
    axes.set(xlabel="read as" + " (∅: nothing)" * ("" in classes), ylabel="label", title=f"Confusions{cut}")
    return figure


def plot_calibration(bands: Sequence[tuple[float, float, int]], axes: Axes | None = None) -> Figure:
    """The reliability diagram of `(mean confidence, accuracy, count)`. Below the line is too sure."""
    figure, axes = figure_and_axes(axes, (5, 5))
    confidence, accuracy, count = np.array(bands).T
    axes.plot([0, 1], [0, 1], "--", color="grey", label="perfect calibration")
    axes.plot(confidence, accuracy, color="C0")
    axes.scatter(
        confidence, accuracy, 12 + 500 * count / count.sum(), "C0", alpha=0.6, label="pictures, by area"
    )
    axes.set(xlim=(-0.03, 1.06), ylim=(-0.03, 1.06), aspect=1)
    axes.set(xlabel="confidence", ylabel="share right", title="Calibration")
    axes.grid(alpha=0.3)
    axes.legend(loc="upper left", markerscale=0.5)
    return figure
