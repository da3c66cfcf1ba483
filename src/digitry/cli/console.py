"""Messages, tables and progress bars. Results go to standard output, and all else to standard error."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from digitry.batch.forms import printable

INTERRUPTED = 130
"""The exit status after Ctrl-C."""


def say(message: str) -> None:
    """Print a message on standard error."""
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr, flush=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns, never cut short. Columns of numbers go to the right."""
    from rich.cells import cell_len

    lines = [list(headings), *([printable(str(cell)) for cell in row] for row in rows)]
    columns = list(zip(*lines, strict=True))
    widths = [max(map(cell_len, column)) for column in columns]
    numeric = [all(not cell.strip("0123456789.,%-") for cell in column[1:]) for column in columns]
    for line in lines:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = (
            gap + cell if right else cell + gap for cell, gap, right in zip(line, gaps, numeric, strict=True)
        )
        print("  ".join(cells).rstrip())


@contextmanager
def progress_bar(
    description: str, total: int | None = None, *, show: bool = True
) -> Iterator[Callable[..., None]]:
    """A bar on standard error, if that is a terminal.

    Yields `update(completed=, advance=, total=, description=)`, which takes any of those.
    """
    if not (show and sys.stderr.isatty()):
        yield lambda **_: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
    )
    # A thread to redraw the bar would keep batches from forking their workers.
    options: dict[str, Any] = {"transient": True, "redirect_stdout": False, "auto_refresh": False}
    with Progress(*columns, console=Console(stderr=True), **options) as progress:
        task, drawn = progress.add_task(description, total=total), 0.0

        def update(**changes: Any) -> None:
            nonlocal drawn
            progress.update(task, **changes)
            if time.monotonic() - drawn > 0.1:
                progress.refresh()
                drawn = time.monotonic()

        yield update
