"""Pictures for timing: drawn with Pillow, photographed, and new for each seed, so none was ever tuned to."""

import io
import itertools
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont

from benchmarks.table_scores import scanned
from digitry.synth.dials import meter
from digitry.synth.fonts.faces import matplotlib_fonts
from digitry.synth.pages.handheld import snapshot

FACES = ("DejaVuSans", "DejaVuSerif", "DejaVuSansMono", "STIXGeneral", "DejaVuSans-Bold")
GOODS = ("Apples", "Bread", "Candles", "Dates", "Flour", "Honey", "Lamp oil", "Paper", "Rice", "Thread")
DISTINCT = {"digit": 400, "number": 400, "bill": 6, "table": 4, "meter": 50, "PDF": 4, "scan": 4}
"""How many pictures of each kind are drawn. A larger folder repeats them."""
METER = {"crop": ",".join(map(str, meter.CROP)), "dial": [",".join(map(str, box)) for box in meter.DIALS]}
"""The options that read a `meter`."""


@cache
def _face(name: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(matplotlib_fonts() / f"{name}.ttf", size)


def encoded(picture: Image.Image, kind: str = "JPEG") -> bytes:
    content = io.BytesIO()
    picture.save(content, kind, quality=88, compress_level=1)
    return content.getvalue()


def _names(kind: str, count: int) -> list[str]:
    return [f"{number}.{'pdf' if kind == 'PDF' else 'jpg'}" for number in range(count)]


class Inputs:
    def __init__(self, scratch: Path, seed: int) -> None:
        self.scratch, self.rng, self._drawn = scratch, np.random.default_rng(seed), {}
        self._count = self.rng.uniform(100, 90_000)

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

    def _report(self) -> bytes:
        """A page of A4 with its own text: a caption, and a table of 25×5 cells with no rules."""
        page, content = Figure((8.27, 11.69)), io.BytesIO()
        page.text(0.12, 0.9, "Table 1. What the stores held in each season", size=12)
        rows = [["Goods", "Spring", "Summer", "Autumn", "Winter"]]
        rows += [[self.rng.choice(GOODS), *(self._amount() for _ in range(4))] for _ in range(24)]
        for row, column in np.ndindex(25, 5):
            page.text(0.22 + 0.15 * column, 0.85 - 0.02 * row, rows[row][column], ha="right", size=10)
        with rc_context({"pdf.fonttype": 42}):
            page.savefig(content, format="pdf")
        return content.getvalue()

    def _make(self, kind: str) -> tuple[bytes, str]:
        if kind in ("PDF", "scan"):
            return self._report() if kind == "PDF" else scanned(self._report()), ""
        if kind == "meter":
            self._count += self.rng.uniform(0, 0.004)
            return encoded(Image.fromarray(meter.water_meter(self._count))), ""
        picture, text = self._draw(kind)
        return encoded(picture), text

    def contents(self, kind: str) -> list[tuple[bytes, str]]:
        """The files of one kind, each with a label.

        A kind is a lone `digit`, a `number`, a `bill` of 16 lines, a photo of a `table` of 10×4 cells, a
        rising `meter` with wheels and dials, a report as a `PDF`, or its `scan`.
        """
        if kind not in self._drawn:
            self._drawn[kind] = [self._make(kind) for _ in range(DISTINCT[kind])]
        return self._drawn[kind]

    def folder(self, kind: str, count: int) -> Path:
        """`count` files, with a labels.tsv."""
        folder = self.scratch / f"{kind}-{count}"
        if not folder.exists():
            folder.mkdir()
            labels = []
            for name, (content, text) in zip(_names(kind, count), itertools.cycle(self.contents(kind))):
                (folder / name).write_bytes(content)
                labels.append(f"{name}\t{text}\n")
            (folder / "labels.tsv").write_text("".join(labels))
        return folder

    def files(self, kind: str, count: int) -> list[str]:
        return [str(self.folder(kind, count) / name) for name in _names(kind, count)]

    def video(self, frames: int) -> Path:
        """The meter at 25 frames a second."""
        path = self.scratch / f"{frames}.mp4"
        if not path.exists():
            writer = cv2.VideoWriter(
                str(path), cv2.VideoWriter.fourcc(*"mp4v"), 25, (meter.WIDTH, meter.HEIGHT)
            )
            for frame in range(frames):
                writer.write(np.ascontiguousarray(meter.water_meter(self._count + frame / 1000)[..., ::-1]))
            writer.release()
        return path

    def sized(self, kind: str, megapixels: float, form: str = "JPEG") -> bytes:
        """One picture at another size, with a camera's noise."""
        picture = Image.open(io.BytesIO(self.contents(kind)[0][0])).convert("RGB")
        scale = (megapixels * 1e6 / picture.width / picture.height) ** 0.5
        pixels = np.asarray(picture.resize([round(side * scale) for side in picture.size]), np.int16)
        noise = np.random.default_rng(0).integers(-3, 4, (*pixels.shape[:2], 1), np.int16)
        return encoded(Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8)), form)
