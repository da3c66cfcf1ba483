import numpy as np
import pytest

from digitry.imaging.lines import HEIGHT, Levelling, Window, cut, find_writing, padded_width


def test_levelling_undoes_polarity_brightness_and_contrast(printed):
    view = np.asarray(printed("385", 32), np.float32)
    level = Levelling()(view)
    assert level[view < 50].min() > 0.5
    assert Levelling()(255 - view) == pytest.approx(level, abs=1e-3)
    assert Levelling()(0.3 * view + 40) == pytest.approx(level, abs=0.05)


def test_a_blank_stays_blank():
    assert not Levelling()(np.full((HEIGHT, 50), 77, np.uint8)).any()


@pytest.mark.parametrize(
    "window",
    [Window(100, 300, 150, 64), Window(130.5, 290, 140, 40, 0.2, 0.7), Window(190, 230, 148, 16, -0.1, 1.3)],
)
def test_a_view_shows_a_point_where_its_window_says(window):
    y, x = np.mgrid[:300, :400] + 0.5
    picture = (255 * np.exp(-((x - 210) ** 2 + (y - 149) ** 2) / 12)).astype(np.uint8)
    view = cut(picture, window).astype(float)
    rows, columns = np.mgrid[:HEIGHT, : window.columns] + 0.5
    centre = (view * columns).sum() / view.sum(), (view * rows).sum() / view.sum()
    assert window.place(*centre) == pytest.approx((210, 149), abs=0.3)


def test_writing_is_found_among_rules_noise_and_a_shadow(printed):
    page = np.full((600, 900), 255.0)
    page[400:464, 500:660] = printed("2718")
    page[::50] -= 70
    page = page * np.linspace(0.5, 0.9, 900) + np.random.default_rng(0).normal(0, 2, page.shape)
    window = find_writing(page.clip(0, 255).astype(np.uint8))
    assert 450 < window.left < 522
    assert 638 < window.right < 710
    assert window.middle == pytest.approx(432, abs=6)
    assert 38 < window.height < 70
    assert find_writing(np.full((90, 90), 200, np.uint8)) is None


def test_widths_are_few_and_waste_little():
    padded = {width: padded_width(width) for width in range(1, 2049)}
    assert len(set(padded.values())) < 30
    assert all(width <= more <= max(32, width + 15, 1.25 * width) for width, more in padded.items())
