"""Progress on standard error: a bar on a terminal, a line an epoch in a log."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from digitry.engine.loop import Callback, History


@contextmanager
def progress_bar(title: str, shown: bool) -> Iterator[Callback]:
    """A callback that shows each epoch's measures while the block runs."""
    if not shown:
        yield lambda history: None
        return
    console = Console(stderr=True, highlight=False)
    if not (console.is_terminal or console.is_jupyter):
        yield lambda history: console.out(f"{title} {len(history)}/{history.epochs}: {_measures(history)}")
        return
    columns = (BarColumn(20), MofNCompleteColumn(), TimeRemainingColumn(elapsed_when_finished=True))
    with Progress(title, *columns, TextColumn("{task.description}"), console=console) as progress:
        task = progress.add_task("", total=None)
        yield lambda history: progress.update(
            task, completed=len(history), total=history.epochs, description=_measures(history)
        )


def _measures(history: History) -> str:
    record = history.records[-1]
    return ", ".join(f"{name} {record[name]:.4g}" for name in record if name not in ("epoch", "seconds"))
