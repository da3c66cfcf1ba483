"""The shipped model gives the same answer for the same digit, in every form that people supply it."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps

import digitry

# Digits as one draws them with a mouse: strokes through points of a box 10 wide and 16 tall.
STROKES = {
    "0": ["5,0 1,3 0,9 2,15 6,16 9,12 10,5 8,1 5,0"],
    "1": ["2,4 6,0 6,16"],
    "2": ["1,4 3,1 6,0 9,2 9,6 5,11 0,16 10,16"],
    "3": ["1,2 5,0 9,2 8,6 4,8 8,9 10,12 7,16 3,16 0,14"],
    "4": ["4,0 0,10 10,10", "7,4 7,16"],
    "5": ["9,0 2,0 1,7 6,6 10,9 9,14 5,16 0,15"],
    "6": ["8,0 3,3 0,9 1,14 5,16 9,14 9,10 5,8 1,11"],
    "7": ["0,0 10,0 4,16"],
    "8": ["5,8 1,5 2,1 6,0 9,2 8,6 1,11 1,15 6,16 10,13 5,8"],
    "9": ["9,3 6,0 2,1 0,5 3,8 7,7 9,3 9,10 7,15 2,16"],
}


def drawn(digit, size=(160, 160), height=112, centre=None, pen=9):
    picture = Image.new("L", size, 255)
    centre = np.array(size) / 2 if centre is None else np.array(centre)
    for stroke in STROKES[digit]:
        points = (
            np.array([point.split(",") for point in stroke.split()], float) - (5, 8)
        ) * height / 16 + centre
        ImageDraw.Draw(picture).line(points.ravel().tolist(), 0, pen, joint="curve")
    return picture


def transparent(digit, colour):
    picture = Image.new("RGBA", (160, 160), colour)
    picture.putalpha(ImageOps.invert(drawn(digit)))
    return picture


def pencil(digit):
    rng = np.random.default_rng(0)
    ink = 1 - np.asarray(drawn(digit, pen=4).filter(ImageFilter.GaussianBlur(0.8))) / 255
    return (235 - ink * rng.uniform(30, 90, ink.shape) + rng.normal(0, 3, ink.shape)).astype(np.uint8)


def photo(digit, size=(2000, 1500)):
    """Blue ballpoint on ruled paper, with uneven light and the shadow of the phone."""
    width, height = size
    ink = drawn(digit, size, height // 5, (0.6 * width, 0.45 * height), height // 150)
    page = ImageOps.colorize(ink, (30, 45, 130), (240, 235, 222))
    for y in range(height // 20, height, height // 8):
        ImageDraw.Draw(page).line((0, y, width, y + height // 50), (150, 175, 215), height // 500)
    across, down = np.meshgrid(np.linspace(0, 1, 200), np.linspace(0, 1, 150))
    light = (1 - 0.2 * down) * (0.75 + 0.25 * np.tanh(40 * (0.68 - across - 0.2 * down)))
    grain = np.random.default_rng(0).standard_normal((height, width, 1), np.float32) * 3
    lit = np.asarray(page) * cv2.resize(light.astype(np.float32), size)[..., None] + grain
    return Image.fromarray(lit.clip(0, 255).astype(np.uint8))


def turned(orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    return exif


FORMS = {
    "plain": lambda digit, save: drawn(digit),
    "small and off-centre in Paint": lambda digit, save: drawn(digit, (1152, 648), 60, (150, 110), 3),
    "a thin line in Paint": lambda digit, save: drawn(digit, (1152, 648), 300, (800, 300), 1),
    "photo with shadow and ruling": lambda digit, save: save(photo(digit), "JPEG", quality=85),
    "light on dark": lambda digit, save: ImageOps.colorize(drawn(digit), (230, 230, 225), (25, 45, 35)),
    "pencil": lambda digit, save: pencil(digit),
    "red ink": lambda digit, save: ImageOps.colorize(drawn(digit), "red", "white"),
    "yellow ink": lambda digit, save: ImageOps.colorize(drawn(digit), "yellow", "white"),
    "ink as grey as the paper": lambda digit, save: ImageOps.colorize(drawn(digit), "red", (0, 130, 0)),
    "black on transparent": lambda digit, save: save(transparent(digit, "black")),
    "white on transparent": lambda digit, save: save(transparent(digit, "white")),
    "grey on transparent": lambda digit, save: save(transparent(digit, "grey"), "WEBP"),
    "transparent GIF": lambda digit, save: save(transparent(digit, "cyan"), "GIF"),
    "EXIF quarter turn": lambda digit, save: save(drawn(digit).rotate(90), "JPEG", exif=turned(6)),
    "EXIF half turn": lambda digit, save: save(drawn(digit).rotate(180), "JPEG", exif=turned(3)),
    "16-bit": lambda digit, save: save(Image.fromarray(np.asarray(drawn(digit), np.uint16) * 200 + 9000)),
    "palette": lambda digit, save: save(ImageOps.colorize(drawn(digit), "navy", "ivory").quantize(4)),
    "one bit": lambda digit, save: save(drawn(digit).convert("1"), "TIFF", compression="group4"),
    "CMYK": lambda digit, save: save(drawn(digit).convert("CMYK"), "JPEG"),
    "BMP": lambda digit, save: save(drawn(digit).convert("RGB"), "BMP"),
    "poor JPEG": lambda digit, save: save(drawn(digit), "JPEG", quality=10),
    "array of 0-1": lambda digit, save: np.asarray(drawn(digit)) / 255,
    "array of 0-255": lambda digit, save: 255.0 - np.asarray(drawn(digit)),
    "28×28": lambda digit, save: ImageOps.invert(drawn(digit)).resize((28, 28), Image.Resampling.BOX),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_digit_is_read_surely_in_every_form(encoded, form):
    results = [digitry.classify(FORMS[form](digit, encoded)) for digit in STROKES]
    assert "".join(result.text if result.sure else f"({result.text}?)" for result in results) == "0123456789"


def test_each_digit_is_read_at_eight_pixels_square():
    tiny = [drawn(digit, (128, 128), pen=16).reduce(16) for digit in STROKES]
    assert "".join(digitry.classify(picture).text for picture in tiny) == "0123456789"


def test_a_twelve_megapixel_photo_is_read(encoded):
    result = digitry.classify(
        encoded(photo("5", (4000, 3000)).rotate(90, expand=True), "JPEG", exif=turned(6))
    )
    assert (result.text, result.sure) == ("5", True)


def test_a_heic_photo_is_read(encoded):
    pytest.importorskip("pillow_heif").register_heif_opener()
    assert digitry.classify(encoded(photo("3", (640, 500)), "HEIF")).text == "3"


@pytest.mark.parametrize("colour", ["white", "black", "grey", (0, 0, 0, 0)])
@pytest.mark.parametrize("size", [(1, 1), (28, 28), (900, 3), (800, 600)])
def test_a_blank_has_nothing_to_read(colour, size):
    result = digitry.classify(Image.new("RGBA", size, colour))
    assert (result.text, result.confidence, result.sure) == ("", 0, False)


@pytest.mark.parametrize("side", [8, 28, 100, 500])
def test_noise_is_never_a_sure_digit(side):
    rng = np.random.default_rng(side)
    pictures = [rng.integers(0, 256, (side, side), np.uint8) for _ in range(10)]
    pictures += [rng.normal(200, 8, (side, side)).clip(0, 255) for _ in range(10)]
    pictures += [rng.random((side, side)) < 0.5 for _ in range(10)]
    assert [result for result in map(digitry.classify, pictures) if result.sure] == []


def test_a_scribble_is_never_a_sure_digit():
    rng, sure = np.random.default_rng(0), []
    for number in range(40):
        picture = Image.new("L", (200, 200), 255)
        ImageDraw.Draw(picture).line(
            rng.uniform(20, 180, 2 * (12 + number // 2)).tolist(), 0, 4, joint="curve"
        )
        sure += [number] * digitry.classify(picture).sure
    assert sure == []
