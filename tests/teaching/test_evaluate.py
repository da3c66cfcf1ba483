from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import confusion_matrix

import digitry
from digitry.errors import DigitryError
from digitry.plots import save_figure
from digitry.store.datasets import from_arrays, load_dataset, write_pack
from digitry.teaching.evaluation import Evaluation


def evaluation(labels, texts, confidences, lines=False):
    dataset = from_arrays("sample", np.zeros((len(labels), 4, 4)), np.array(labels))
    return Evaluation(dataset, list(texts), np.array(confidences), np.array(confidences) >= 0.8, lines)


def test_the_measures_match_a_worked_example():
    result = evaluation([*"1177"], "1717", [1.0, 0.5, 0.85, 0.85])
    assert (result.accuracy, result.sure_share, result.sure_accuracy) == (0.5, 0.75, pytest.approx(2 / 3))
    assert [(band.count, band.accuracy) for band in result.calibration] == [(1, 0), (2, 0.5), (1, 1)]
    assert result.calibration_error == pytest.approx((0.5 + 2 * 0.35 + 0) / 4)
    assert [(mistake.name, mistake.label, mistake.text) for mistake in result.mistakes()] == [
        ("2", "7", "1"),
        ("1", "1", "7"),
    ]


def test_lines_are_scored_whole_and_confused_by_character():
    result = evaluation(["1,5", "-7.2", "008", "41"], ["1.5", "72", "0 08", "4"], [0.9] * 4, lines=True)
    assert (result.accuracy, result.digit_accuracy) == (0.5, 0.75)
    assert sorted(result.commonest_confusions()) == [("-", "", 1), (".", "", 1), ("1", "", 1)]


def test_with_no_data_set_the_confusions_on_real_handwriting_match_scikit_learn(matcher):
    result = digitry.evaluate(matcher, threads=1)
    assert len(result.texts) == 1797
    expected = confusion_matrix(result.dataset.labels, result.texts, labels=matcher.alphabet)
    assert [
        [result.confusions[a, b] for b in matcher.alphabet] for a in matcher.alphabet
    ] == expected.tolist()


def test_a_mislabelled_picture_is_found_in_a_folder_and_in_its_pack(matcher_file, class_folders, tmp_path):
    (class_folders / "3" / "a.png").rename(class_folders / "8" / "b.png")
    write_pack(tmp_path / "pack.npz", load_dataset(class_folders))
    for source in class_folders, tmp_path / "pack.npz":
        result = digitry.evaluate(matcher_file, source)
        assert result.accuracy == 0.9
        assert [(mistake.name, mistake.text) for mistake in result.mistakes()] == [("8/b.png", "3")]


def test_a_reader_is_evaluated_on_lines():
    def read_many(greys, **options):
        return [SimpleNamespace(text="12", confidence=0.9, sure=True) for _ in greys]

    reader = SimpleNamespace(alphabet="123", read_many=read_many)
    result = digitry.evaluate(reader, from_arrays("lines", np.zeros((2, 4, 9)), np.array(["12", "13"])))
    assert (result.accuracy, result.commonest_confusions()) == (0.5, [("3", "2", 1)])


def test_labels_that_the_model_cannot_give_are_pointed_out(matcher, class_folders, caplog):
    (class_folders / "3").rename(class_folders / "three")
    assert digitry.evaluate(matcher, class_folders).accuracy == 0.9
    assert "cannot read three" in caplog.text
    with pytest.raises(DigitryError, match="none of the labels A"):
        digitry.evaluate(matcher, from_arrays("letters", np.zeros((1, 4, 4)), np.array(["A"])))


def test_a_damaged_picture_is_an_error_that_names_it(matcher, class_folders):
    (class_folders / "3" / "a.png").write_text("junk")
    with pytest.raises(DigitryError, match=r"3/a\.png: is not a PNG"):
        digitry.evaluate(matcher, class_folders)


def test_the_pictures_show_each_mistake_and_take_any_label(tmp_path):
    result = evaluation(["$a^$", "1", "1"], ["", "7", "1"], [0.0, 0.9, 1.0])
    sheet = result.plot_mistakes()
    assert [axes.get_title() for axes in sheet.axes] == ["1 → 7  (0.90)", "$a^$ → ∅  (0.00)"]
    for figure in sheet, result.plot(), evaluation(["1"], "1", [1.0]).plot_mistakes():
        save_figure(figure, tmp_path / "figure.png", dpi=30)
        with Image.open(tmp_path / "figure.png") as picture:
            assert picture.convert("L").getextrema()[0] < 200


def test_a_pack_of_whole_numbers_is_refused_for_a_reader(tmp_path):
    write_pack(tmp_path / "pack.npz", from_arrays("lines", np.zeros((2, 4, 9)), np.array(["12", "1.5"])))
    with pytest.raises(DigitryError, match="too small for whole numbers"):
        digitry.evaluate(SimpleNamespace(alphabet="125.", read_many=None), tmp_path / "pack.npz")
