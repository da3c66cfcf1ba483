"""Finding numbers in pages and photos, with the shipped models and a font that they never saw."""

import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

import digitry
from digitry.plots import annotate
from digitry.reading import detect, detector
from digitry.reading.phrases import distinct, join_phrases
from digitry.reading.spots import Spot
from digitry.synth import effects
from digitry.synth.fonts.faces import matplotlib_fonts
from digitry.synth.pages import clutter

METER = Path(__file__).parents[2] / "examples" / "meter.jpg"
BILL = [
    ("Garden supplies", 40, 40, 30),
    ("Seeds", 40, 120, 26), ("3", 300, 120, 26), ("12.50", 460, 120, 26),
    ("Compost", 40, 170, 26), ("24", 300, 170, 26), ("86.40", 460, 170, 26),
    ("Order", 40, 300, 26), ("57392", 300, 300, 60),
    ("Thank you for your visit", 40, 420, 22),
]  # fmt: skip
LINES = "3 12.50\n24 86.40\n57392"


@pytest.fixture(scope="module")
def bill(sheet):
    return sheet(BILL)


def test_a_page_gives_its_numbers_in_reading_order_and_no_words(bill):
    reading = digitry.read(bill)
    assert reading.text == LINES
    assert [number.value for number in reading.numbers] == [3, 12.5, 24, 86.4, 57392]


def test_a_box_goes_clockwise_round_its_ink(bill):
    y, x = np.nonzero(np.asarray(bill)[260:340, 250:] < 128)
    left, top, right, bottom = x.min() + 250, y.min() + 260, x.max() + 251, y.max() + 261
    box = digitry.read(bill).numbers[-1].box
    assert np.abs(np.array(box) - [(left, top), (right, top), (right, bottom), (left, bottom)]).max() < 10


@pytest.mark.parametrize("degrees", [-44, -20, 12, 45, 90, 180, 270, 115])
def test_a_turned_page_reads_the_same_and_its_boxes_turn_with_it(bill, degrees):
    turned = bill.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=240)
    reading = digitry.read(turned)
    assert reading.text == LINES
    corners = np.array(reading.numbers[-1].box) @ (1, 1j)
    upright = (corners - complex(*turned.size) / 2) * np.exp(1j * np.radians(degrees)) + complex(
        *bill.size
    ) / 2
    assert abs(upright[0] - (302 + 280j)) < 14


def test_a_page_in_perspective_reads_the_same(bill):
    leaning = bill.transform(
        (640, 480),
        Image.Transform.PERSPECTIVE,
        (1.3, 0.25, -60, 0, 1.45, -10, 0.0001, 0.0007),
        Image.Resampling.BICUBIC,
        fillcolor=90,
    )
    assert digitry.read(leaning).text.split() == LINES.split()


@pytest.mark.parametrize("size", [13, 24, 50, 110, 260])
def test_a_number_is_found_at_any_size(sheet, size):
    assert digitry.read(sheet([("4728", 90, 420, size), ("Platform", 60, 80, 30)], (900, 700))).text == "4728"


def test_small_print_is_found_in_a_picture_too_large_to_search_whole(sheet, monkeypatch):
    monkeypatch.setattr(detect, "SEARCHED_PIXELS", 400_000)
    page = sheet([("8163", 100, 200, 120), ("40275", 1100, 900, 15)], (1300, 1000))
    assert digitry.read(page).text == "8163\n40275"


def test_a_stamp_up_the_side_is_read_and_does_not_turn_the_page(bill, sheet):
    page = bill.copy()
    page.paste(sheet([("20481736", 8, 20, 24)], (140, 40)).rotate(90, expand=True), (590, 250))
    assert sorted(digitry.read(page).text.split()) == sorted([*LINES.split(), "20481736"])


def test_two_lines_in_a_small_picture_are_not_taken_for_one(sheet):
    assert digitry.read(sheet([("4728", 10, 24, 34), ("9153", 10, 66, 34)], (110, 90))).text == "4728\n9153"


def test_a_tight_crop_needs_no_detector(printed, monkeypatch):
    monkeypatch.setattr(detector.Detector, "cells", None)
    assert digitry.read(printed("4728")).text == "4728"


def test_a_number_that_fills_a_large_picture_is_read(sheet):
    assert digitry.read(sheet([("4728", 100, 250, 400)], (1200, 500))).text == "4728"


