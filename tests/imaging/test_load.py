import io
import struct
import sys
import zipfile
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps

from digitry.errors import DigitryError
from digitry.imaging.load import MAX_PIXELS, load_image

RAMP = np.add.outer(np.arange(24) * 3, np.arange(40) * 4).astype(np.uint8)
FORMATS = ["PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM"]


def png(width, height, depth, colour_type, rows, transparent=b""):
    """A PNG of a kind that Pillow cannot write."""
    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    chunks = [(b"IHDR", header), *[(b"tRNS", transparent)] * bool(transparent)]
    chunks += [(b"IDAT", zlib.compress(b"".join(b"\0" + row for row in rows))), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))
        for name, body in chunks
    )


def distance(first, second):
    return np.abs(first.astype(float) - second).max()


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_gives_the_same_greys(encoded, format):
    options = {"JPEG": {"quality": 100}, "WEBP": {"lossless": True}}.get(format, {})
    grey = load_image(encoded(Image.fromarray(RAMP), format, **options))
    assert grey.dtype == np.uint8
    assert distance(grey, RAMP) <= (2 if format == "JPEG" else 0)


def test_a_path_bytes_a_file_and_an_image_are_the_same(tmp_path):
    path = tmp_path / "число 7.dat"
    Image.fromarray(RAMP).save(path, "PNG")
    with Image.open(path) as image:
        for source in path, str(path), path.read_bytes(), io.BytesIO(path.read_bytes()), image:
            assert np.array_equal(load_image(source), RAMP)


@pytest.mark.parametrize("mode", ["LA", "P", "RGB", "RGBA", "CMYK", "YCbCr", "HSV", "I", "F"])
def test_every_mode_gives_the_same_greys(mode):
    source = Image.fromarray(RAMP)
    assert distance(load_image((source.convert("RGB") if mode == "HSV" else source).convert(mode)), RAMP) <= 1


def test_a_cmyk_jpeg_is_not_inverted(encoded):
    assert (
        distance(load_image(encoded(Image.fromarray(RAMP).convert("CMYK"), "JPEG", quality=100)), RAMP) <= 3
    )


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
@pytest.mark.parametrize("white", [255, 4095, 65535])
def test_deep_samples_are_scaled_and_not_clipped(encoded, format, white):
    deep = np.rint(RAMP / 255 * white).astype(np.uint16)
    assert np.array_equal(load_image(encoded(Image.fromarray(deep), format)), RAMP)


@pytest.mark.parametrize(
    "array",
    [
        RAMP / 255,
        RAMP.astype(np.float32),
        RAMP.astype(np.int64),
        RAMP.tolist(),
        RAMP * (16 / 255),
        RAMP[..., None],
        RAMP[None, None],
        np.dstack([RAMP] * 3),
        np.stack([RAMP] * 3) / 255,
        np.asfortranarray(RAMP),
    ],
)
def test_arrays_of_any_usual_scale_and_layout_give_the_same_greys(array):
    assert np.array_equal(load_image(array), RAMP)


@pytest.mark.parametrize(
    "row", [[0, 1, 1, 0], np.uint8([0, 1, 1, 0]), [False, True, True, False], [-1, 1, 1, -1]]
)
def test_a_flat_row_of_two_values_is_a_black_and_white_square(row):
    assert load_image(row).tolist() == [[0, 255], [255, 0]]


def test_floats_that_overshoot_one_are_clipped():
    assert load_image(np.array([[-0.02, 0.2], [1.0, 1.04]])).tolist() == [[0, 51], [255, 255]]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (np.zeros((0, 5)), "no pixels"),
        (np.zeros((9, 9, 9)), r"shape \(9, 9, 9\)"),
        (np.full((4, 4), np.nan), "NaN"),
        (np.array([["a"]]), "must be numbers"),
        (None, "must be a path"),
        (b"", "is empty"),
        (b"dear diary", "is not a PNG"),
        (b"%PDF-1.7\n", "damaged"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "is not a PNG"),
        ("nowhere.png", "nowhere.png: cannot be opened"),
    ],
)
def test_what_is_no_picture_is_refused_with_the_cause(source, cause):
    with pytest.raises(DigitryError, match=cause):
        load_image(source)


@pytest.mark.parametrize("format", FORMATS)
def test_a_truncated_file_is_an_error_that_names_it(encoded, tmp_path, format):
    noise = np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8)
    content = encoded(Image.fromarray(noise), format)
    (tmp_path / "cut.img").write_bytes(content[: len(content) * 2 // 3])
    with pytest.raises(DigitryError, match=r"cut\.img: .*damaged"):
        load_image(tmp_path / "cut.img")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [9_000, 11_000, 2_000_000_000])
def test_a_picture_over_the_limit_is_refused_by_its_header(side):
    with pytest.raises(DigitryError, match=f"limit of {MAX_PIXELS:,} pixels"):
        load_image(png(side, side, 8, 0, []))


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=150)
@given(st.sampled_from(FORMATS), st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), max_size=4))
def test_a_corrupted_file_gives_a_picture_or_a_clear_error(encoded, format, changes):
    content = bytearray(encoded(Image.fromarray(RAMP), format))
    for place, value in changes:
        content[place % len(content)] = value
    try:
        assert load_image(content).ndim == 2
    except DigitryError as error:
        assert str(error).startswith("the picture: ")


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied_once(encoded, format, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    content = encoded(Image.fromarray(RAMP), format, exif=exif)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(content))).convert("L"))
    assert expected.shape == (RAMP.shape if orientation < 5 else RAMP.shape[::-1])
    assert np.array_equal(load_image(content), expected)


