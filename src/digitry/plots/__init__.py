"""Pictures of networks and of their results. A plot is a Matplotlib figure, and opens no window.

Each name is imported when it is first used, so that `annotate` does not wait for Matplotlib.
"""

from typing import TYPE_CHECKING

from digitry.lazy import exports

if TYPE_CHECKING:
    from digitry.plots.annotation import annotate as annotate
    from digitry.plots.confusions import plot_calibration as plot_calibration
    from digitry.plots.confusions import plot_confusions as plot_confusions
    from digitry.plots.curves import plot_curves as plot_curves
    from digitry.plots.figures import save_figure as save_figure
    from digitry.plots.memories import plot_map as plot_map
    from digitry.plots.memories import plot_recall as plot_recall
    from digitry.plots.memories import plot_units as plot_units
    from digitry.plots.mistakes import plot_mistakes as plot_mistakes
    from digitry.plots.networks import plot_activations as plot_activations
    from digitry.plots.networks import plot_network as plot_network
    from digitry.plots.networks import plot_weights as plot_weights
    from digitry.plots.regions import plot_regions as plot_regions

__getattr__, __dir__, __all__ = exports(
    __name__,
    {
        "annotation": ["annotate"],
        "confusions": ["plot_calibration", "plot_confusions"],
        "curves": ["plot_curves"],
        "figures": ["save_figure"],
        "memories": ["plot_map", "plot_recall", "plot_units"],
        "mistakes": ["plot_mistakes"],
        "networks": ["plot_activations", "plot_network", "plot_weights"],
        "regions": ["plot_regions"],
    },
)