def test_a_rule_parts_two_numbers_that_would_be_one_phrase(sheet):
    page = sheet([("250 118", 200, 240, 40)])
    detect_in = digitry.load("numbers").pipeline().detect
    assert len(detect_in(np.asarray(page)).spots) == 1
    ImageDraw.Draw(page).line((273, 100, 273, 400), 40, 2)
    assert digitry.read(page).text == "250 118"


@pytest.mark.parametrize("text", ["2", "5", "9", "368"])
def test_large_digits_that_touch_the_edges_are_read(printed, text):
    picture = printed(text, 500)
    assert digitry.read(picture.crop(picture.point(lambda grey: 255 - grey).getbbox())).text == text


def test_a_large_number_does_not_hide_a_second_line(sheet):
    page = sheet([("4728", 100, 200, 400), ("9153", 100, 600, 300)], (1200, 800))
    assert digitry.read(page).text == "4728\n9153"


def test_threads_change_no_answer(bill):
    assert digitry.read(bill, threads=1) == digitry.read(bill, threads=3)


@pytest.mark.parametrize(
    ("wish", "text"),
    [
        ({"pattern": "#####"}, "57392"),
        ({"pattern": "*.##"}, "12.50 86.40"),
        ({"minimum": 20, "maximum": 30}, "24"),
        ({"pattern": "#####", "decimals": 1}, "5739.2"),
        ({"largest": True}, "57392"),
        ({"largest": True, "pattern": "##"}, "24"),
        ({"single": True}, "57392"),
        ({"crop": (400, 80, 240, 130)}, "12.50 86.40"),
    ],
)
def test_options_choose_among_the_numbers(bill, wish, text):
    assert digitry.read(bill, **wish).text == text


def test_where_no_number_fits_the_result_is_unsure(bill):
    reading = digitry.read(bill, pattern="#########")
    assert (reading.text, reading.sure) == ("57392", False)


def test_a_small_code_on_a_seal_is_no_rival_to_the_large_number_that_fits(sheet):
    page = sheet([("57392", 100, 80, 70)])
    seal = sheet([("48163", 40, 40, 26)]).crop((0, 0, 160, 110))
    page.paste(seal.rotate(25, Image.Resampling.BICUBIC, fillcolor=240), (300, 250))
    assert digitry.read(page).text.split() == ["57392", "48163"]
    assert digitry.read(page, pattern="#####").text == "57392"


def test_the_example_meter_gives_its_numbers_and_not_its_dial():
    assert digitry.read(METER).text == "04817\n73920561\n2019\n6.5"
    chosen = digitry.read(METER, pattern="#####")
    assert (chosen.text, chosen.sure) == ("04817", True)


def test_words_alone_give_no_sure_number(sheet):
    words = ["SOLID OIL IS SOLD BY THE BOX", "Bills go to Zoe, who is ill", "I look good in a silly blouse"]
    reading = digitry.read(sheet([(words[row % 3], 30, 40 + 45 * row, 20 + 2 * row) for row in range(9)]))
    assert not any(number.sure for number in reading.numbers)


@pytest.mark.parametrize("seed", range(4))
def test_texture_and_things_give_no_sure_number(seed):
    rng = np.random.default_rng(seed)
    ink = clutter.lumps((400, 500), rng) + 0.08 * clutter.texture((400, 500), rng)
    assert not any(number.sure for number in digitry.read(effects.to_bytes(1 - ink)).numbers)


@settings(max_examples=20)
@given(st.integers(1, 450), st.integers(1, 450), st.integers(0, 255), st.booleans())
def test_any_shape_of_noise_or_blank_gives_a_result_with_boxes_inside(rows, columns, tone, noisy):
    grey = np.random.default_rng(tone).integers(tone * (not noisy), tone + 1, (rows, columns), np.uint8)
    reading, table = digitry.read(grey), digitry.read_table(grey)
    corners = np.array([item.box for item in (*reading.numbers, *sum(table.cells, ()))]).reshape(-1, 2)
    assert (corners >= 0).all() and (corners <= (columns, rows)).all()
    assert noisy or not (reading.text or table.cells)


