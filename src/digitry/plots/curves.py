"""Learning curves."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from digitry.engine.loop import History
from digitry.errors import DigitryError
from digitry.plots.figures import literal

PREFIXES = ("validation_", "val_", "train_", "training_", "test_", "real_")


def plot_curves(runs: History | Mapping[str, Any] | Any, against: str = "epoch") -> Figure:
    """Draw each measure of a training history against `"epoch"` or `"seconds"`.

    `runs` is a history, a trained model or estimator, or a dictionary of those by name. A measure and
    its validation twin, such as `loss` and `validation_loss`, share a panel.
    """
    named = runs if isinstance(runs, Mapping) else {"": runs}
    panels: dict[str, list[tuple[str, list[float], list[float]]]] = {}
    for run, source in named.items():
        records = _history(source).records
        for measure in dict.fromkeys(name for record in records for name in record):
            if measure not in ("epoch", "seconds"):
                panel = next((measure.removeprefix(p) for p in PREFIXES if measure.startswith(p)), measure)
                x, y = (
                    [record[name] for record in records if measure in record] for name in (against, measure)
                )
                panels.setdefault(panel, []).append((f"{run} {measure.replace('_', ' ')}".strip(), x, y))
    if not panels:
        raise DigitryError("there is no training history to draw")

    figure = Figure(figsize=(4.6 * len(panels), 3.6), layout="constrained")
    for axes, (panel, curves) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        for label, x, y in curves:
            axes.plot(x, y, label=label, marker="." if len(x) <= 40 else None)
        values = [value for _, _, y in curves for value in y]
        if "loss" in panel and 0 < 30 * min(values) < max(values):
            axes.set_yscale("log")
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=against == "epoch", steps=[1, 2, 5, 10]))
        axes.set(xlabel=against, ylabel=panel.replace("_", " "))
        axes.grid(alpha=0.3)
        if [label for label, _, _ in curves] != [axes.get_ylabel()]:
            for text in axes.legend().get_texts():
                text.set(**literal(text.get_text()))
    return figure


def _history(source: Any) -> History:
    history = getattr(source, "history_", getattr(source, "history", source))
    return history if isinstance(history, History) else History()
