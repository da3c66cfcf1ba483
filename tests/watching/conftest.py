"""A drawn meter, and cameras on loopback."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import pytest

from digitry.synth.dials import meter


@pytest.fixture(scope="session")
def boxes():
    """The options that read the drawn meter."""
    return {"crop": meter.CROP, "dial": meter.DIALS, "pattern": "#####", "threads": 1}


@pytest.fixture(scope="session")
def jpeg():
    """Gives the bytes of the drawn meter at a value."""
    return lambda value: cv2.imencode(".jpg", meter.water_meter(value)[..., ::-1])[1].tobytes()


@pytest.fixture
def camera():
    """Starts a web server that answers each request by calling a function with it, and gives its address."""
    servers = []

    def start(answer):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                with suppress(ConnectionError):
                    answer(self)

            def reply(self, content, status=200, **headers):
                lines = [f"HTTP/1.0 {status} -", *(f"{k.replace('_', '-')}: {v}" for k, v in headers.items())]
                self.wfile.write("\r\n".join([*lines, "", ""]).encode() + content)

        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}/"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
