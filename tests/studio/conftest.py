"""A studio in this process, and pictures for it. Every server here listens on loopback alone."""

import functools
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

from digitry.reading.tables.review import Review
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
    "--force-prefers-reduced-motion",
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
FIREFOX_OPTIONS = {
    "focusmanager.testmode": True,
    "media.block-autoplay-until-in-foreground": False,
    "media.navigator.streams.fake": True,
    "media.navigator.permission.disabled": True,
    "network.dns.disabled": True,
    "ui.prefersReducedMotion": 1,
}
BROWSERS = {
    "chromium": (["chromium", "chromium-browser"], {"args": CHROMIUM_OPTIONS}),
    # This channel drives an ordinary Firefox, over WebDriver BiDi.
    "firefox": (
        ["firefox-esr", "firefox"],
        {"channel": "moz-firefox", "firefox_user_prefs": FIREFOX_OPTIONS},
    ),
}


def pytest_configure(config):
    config.addinivalue_line("markers", "both_browsers: runs in Firefox as well as in Chromium")


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_browsers"):
        metafunc.parametrize("browser_name", BROWSERS)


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
def workspace(shared_workspace, tmp_path_factory):
    """One workspace serves all tests, since its helper processes are slow to start. Each leaves it empty."""
    shared_workspace.review = Review(tmp_path_factory.mktemp("desk"))
    yield shared_workspace
    for run in shared_workspace.runs.all():
        shared_workspace.runs.delete(run["id"])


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


def wait_until(probe):
    """The first true result of a function."""
    deadline = time.monotonic() + PATIENCE
    while not (result := probe()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return result


@pytest.fixture(scope="session")
def until():
    return wait_until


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
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="session")
def launch(downloads):
    """Gives a browser by its name. Each is the system's own, and starts once."""
    from playwright.sync_api import expect, sync_playwright

    @functools.cache
    def started(name):
        programs, options = BROWSERS[name]
        if not (program := next(filter(None, map(shutil.which, programs)), None)):
            pytest.skip(f"there is no {name} on PATH; on Debian, install `{programs[0]}`")
        return getattr(playwright, name).launch(executable_path=program, downloads_path=downloads, **options)

    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        yield started


@pytest.fixture
def browser_name():
    """A test that is marked `both_browsers` runs with each browser's name in place of this."""
    return "chromium"


@pytest.fixture
def browser(launch, browser_name):
    return launch(browser_name)


class View:
    """One view of the page. `view["pad"]` is its element with that `data-part`."""

    def __init__(self, page, name, downloads):
        self.page, self.root = page, page.locator(f"#{name.rpartition('/')[2]}-view")
        self.downloads = downloads

    def __getitem__(self, part):
        return self.root.locator(f"[data-part={part}]")

    def field(self, name):
        return self.root.locator(f"[name={name}]")

    def enter(self, name, text):
        """Type over the last field of this name, and leave it."""
        self.field(name).last.click()
        self.field(name).last.select_text()
        self.page.keyboard.press("Backspace")
        self.page.keyboard.type(text)
        self.page.keyboard.press("Tab")

    def fault(self, name):
        """The message that stands right after a field."""
        return self.root.locator(f":has(> [name={name}][aria-invalid]) + .fault")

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

    def give(self, event, *files):
        """Drop or paste some files, each as its name, its type and its content."""
        script = """([type, files]) => {
            const data = new DataTransfer();
            for (const [name, type, bytes] of files) {
                data.items.add(new File([new Uint8Array(bytes)], name, { type }));
            }
            const event = new Event(type, { cancelable: true });
            dispatchEvent(Object.assign(event, { clipboardData: data, dataTransfer: data }));
        }"""
        self.page.evaluate(script, [event, [(name, kind, list(data)) for name, kind, data in files]])

    def download(self, button):
        """The file that a button saves. Firefox sends no event for it, so the folder is watched."""
        before = set(self.downloads.iterdir())
        self.button(button).click()

        def saved():
            self.page.wait_for_timeout(1)  # Dialogs and routes are answered only during such a call.
            new = set(self.downloads.iterdir()) - before
            partial = any(file.suffix in (".part", ".crdownload") for file in new)
            return not partial and next((file for file in new if file.stat().st_size), None)

        return wait_until(saved)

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
def device():
    """The options of the browser's context. A test gives its own as a parameter."""
    return {"viewport": {"width": 1280, "height": 900}}


@pytest.fixture
def page(browser, device):
    """A page that must end with no script error, and with no request to anywhere but this machine."""
    faults = []
    with browser.new_context(**device) as context:
        page = context.new_page()
        page.set_default_timeout(1000 * PATIENCE)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        own = ("http://127.0.0.1:", "blob:", "data:")
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
    assert not faults


@pytest.fixture
def visit(page, address, workspace, downloads):
    def open_view(name):
        page.goto(f"{address}/#{name}")
        view = View(page, name, downloads)
        view.root.wait_for()
        return view

    return open_view
