import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from digitry.imaging.normalise import normalise_glyph

SHAPES = {
    "4": [[(0.45, 0), (0, 0.65), (0.7, 0.65)], [(0.5, 0.3), (0.5, 1)]],
    "5": [[(0.65, 0), (0.1, 0), (0.05, 0.45), (0.45, 0.4), (0.62, 0.7), (0.4, 1), (0, 0.92)]],
    "7": [[(0, 0), (0.65, 0), (0.2, 1)], [(0.2, 0.5), (0.65, 0.5)]],
}


def ink(digit, shape, height, corner, thickness):
    canvas = np.zeros(shape, np.uint8)
    lines = [np.rint(np.array(line) * height + corner).astype(np.int32) for line in SHAPES[digit]]
    return cv2.polylines(canvas, lines, False, 255, thickness, cv2.LINE_AA)


def clean(digit):
    return 255 - ink(digit, (96, 96), 60, (28, 18), 3)


def nearest(picture):
    """Which clean digit the normalised picture is most like, if it is much like any."""

    def soft(grey):
        return cv2.GaussianBlur(normalise_glyph(grey), (0, 0), 1.5).ravel()

    likeness = np.corrcoef(soft(picture), [soft(clean(digit)) for digit in SHAPES])[0, 1:]
    return list(SHAPES)[likeness.argmax()] if likeness.max() > 0.75 else None


def photograph(digit, shape, height, corner, darkness, squared=False):
    y, x = np.ogrid[: shape[0], : shape[1]]
    y, x, unit = y.astype(np.float32), x.astype(np.float32), shape[0] / 750
    lines = (y + 0.06 * x) % (60 * unit) < 2 * unit
    if squared:
        lines |= (x - 0.06 * y) % (60 * unit) < 2 * unit
    shadow = ((x - corner[0] + 0.5 * (y - corner[1] - height)) / (8 * unit)).clip(0, 1)
    picture = (235 - 100 * shadow) * np.where(lines, np.float32(0.75), np.float32(1))
    picture *= 1 - np.float32(darkness / 255) * ink(digit, shape, height, corner, round(4 * unit))
    picture[x + 0.1 * y < 90 * unit] = 60  # the table
    picture += 3 * np.random.default_rng(0).standard_normal(shape, np.float32)
    return picture.clip(0, 255).astype(np.uint8)


def test_a_glyph_is_centred_bright_and_28_pixels_tall():
    pixels = normalise_glyph(clean("5"))
    left, top, width, height = cv2.boundingRect((pixels > 0.3).astype(np.uint8))
    assert (pixels.shape, pixels.dtype, pixels.min(), pixels.max()) == ((32, 32), np.float32, 0, 1)
    assert abs(height - 28) <= 1
    assert abs(left + width / 2 - 16) <= 1
    assert abs(top + height / 2 - 16) <= 1


def test_polarity_and_contrast_make_no_difference():
    expected = normalise_glyph(clean("4"))
    np.testing.assert_allclose(normalise_glyph(255 - clean("4")), expected, atol=1e-5)
    np.testing.assert_allclose(normalise_glyph(clean("4") // 4 + 150), expected, atol=0.05)


@pytest.mark.parametrize("digit", SHAPES)
@pytest.mark.parametrize(
    ("shape", "height", "corner", "thickness"),
    [
        ((1080, 1920), 70, (1700, 60), 3),
        ((3000, 4000), 40, (300, 2800), 1),
        ((600, 800), 500, (200, 50), 2),
        ((600, 800), 400, (200, 100), 45),
        ((150, 190), 30, (20, 100), 2),
        ((100, 1500), 50, (1200, 25), 3),
    ],
)
def test_a_drawing_is_found_anywhere_on_any_canvas(digit, shape, height, corner, thickness):
    drawing = ink(digit, shape, height, corner, thickness)
    assert nearest(drawing) == nearest(255 - drawing) == digit


@pytest.mark.parametrize("digit", SHAPES)
@pytest.mark.parametrize(("darkness", "squared"), [(0.85, False), (0.4, False), (0.6, True)])
def test_shadow_ruling_and_the_table_are_passed_over(digit, darkness, squared):
    picture = photograph(digit, (750, 1000), 130, (560, 240), darkness, squared)
    assert nearest(picture) == nearest(255 - picture) == digit


def test_a_photograph_of_twelve_megapixels():
    assert nearest(photograph("5", (3000, 4000), 400, (2500, 1700), 0.5)) == "5"


def test_specks_are_left_out_but_a_loose_stroke_is_kept():
    dusty = clean("7")
    dusty[88:90, 5:7] = 0
    np.testing.assert_array_equal(normalise_glyph(dusty), normalise_glyph(clean("7")))
    loose = np.zeros((96, 96), np.uint8)
    loose[40:80, 44:48] = loose[28:32, 44:70] = 255
    assert cv2.connectedComponents((normalise_glyph(loose) > 0.5).astype(np.uint8))[0] == 3


@pytest.mark.parametrize("shape", [(1, 1), (8, 8), (900, 1200), (1, 5000)])
def test_a_blank_is_all_zeros(shape):
    assert not normalise_glyph(np.random.default_rng(0).integers(200, 203, shape, np.uint8)).any()


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.integers(1, 500), st.integers(1, 500), st.floats(0, 1), st.integers(0, 99))
def test_any_picture_gives_32_by_32_in_range_and_is_left_alone(rows, columns, share, seed):
    rng = np.random.default_rng(seed)
    picture = ((rng.random((columns, rows)) < share**4) * rng.integers(256)).astype(np.uint8).T
    picture.flags.writeable = False
    pixels = normalise_glyph(picture)
    assert pixels.shape == (32, 32)
    assert 0 <= pixels.min() <= pixels.max() <= 1
