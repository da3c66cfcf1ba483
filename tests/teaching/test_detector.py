import itertools

import numpy as np
import pytest

import digitry
from digitry.reading import detector_io
from digitry.reading.detector import SHIPPED_PATH
from digitry.reading.spots import gather
from digitry.synth.fonts.faces import matplotlib_fonts
from digitry.synth.fonts.vetting import find_fonts
from digitry.synth.lines import Faces
from digitry.synth.pages.photos import Photo, photos
from digitry.synth.pages.scribe import Scribe
from digitry.synth.pages.sheet import Word
from digitry.synth.prose import LATIN, Prose
from digitry.teaching.detector import train_detector
from digitry.teaching.detector_lessons import WordLoss, cell_targets

FONT = matplotlib_fonts() / "DejaVuSans.ttf"


@pytest.fixture(scope="module")
def scribe():
    return Scribe(Faces(find_fonts(sources=FONT)), Prose(LATIN))


def one_word(degrees):
    """A number 80 pixels long and 14 tall, with its centre at (90, 60), and a rule."""
    points = 90 + 60j + np.exp(1j * np.radians(degrees)) * np.array([-40, 40, -7j, 7j])
    corners = np.column_stack([points.real, points.imag])[None]
    return Photo(
        np.zeros((128, 192), np.uint8),
        np.zeros((32, 48), np.int16),
        corners,
        [Word(0, 0, 0, 0, True)],
        np.array([[(20.0, 105), (170, 105)]]),
    )


@pytest.mark.parametrize("degrees", [0, 30, -45, 80])
def test_ideal_outputs_give_back_the_word(degrees):
    ideal = cell_targets(one_word(degrees))[0]
    y, x = np.nonzero(ideal[..., detector_io.WORD])
    outputs = ideal[y, x]
    outputs[:, [detector_io.WORD, detector_io.DIGIT]] = 9
    (word,) = gather(x + 1j * y, outputs, 1)
    assert (word.centre, word.length, word.height) == pytest.approx((90 + 60j, 80, 14), abs=0.5)
    assert np.angle(word.direction, deg=True) == pytest.approx(degrees, abs=0.5)


def test_a_rule_is_marked_in_the_cells_that_it_crosses():
    level, upright = np.moveaxis(cell_targets(one_word(0))[0, ..., detector_io.RULES], 2, 0)
    assert not upright.any()
    assert np.average(np.arange(32) * 4 + 2, weights=level[:, 20]) == pytest.approx(105, abs=1)


def test_the_gradient_matches_finite_differences():
    rng, targets = np.random.default_rng(0), cell_targets(one_word(20))[None].astype(float)
    outputs, step = rng.normal(size=(2, 1, 32, 48, detector_io.OUTPUTS))
    above, below = (WordLoss()(outputs + way * 1e-6 * step, targets)[0] for way in (1, -1))
    assert (above - below) / 2e-6 == pytest.approx(np.vdot(WordLoss()(outputs, targets)[1], step), rel=1e-4)


def test_words_are_marked_where_photos_have_detail(scribe):
    taken = itertools.islice(photos(scribe, np.random.default_rng(0), detector_io.CELL), 80)
    on, off = [], []
    for photo in taken:
        detail = abs(detector_io.levelled(photo.grey)).reshape(32, 4, 48, 4).max(axis=(1, 3))
        marked = cell_targets(photo)[0, ..., detector_io.WORD] > 0
        on, off = [*on, *detail[marked]], [*off, *detail[~marked]]
    assert np.mean(on) > 1.4 * np.mean(off)


def test_a_trained_detector_is_saved_and_loaded(scribe, tmp_path):
    detector = train_detector(scribe, 48, threads=1)
    detector.save(tmp_path / "own.safetensors")
    loaded, x = digitry.load(tmp_path / "own.safetensors"), np.ones((1, 32, 32, 4), np.float32)
    assert loaded.recipe["finished"] and np.array_equal(
        loaded.network.predict(x), detector.network.predict(x)
    )


def test_all_shipped_models_together_are_under_eight_megabytes():
    assert sum(path.stat().st_size for path in SHIPPED_PATH.parent.glob("*.safetensors")) < 8_000_000
