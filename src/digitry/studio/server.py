"""Listening on a port, and opening the browser."""

import logging
import os
import socket
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

import uvicorn

from digitry.errors import DigitryError
from digitry.reading.resolving import ModelName
from digitry.studio.app import create_app
from digitry.studio.security.guard import is_loopback
from digitry.studio.workspace import Workspace

logger = logging.getLogger("digitry")

HOST, PORT = "127.0.0.1", 8765
SECONDS_TO_FINISH = 10


def serve(
    host: str = HOST,
    port: int = PORT,
    *,
    browser: bool = True,
    folder: str | os.PathLike[str] | None = None,
    models: Sequence[ModelName] = (),
) -> None:
    """Run the studio until Ctrl-C. Port 0 takes any free one.

    `folder` keeps runs, the review queue and corrections. Each of `models` replaces the shipped one
    of its kind.
    """
    with _listen(host, port) as listener, closing(Workspace(folder)) as workspace:
        address, port = listener.getsockname()[:2]
        token = None if is_loopback(address) else workspace.token()
        for model in models:
            workspace.runs.prefer(Path(model))
        config = uvicorn.Config(
            create_app(workspace, token),
            log_level="warning",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=SECONDS_TO_FINISH,
        )
        workspace.warm_up()
        own = {"0.0.0.0": HOST, "::": "::1"}.get(address, address)
        url = f"http://{f'[{own}]' if ':' in own else own}:{port}/" + (f"#token={token}" if token else "")
        logger.info("The studio is at %s\nIts work is kept in %s. Ctrl-C stops it.", url, workspace.folder)
        if token:
            logger.info("Other machines use this one's name or address, and need the token: %s", token)
        if browser:  # A browser that runs in the terminal would not return.
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise DigitryError(
            f"cannot listen on {host}, port {port}: {reason}; choose another --port or --host"
        ) from error
    # Connections inherit this. Without it, each answer's body would wait 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
