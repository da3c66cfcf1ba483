import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import digitry
from digitry.errors import DigitryError
from digitry.reading.crops import Crop
from digitry.reading.reader import NumberReader
from digitry.store.model_file import read_model


@pytest.fixture(scope="module")
def reader():
    return digitry.load("numbers")


@pytest.fixture(scope="module")
def panel(typeset):
    picture = Image.new("L", (500, 300), 255)
    picture.paste(typeset("04217"), (40, 30))
    picture.paste(typeset("-3.5"), (300, 200))
    return picture


@pytest.fixture(scope="module")
def three_or_eight(typeset, reader):
    """135 blended into 185, until the reader is most in doubt."""
    blends = [Image.blend(typeset("135"), typeset("185"), share) for share in np.linspace(0, 1, 201)]
    return min(blends, key=lambda picture: reader.read(picture).confidence)


def test_a_reading_has_a_value_and_a_place_for_each_character(typeset, reader):
    picture = typeset("-204.5", "DejaVuSansMono", margin=50)
    (number,) = reader.read(picture).numbers
    assert (number.text, number.value, number.sure) == ("-204.5", -204.5, True)
    corners = [
        (50, 50),
        (picture.width - 50, 50),
        (picture.width - 50, picture.height - 50),
        (50, picture.height - 50),
    ]
    assert np.abs(np.subtract(number.box, corners)).max() <= 9
    assert "".join(character.text for character in number.characters) == number.text
    centres = [np.mean(character.box, axis=0)[0] for character in number.characters]
    assert np.abs(centres - (55 + 24.1 * np.arange(6))).max() <= 9  # the font's advance is 24.1 pixels


def test_the_doubt_falls_on_the_doubtful_character(reader, three_or_eight):
    reading = reader.read(three_or_eight)
    first, middle, last = (character.confidence for character in reading.numbers[0].characters)
    assert not reading.sure
    assert middle < 0.8 < min(first, last)


def test_what_the_user_knows_settles_a_doubt(reader, three_or_eight):
    doubt = reader.read(three_or_eight).confidence
    for options, text in (({"maximum": 150}, "135"), ({"minimum": 150}, "185"), ({"pattern": "#8#"}, "185")):
        reading = reader.read(three_or_eight, **options)
        assert reading.text == text
        assert reading.confidence > doubt


@pytest.mark.parametrize(
    "options",
    [{"pattern": "###"}, {"pattern": "#####"}, {"pattern": "###.#"}, {"maximum": 999}, {"minimum": 5000}],
)
def test_a_picture_that_shows_something_else_is_unsure_and_not_bent(typeset, reader, options):
    reading = reader.read(typeset("4721"), min_confidence=0, **options)
    assert (reading.text, reading.sure) == ("4721", False)
    assert reading.confidence < 0.05


def test_decimals_put_in_the_point_that_a_meter_lacks(typeset, reader):
    for options in ({}, {"pattern": "###.##"}, {"pattern": "#####"}, {"minimum": 47, "maximum": 48}):
        reading = reader.read(typeset("04721"), decimals=2, **options)
        assert (reading.text, reading.value, reading.sure) == ("047.21", 47.21, True)
        assert "".join(character.text for character in reading.numbers[0].characters) == "047.21"
    assert reader.read(typeset("5"), decimals=2).text == "0.05"
    assert reader.read(typeset("47.21"), decimals=2).sure
    assert not reader.read(typeset("47.21"), decimals=1).sure


def test_two_numbers_stay_two_unless_told_otherwise(typeset, reader):
    assert [number.value for number in reader.read(typeset("12 x 34")).numbers] == [12, 34]
    assert reader.read(typeset("12    34")).text == "12 34"
    assert reader.read(typeset("12    34"), single=True).text == "1234"
    assert reader.read(typeset("12 345,60", "DejaVuSansMono")).value == 12345.6


def test_each_crop_has_its_own_name_and_pattern(reader, panel):
    reading = reader.read(panel, crop=["gas=20,10,220,90:#####", Crop(260, 160, 400, 400, "cold", maximum=0)])
    assert [(number.name, number.value, number.sure) for number in reading.numbers] == [
        ("gas", 4217, True),
        ("cold", -3.5, True),
    ]
    assert np.abs(np.subtract(reading.numbers[1].box[0], (308, 208))).max() <= 9


