"""The speed of the studio's desk for tables: opening a large page, typing in it, and a desk that is full.

It starts a studio of its own on loopback, in a temporary folder. The browser shares the machine with it.
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import load_set, table_text
from benchmarks.results import parts_parser, run_parts, section
from benchmarks.studio import HOST, started
from digitry.batch.review import export, flags
from digitry.reading.tables.review import Drop, Place, Review
from digitry.reading.tables.review.storage import Storage

OPENINGS, ANSWERS, PAGES = 8, 20, 200
STOPWATCH = """(() => {
    const drawn = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    window.times = {};
    const note = (name, start) => (times[name] ??= []).push(performance.now() - start);
    addEventListener("keydown", async ({ key, timeStamp }) => {
        await drawn();
        note(key.length > 1 ? key : "digit", timeStamp);
    }, true);
    window.opened = async (name, start, title) => {
        const part = (name) => document.querySelector(`#tables-view [data-part=${name}]`);
        while (part("grid")?.ariaBusy !== "false" || part("title").textContent !== title) await drawn();
        await drawn();
        note(name, start);
    };
})()"""
TURN = """([number, title]) => {
    const start = performance.now();
    document.querySelectorAll(".thumbnails button")[number].click();
    return opened("turn", start, title);
}"""
EVENTS = {
    "load": "Loading the studio on such a page",
    "turn": "Turning to another",
    "digit": "A digit",
    "Enter": "Enter, to the next doubtful cell",
    "ArrowDown": "An arrow",
}


def weather_pages(count: int) -> list[bytes]:
    sources = load_set("page-weather", count).sources
    return [source if isinstance(source, bytes) else Path(source).read_bytes() for source in sources]


@section("The desk for tables")
def typing(_: argparse.Namespace) -> Iterator[str]:
    """Two photos of page-weather, of over 800 cells each, in headless Chromium with no GPU.

    The milliseconds run from the request or the key until the frame that shows its effect has been drawn.
    The studio is loaded with an empty cache. Keys come ten a second, while earlier answers are being saved.
    """
    from playwright.sync_api import sync_playwright

    times: dict[str, list[float]] = {}
    with started() as studio, sync_playwright() as playwright:
        review = Review(studio.ask("GET", "about")["folder"])
        for number, content in enumerate(weather_pages(2)):
            review.add(content, str(number))
        offline = f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}"
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu", "--disable-quic", offline]
        )
        for number in range(OPENINGS):
            page = browser.new_page(viewport={"width": 1400, "height": 900})
            page.add_init_script(STOPWATCH)
            page.goto(f"http://{HOST}:{studio.port}/#tables", wait_until="commit")
            page.evaluate("opened('load', 0, '0')")
            for other in 1, 0:
                page.evaluate(TURN, [other, str(other)])
            keys = [*"9.876", "Enter"] * ANSWERS + ["ArrowDown"] * ANSWERS
            for key in keys * (number == OPENINGS - 1):
                page.keyboard.press(key)
                page.wait_for_timeout(100)
            for name, own in page.evaluate("times").items():
                times.setdefault(name, []).extend(own)
            page.close()
        assert sum(table.answered for own in review.listings() for table in own.tables) == ANSWERS
    rows = [
        [title, len(times[name]), *np.percentile(times[name], [50, 95, 100]).round().astype(int).tolist()]
        for name, title in EVENTS.items()
    ]
    yield table_text(["What", "Times", "Median ms", "95% ms", "Worst ms"], rows)


@section("A desk with many pages")
def stack(options: argparse.Namespace) -> Iterator[str]:
    """Copies of one page of page-weather, with over 800 cells, through the Python API."""

    def seconds(job: Callable[[], Any]) -> str:
        start = time.perf_counter()
        job()
        return f"{time.perf_counter() - start:.3f}"

    with tempfile.TemporaryDirectory() as folder:
        review = Review(folder)
        page = review.page(review.add(weather_pages(1)[0]).added[0])
        with Storage.open(review.file, review.samples, writing=True) as storage:
            for number in range(1, options.pages):
                storage.insert(page.origin._replace(name=str(number)), page.sheets, None)
        first, second = page.sheets[0].slots[:2]
        review.answer(page.id, first.key, "1")
        jobs: dict[str, Callable[[], Any]] = {
            "Saving an answer": lambda: review.answer(page.id, second.key, "2"),
            "Listing the pages with their flags": lambda: flags(review.listings()),
            "Dropping a column on all pages": lambda: review.edit(
                Place(page.id), Drop("column"), everywhere=True
            ),
            "Undoing that": review.undo,
            "The CSV": lambda: export(review),
        }
        yield table_text(
            [f"With {options.pages:,} pages", "Seconds"], [[name, seconds(job)] for name, job in jobs.items()]
        )


def main() -> None:
    parts = typing, stack
    parser = parts_parser(__doc__, parts)
    parser.add_argument("--pages", type=int, default=PAGES, help="how many the stack has")
    run_parts(parser.parse_args(), parts)


if __name__ == "__main__":
    main()
