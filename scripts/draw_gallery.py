"""Run the examples that docs/gallery.md names, and keep their pictures in docs/gallery as small PNGs."""

import contextlib
import re
import runpy
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
GALLERY = ROOT / "docs" / "gallery"


def main() -> None:
    page = GALLERY.with_suffix(".md").read_text("utf-8")
    GALLERY.mkdir(exist_ok=True)
    with contextlib.chdir(GALLERY):
        for example in re.findall(r"\(\.\./(examples/\w+\.py)\)", page):
            runpy.run_path(str(ROOT / example))
    for name in re.findall(r"\(gallery/(\w+\.png)\)", page):
        with Image.open(GALLERY / name) as picture:
            small = picture.convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE)
        small.save(GALLERY / name, optimize=True)


if __name__ == "__main__":
    main()
