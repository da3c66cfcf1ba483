"""What the commands that give results share: their form, their progress bar and their exit status."""

import io
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, redirect_stdout
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

import click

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
    images: Sequence[str],
    output: Path | None,
    streaming: bool = True,
    **options: Any,
) -> NoReturn:
    """Run a function of `digitry.batch.jobs`, and exit with the worst status among the pictures."""
    # On a terminal, streamed lines show the progress themselves, and a joined table waits for the bar to go.
    on_terminal, held = output is None and sys.stdout.isatty(), io.StringIO()
    with ExitStack() as stack:
        if on_terminal and not streaming:
            stack.enter_context(redirect_stdout(held))
        bar = cache(
            lambda: stack.enter_context(progress_bar("Pictures", show=not (on_terminal and streaming)))
        )

        def show(done: int) -> None:
            if done > 1:
                bar()(completed=done)

        summary = function(images, output, progress=show, **options)
    print(held.getvalue(), end="")
    raise click.exceptions.Exit(summary.status)


def print_json(record: dict[str, Any]) -> None:
    print(json_line(record), flush=True)