def test_annotation_keeps_the_colours_and_marks_doubt_in_another(bill):
    picture = Image.merge("RGB", [bill, bill, bill.point(lambda tone: tone // 2)])
    sure, unsure = (np.asarray(annotate(picture, digitry.read(bill, min_confidence=line))) for line in (0, 1))
    blue, orange = (0x00, 0x72, 0xB2), (0xD5, 0x5E, 0x00)
    assert sure.shape == (480, 640, 3) and tuple(sure[5, 5]) == (240, 240, 120)
    assert (sure == blue).all(axis=2)[260:340, 280:500].any() and not (sure == orange).all(axis=2).any()
    assert (unsure == orange).all(axis=2).any()


def test_real_meters_give_their_readings(shared_data):
    with zipfile.ZipFile(shared_data / "photo-water.zip") as archive:
        labels = next(name for name in archive.namelist() if name.endswith("labels.tsv"))
        rows = [line.split("\t") for line in archive.read(labels).decode().splitlines()[:10]]
        readings = [digitry.read(archive.read(labels.replace("labels.tsv", file))) for file, _ in rows]
    assert sum(text in reading.text.split() for reading, (_, text) in zip(readings, rows, strict=True)) >= 6


@pytest.mark.parametrize("digit", "0147")
def test_a_lone_digit_on_a_blank_page_is_found(sheet, digit):
    assert digitry.read(sheet([(digit, 400, 130, 28)])).text == digit


def stretched(entries, font, size, wider=1):
    picture = Image.new("L", size, 250)
    for text, x, y in entries:
        ImageDraw.Draw(picture).text((x, y), text, 20, ImageFont.truetype(matplotlib_fonts() / font, 26))
    return picture.resize((size[0] * wider, size[1]), Image.Resampling.BICUBIC)


def test_print_of_double_width_is_not_parted_at_its_points():
    rows = [("TOTAL    24.00", 30, 50), ("CASH     50.00", 30, 105), ("DUE   1,208.50", 30, 160)]
    reading = digitry.read(stretched(rows, "DejaVuSansMono.ttf", (420, 260), wider=2))
    assert reading.text.split() == ["24.00", "50.00", "1,208.50"]


@pytest.mark.parametrize("font", ["cmtt10.ttf", "DejaVuSansMono.ttf", "DejaVuSerif.ttf"])
def test_a_lone_letter_or_a_sliver_of_the_next_word_is_no_sure_number(font):
    prose = [
        "It may be a custom",
        "of a sort, As Is Used To",
        "Of The Way It Is Defined",
        "in a field as a rule",
    ]
    page = stretched([(text, 30, 40 + 45 * n) for n, text in enumerate(prose)], font, (520, 280))
    assert not any(number.sure for number in digitry.read(page).numbers)


def spot(left, right, middle, height, score=0.999):
    return Spot(complex((left + right) / 2, middle), 1, right - left, height, score, 1, 0, 1)


def test_a_stroke_of_large_digits_is_dropped_but_not_small_digits_that_reach_into_their_spot():
    large, stroke = spot(0, 400, 100, 150, 0.9999), spot(100, 130, 70, 35, 0.99)
    within, beside = spot(340, 395, 60, 35, 0.99), spot(405, 450, 60, 35, 0.97)
    assert distinct([large, stroke, within, beside]) == [large, within, beside]


def test_a_word_that_is_dropped_covers_no_other():
    best, second, third = spot(0, 100, 0, 20), spot(25, 115, 0, 20), spot(102, 118, 0, 20)
    assert distinct([best, second, third]) == [best, third]


def test_printed_digits_are_joined_across_a_wide_gap_but_not_in_a_table():
    spots = [spot(x, x + 60, 0, 20)._replace(displayed=0) for x in (0, 85)]
    assert [len(join_phrases(spots, lambda *_: False, tabular)) for tabular in (False, True)] == [1, 2]


def test_digits_of_two_sizes_on_a_display_are_joined_only_if_they_are_close():
    counts = [
        len(join_phrases([spot(0, 100, 0, 50), spot(x, x + 90, 5, 37)], lambda *_: False)) for x in (108, 125)
    ]
    assert counts == [1, 2]


@pytest.mark.parametrize(("small", "text"), [("318  42", "04817"), ("31842", "04817 31842")])
def test_small_print_is_not_steered_to_fit_beside_a_large_number(sheet, small, text):
    page = sheet([("04817", 150, 160, 80), (small, 170, 300, 26)])
    assert digitry.read(page, pattern="#####").text.split() == text.split()
