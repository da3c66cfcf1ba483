import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.svm import SVC

from digitry.errors import DigitryError
from digitry.imaging.normalise import normalise_glyph
from digitry.synth.fonts.faces import matplotlib_fonts
from digitry.synth.fonts.vetting import DIGITS, find_fonts
from digitry.synth.glyphs import KINDS, GlyphSampler, font_samples

FONTS = matplotlib_fonts()


def test_samples_are_balanced_rows_that_follow_the_seed():
    X, y = font_samples(50, fonts=FONTS, seed=1)
    assert X.shape == (50, 1024)
    assert X.dtype == np.float32
    assert (X.min(), X.max()) == (0, 1)
    assert sorted(y) == sorted(DIGITS * 5)
    assert np.array_equal(X, font_samples(50, fonts=FONTS, seed=1)[0])
    assert not np.array_equal(X, font_samples(50, fonts=FONTS, seed=2)[0])


def test_another_library_learns_real_handwriting_from_the_samples():
    real = load_digits()
    X = [normalise_glyph((image * 255 / 16).astype(np.uint8)).ravel() for image in real.images[:200]]
    model = SVC().fit(*font_samples(1200, fonts=FONTS))
    assert model.score(X, real.target[:200].astype(str)) > 0.55


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("alphabet", [DIGITS, "AB.-Ж|"])
def test_every_kind_draws_any_alphabet(kind, alphabet):
    sampler = GlyphSampler(alphabet, find_fonts(alphabet, FONTS), mix={kind: 1})
    x, y = sampler.draw(121, np.random.default_rng(0))
    assert set(y) == set(range(len(alphabet)))
    assert np.mean(x.max(axis=(1, 2)) == 1) > 0.95


@pytest.mark.parametrize("kind", KINDS)
def test_labels_stay_with_their_pictures(kind):
    x, y = GlyphSampler("18", find_fonts("18", FONTS), mix={kind: 1}).draw(240, np.random.default_rng(0))
    x = x.reshape(240, -1)
    assert SVC().fit(x[:160], y[:160]).score(x[160:], y[160:]) > 0.66  # chance is 0.5 ± 0.056


def test_junk_has_a_class_of_its_own():
    _, y = GlyphSampler.find(fonts=FONTS).draw(200, np.random.default_rng(0), junk=0.5)
    assert np.bincount(y).tolist() == [10] * 10 + [100]


def test_plain_samples_are_the_fonts_own_glyphs():
    X, y = font_samples(30, fonts=FONTS / "DejaVuSans.ttf", plain=True)
    assert len(np.unique(X, axis=0)) == len(set(y)) == 10


@pytest.mark.parametrize("count", [0, -1, 2.5, "9", True, 10**10])
def test_a_bad_count_is_refused(count):
    with pytest.raises(DigitryError, match="count: must be a whole number"):
        font_samples(count)
