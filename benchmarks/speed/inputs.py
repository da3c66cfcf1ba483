"""Pictures for timing: drawn with Pillow, photographed, and new for each seed, so none was ever tuned to."""

import io
import itertools
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from digitry.synth.fonts.faces import matplotlib_fonts
from digitry.synth.pages.handheld import snapshot

FACES = ("DejaVuSans", "DejaVuSerif", "DejaVuSansMono", "STIXGeneral", "DejaVuSans-Bold")
GOODS = ("Apples", "Bread", "Candles", "Dates", "Flour", "Honey", "Lamp oil", "Paper", "Rice", "Thread")
DISTINCT = {"digit": 400, "number": 400, "bill": 6, "table": 4}
"""How many pictures of each kind are drawn. A larger folder repeats them."""


@cache
def _face(name: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(matplotlib_fonts() / f"{name}.ttf", size)


def encoded(picture: Image.Image, kind: str = "JPEG") -> bytes:
    content = io.BytesIO()
    picture.save(content, kind, quality=88, compress_level=1)
    return content.getvalue()


class Inputs:
    def __init__(self, scratch: Path, seed: int) -> None:
        self.scratch, self.rng, self._drawn = scratch, np.random.default_rng(seed), {}

    def _amount(self) -> str:
        return f"{10 ** self.rng.uniform(0, 4):.{self.rng.integers(3)}f}"

    def _draw(self, kind: str) -> tuple[Image.Image, str]:
        small = kind in ("digit", "number")
        font = _face(self.rng.choice(FACES), int(self.rng.integers(24, 44)) if small else 26)
        text = str(self.rng.integers(10)) if kind == "digit" else self._amount()
        size = (int(font.getlength(text)) + 16, font.size + 8) if small else (800, 1100)
        page = Image.new("RGB", size, "#f2efe6")
        pen = ImageDraw.Draw(page)
        if small:
            pen.text((size[0] / 2, size[1] / 2), text, "#202530", font, "mm")
        for y in () if small else range(150, 950, 80 if kind == "table" else 50):
            for x in range(50, 750, 175) if kind == "table" else (550,):
                pen.text((x + 20, y + 25), self._amount(), "#202530", font)
                if kind == "table":
                    pen.rectangle((x, y, x + 175, y + 80), outline="#607080")
            if kind == "bill":
                pen.text((80, y + 25), self.rng.choice(GOODS), "#202530", font)
        return Image.fromarray(snapshot(np.asarray(page), self.rng, tilt=4)), text

    def pictures(self, kind: str) -> list[tuple[Image.Image, str]]:
        """A lone `digit`, a `number`, a `bill` of 16 lines, or a `table` of 10×4 cells, each with a label."""
        if kind not in self._drawn:
            self._drawn[kind] = [self._draw(kind) for _ in range(DISTINCT[kind])]
        return self._drawn[kind]

    def folder(self, kind: str, count: int) -> Path:
        """`count` JPEG files, with a labels.tsv."""
        folder = self.scratch / f"{kind}-{count}"
        if not folder.exists():
            folder.mkdir()
            files = [(encoded(picture), text) for picture, text in self.pictures(kind)[:count]]
            labels = []
            for number, (content, text) in zip(range(count), itertools.cycle(files)):
                (folder / f"{number}.jpg").write_bytes(content)
                labels.append(f"{number}.jpg\t{text}\n")
            (folder / "labels.tsv").write_text("".join(labels))
        return folder

    def files(self, kind: str, count: int) -> list[str]:
        return [str(self.folder(kind, count) / f"{number}.jpg") for number in range(count)]

    def sized(self, kind: str, megapixels: float, form: str = "JPEG") -> bytes:
        """One picture at another size, with a camera's noise."""
        picture = self.pictures(kind)[0][0]
        scale = (megapixels * 1e6 / picture.width / picture.height) ** 0.5
        pixels = np.asarray(picture.resize([round(side * scale) for side in picture.size]), np.int16)
        noise = np.random.default_rng(0).integers(-3, 4, (*pixels.shape[:2], 1), np.int16)
        return encoded(Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8)), form)
