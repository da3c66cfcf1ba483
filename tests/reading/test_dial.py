import io
import json
import math
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

import digitry
from digitry.reading.dial import DialReading
from digitry.reading.meter import join, join_dials
from digitry.reading.results import Number
from digitry.synth.dials.meter import CROP, DIALS, water_meter
from digitry.teaching.dial import apart


def dial(value, colour="red"):
    """A plain dial that owes nothing to the generator."""
    picture = Image.new("RGB", (120, 120), "ivory")
    draw, at = (
        ImageDraw.Draw(picture),
        lambda turn, far: (60 + far * math.sin(turn), 60 - far * math.cos(turn)),
    )
    for tick in range(10):
        draw.line([at(tick * math.tau / 10, far) for far in (48, 57)], "black", 2)
    if value is not None:
        turn = value * math.tau / 10
        draw.polygon([at(turn, 48), at(turn + 1.6, 9), at(turn - 1.6, 9)], colour)
        draw.circle((60, 60), 12, colour)
    return picture


@pytest.mark.parametrize("colour", ["red", "black"])
def test_a_needle_is_read_to_a_hundredth_of_a_turn_either_way(colour):
    for value in np.arange(0, 10, 0.37):
        forwards, backwards = (digitry.read_dial(dial(value, colour), clockwise=way) for way in (True, False))
        assert forwards.sure and 0 <= forwards.value < 10
        assert max(apart(forwards.value, value), apart(backwards.value, -value)) <= 0.1


def test_what_has_no_needle_is_unsure(printed):
    noise = np.random.default_rng(0).integers(0, 255, (60, 60, 3), np.uint8)
    pictures = dial(None), noise, Image.new("RGB", (1, 1), "red"), printed("530")
    assert not any(digitry.read_dial(picture).sure for picture in pictures)


def test_real_dials_are_read(shared_data):
    with zipfile.ZipFile(shared_data / "dial-water.zip") as archive:
        rows = [line.split("\t") for line in archive.read("labels.tsv").decode().splitlines()][::3]
        errors = [
            apart(digitry.read_dial(io.BytesIO(archive.read(name))).value, float(value))
            for name, value in rows
        ]
    assert np.mean(np.array(errors) <= 0.2) >= 0.96


plays = st.floats(-0.3, 0.3)


@given(st.floats(0, 9.9999), plays, plays, plays)
def test_needles_that_are_a_third_of_a_step_off_still_join(value, first, second, third):
    seen = [(value * 10**place + play) % 10 for place, play in enumerate([first, second, third])]
    assert apart(join_dials(seen)[0], value) < 0.00301


def needles(*values):
    return [DialReading(value, 0.99, True, ((0, 0),) * 4) for value in values]


def wheels(text, position):
    return [Number(text, float(text) if "." in text else int(text), 0.99, True, (), (), position=position)]


@pytest.mark.parametrize(
    ("text", "position", "dials", "joined"),
    [
        ("00531", 530.7, (7.0, 0.3), "00530.703"),
        ("00530", 530.0, (6.0, 0.3), "00530.603"),  # A last wheel that rests until the carry.
        ("00531", 531.02, (0.03, 9.8), "00530.998"),
        ("00531", 530.95, (9.97, 0.2), "00531.002"),
        ("00000", 0.01, (9.98, 9.9), "99999.999"),
        ("0472.2", 472.17, (7.1,), "0472.171"),
    ],
)
def test_the_wheels_are_settled_by_the_dials(text, position, dials, joined):
    reading = join(wheels(text, position), needles(*dials))
    assert (reading.text, reading.value, reading.sure) == (joined, float(joined), True)


def test_a_place_that_fits_two_values_is_unsure():
    assert not join(None, needles(3.5, 0.0)).sure
    reading = join(wheels("00531", 531.0), needles(8.2))
    assert (reading.value, reading.sure, reading.rival.value) == (530.82, False, 531.82)
    known = [join(wheels("00531", 531.0), needles(8.2), steady=steady) for steady in (True, False)]
    assert [(each.value, each.sure) for each in known] == [(530.82, True), (531.82, True)]
    assert not join(wheels("00530", 529.88), needles(8.5)).sure  # A resting wheel, seen askew.
    assert not join(wheels("00531", None), needles(7.0)).sure


def test_read_joins_wheels_and_dials_in_a_turned_picture():
    tilted = Image.fromarray(water_meter(4817.2263)).rotate(90, expand=True)
    reading = digitry.read(tilted, rotate=90, crop=CROP, dial=DIALS)
    assert reading.sure and reading.value == pytest.approx(4817.2263, abs=0.0002)
    assert [each.value for each in reading.dials] == pytest.approx([2.26, 2.63, 6.3], abs=0.1)


def test_dials_alone_count_in_steps_of_the_first_through_the_command_line(cli, tmp_path):
    panel = Image.new("RGB", (360, 120))
    for place, value in enumerate([4.72, -7.2, 2.0]):
        # Red on this green has one grey, so only the colours show the needle.
        face = np.array(dial(value))
        face[(face == (255, 255, 240)).all(2)] = 0, 130, 0
        panel.paste(Image.fromarray(face), (120 * place, 0))
    panel.save(tmp_path / "gas.png")
    boxes = ["--dial=0,0,120,120", "--dial=tens=120,0,120,120:ccw", "--dial=240,0,120,120"]
    assert cli("read", "gas.png", boxes[0]) == (0, "4.7\n", "")
    record = json.loads(cli("read", "gas.png", *boxes, "--scale=100", "--json", "--annotate=seen.png").out)
    assert record["value"] == pytest.approx(472, abs=0.15)
    assert (record["dials"][1]["name"], record["dials"][1]["text"]) == ("tens", "7.2")
    assert len(cli("read", "gas.png", *boxes, "--csv").out.splitlines()) == 5
    assert cli("read", "gas.png", "--dial=400,0,50,50").status == 2
