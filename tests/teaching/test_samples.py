import numpy as np
import pytest

from digitry.errors import DigitryError
from digitry.store.datasets import load_dataset
from digitry.synth.fonts.faces import matplotlib_fonts
from digitry.teaching.data import write_samples

TWO_FONTS = [matplotlib_fonts() / name for name in ("DejaVuSans.ttf", "DejaVuSerif.ttf")]


def test_samples_come_back_as_a_data_set_whatever_the_characters(tmp_path):
    assert write_samples(tmp_path / "out", 12, alphabet="aA/.", fonts=TWO_FONTS) == 12
    dataset = load_dataset(tmp_path / "out")
    assert sorted(dataset.labels) == sorted("aA/." * 3)
    assert {picture.shape for picture in dataset.pictures()} == {(32, 32)}
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_plain_draws_each_glyph_once_a_font_on_white(tmp_path):
    assert write_samples(tmp_path, fonts=TWO_FONTS, plain=True) == 20
    for picture in load_dataset(tmp_path).pictures():
        assert picture.min() == 0
        assert np.all(picture[[0, -1]] == 255)


def test_a_folder_in_use_needs_force(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(DigitryError, match="is not empty"):
        write_samples(tmp_path, 5, fonts=TWO_FONTS)
    with pytest.raises(DigitryError, match="cannot hold the samples"):
        write_samples(tmp_path / "notes.txt", 5, fonts=TWO_FONTS, force=True)
    assert write_samples(tmp_path, 5, fonts=TWO_FONTS, force=True) == 5
    assert (tmp_path / "notes.txt").read_text() == "mine"
