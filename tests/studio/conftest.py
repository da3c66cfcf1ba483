"""A studio in this process, and pictures for it. Every server here listens on loopback alone."""

import shutil
import socket
import threading
import time
from contextlib import closing, contextmanager

import httpx
import numpy as np
import pytest
import uvicorn
from PIL import Image, ImageDraw, ImageFont

from digitry.studio.app import create_app
from digitry.studio.workspace import Workspace

PATIENCE = 300
"""Seconds. A first run compiles kernels, in processes of low priority."""
CHROMIUM_OPTIONS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def serving(app):
    """The address at which `app` answers meanwhile."""
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", timeout_keep_alive=PATIENCE))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="session")
def serve_app():
    return serving


@pytest.fixture(scope="session")
def shared_workspace(tmp_path_factory):
    with closing(Workspace(tmp_path_factory.mktemp("studio"))) as workspace:
        yield workspace


@pytest.fixture
def workspace(shared_workspace):
    """One workspace serves all tests, since its helper processes are slow to start. Each leaves it empty."""
    yield shared_workspace
    for run in shared_workspace.runs.all():
        shared_workspace.runs.delete(run["id"])
    shared_workspace.review.remove()
    shutil.rmtree(shared_workspace.review.corrections, ignore_errors=True)


@pytest.fixture(scope="session")
def address(shared_workspace):
    with serving(create_app(shared_workspace)) as address:
        yield address


@pytest.fixture(scope="session")
def shared_client(address):
    with httpx.Client(base_url=address, timeout=PATIENCE, trust_env=False) as client:
        yield client


@pytest.fixture
def client(shared_client, workspace):
    return shared_client


@pytest.fixture(scope="session")
def until():
    """Gives the first true result of a function."""

    def wait(probe):
        deadline = time.monotonic() + PATIENCE
        while not (result := probe()):
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(0.1)
        return result

    return wait


@pytest.fixture(scope="session")
def endless():
    """Settings with short rounds, and so many that a test has to stop them."""
    return {"alphabet": "17", "net": "mlp", "hidden": [16], "samples": 30_000, "epochs": 30, "plain": True}


@pytest.fixture(scope="session")
def figures():
    return [["120", "35", "47"], ["56", "208", "93"], ["74", "61", "385"], ["29", "450", "82"]]


@pytest.fixture(scope="session")
def ruled(figures):
    """Draws a clear printed table. `blot` is the row and column of a cell that holds a scribble instead."""

    def draw(rows=figures, blot=None):
        width, height, margin = 130, 64, 40
        picture = Image.new("L", (width * len(rows[0]) + 2 * margin, height * len(rows) + 2 * margin), 250)
        pen = ImageDraw.Draw(picture)
        for row, texts in enumerate(rows):
            for column, text in enumerate(texts):
                left, top = margin + column * width, margin + row * height
                pen.rectangle((left - 1, top - 1, left + width, top + height), outline=40, width=2)
                if (row, column) == blot:
                    corners = np.random.default_rng(0).random((30, 2)) * (64, 30) + (left + 33, top + 17)
                    pen.line(corners.ravel().tolist(), 0, 3)
                    continue
                pen.text((left + width / 2, top + height / 2), text, 0, ImageFont.load_default(38), "mm")
        return picture

    return draw


@pytest.fixture(scope="session")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip(
            "the page is tested in Chromium, and there is none on PATH; on Debian, install `chromium`"
        )
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_OPTIONS)


class View:
    """One view of the page. `view["pad"]` is its element with that `data-part`."""

    def __init__(self, page, name):
        self.page, self.root = page, page.locator(f"#{name.rpartition('/')[2]}-view")

    def __getitem__(self, part):
        return self.root.locator(f"[data-part={part}]")

    def field(self, name):
        return self.root.locator(f"[name={name}]")

    def button(self, name):
        return self.root.get_by_role("button", name=name, exact=True)

    def choose(self, button, *files):
        """Give the file dialog some files, each as its name and content."""
        with self.page.expect_file_chooser() as dialog:
            self.button(button).click()
        kinds = {"png": "image/png"}
        dialog.value.set_files(
            [{"name": name, "mimeType": kinds.get(name[-3:], "x/y"), "buffer": data} for name, data in files]
        )

    def download(self, button):
        with self.page.expect_download() as download:
            self.button(button).click()
        return download.value.path()

    def drag(self, part, *places):
        """Move the pressed mouse through places given as shares of the element."""
        self[part].scroll_into_view_if_needed()
        box = self[part].bounding_box()
        for number, (x, y) in enumerate(places):
            self.page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=3)
            if not number:
                self.page.mouse.down()
        self.page.mouse.up()


@pytest.fixture
def page(browser):
    """A page that must end with no script error, and with no request to anywhere but this machine."""
    faults = []
    with browser.new_context(reduced_motion="reduce", viewport={"width": 1280, "height": 900}) as context:
        page = context.new_page()
        page.set_default_timeout(1000 * PATIENCE)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        own = ("http://127.0.0.1:", "blob:", "data:")
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
    assert not faults


@pytest.fixture
def visit(page, address, workspace):
    def open_view(name):
        page.goto(f"{address}/#{name}")
        view = View(page, name)
        view.root.wait_for()
        return view

    return open_view
