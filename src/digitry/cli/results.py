"""What the commands that give results share: their form, their progress bar and their exit status."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import typer

from digitry.batch.forms import json_line
from digitry.cli.console import progress_bar
from digitry.errors import DigitryError


def chosen_format(**flags: bool) -> str | None:
    """The one of these flags that is set."""
    chosen = [name for name, is_set in flags.items() if is_set]
    if len(chosen) > 1:
        raise DigitryError(f"choose one of {' and '.join(f'--{name}' for name in chosen)}")
    return chosen[0] if chosen else None


def report(
    function: Callable[..., Any],
    images: list[str],
    output: Path | None,
    streaming: bool = True,
    **options: Any,
) -> NoReturn:
    """Run a function of `digitry.batch.jobs`, and exit with the worst status among the pictures."""
    # On a terminal, the lines themselves show the progress.
    shown = streaming and output is None and sys.stdout.isatty()
    with progress_bar("Pictures", show=not shown) as update:
        summary = function(images, output, progress=lambda done: update(completed=done), **options)
    raise typer.Exit(summary.status)


def print_json(record: dict[str, Any]) -> None:
    print(json_line(record), flush=True)
