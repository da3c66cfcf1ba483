"""The Photo tab's meter set-up in a browser."""

import json
import tomllib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import digitry
from digitry.reading.crops import turn

WATER = Path(__file__).parents[2] / "examples" / "water.jpg"
COUNTER, DIALS = (127, 84, 206, 68), [(296, 180, 85, 85), (198, 216, 85, 85), (100, 180, 85, 85)]
VALUE = 4817.2263


@pytest.fixture
def view(visit):
    view = visit("read/photo")
    view.root.get_by_label("Meter set-up").check()
    return view


@pytest.fixture
def watched(cli, tmp_path):
    """The last observation that `digitry watch` makes of three frames, with a settings file."""

    def watch(settings, frame, *source):
        (tmp_path / "frames").mkdir()
        for number in range(3):
            (tmp_path / "frames" / f"{number}.png").write_bytes(frame)
        ran = cli("watch", *source, "--settings", str(settings), "--count", "3")
        assert ran.out, ran.err
        return json.loads(ran.out.splitlines()[-1])

    return watch


def shown_value(view):
    return float(view["numbers"].locator(".found").inner_text())


@pytest.mark.both_browsers
def test_a_tilted_meter_is_turned_and_marked_and_watch_reads_the_same(view, encoded, watched):
    upright = Image.open(WATER)
    frame = encoded(upright.rotate(120, Image.Resampling.BICUBIC, expand=True, fillcolor="grey"))
    view.choose("Choose a file", ("frame.png", frame))
    expect(view["heading"]).to_have_text("Mark the counter or a dial")
    expect(view["saveSettings"]).to_be_disabled()
    view.button("Turn right").click()
    view["slant"].fill("120")
    size = np.array(turn(digitry.load_image(frame), 120).shape[::-1])
    expect(view["picture"].locator("svg")).to_have_attribute("viewBox", "0 0 {} {}".format(*size))
    for x, y, width, height in COUNTER, *DIALS:
        corner = (size - upright.size) / 2 + (x, y)
        view.drag("picture", corner / size, np.add(corner, (width, height)) / size)
    view.enter("pattern", "#####")
    view.field("source").fill("frames")
    view.field("max-rate").fill("3")
    settings = view.download("Download the settings")
    assert shown_value(view) == pytest.approx(VALUE, abs=0.001)

    observation = watched(settings, frame)
    assert observation["sure"]
    # A count goes in whole steps of the last dial.
    assert observation["value"] == pytest.approx(shown_value(view), abs=0.001)
    assert tomllib.loads(settings.read_text())["watch"] == {
        "source": "frames",
        "counter": True,
        "max-rate": 3,
    }


def test_the_picture_serves_as_the_reference_of_a_camera_that_has_moved(view, encoded, watched, tmp_path):
    view.button("Try an example").click()
    view.enter("crop", ",".join(map(str, COUNTER)))
    view.field("reference").check()
    view.root.get_by_text("Home Assistant").click()
    view.field("name").fill('The "new" meter\\')
    view.field("measure").select_option("Water in m³")
    settings = view.download("Download the settings")
    (tmp_path / "water.jpg").write_bytes(view.download("Download the picture").read_bytes())
    moved = encoded(Image.open(WATER).rotate(0, translate=(45, 40)))
    assert watched(settings, moved, "frames")["value"] == int(VALUE)
    own = tomllib.loads(settings.read_text("utf-8"))["watch"]
    assert (own["name"], own["unit"], own["device-class"]) == ('The "new" meter\\', "m³", "water")


def test_dials_are_typed_ordered_reversed_and_removed_and_follow_a_turn(view):
    view.button("Try an example").click()
    first, second = (",".join(map(str, box)) for box in DIALS[:2])
    for box in second, first:
        view.enter("dial", box)
    rows = view["dials"].locator(".dial")
    rows.nth(1).get_by_role("button", name="Move this dial up").click()
    view.enter("scale", "100")
    expect(view["settings"]).to_contain_text(f'scale = 100\ndial = ["{first}", "{second}"]')
    assert shown_value(view) == pytest.approx(226.3, abs=2)
    rows.nth(1).get_by_role("button", name="Remove this dial").click()
    rows.first.get_by_label("Anticlockwise").check()
    expect(view["settings"]).to_contain_text(f'dial = ["{first}:ccw"]')
    assert shown_value(view) == pytest.approx(1000 - 226.3, abs=20)

    view.button("Turn right").click()
    x, y, side, _ = DIALS[0]
    expect(view.field("dial").first).to_have_value(f"{Image.open(WATER).height - y - side},{x},{side},{side}")
    view.enter("dial", "9000,1,50,50")
    expect(view.fault("dial")).to_contain_text("lies outside the picture")
    expect(view["saveSettings"]).to_be_disabled()
