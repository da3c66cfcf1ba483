"""`digitry studio`."""

import signal
from pathlib import Path
from typing import Annotated

import typer


def studio(
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 8765,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen. Beyond loopback, callers need a token.")
    ] = "127.0.0.1",
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open the page.")] = False,
    folder: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Keep runs and corrections here, not in your user data folder."),
    ] = None,
    model: Annotated[
        list[Path] | None,
        typer.Option("--model", "-m", metavar="MODEL", help="Use this file in place of the shipped one."),
    ] = None,
) -> None:
    """Draw, review, train and explore in a browser, and serve the HTTP API."""
    from digitry.studio.server import serve

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # A service manager's Ctrl-C.
    serve(host, port, browser=not no_browser, folder=folder, models=model or ())
