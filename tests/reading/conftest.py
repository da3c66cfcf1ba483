"""Pictures of numbers drawn with Pillow alone, so that they owe nothing to the generator."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

from digitry.synth.fonts.faces import matplotlib_fonts

LIT = {
    "0": "abcdef", "1": "bc", "2": "abdeg", "3": "abcdg", "4": "bcfg", "5": "acdfg", "6": "acdefg",
    "7": "abc", "8": "abcdefg", "9": "abcdfg", "-": "g", "E": "adefg", "r": "eg", " ": "",
    "ʔ": "abcf",  # a 7 with its left stroke
}  # fmt: skip
BARS = {
    "a": (7, 0, 33, 6), "b": (34, 5, 40, 33), "c": (34, 39, 40, 67), "d": (7, 66, 33, 72),
    "e": (0, 39, 6, 67), "f": (0, 5, 6, 33), "g": (7, 33, 33, 39),
}  # fmt: skip


def face(name, size):
    return ImageFont.truetype(matplotlib_fonts() / f"{name}.ttf", size)


@pytest.fixture(scope="session")
def typeset():
    def draw(text, font="DejaVuSans", size=40, margin=8):
        type_ = face(font, size)
        left, top, right, bottom = type_.getbbox(text)
        picture = Image.new("L", (right - left, bottom - top), 255)
        ImageDraw.Draw(picture).text((-left, -top), text, 0, type_)
        return ImageOps.expand(picture.crop(ImageOps.invert(picture).getbbox()), margin, 255)

    return draw


@pytest.fixture(scope="session")
def displayed():
    def draw(text, slant=0.0, ghost=180):
        picture = Image.new("L", (58 * len(text.replace(".", "")) + 50, 100), 180)
        pen, x = ImageDraw.Draw(picture), 34
        for character in text:
            if character == ".":
                pen.rectangle((x - 13, 79, x - 6, 86), 30)
                continue
            for name, (left, top, right, bottom) in BARS.items():
                pen.rectangle(
                    (x + left, 14 + top, x + right, 14 + bottom), 30 if name in LIT[character] else ghost
                )
            x += 58
        shear = (1, slant, -50 * slant, 0, 1, 0)
        return picture.transform(picture.size, Image.AFFINE, shear, Image.BILINEAR, fillcolor=180)

    return draw


@pytest.fixture(scope="session")
def drums():
    def draw(positions):
        picture, type_ = Image.new("L", (50 * len(positions) + 6, 66), 40), face("DejaVuSans", 52)
        for place, position in enumerate(positions):
            wheel = Image.new("L", (44, 60), 225)
            for digit in range(int(position) - 1, int(position) + 3):
                ImageDraw.Draw(wheel).text(
                    (22, 30 + 50 * (digit - position)), str(digit % 10), 20, type_, "mm"
                )
            picture.paste(wheel, (6 + 50 * place, 3))
        return np.asarray(picture)

    return draw
