"""Pictures of networks and of their results. Each function gives a Matplotlib figure, and opens no window."""

from digitry.plots.confusions import plot_calibration, plot_confusions
from digitry.plots.curves import plot_curves
from digitry.plots.figures import save_figure
from digitry.plots.mistakes import plot_mistakes

__all__ = ["plot_calibration", "plot_confusions", "plot_curves", "plot_mistakes", "save_figure"]
