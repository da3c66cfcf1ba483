"""Pictures of networks and of their results. Each function gives a Matplotlib figure, and opens no window."""

from digitry.plots.annotation import annotate
from digitry.plots.confusions import plot_calibration, plot_confusions
from digitry.plots.curves import plot_curves
from digitry.plots.figures import save_figure
from digitry.plots.memories import plot_map, plot_recall, plot_units
from digitry.plots.mistakes import plot_mistakes
from digitry.plots.networks import plot_activations, plot_network, plot_weights
from digitry.plots.regions import plot_regions

__all__ = [
    "annotate",
    "plot_activations",
    "plot_calibration",
    "plot_confusions",
    "plot_curves",
    "plot_map",
    "plot_mistakes",
    "plot_network",
    "plot_recall",
    "plot_regions",
    "plot_units",
    "plot_weights",
    "save_figure",
]