@pytest.mark.parametrize("drift", [(-40, -25), (0, 0), (45, 30)])
def test_a_crop_is_searched_so_the_camera_may_drift(reader, panel, drift):
    moved = panel.rotate(0, translate=drift, fillcolor=255)
    assert reader.read(moved, crop=(240, 160, 240, 130)).text == "-3.5"


def test_an_empty_crop_is_listed_and_makes_the_picture_unsure(reader, panel):
    reading = reader.read(panel, crop=["gas=20,10,220,90", "none=20,200,100,60"])
    assert [(number.name, number.text) for number in reading.numbers] == [("gas", "04217"), ("none", "")]
    assert not reading.sure


@pytest.mark.parametrize("degrees", [90, 180, -90, 30, 450])
def test_rotate_turns_clockwise(typeset, reader, degrees):
    lying = typeset("2749").rotate(
        degrees, Image.BICUBIC, expand=True, fillcolor=255
    )  # Pillow's is anticlockwise
    assert reader.read(lying, rotate=degrees).text == "2749"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"crop": "1,2,3"}, "X,Y,W,H"),
        ({"crop": (0, 0, 0, 10)}, "above 0"),
        ({"crop": (0.5, 0, 10, 10)}, "whole numbers"),
        ({"crop": "900,0,10,10"}, "outside the picture"),
        ({"crop": ["a=0,0,9,9", "a=1,1,9,9"]}, "name of its own"),
        ({"pattern": r"\d+"}, "does not read"),
        ({"pattern": ""}, "pattern"),
        ({"pattern": "##.#", "decimals": 2}, "2 decimals"),
        ({"minimum": 5, "maximum": 1}, "above the maximum"),
        ({"minimum": float("nan")}, "must be a number"),
        ({"decimals": -1}, "decimals"),
        ({"rotate": float("inf")}, "rotate"),
        ({"min_confidence": 90}, "from 0 to 1"),
    ],
)
def test_a_faulty_option_is_named(reader, panel, options, message):
    with pytest.raises(DigitryError, match=message):
        reader.read(panel, **options)


def test_company_and_threads_do_not_change_a_reading(typeset, reader, three_or_eight):
    pictures = [typeset(str(7**power), margin=3 * power) for power in range(12)] + [three_or_eight]
    alone = [reader.read(picture) for picture in pictures]
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(reader.read, pictures))
    assert threaded == alone
    together = reader.read_many(pictures)
    assert [reading.text for reading in together] == [reading.text for reading in alone]
    assert [one.confidence for one in together] == pytest.approx([one.confidence for one in alone], abs=1e-3)


def test_a_saved_or_pickled_reader_reads_the_same(reader, three_or_eight, tmp_path):
    reader.save(tmp_path / "copy.safetensors")
    for copy in (digitry.load(tmp_path / "copy.safetensors"), pickle.loads(pickle.dumps(reader))):
        assert copy.read(three_or_eight) == reader.read(three_or_eight)


@pytest.mark.parametrize(
    "change",
    [{"alphabet": "01"}, {"preprocessing": {"version": 2}}, {"calibration": {"slope": -1, "shift": 0}}],
)
def test_metadata_that_does_not_fit_is_refused(change):
    stored = read_model("numbers")
    with pytest.raises(DigitryError):
        NumberReader.restore(replace(stored, metadata=stored.metadata | change))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.sampled_from([1, 2, 7, 33, 150, 3000]), st.sampled_from([1, 3, 20, 200, 3000]), st.integers(0, 99))
def test_any_shape_of_picture_gives_a_reading_that_is_json(reader, height, width, seed):
    blocks = np.random.default_rng(seed).integers(0, 256, (5, 9), np.uint8)
    reading = reader.read(Image.fromarray(blocks).resize((width, height), Image.NEAREST))
    assert 0 <= json.loads(json.dumps(reading.to_dict(), allow_nan=False))["confidence"] <= 1
    assert all(0 <= x <= width and 0 <= y <= height for number in reading.numbers for x, y in number.box)
