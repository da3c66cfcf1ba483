"""Draw examples/meter.jpg and examples/logbook.jpg, then read them for the pictures in docs/images/."""

import math
import shutil
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

import digitry
from digitry.plots import annotate
from digitry.synth.fonts.faces import matplotlib_fonts
from digitry.synth.ink import strokes
from digitry.synth.ink.pen import Pen, bounds
from digitry.synth.pages.handheld import snapshot

ROOT = Path(__file__).parents[1]
STUDIO_EXAMPLES = ROOT / "src" / "digitry" / "studio" / "static" / "examples"
HEADINGS = ["Day", "Rain, mm", "Minimum", "Gauge", "Pump"]
LOG = [
    ["1", "12.5", "-7.2", "1480", "007"],
    ["2", "0", "-3.5", "1492", "007"],
    ["3", "3.8", "", "1506", "012"],
    ["4", "26", "4.1", "1573", "012"],
    ["5", "x", "6.0", "1598", "009"],
    ["6", "1/2", "2.4", "1604", "009"],
]
CROSS = np.array([(0, 0), (1.6, 1), (np.nan, np.nan), (1.5, 0), (0.1, 1), (np.nan, np.nan)])


def face(size: int, bold: bool = False) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(matplotlib_fonts() / f"DejaVuSans{'-Bold' * bold}.ttf", size)


def meter() -> np.ndarray:
    """The face of a gas meter, drawn at twice its size."""
    picture = Image.new("RGB", (1400, 960), "#d9d6cc")
    draw, ink = ImageDraw.Draw(picture), "#23252b"
    draw.rounded_rectangle((40, 40, 1360, 920), 60, "#f3f1ea", "#8b8a85", 8)
    for x, y in ((105, 105), (1295, 105), (105, 855), (1295, 855)):
        draw.ellipse((x - 26, y - 26, x + 26, y + 26), "#b5b3ad", "#6b6a66", 4)
        draw.line((x - 17, y - 12, x + 17, y + 12), "#55544f", 7)
    draw.regular_polygon((250, 175, 52), 6, fill="#1d6fa5")
    draw.ellipse((228, 153, 272, 197), "#f3f1ea")
    draw.text((330, 175), "GAS METER", ink, face(76, bold=True), "lm")
    draw.rounded_rectangle((190, 290, 1010, 500), 18, "#17181b")
    for place, digit in enumerate("04817"):
        x = 290 + 155 * place
        draw.rectangle((x - 66, 312, x + 66, 478), "#33353a")
        draw.text((x, 395), digit, "#f2f2ee", face(140), "mm")
    draw.text((1060, 400), "m³", ink, face(96), "lm")
    for row, (label, number) in enumerate((("Serial", "73920561"), ("Made", "2019"), ("Max flow", "6.5"))):
        draw.text((200, 600 + 95 * row), label, ink, face(48), "lm")
        draw.text((490, 600 + 95 * row), number, ink, face(52), "lm")
    draw.ellipse((925, 565, 1205, 845), outline=ink, width=5)
    for digit in range(10):
        angle = digit * math.tau / 10
        draw.text(
            (1065 + 108 * math.sin(angle), 705 - 108 * math.cos(angle)), str(digit), ink, face(42), "mm"
        )
    draw.polygon((1040, 695, 1075, 730, 1130, 640), "#c8332b")
    draw.ellipse((1035, 675, 1095, 735), "#c8332b")
    return np.asarray(picture.reduce(2))


def logbook(rng: Generator) -> np.ndarray:
    """A printed form, filled in with the package's own pen."""
    picture = Image.new("RGB", (1560, 1080), "#f6f2e6")
    draw, xs, ys = ImageDraw.Draw(picture), [100, 290, 590, 880, 1190, 1460], range(200, 1000, 112)
    draw.text((100, 115), "Weather log", "#333333", face(60, bold=True), "lm")
    for x in xs:
        draw.line((x, ys[0], x, ys[-1]), "#6f7f95", 3)
    for y in ys:
        draw.line((xs[0], y, xs[-1], y), "#6f7f95", 3)
    for left, right, heading in zip(xs, xs[1:], HEADINGS, strict=False):
        draw.text(((left + right) / 2, ys[0] + 58), heading, "#333333", face(42), "mm")
    ink, pen = np.zeros(picture.size[::-1], np.float32), Pen(4.5, swell=0.2, fade=0.15)
    for top, row in zip(ys[1:], LOG, strict=False):
        for left, text in zip(xs, row, strict=False):
            x, y = left + rng.uniform(75, 95), top + rng.uniform(26, 36)
            for character in text:
                path = CROSS if character == "x" else strokes.write(character, rng, form=0, care=0.8)
                (start, _), (end, _) = bounds(path)
                pen.draw(ink, (path - (start, 0)) * 52 + (x, y + rng.uniform(-2, 2)), rng)
                x += 52 * (end - start) + rng.uniform(11, 15)
    colours = np.asarray(picture) * (1 - ink[..., None].clip(0, 1) * (0.9, 0.82, 0.45))
    return np.asarray(Image.fromarray(colours.astype(np.uint8)).reduce(2))


def main() -> None:
    images = ROOT / "docs" / "images"
    images.mkdir(exist_ok=True)
    photos = (
        ("meter", snapshot(meter(), np.random.default_rng(3), tilt=16, curl=0), digitry.read),
        (
            "logbook",
            snapshot(logbook(np.random.default_rng(0)), np.random.default_rng(2), tilt=5),
            digitry.read_table,
        ),
    )
    for name, pixels, read in photos:
        path = ROOT / "examples" / f"{name}.jpg"
        Image.fromarray(pixels).save(path, quality=80)
        shutil.copy(path, STUDIO_EXAMPLES)
        result = read(path)
        annotate(path, result).save(images / f"{name}-annotated.jpg", quality=82, subsampling=0)
        print(result.text)


if __name__ == "__main__":
    main()
