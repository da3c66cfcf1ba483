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


def test_plain_output_is_a_value_that_a_script_can_calculate_with(cli, printed, tmp_path):
    for shown, out in (("(1,307.25)", "-1307.25\n"), ("6.12E+04", "61200\n"), ("<0.05", "<0.05\n")):
        printed(shown).save(tmp_path / "marked.png")
        assert cli("read", "marked.png") == (0, out, "")


def test_words_and_labels_are_read(cli, sheet, tmp_path):
    sheet([("Cash 20.00", 40, 60, 30), ("Total 18.20 kg", 40, 120, 30)]).save(tmp_path / "bill.png")
    assert cli("read", "bill.png", "--words") == (0, "Cash 20.00\nTotal 18.20 kg\n", "")
    assert cli("read", "bill.png", "--label", "TOTAL") == (0, "18.20\n", "")
    (row,) = csv.DictReader(cli("read", "bill.png", "--label", "total", "--csv").out.splitlines())
    assert (row["value"], row["unit"], row["label"]) == ("18.2", "kg", "Total")


def test_what_is_unsure_or_empty_stays_off_standard_output(cli, files):
    status, out, err = cli("read", "meter.png", "--pattern", "###")
    assert (status, out) == (1, "")
    assert "unsure: 04721" in err
    assert cli("read", "blank.png")[:2] == (1, "")


def test_json_has_each_number_with_its_characters(cli, files):
    record = json.loads(cli("read", "--json", "cold.png").out)
    (number,) = record["numbers"]
    assert record.keys() == {"file", "text", "confidence", "sure", "numbers"}
    assert number.keys() == {
        "text",
        "value",
        "confidence",
        "sure",
        "characters",
        "name",
        "box",
        "unit",
        "label",
        "position",
        "position_confidence",
    }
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
