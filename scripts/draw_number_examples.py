"""Draw the example pictures of numbers: python scripts/draw_number_examples.py"""

import shutil
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from digitry.synth import effects
from digitry.synth.dials.meter import water_meter
from digitry.synth.fonts.faces import Font, matplotlib_fonts
from digitry.synth.ink import strokes
from digitry.synth.ink.displays import counter
from digitry.synth.ink.drawing import read_as_written
from digitry.synth.ink.drums import wheel_positions
from digitry.synth.ink.pen import Pen, bounds
from digitry.synth.ink.printing import set_type
from digitry.synth.ink.segments import segment_stamps

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
STUDIO_EXAMPLES = EXAMPLES.parent / "src" / "digitry" / "studio" / "static" / "examples"


def save(name: str, ink: np.ndarray, ground: tuple[int, ...], colour: tuple[int, ...]) -> None:
    rng = np.random.default_rng(0)
    picture = np.add(ground, ink.clip(0, 1)[..., None] * np.subtract(colour, ground))
    picture *= 0.95 + 0.03 * effects.clouds(ink.shape, rng, 150)[..., None]
    picture += 2.5 * effects.grain(ink.shape, rng)[..., None]
    Image.fromarray(picture.clip(0, 255).astype(np.uint8)).save(EXAMPLES / name, quality=85)


def handwritten(text: str, rng: np.random.Generator) -> np.ndarray:
    ink, x = np.zeros((130, 460), np.float32), 50.0
    ink[[22, 100]] = 0.22
    for character in text:
        path = strokes.write(character, rng, care=0.7) * 58
        path[:, 0] += x + 0.15 * (58 - path[:, 1])
        Pen(5.5 if character == "." else 3.6, swell=0.2, fade=0.2).draw(ink, np.add(path, (0, 38)), rng)
        x = bounds(path)[1][0] + (12 if character == "." else 7)
    return cv2.GaussianBlur(ink, (0, 0), 0.7)


def receipt() -> np.ndarray:
    page = Image.new("L", (420, 330), 0)
    rows = [
        ("Café Marlowe", ""),
        ("Coffee", "6.40"),
        ("Crêpes", "9.30"),
        ("Water", "2.50"),
        ("TOTAL", "€ 18.20"),
    ]
    for row, (item, price) in enumerate(rows):
        font = ImageFont.truetype(matplotlib_fonts() / f"DejaVuSans{'-Bold' * (row in (0, 4))}.ttf", 26)
        for text, x, anchor in ((item, 40, "lm"), (price, 380, "rm")):
            ImageDraw.Draw(page).text((x, 50 + 56 * row), text, 255, font, anchor)
    return cv2.GaussianBlur(np.asarray(page) / np.float32(255), (0, 0), 0.6)


def main() -> None:
    save("number.jpg", handwritten("1,234.50", np.random.default_rng(8)), (246, 241, 226), (25, 40, 120))
    drums = counter(
        wheel_positions(4199.2, 5), Font(matplotlib_fonts() / "DejaVuSans.ttf"), np.random.default_rng(4)
    )
    ink = cv2.resize(drums.ink[8:-8, 14:-14], None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    save("drums.jpg", ink, (238, 236, 228), (24, 24, 28))
    lit = set_type(read_as_written("2073.6"), segment_stamps("2073.6", np.random.default_rng(5))).ink
    ink = cv2.resize(lit[14:-14, 10:-10], None, fx=2.5, fy=2.5, interpolation=cv2.INTER_CUBIC)
    save("display.jpg", ink, (168, 180, 158), (30, 36, 34))
    save("receipt.jpg", receipt(), (244, 242, 236), (40, 40, 48))
    Image.fromarray(water_meter(4817.2263)).save(EXAMPLES / "water.jpg", quality=85)
    for name in "receipt.jpg", "water.jpg":
        shutil.copy(EXAMPLES / name, STUDIO_EXAMPLES)


if __name__ == "__main__":
    main()
