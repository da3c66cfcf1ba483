import csv
import io
import json
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest
from PIL import Image

import digitry
from digitry.reading.results import Number
from digitry.synth.dials.meter import CROP, water_meter
from digitry.watching.view import STRANGE
from digitry.watching.votes import Ballot


def knocked(picture, across, down, degrees):
    height, width, _ = picture.shape
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1) + np.array(
        [[0, 0, across], [0, 0, down]]
    )
    return cv2.warpAffine(picture, matrix, (width, height))


def minutely(values, start=0):
    return [(60.0 * minute, water_meter(value)) for minute, value in enumerate(values, start)]


def sure_values(observations):
    return [round(each.value, 3) if each.sure else None for each in observations]


def test_boxes_follow_a_camera_that_drifts_is_knocked_or_changes_its_size(boxes):
    picture = water_meter(530.123)
    moves = (0, 0, 0), (1.5, -1, 0.2), (30, -30, 3), (-40, 25, -12), (0, 0, 180)
    frames = [*(knocked(picture, *move) for move in moves), cv2.resize(picture, (800, 600))]
    assert sure_values(digitry.watch(frames, **boxes)) == [530.123] * 6


def test_the_real_camera_is_read_to_five_litres_wherever_it_is_knocked(shared_data):
    with zipfile.ZipFile(shared_data / "camera-water.zip") as archive:
        rows = [line.split("\t") for line in archive.read("labels.tsv").decode().splitlines()]
        frames = [np.asarray(Image.open(io.BytesIO(archive.read(name)))) for name, _ in rows]
    rng = np.random.default_rng(1)
    moved = [knocked(frame, *rng.uniform(-1, 1, 3) * (30, 30, 3)) for frame in frames]
    dials = [(x, y, 112, 112) for x, y in ((534, 342), (446, 452), (303, 478), (172, 400))]
    seen = digitry.watch([*frames, *moved], rotate=-35, crop="270,192,300,90", dial=dials)
    assert [each.value for each in seen] == pytest.approx([float(value) for _, value in rows] * 2, abs=0.005)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda picture: picture // 10, "dark"),
        (lambda picture: cv2.GaussianBlur(picture, (0, 0), 3), "is blurred"),
        (lambda picture: np.full_like(picture, 200), "something else"),
        (lambda picture: knocked(picture, 0, 110, 0), "out of the frame"),
    ],
)
def test_a_spoilt_frame_is_unsure_and_says_why(boxes, spoil, reason):
    picture = water_meter(530.123)
    before, spoilt, after = digitry.watch([picture, spoil(picture), picture], **boxes)
    assert (before.sure, spoilt.sure, after.sure) == (True, False, True)
    assert reason in spoilt.reason


def another_meter(value):
    """Its wheels are in the same place, and nothing else is."""
    x, y, width, height = CROP
    clouds = np.random.default_rng(0).integers(0, 255, (45, 60, 3), np.uint8)
    picture = cv2.resize(clouds, (480, 360), interpolation=cv2.INTER_NEAREST)
    picture[y : y + height, x : x + width] = water_meter(value)[y : y + height, x : x + width]
    return picture


def test_a_legible_number_on_something_else_is_unsure_until_it_is_there_to_stay():
    frames = [water_meter(5371)] * 3 + [another_meter(24)] * 20
    seen = list(digitry.watch(zip(range(0, 9999, 60), frames, strict=False), crop=CROP, counter=True))
    assert sure_values(seen) == [None, None, 5371, *[None] * 19, 24]
    assert (seen[3].reason, seen[-1].event, seen[-1].total) == (
        STRANGE,
        "reset",
        5371,
    )


def test_other_digits_that_change_on_a_plain_panel_do_not_upset_a_crop(sheet):
    others = ["8841.06", "2357.19", "7110.44", "9068.52"]
    frames = [sheet([(f"2{n}.5", 60, 100, 60), (other, 60, 300, 70)]) for n, other in enumerate(others)]
    assert sure_values(digitry.watch(frames, crop="40,55,180,90")) == [20.5, 21.5, 22.5, 23.5]


def test_frames_of_any_shape_are_survived(boxes):
    odd = [np.full(shape, 200, np.uint8) for shape in ((1, 1, 3), (2, 900, 3), (900, 3), (20, 20, 4))]
    frames = [water_meter(530.123), *odd, water_meter(530.123)]
    assert sure_values(digitry.watch(frames, **boxes)) == [530.123, *[None] * 4, 530.123]
    assert not any(each.sure for each in digitry.watch(odd))


