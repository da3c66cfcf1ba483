import csv
import json
import shutil
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from PIL import Image

import digitry
from digitry.engine.loop import History

FONT_FOLDER = Path(matplotlib.get_data_path(), "fonts", "ttf")
FONT = FONT_FOLDER / "DejaVuSans.ttf"
QUICK = [
    "--net=mlp",
    "--hidden=32",
    "--optimizer=sgd",
    "--threads=1",
    "--plain",
    "--samples=3000",
    "--fonts",
    FONT,
]


def test_help_lists_every_command(cli):
    status, out, _ = cli("--help")
    assert status == 0
    for command in "read", "classify", "train", "evaluate", "compare", "fonts", "samples", "pack", "export":
        assert f" {command} " in out
    assert cli("--version").out == f"digitry {digitry.__version__}\n"


def test_a_trained_model_reads_the_samples_of_its_font(cli, tmp_path):
    status, out, err = cli("train", "-o", "m", "--alphabet", "x/7", "--curves", "curves.csv", *QUICK)
    assert (status, out) == (0, "")
    assert "loss" in err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["curves.csv", "m"]
    losses = [
        float(row["loss"]) for row in csv.DictReader((tmp_path / "curves.csv").read_text().splitlines())
    ]
    assert losses[-1] < losses[0]
    assert cli("samples", "out", "--alphabet", "x/7", "--fonts", FONT, "--plain").status == 0
    report = json.loads(cli("evaluate", "out", "--model", "m", "--json").out)
    assert (report["pictures"], report["accuracy"]) == (3, 1)


def test_a_second_run_on_an_output_is_refused_and_harms_nothing(cli, tmp_path, monkeypatch):
    from digitry.teaching import train as teaching

    first, others = teaching.teach, []

    def with_rivals(*arguments, **options):
        model = first(*arguments, **options)
        others.extend(cli(*command, "-o", "m", "--force") for command in (["train"], ["export", "digits"]))
        assert (tmp_path / "m.checkpoint").exists()
        return model

    monkeypatch.setattr(teaching, "teach", with_rivals)
    assert cli("train", "-o", "m", *QUICK).status == 0
    assert [(status, "m: another run is writing it" in err) for status, _, err in others] == [(2, True)] * 2
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


def test_a_stopped_training_resumes_to_the_same_model(cli, tmp_path, monkeypatch):
    assert cli("train", "-o", "whole", *QUICK).status == 0

    class StopsAtTheSecondEpoch(list):
        def append(self, record):
            super().append(record)
            if len(self) == 2:
                raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("digitry.engine.trainer.History", lambda: History(StopsAtTheSecondEpoch()))
        status, _, err = cli("train", "-o", "parts", *QUICK)
    assert status == 130
    assert "--resume" in err
    assert digitry.load(tmp_path / "parts").alphabet == list("0123456789")
    assert "add --resume" in cli("train", "-o", "parts", *QUICK).err
    assert cli("train", "-o", "parts", "--resume", *QUICK, "--seed", "5").status == 2
    assert "--force" in cli("train", "-o", "parts", "--resume", *QUICK, "--curves", "whole").err
    assert cli("train", "-o", "parts", "--resume", *QUICK).status == 0
    assert (tmp_path / "parts").read_bytes() == (tmp_path / "whole").read_bytes()
    assert not (tmp_path / "parts.checkpoint").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        ["train", "-o", "mine.png"],
        ["train", "-o", "model", "--curves", "mine.png"],
        ["pack", "digits", "-o", "mine.png"],
        ["evaluate", "digits", "--mistakes", "mine.png"],
        ["evaluate", "digits", "--plot", "mine.png"],
        ["samples", "."],
        ["compare", "--plot", "mine.png"],
        ["compare", "-o", "mine.png"],
    ],
)
def test_no_command_overwrites_a_file_unasked(cli, tmp_path, arguments):
    (tmp_path / "mine.png").write_text("precious")
    status, _, err = cli(*arguments)
    assert (status, "--force" in err) == (2, True)
    assert (tmp_path / "mine.png").read_text() == "precious"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-o", "nowhere/m"], "its folder does not exist"),
        (["-o", "."], "is a folder"),
        (["-o", "m", "--hidden", "3x"], "such as 300,100"),
        (["-o", "m", "--hidden", "1,024"], "no comma inside"),
        (["-o", "m", "--net", "svm"], "svm"),
        (["-o", "m", "--curves", "c.doc"], "must end in"),
        (["-o", "m.png", "--curves", "m.png"], "two different outputs"),
        (["-o", "m", "--resume"], "no run to resume"),
        (["-o", "m", "--data", "lost"], "lost: no such file"),
    ],
)
def test_training_refuses_bad_options_before_it_starts(cli, tmp_path, arguments, cause):
    status, _, err = cli("train", *arguments)
    assert (status, cause in err) == (2, True)
    assert not list(tmp_path.iterdir())


def test_evaluate_reports_and_draws_the_mistakes(cli, matcher_file, class_folders, tmp_path):
    (class_folders / "3" / "a.png").rename(class_folders / "8" / "b.png")
    status, out, _ = cli("evaluate", "digits", "-m", matcher_file, "--mistakes", "worst.png")
    assert status == 0
    assert "90.00% (9 of 10)" in out
    assert out.splitlines()[-1].split()[:3] == ["8/b.png", "8", "3"]
    with Image.open(tmp_path / "worst.png") as picture:
        assert picture.width > 500


def test_a_pack_opens_with_numpy_alone(cli, class_folders, tmp_path):
    (tmp_path / "set.npz").write_text("old")
    assert cli("pack", "digits", "-o", "set.npz", "--force").status == 0
    with np.load(tmp_path / "set.npz") as pack:
        assert (pack["images"].shape, pack["images"].dtype) == ((10, 32, 32), np.uint8)
        assert pack["labels"].tolist() == list("0123456789")


def test_fonts_says_why_a_font_is_rejected(cli, tmp_path):
    for name in "DejaVuSans.ttf", "cmex10.ttf":
        shutil.copy(FONT_FOLDER / name, tmp_path)
    good, bad = map(json.loads, cli("fonts", "--fonts", ".", "--json").out.splitlines())
    assert (good["usable"], bad["usable"], Path(bad["file"]).name) == (True, False, "cmex10.ttf")
    assert f"rejected: {bad['reason']}" in cli("fonts", "--fonts", ".").out
    status, _, err = cli("fonts", "--fonts", ".", "--alphabet", "1漢")
    assert (status, "漢" in err) == (2, True)
