import csv
import json
from pathlib import Path

import pytest

import digitry
from digitry.batch import jobs
from digitry.batch.jobs import classify_files, read_files


@pytest.mark.parametrize(
    ("name", "flags"), [("out.txt", []), ("out.CSV", ["--csv"]), ("out.jsonl", ["--json"])]
)
def test_python_writes_what_the_command_prints_in_the_form_that_the_name_says(cli, printed, name, flags):
    printed("04721").save("meter.png")
    summary = read_files([Path("meter.png"), "lost.png"], name, decimals=1)
    assert (summary.pictures, summary.errors, summary.status) == (2, 1, 2)
    assert Path(name).read_text() == cli("read", "meter.png", "lost.png", "--decimals", 1, *flags).out
    assert "0472.1" in Path(name).read_text()


def test_each_line_is_in_the_file_before_the_next_picture_is_read(scans, tmp_path, matcher):
    output, written = tmp_path / "out", []

    def note(done):
        written.append(output.read_text().count("\n") if output.exists() else 0)

    classify_files(scans(1), output, model=matcher, threads=1, progress=note)
    assert written == [0, 1, 2, 3, 4]


def test_a_picture_that_breaks_the_reader_is_one_error(scans, matcher, monkeypatch, capsys):
    usual = digitry.Classifier.classify_many

    def fragile(self, pictures, **options):
        return usual(self, pictures, **options) if all(grey.min() < 255 for grey in pictures) else 1 / 0

    monkeypatch.setattr(digitry.Classifier, "classify_many", fragile)
    summary = classify_files(scans(20), model=matcher, format="json", threads=1)
    errors = [json.loads(line).get("error") for line in capsys.readouterr().out.splitlines()]
    assert (summary.pictures, summary.errors) == (24, 2)
    assert "book.tif, page 3: could not be read: ZeroDivisionError" in list(filter(None, errors))[1]


def test_cells_are_a_row_each_and_pages_that_wait_on_disk_join_alike(cli, tabulate, monkeypatch):
    tabulate([["24", "lost", "493"], ["38", "", "56"]]).save("page.png")
    arguments = "table", "page.png", "lost.png", "--min-confidence", 0.3
    *cells, lost = csv.DictReader(cli(*arguments, "--cells").out.splitlines())
    assert [(cell["row"], cell["column"], cell["text"]) for cell in cells[1:5]] == [
        *(("1", "2", "lost"), ("1", "3", "493"), ("2", "1", "38"), ("2", "2", "")),
    ]
    assert lost["error"].startswith("lost.png")
    held = cli(*arguments)
    monkeypatch.setattr(jobs, "HELD_BYTES", 1)
    assert cli(*arguments) == held and "page.png,1,2,38,,56," in held.out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("read 7.png -o out.xlsx", "only `table`"),
        ("read 7.png -o lost/out", "its folder does not exist"),
        ("table 7.png --cells --json", "choose one of"),
        ("table 7.png --cells -o out.xlsx", "ends in .csv"),
        ("classify 7.png --threads 1 --scheduler anywhere", "choose one of"),
    ],
)
def test_options_that_do_not_go_together_are_refused(cli, arguments, cause):
    status, out, err = cli(*arguments.split())
    assert (status, out, cause in err, list(Path().iterdir())) == (2, "", True, [])
