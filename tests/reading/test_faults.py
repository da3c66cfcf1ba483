"""The faults that users report of other readers, each tried on the shipped model."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

import digitry

FONTS = ("DejaVuSans", "DejaVuSerif", "DejaVuSansMono-Bold", "STIXGeneral")


def sure_text(picture, **options):
    reading = digitry.read(picture, **options)
    return reading.text if reading.sure else f"unsure: {reading.text}"


@pytest.mark.parametrize("font", FONTS)
@pytest.mark.parametrize("text", ["1", "0"])
def test_a_lone_one_or_zero_is_found(typeset, text, font):
    assert sure_text(typeset(text, font)) == text


@pytest.mark.parametrize("text", ["1", "0"])
def test_a_lone_one_or_zero_is_found_on_a_display(displayed, text):
    assert sure_text(displayed(text)) == text


@pytest.mark.parametrize("font", FONTS)
@pytest.mark.parametrize("text", ["-7.2", "-1", "0.5", "-0.01", "1,234.50", "+15", "08:45", "12/03/2024"])
def test_no_sign_is_dropped(typeset, text, font):
    assert sure_text(typeset(text, font)) == text


@pytest.mark.parametrize("text", ["1.111", "-7.2", "11.11", "0.001", "-18.8"])
def test_a_display_keeps_its_point_and_its_minus(displayed, text):
    assert sure_text(displayed(text)) == text


@pytest.mark.parametrize("font", FONTS)
@pytest.mark.parametrize("text", ["1/2", "3/4", "1/8", "1:1"])
def test_a_tightly_set_fraction_keeps_its_stroke(typeset, text, font):
    for size in (16, 22, 40):
        picture = typeset(text, font, size, margin=size // 4)
        narrow = digitry.read(picture.resize((picture.width * 3 // 4, picture.height), Image.LANCZOS))
        assert digitry.read(picture).text == text
        assert narrow.text == text or (size == 16 and not narrow.sure)


def test_no_point_is_added_at_the_end(typeset, displayed):
    specked = typeset("250", margin=16)
    ImageDraw.Draw(specked).ellipse((specked.width - 11, 42, specked.width - 8, 45), 60)
    for picture in (typeset("250"), typeset("250."), specked, displayed("250"), displayed("250.")):
        assert digitry.read(picture).text == "250"


def test_no_digit_is_found_in_a_blank():
    rng = np.random.default_rng(0)
    ruled = np.full((60, 200), 235, np.uint8)
    ruled[[10, 50]] = 120
    cell = np.asarray(ImageOps.expand(Image.new("L", (120, 50), 220), 2, 60))
    shaded = np.tile(np.linspace(90, 240, 200), (50, 1)).astype(np.uint8)
    blanks = [
        np.full(shape, tone, np.uint8) for tone in (0, 128, 255) for shape in ((1, 1), (40, 120), (900, 700))
    ]
    grainy = [rng.normal(150, spread, (48, 160)).clip(0, 255).astype(np.uint8) for spread in (1, 4, 15, 50)]
    for picture in (ruled, cell, shaded, *blanks, *grainy):
        reading = digitry.read(picture)
        assert (reading.text, reading.sure, reading.numbers) == ("", False, ())


@pytest.mark.parametrize("text", ["11", "1111111", "000000", "100000", "8888", "44.44", "777777777777"])
def test_repeated_digits_stay_apart(typeset, displayed, text):
    narrow = typeset(text)
    narrow = narrow.resize((narrow.width * 3 // 5, narrow.height), Image.LANCZOS)
    assert [digitry.read(picture).text for picture in (typeset(text), narrow, displayed(text))] == [text] * 3


@pytest.mark.parametrize("slant", [-0.1, 0.1, 0.2, 0.3])
def test_slanted_segments_are_read(displayed, slant):
    assert sure_text(displayed("1234567890", slant)) == "1234567890"


def test_unlit_segments_are_not_read(displayed):
    assert sure_text(displayed("174.1", 0.1, ghost=160)) == "174.1"


@pytest.mark.parametrize("text", ["21", "7101", "4111", "31.1"])
def test_the_gap_before_a_one_does_not_split_a_number(displayed, text):
    assert [number.text for number in digitry.read(displayed(text)).numbers] == [text]


@pytest.mark.parametrize(
    ("shown", "text"),
    [
        ("$45.90", "45.90"), ("96%", "96"), ("#7", "7"), ("No. 12", "12"), ("1532 kWh", "1532"),
        ("(40)", "(40)"),
        ("25!", "25"), ("-3.5°C", "-3.5"), ("Total: 18.20", "18.20"), ("€ 9,99", "9,99"), ("72kg", "72"),
    ],
)  # fmt: skip
def test_words_and_units_stay_out_of_a_numbers_text(typeset, shown, text):
    assert [digitry.read(typeset(shown, font)).text for font in FONTS[:2]] == [text] * 2


@pytest.mark.parametrize(
    "word", ["Total", "hello", "kWh", "BOOKS", "Illinois", "Solo", "%", "#", "cash only"]
)
def test_a_word_has_no_number(typeset, word):
    assert [digitry.read(typeset(word, size=size)).text for size in (24, 40, 120)] == [""] * 3


@pytest.mark.parametrize("inverted", [False, True])
@pytest.mark.parametrize("text", ["7", "-305.18"])
def test_margins_and_polarity_do_not_change_the_reading(typeset, text, inverted):
    for margin in (0, 2, 10, 30, 60, 120, 240):
        picture = typeset(text, margin=margin)
        assert sure_text(ImageOps.invert(picture) if inverted else picture) == text, margin


@pytest.mark.parametrize("size", [14, 24, 80, 600])
def test_size_does_not_change_the_reading(typeset, size):
    assert sure_text(typeset("4096.75", size=size, margin=size // 4)) == "4096.75"


@pytest.mark.parametrize("degrees", [-8, -3, 3, 8])
def test_a_tilted_number_is_read(typeset, degrees):
    assert (
        sure_text(typeset("5820374").rotate(degrees, Image.BICUBIC, expand=True, fillcolor=255)) == "5820374"
    )


def test_forty_characters_are_read(typeset):
    text = "3.14159265358979323846264338327950288419"
    assert [digitry.read(typeset(text, margin=margin)).text for margin in (4, 90)] == [text] * 2


def test_drums_rolling_from_0199_to_0200_never_go_backwards_or_jump(drums):
    counts = []
    for turn in np.linspace(0, 1, 41):
        counts.append(digitry.read(drums([0, 1 + turn, 9 + turn, 9 + turn])).text)
    assert counts == sorted(counts)
    assert set(counts[:17]) == {"0199"}
    assert set(counts[-14:]) == {"0200"}
    assert set(counts) == {"0199", "0200"}


def test_a_wheel_that_runs_ahead_or_behind_follows_the_one_to_its_right(drums):
    assert digitry.read(drums([0, 4, 3.6, 9.3])).text == "0439"
    assert digitry.read(drums([0, 4, 3.4, 9.8])).text == "0440"
