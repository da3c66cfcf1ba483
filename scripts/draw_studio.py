"""Draw docs/images/studio.png: the desk with the example logbook, in the `chromium` on PATH."""

import io
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "studio.png"


def screenshot(address: str) -> bytes:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.goto(f"{address}#tables")
        page.get_by_role("button", name="Try an example").click()
        page.get_by_text("1480").wait_for()
        page.wait_for_timeout(1500)  # The picture glides to the doubtful cell.
        return page.screenshot()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = [
            sys.executable,
            "-m",
            "digitry",
            "studio",
            "--no-browser",
            "--port=0",
            f"--folder={folder}",
        ]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                content = screenshot(re.search(r"http://\S+/", server.stderr.readline())[0])
            finally:
                server.terminate()
    Image.open(io.BytesIO(content)).quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3).save(
        PICTURE, optimize=True
    )


if __name__ == "__main__":
    main()
