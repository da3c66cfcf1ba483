import pytest

from digitry.engine.loop import History, run_epochs
from digitry.errors import DigitryError
from digitry.plots import plot_curves, save_figure


def test_a_measure_shares_a_panel_with_its_validation_twin():
    history = run_epochs(lambda epoch: {"loss": 3 - epoch, "validation_loss": 4, "accuracy": epoch / 2}, 3)
    loss, accuracy = plot_curves(history).axes
    assert [line.get_xydata().tolist() for line in loss.lines] == [
        [[1, 3], [2, 2], [3, 1]],
        [[1, 4], [2, 4], [3, 4]],
    ]
    assert accuracy.get_ylabel() == "accuracy"


def test_several_runs_are_named_in_the_legend():
    history = run_epochs(lambda epoch: {"loss": 1}, 2)
    [axes] = plot_curves({"sgd": history, "adamw": history}).axes
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["sgd loss", "adamw loss"]


def test_no_history_and_an_unknown_format_are_errors(tmp_path):
    with pytest.raises(DigitryError, match="no training history"):
        plot_curves(History())
    with pytest.raises(DigitryError, match=r"must end in \.png"):
        save_figure(plot_curves(run_epochs(lambda epoch: {"loss": 1}, 1)), tmp_path / "curves.doc")