def test_a_heic_photo_is_decoded_upright():
    pillow_heif = pytest.importorskip("pillow_heif")
    pillow_heif.register_heif_opener()
    exif, buffer = Image.Exif(), io.BytesIO()
    exif[0x112] = 6
    Image.fromarray(np.rot90(RAMP)).convert("RGB").save(buffer, "HEIF", quality=100, exif=exif.tobytes())
    assert distance(load_image(buffer.getvalue()), RAMP) <= 4


def test_heic_without_its_extra_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(DigitryError, match=r'pip install "\.\[heic\]"'):
        load_image(b"\0\0\0\x18ftypheic" + bytes(40))


def contrast(grey, drawn):
    return float(np.median(grey[drawn == 255])) - float(np.median(grey[drawn == 0]))


@pytest.mark.parametrize("ink", ["black", "white", "yellow", "grey", "silver", "red", "navy"])
@pytest.mark.parametrize("hidden", ["black", "ink"])
def test_ink_of_any_colour_shows_on_a_transparent_background(printed, ink, hidden):
    drawn = printed("8")
    picture = Image.new("RGBA", drawn.size, ink)
    if hidden == "black":
        picture.paste("black", mask=drawn.point(lambda value: 255 * (value == 255)))
    picture.putalpha(ImageOps.invert(drawn))
    assert abs(contrast(load_image(picture), np.asarray(drawn))) > 70


@pytest.mark.parametrize(("paper", "ink"), [(235, 0), (30, 255)])
def test_the_transparent_corners_of_a_sheet_take_the_colour_of_its_paper(paper, ink):
    sheet = Image.new("LA", (80, 80))
    ImageDraw.Draw(sheet).ellipse((2, 2, 77, 77), (paper, 255))
    ImageDraw.Draw(sheet).line((40, 20, 40, 60), (ink, 255), 5)
    grey = load_image(sheet)
    assert (grey[0, 0], grey[40, 20], grey[40, 40]) == (paper, paper, ink)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (png(2, 1, 4, 0, [b"\x15"], b"\0\5"), [17, 255]),
        (png(2, 1, 2, 0, [b"\x60"], b"\0\2"), [85, 255]),
        (png(2, 1, 16, 0, [b"\x40\x40\x20\x20"], b"\x20\x20"), [64, 255]),
        (png(2, 1, 16, 2, [b"\x40" * 6 + b"\x20" * 6], b"\x20" * 6), [64, 255]),
    ],
)
def test_a_transparent_colour_is_honoured_at_every_depth(content, expected):
    assert load_image(content).tolist() == [expected]


@pytest.mark.parametrize(
    ("ink", "paper"),
    [((255, 0, 0), (0, 130, 0)), ((0, 170, 250), (128, 128, 128)), ((255, 255, 0), (226,) * 3)],
)
@pytest.mark.parametrize("height", [28, 600])
def test_coloured_ink_shows_on_paper_of_the_same_grey(printed, encoded, ink, paper, height):
    drawn = printed("8", height)
    picture = ImageOps.colorize(drawn, ink, paper)
    assert np.ptp(np.asarray(picture.convert("L"))) <= 3
    assert contrast(load_image(encoded(picture, "JPEG", quality=90)), np.asarray(drawn)) > 50


def test_a_shadow_does_not_hide_ink_as_grey_as_the_paper(printed):
    drawn = Image.new("L", (800, 600), 255)
    drawn.paste(printed("8", 120), (500, 200))
    light = 0.75 + 0.25 * np.tanh(np.linspace(12, -28, 800))[:, None]
    picture = np.asarray(ImageOps.colorize(drawn, (255, 130, 255), (182, 182, 182))) * light
    assert contrast(load_image(picture)[:, 400:], np.asarray(drawn)[:, 400:]) > 25


def test_the_outline_of_a_glyph_on_a_transparent_background_becomes_the_background():
    picture = Image.new("RGBA", (100, 100))
    for colour, width in ("black", 18), ("white", 10):
        end = width // 2
        ImageDraw.Draw(picture).line((20 - end, 20, 80, 20, 40, 80 + end), colour, width, joint="curve")
    grey = load_image(picture)
    assert (grey[95, 95], grey[20, 50]) == (0, 255)


def test_an_ordinary_colour_picture_gives_its_luma(printed):
    picture = ImageOps.colorize(printed("8", 400), (20, 40, 160), (250, 240, 200))
    assert np.array_equal(load_image(picture), np.asarray(picture.convert("L")))


def test_every_kind_of_png_gives_the_greys_that_libpng_does(shared_data):
    with zipfile.ZipFile(shared_data / "format-png.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist() if name.endswith(".png")}
        name_of = dict(line.split("\t") for line in archive.read("labels.tsv").decode().splitlines())
    assert len(files) == 161
    for name, content in files.items():
        samples = np.atleast_3d(cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED))
        samples = samples / np.iinfo(samples.dtype).max
        luma = samples[..., 0] if samples.shape[2] == 1 else samples[..., :3] @ [0.114, 0.587, 0.299]
        alpha = samples[..., 3] if samples.shape[2] == 4 else 1
        if name_of[name] in (
            "cdfn2c08.png",
            "cdhn2c08.png",
        ):  # Their pixels are four times as wide as tall, or the reverse.
            luma = cv2.resize(luma, (32, 32))
        errors = (
            distance(load_image(content), 255 * (luma * alpha + paper * (1 - alpha))) for paper in (0, 1)
        )
        assert min(errors) < 2, name
