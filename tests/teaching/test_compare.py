import csv

import numpy as np
import pytest
from PIL import Image

import digitry
from digitry.engine import History
from digitry.synth.fonts.faces import matplotlib_fonts
from digitry.teaching.compare import compare, configurations, flags

FONT = matplotlib_fonts() / "DejaVuSans.ttf"


def history(losses, accuracies=None):
    accuracies = accuracies or [0.5] * len(losses)
    return History([{"loss": a, "accuracy": b} for a, b in zip(losses, accuracies, strict=True)])


def test_options_multiply_except_those_that_rosenblatts_perceptron_lacks():
    grid = configurations({"net": ["mlp", "rosenblatt"], "hidden": [30, (30, 10)], "bias": [True, False]})
    assert len(grid) == 6
    assert grid[-1] == {"net": "rosenblatt", "hidden": (30, 10)}
    assert configurations({"net": "mlp", "hidden": (30, 10)}) == [{"net": "mlp", "hidden": (30, 10)}]


@pytest.mark.parametrize(
    ("curves", "training", "validation", "expected"),
    [
        (history([3, 2, 1]), 0.97, 0.95, ()),
        (history([3, 2, 1]), 0.6, 0.6, ()),
        (history([3, 0.1, 0.1]), 0.99, 0.99, ()),
        (history([3, 2, 1]), 1.0, 0.8, ("overfitting",)),
        (history([3, 2, 1], [0.7, 0.9, 0.8]), 0.84, 0.8, ("overfitting",)),
        (history([3, 2, 2]), 0.6, 0.6, ("stalled",)),
        (history([3]), 0.12, 0.05, ("stalled",)),
    ],
)
def test_flags(curves, training, validation, expected):
    assert flags(curves, training, validation, classes=10) == expected


def test_a_run_is_what_train_would_give_and_bad_runs_are_flagged(class_folders):
    shared = {
        "fonts": [FONT],
        "plain": True,
        "samples": 1000,
        "net": "mlp",
        "hidden": (20,),
        "optimizer": "sgd",
    }
    result = compare(
        class_folders, learning_rate=[0.05, 1e-9, 1e30], epochs=3, keep_models=True, threads=1, **shared
    )
    assert [run.flags for run in result.runs] == [(), ("stalled",), ("diverged",)]
    alone, run = digitry.train(learning_rate=0.05, epochs=3, threads=1, **shared), result.runs[0]
    np.testing.assert_array_equal(
        run.model.network.tensors()["1.weights"], alone.network.tensors()["1.weights"]
    )
    assert run.accuracy == digitry.evaluate(alone, class_folders).accuracy
    assert run.size == 4 * (1025 * 20 + 21 * 10)


def test_the_command_prints_a_table_and_writes_a_csv_and_a_plot(cli, class_folders, tmp_path):
    options = [
        "--fonts",
        FONT,
        "--plain",
        "--samples",
        500,
        "--net",
        "mlp",
        "--net",
        "rosenblatt",
        "--hidden",
        200,
    ]
    arguments = [
        "compare",
        class_folders,
        *options,
        "--bias",
        "--no-bias",
        "-o",
        "runs.csv",
        "--plot",
        "runs.png",
    ]
    ran = cli(*arguments)
    assert ran.status == 0
    assert [line.split()[:2] for line in ran.out.splitlines()[1:]] == [
        ["mlp", "yes"],
        ["mlp", "no"],
        ["rosenblatt", "-"],
    ]
    rows = list(csv.DictReader((tmp_path / "runs.csv").read_text().splitlines()))
    assert [row["hidden"] for row in rows] == ["200"] * 3
    assert all(
        float(row[name]) > 0 for row in rows for name in ("accuracy", "training_seconds", "forward_seconds")
    )
    with Image.open(tmp_path / "runs.png") as plot:
        assert plot.width > 500
    assert "--force" in cli(*arguments).err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--loss", "mse", "--loss", "nope"], "nope"),
        (["--alphabet", "ab", "--fonts", FONT], "would not learn"),
    ],
)
def test_a_mistake_is_found_before_anything_is_trained(cli, arguments, cause):
    ran = cli("compare", *arguments)
    assert (ran.status, ran.out) == (2, "")
    assert cause in ran.err


def test_ctrl_c_keeps_the_finished_runs(class_folders):
    def interrupt(so_far):
        if so_far.runs:
            raise KeyboardInterrupt

    result = compare(
        class_folders, data=class_folders, plain=True, net="mlp", hidden=[5, 6], report=interrupt
    )
    assert (len(result.runs), result.planned) == (1, 2)
