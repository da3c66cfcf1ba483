import csv
import json

import pytest
from PIL import Image


@pytest.fixture
def files(printed, tmp_path):
    printed("-7.2").save(tmp_path / "cold.png")
    printed("04721").save(tmp_path / "meter.png")
    Image.new("L", (90, 30), 200).save(tmp_path / "blank.png")


def test_one_sure_picture_prints_its_text_alone(cli, files, encoded, printed):
    assert cli("read", "cold.png") == (0, "-7.2\n", "")
    assert cli("read", "-", stdin=encoded(printed("08:45"), "JPEG")) == (0, "08:45\n", "")
    assert cli("read", "meter.png", "--decimals", 1, "--min", 400, "--max", 500) == (0, "0472.1\n", "")


def test_what_is_unsure_or_empty_stays_off_standard_output(cli, files):
    status, out, err = cli("read", "meter.png", "--pattern", "###")
    assert (status, out) == (1, "")
    assert "unsure: 04721" in err
    assert cli("read", "blank.png")[:2] == (1, "")


def test_json_has_each_number_with_its_characters(cli, files):
    record = json.loads(cli("read", "--json", "cold.png").out)
    (number,) = record["numbers"]
    assert record.keys() == {"file", "text", "confidence", "sure", "numbers"}
    assert number.keys() == {"text", "value", "confidence", "sure", "characters", "name", "box"}
    assert (number["value"], len(number["box"])) == (-7.2, 4)
    assert [character["text"] for character in number["characters"]] == list("-7.2")


def test_csv_has_a_row_for_each_crop_and_goes_on_after_a_bad_file(cli, files, printed, tmp_path):
    panel = Image.new("L", (400, 64), 255)
    panel.paste(printed("007"), (0, 0))
    panel.paste(printed("-7.2"), (220, 0))
    panel.save(tmp_path / "panel.png")
    crops = ["--crop", "gas=0,0,150,64:###", "--crop", "@cold=200,0,200,64"]
    status, out, _ = cli("read", "--csv", *crops, "missing.png", "panel.png")
    missing, *rows = csv.DictReader(out.splitlines())
    assert (status, bool(missing["error"])) == (2, True)
    assert [(row["name"], row["text"], row["value"], row["sure"]) for row in rows] == [
        ("gas", "007", "7", "true"),
        ("'@cold", "-7.2", "-7.2", "true"),
    ]


def test_a_faulty_option_is_one_error(cli, files):
    status, out, err = cli("read", "cold.png", "meter.png", "--crop", "1,2")
    assert (status, out, err.count("X,Y,W,H in whole pixels")) == (2, "", 1)


def test_export_overwrites_only_when_forced(cli, tmp_path):
    pytest.importorskip("onnx")
    (tmp_path / "model.onnx").write_text("mine")
    assert cli("export", "numbers", "-o", "model.onnx").status == 2
    assert (tmp_path / "model.onnx").read_text() == "mine"
    assert cli("export", "numbers", "-o", "model.onnx", "--force").status == 0
    assert (tmp_path / "model.onnx").stat().st_size > 1_000_000
