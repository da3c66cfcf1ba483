import itertools

import numpy as np
import pytest

import digitry
from digitry.reading import survey
from digitry.reading.detector import SHIPPED_PATH
from digitry.reading.words import gather
from digitry.synth.fonts.faces import matplotlib_fonts
from digitry.synth.fonts.vetting import find_fonts
from digitry.synth.pages.photos import Photo, photos
from digitry.synth.pages.sheets import SheetMaker
from digitry.teaching.detector import train_detector
from digitry.teaching.word_lessons import WordLoss, cell_targets

FONT = matplotlib_fonts() / "DejaVuSans.ttf"


def one_word(degrees):
    """A number 80 pixels long and 14 tall, with its centre at (90, 60)."""
    points = 90 + 60j + np.exp(1j * np.radians(degrees)) * np.array([-40, 40, -7j, 7j])
    corners = np.column_stack([points.real, points.imag])[None]
    return Photo(
        np.zeros((128, 192), np.uint8), np.zeros((32, 48), np.int16), np.ones((32, 48), np.uint8), corners
    )


@pytest.mark.parametrize("degrees", [0, 30, -45, 80])
def test_ideal_outputs_give_back_the_word(degrees):
    ideal = cell_targets(one_word(degrees))[0]
    y, x = np.nonzero(ideal[..., survey.WORD])
    outputs = ideal[y, x]
    outputs[:, [survey.WORD, survey.DIGIT]] = 9
    (word,) = gather(x + 1j * y, outputs, 1)
    assert (word.centre, word.length, word.height) == pytest.approx((90 + 60j, 80, 14), abs=0.5)
    assert np.angle(word.direction, deg=True) == pytest.approx(degrees, abs=0.5)


def test_the_gradient_matches_finite_differences():
    rng, targets = np.random.default_rng(0), cell_targets(one_word(20))[None].astype(float)
    outputs, step = rng.normal(size=(2, 1, 32, 48, survey.OUTPUTS))
    above, below = (WordLoss()(outputs + way * 1e-6 * step, targets)[0] for way in (1, -1))
    assert (above - below) / 2e-6 == pytest.approx(np.vdot(WordLoss()(outputs, targets)[1], step), rel=1e-4)


def test_words_are_marked_where_photos_have_detail():
    taken = itertools.islice(
        photos(SheetMaker(find_fonts(sources=FONT)), np.random.default_rng(0), survey.CELL), 80
    )
    on, off = [], []
    for photo in taken:
        detail = abs(survey.levelled(photo.grey)).reshape(32, 4, 48, 4).max(axis=(1, 3))
        marked = cell_targets(photo)[0, ..., survey.WORD] > 0
        on, off = [*on, *detail[marked]], [*off, *detail[~marked]]
    assert np.mean(on) > 1.4 * np.mean(off)


def test_a_trained_detector_is_saved_and_loaded(tmp_path):
    detector = train_detector(fonts=FONT, samples=24, threads=1)
    detector.save(tmp_path / "own.safetensors")
    loaded, x = digitry.load(tmp_path / "own.safetensors"), np.ones((1, 32, 32, 4), np.float32)
    assert loaded.recipe["finished"] and np.array_equal(
        loaded.network.predict(x), detector.network.predict(x)
    )


def test_all_shipped_models_together_are_under_four_megabytes():
    assert sum(path.stat().st_size for path in SHIPPED_PATH.parent.glob("*.safetensors")) < 4_000_000
