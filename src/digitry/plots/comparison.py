"""The runs of a comparison: accuracy against time."""

from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

from digitry.plots.figures import literal


class Point(NamedTuple):
    name: str
    accuracy: float
    training_seconds: float
    forward_seconds: float
    flagged: bool


def plot_comparison(points: Sequence[Point], measured_on: str) -> Figure:
    """Accuracy against training time and against forward time. A cross marks a run with a flag."""
    figure = Figure(figsize=(8, 3.5 + 0.1 * len(points)), layout="constrained")
    training, forward = figure.subplots(1, 2, sharey=True)
    for number, point in enumerate(points, 1):
        style = {"marker": "X" if point.flagged else "o", "color": f"C{(number - 1) % 10}", "s": 45}
        for axes, x in (training, point.training_seconds), (forward, 1e6 * point.forward_seconds):
            axes.scatter(x, 100 * point.accuracy, label=f"{number}  {point.name}", **style)
            axes.annotate(str(number), (x, 100 * point.accuracy), (5, 3), textcoords="offset points", size=8)
    for axes, label in (training, "training, seconds"), (forward, "forward, µs a glyph"):
        axes.set(xscale="log", xlabel=label)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(_Plain(labelOnlyBase=False, minor_thresholds=(2, 0.5)))
        axes.margins(0.12)
        axes.grid(alpha=0.3, which="both")
    training.set_ylabel(f"accuracy on {measured_on}, %", **literal(measured_on))
    figure.legend(
        *training.get_legend_handles_labels(), loc="outside lower center", ncols=2, fontsize=8, frameon=False
    )
    return figure


class _Plain(LogFormatter):
    """Labels the ticks that Matplotlib would, but as 0.2 in place of 2e−01."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:g}" if super().__call__(x, pos) else ""
