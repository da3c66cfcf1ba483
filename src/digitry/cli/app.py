"""The commands, in the order of the help page. Each imports what it needs only when it runs."""

from importlib import import_module
from typing import Annotated

import typer

import digitry

app = typer.Typer(
    name="digitry",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Exit status: 0 all sure, 1 something unsure or empty, 2 an error.",
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"digitry {digitry.__version__}")
        raise typer.Exit


@app.callback()
def _digitry(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Read numbers from pictures with small neural networks that teach themselves from fonts."""


for name in [
    "read",
    "classify",
    "table",
    "watch",
    "train",
    "evaluate",
    "compare",
    "fonts",
    "samples",
    "pack",
    "export",
    "studio",
]:
    app.command()(getattr(import_module(f"digitry.cli.{name}"), name))
