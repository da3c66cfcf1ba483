"""Draw docs/images/studio.png: the desk with the example logbook, in the `chromium` on PATH.

python -m scripts.draw_studio
"""

import io
import shutil
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks.studio import HOST, started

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
    with started() as studio:
        content = screenshot(f"http://{HOST}:{studio.port}/")
    Image.open(io.BytesIO(content)).quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3).save(
        PICTURE, optimize=True
    )


if __name__ == "__main__":
    main()