def test_a_bad_first_frame_does_not_become_the_reference(boxes):
    picture = water_meter(530.123)
    frames = [picture // 10, another_meter(1)[::-1], picture, knocked(picture, 25, 25, 2)]
    assert sure_values(digitry.watch(frames, **boxes)) == [None, None, 530.123, 530.123]


def test_the_reference_survives_a_restart_but_not_a_change_of_boxes(tmp_path, boxes):
    picture, log = water_meter(530.123), tmp_path / "log.jsonl"
    moved = knocked(picture, 30, 30, 0)
    assert sure_values(digitry.watch([picture], output=log, **boxes)) == [530.123]
    assert sure_values(digitry.watch([moved], output=log, **boxes)) == [530.123]
    assert sure_values(digitry.watch([moved], reference=picture, **boxes)) == [530.123]
    crop = (CROP[0] + 30, CROP[1] + 30, *CROP[2:])
    assert sure_values(digitry.watch([moved], output=log, crop=crop)) == [530]
    (tmp_path / "log.jsonl.frames" / "reference.png").write_bytes(b"")
    assert sure_values(digitry.watch([moved], output=log, crop=crop)) == [530]


def test_a_counter_goes_through_a_carry_of_every_wheel(boxes):
    values = np.arange(999.5, 1000.2, 0.037)
    seen = list(digitry.watch(minutely(values), counter=True, max_rate=3, **boxes))
    assert [each.value for each in seen] == pytest.approx(values, abs=0.0011)
    assert sum(each.sure for each in seen) >= len(values) - 4
    assert seen[-1].rate == pytest.approx(0.037 * 60, rel=0.02)


@pytest.mark.parametrize("resting", [False, True])
def test_a_watch_learns_how_the_last_wheel_turns(boxes, resting):
    frames = [water_meter(value, resting=resting) for value in (530.85, 531.55, 531.62, 531.85)]
    before, *after = sure_values(digitry.watch(frames, **boxes))
    assert before in (None, 530.85) and after == [531.55, 531.62, 531.85]


def test_sure_dials_bear_out_doubtful_wheels_unless_there_was_time_to_turn_them(boxes, monkeypatch):
    frames = [*minutely([530.1, 530.1, 530.1, 530.11]), *minutely([530.12], 600)]
    seen = digitry.watch(frames, counter=True, max_rate=3, **boxes)
    assert sure_values(islice(seen, 3))[-1] == 530.1
    monkeypatch.setattr(
        "digitry.watching.observer.by_position", lambda number, _: replace(number, sure=False)
    )
    monkeypatch.setattr(Ballot, "vote", lambda _, picture, numbers: numbers)
    assert sure_values(seen) == [530.11, None]


def test_a_last_wheel_counts_only_once_it_has_arrived():
    seen = digitry.watch(minutely([530, 530.3, 530.65, 531]), crop=CROP, scale=10)
    assert [each.value for each in seen] == [5300, 5300, 5300, 5310]


def test_frames_of_an_unchanged_display_vote(printed):
    ballot, same, other = Ballot(), *(np.asarray(printed(text).convert("RGB")) for text in ("188", "189"))
    right = Number("188", 188, 0.95, True, (), ())
    wrong, doubtful = replace(right, text="183"), replace(right, text="183", confidence=0.4, sure=False)
    votes = [(same, right), (same, right), (same, doubtful), (same, wrong), (other, wrong)]
    verdicts = [ballot.vote(picture, (number,))[0] for picture, number in votes]
    assert [(each.text, each.sure) for each in verdicts[:3]] == [("188", True)] * 3
    assert not verdicts[3].sure
    assert verdicts[4] == wrong


@pytest.mark.parametrize("name", ["log.jsonl", "log.csv"])
def test_a_watch_goes_on_from_its_log_and_drops_a_torn_line(tmp_path, boxes, name):
    options = {"output": tmp_path / name, "counter": True, "max_rate": 3, **boxes}
    list(digitry.watch([*minutely([530.1] * 3), (180.0, b"")], **options))
    with (tmp_path / name).open("ab") as file:
        file.write(b'{"time": 24\0\0')
    assert sure_values(digitry.watch(minutely([930.1, 530.12], 4), **options)) == [None, 530.12]
    lines = (tmp_path / name).read_text().splitlines()
    records = list(csv.DictReader(lines) if name.endswith("csv") else map(json.loads, lines))
    assert [float(record["time"]) for record in records] == [0, 60, 120, 180, 240, 300]


def test_a_killed_watch_leaves_whole_lines_and_lets_the_next_one_in(camera, jpeg, tmp_path, cli):
    content = jpeg(530)
    arguments = ["watch", camera(lambda request: request.reply(content)), "--every=0", "--counter"]
    arguments += ["--crop", ",".join(map(str, CROP)), "-o", tmp_path / "log.jsonl"]
    with subprocess.Popen([sys.executable, "-m", "digitry", *arguments], stderr=subprocess.PIPE) as process:
        try:
            assert b"The count starts at 530." in process.stderr.readline()
            assert "another watch is writing" in cli(*arguments, "--count=1").err
            while b'"start"' not in (tmp_path / "log.jsonl").read_bytes():
                assert process.poll() is None
        finally:
            process.kill()
    assert cli(*arguments, "--count=1") == (0, "", "")
    assert [json.loads(line)["value"] for line in (tmp_path / "log.jsonl").read_text().splitlines()][
        -1
    ] == 530


def test_only_the_latest_unsure_frames_are_kept(tmp_path, boxes):
    dark, unsure = water_meter(1) // 10, tmp_path / "log.csv.frames" / "unsure"
    for times in (1.0, 2.0, 3.0), (4.0,):
        list(digitry.watch([(time, dark) for time in times], output=tmp_path / "log.csv", keep=2, **boxes))
        (unsure / "mine.jpg").touch()
    assert sorted(path.name for path in unsure.iterdir()) == [
        "000000003_3.000.jpg",
        "000000004_4.000.jpg",
        "mine.jpg",
    ]
    seen = digitry.watch([dark, dark], output=tmp_path / "log.csv", **boxes)
    next(seen), shutil.rmtree(unsure), next(seen), seen.close()
    assert len(list(unsure.iterdir())) == 1


def test_another_file_is_not_taken_for_a_log(cli, jpeg, tmp_path):
    (tmp_path / "now.jpg").write_bytes(jpeg(530))
    (tmp_path / "notes.csv").write_text("my notes")
    assert "--force" in cli("watch", "now.jpg", "--count=1", "-o", "notes.csv").err
    assert (tmp_path / "notes.csv").read_text() == "my notes"
    cli("watch", "now.jpg", "--count=1", "-o", "notes.csv", "--force", "--annotate", "seen.png")
    assert (tmp_path / "notes.csv").read_text().startswith("time,")
    assert Image.open(tmp_path / "seen.png").size == (480, 360)


def test_one_settings_file_serves_watch_and_read(cli, jpeg, tmp_path):
    (tmp_path / "now.jpg").write_bytes(jpeg(530))
    settings = f'source = "now.jpg"\ncrop = {list(CROP)}\ncount = 1\n[watch]\noutput = "log.jsonl"'
    (tmp_path / "meter.toml").write_text(settings)
    assert cli("watch", "--settings", "meter.toml") == (0, "", "")
    assert cli("read", "now.jpg", "--settings", "meter.toml") == (0, "00530\n", "")
    assert json.loads((tmp_path / "log.jsonl").read_text()).keys() >= {
        "time",
        "value",
        "text",
        "sure",
        "numbers",
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--every=-1"], "every: must be"),
        (["--every=nan"], "every: must be"),
        (["--max-rate=3"], "add --counter"),
        (["--scale=0"], "scale: must be"),
        (["--dial=1,2,3"], "give X,Y,W,H"),
        (["--dial=900,2,30,30"], "lies outside the picture"),
        (["--crop=900,2,30,30"], "lies outside the picture"),
        (["--reference=no.jpg"], "no.jpg: cannot be opened"),
        (["--annotate=now.jpg", "--force"], "would be read as a frame"),
        (["-o", "no/log.csv"], "its folder does not exist"),
    ],
)
def test_a_faulty_option_is_one_line_of_error(cli, jpeg, tmp_path, arguments, message):
    (tmp_path / "now.jpg").write_bytes(jpeg(530))
    status, out, err = cli("watch", "now.jpg", "--count=1", *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1) and message in err
