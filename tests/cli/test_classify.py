import csv
import io
import json
import os
import subprocess
import sys

import pytest
from PIL import Image


@pytest.fixture
def classify(cli, matcher_file, printed, tmp_path):
    printed("7").save(tmp_path / "7.png")
    Image.new("L", (30, 30), 255).save(tmp_path / "blank.png")
    (tmp_path / "junk.png").write_text("junk")
    return lambda *arguments, **options: cli("classify", "--model", matcher_file, *arguments, **options)


def test_one_sure_picture_prints_its_text_alone(classify, tmp_path):
    assert classify("7.png") == (0, "7\n", "")
    assert classify("-", stdin=(tmp_path / "7.png").read_bytes()) == (0, "7\n", "")


def test_an_unsure_guess_goes_to_standard_error(classify, printed, tmp_path):
    Image.blend(printed("3"), printed("8"), 0.5).save(tmp_path / "both.png")
    status, out, err = classify("both.png", "--min-confidence", "1")
    assert (status, out) == (1, "")
    assert "both.png: unsure: " in err
    assert classify("blank.png") == (1, "", "blank.png: nothing to read\n")


def test_several_pictures_make_a_table_and_a_bad_one_does_not_stop_it(classify):
    status, out, err = classify("junk.png", "7.png", "blank.png")
    assert status == 2
    assert out.splitlines() == ["junk.png\t\t\terror", "7.png\t7\t1.000\tsure", "blank.png\t\t0.000\tunsure"]
    assert err.startswith("error: junk.png: is not a PNG")


def test_json_has_one_object_a_picture(classify):
    seven, blank, junk = map(json.loads, classify("--json", ".").out.splitlines())
    assert list(seven) == ["file", "text", "confidence", "sure", "probabilities"]
    assert (seven["text"], seven["sure"], blank["text"], blank["sure"]) == ("7", True, "", False)
    assert list(seven["probabilities"]) == list("0123456789")
    assert sum(seven["probabilities"].values()) == pytest.approx(1, abs=1e-4)
    assert list(junk) == ["file", "error"]


def test_csv_keeps_a_file_name_from_acting_as_a_formula(classify, tmp_path):
    (tmp_path / "7.png").rename(tmp_path / "=1+1, ७.png")
    seven, junk = csv.DictReader(io.StringIO(classify("--csv", "=1+1, ७.png", "junk.png").out))
    assert (seven["file"], seven["text"], seven["sure"], seven["error"]) == ("'=1+1, ७.png", "7", "true", "")
    assert junk["error"].startswith("junk.png")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_with_a_line_break_or_that_is_not_text_stays_on_its_line(classify, tmp_path):
    name = os.fsdecode(b"a\nb\xff.png")
    (tmp_path / "7.png").rename(tmp_path / name)
    assert json.loads(classify("--json", name).out)["file"] == name
    assert len(classify(name, name).out.splitlines()) == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["lost.png"], "lost.png: cannot be opened"),
        (["-"], "-: is empty"),
        (["7.png", "--model", "7.png"], "7.png: is not a model file"),
        (["7.png", "--json", "--csv"], "one of --json and --csv"),
        (["7.png", "--min-confidence", "80"], "min-confidence"),
        ([], "Missing argument"),
    ],
)
def test_a_mistake_is_a_message_and_status_two(classify, arguments, cause):
    status, out, err = classify(*arguments)
    assert (status, out) == (2, "")
    assert cause in err


def test_the_shipped_model_starts_without_the_heavy_libraries(printed, tmp_path):
    printed("7").save(tmp_path / "7.png")
    command = [sys.executable, "-X", "importtime", "-m", "digitry", "classify", tmp_path / "7.png"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert ran.stdout == "7\n"
    assert "numpy" in imported
    assert not imported & {
        "sklearn",
        "matplotlib",
        "skimage",
        "fontTools",
        "scipy.optimize",
        "rich",
        "joblib",
    }


@pytest.mark.parametrize("end", ["close the pipe", "kill"])
def test_a_batch_that_is_cut_short_ends_quietly_with_its_workers(matcher_file, class_folders, end):
    command = [
        sys.executable,
        "-m",
        "digitry",
        "classify",
        "--threads",
        "2",
        "-m",
        matcher_file,
        *["."] * 3000,
    ]
    with subprocess.Popen(
        command, cwd=class_folders, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert all(process.stdout.readline().endswith(b"sure\n") for _ in range(500))
        process.kill() if end == "kill" else process.stdout.close()
        # Standard error ends only when every worker has.
        assert process.communicate(timeout=60)[1] == b""
