"""`digitry studio`."""

import signal
from pathlib import Path

import click

from digitry.cli.declaring import PATH, command, flag, option


@command(
    option("--port", "N", "0 takes any free port.", click.IntRange(0, 65535), default=8765),
    option(
        "--host", "ADDRESS", "Where to listen. Beyond loopback, callers need a token.", default="127.0.0.1"
    ),
    flag("--no-browser", "Do not open the page."),
    option("--folder", "PATH", "Keep runs and corrections here, not in your user data folder.", PATH),
    option("--model -m", "MODEL", "Use this file in place of the shipped one.", PATH, multiple=True),
)
def studio(port: int, host: str, no_browser: bool, folder: Path | None, model: list[Path] | None) -> None:
    """Draw, review, train and explore in a browser, and serve the HTTP API."""
    from digitry.studio.server import serve

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # A service manager's Ctrl-C.
    serve(host, port, browser=not no_browser, folder=folder, models=model or ())
