import cv2
import numpy as np
import pytest

from digitry.synth.ink import strokes
from digitry.synth.ink.copying import curl, length, loosen
from digitry.synth.ink.pen import LIFT, Pen, bounds, trace
from digitry.synth.ink.warps import Warp
from digitry.teaching.glyph_lessons import jostle

STILL = Warp(turn=0, slant=(0, 0), width=(1, 1), bend=0)


def drawn(path, width, shape=(40, 60)):
    canvas = np.zeros(shape, np.float32)
    Pen(width).draw(canvas, np.array(path, float), np.random.default_rng(0))
    return canvas


@pytest.mark.parametrize("width", [0.5, 1, 3, 8])
def test_a_line_holds_as_much_ink_as_its_area(width):
    area = 30 * width + np.pi * width**2 / 4
    assert drawn([(15, 12), (39, 30)], width).sum() == pytest.approx(area, rel=0.06)


def test_a_lifted_pen_leaves_no_ink():
    canvas = drawn([(5, 20), (15, 20), *LIFT, (45, 20), (55, 20)], 3)
    assert canvas[20, [10, 30, 50]].tolist() == [1, 0, 1]


def test_a_path_may_leave_the_canvas():
    assert drawn([(-500, 20), (500, 20), (500, -900), (-70, -900)], 1).sum() == pytest.approx(60)


def test_tracing_finds_the_middle_of_a_ring_and_keeps_a_dot():
    ink = np.zeros((60, 80), np.uint8)
    cv2.circle(ink, (30, 30), 20, 255, 7)
    ink[29:32, 69:72] = 255
    path = trace(ink)
    radii = np.hypot(*(path[~np.isnan(path[:, 0])] - 30).T)
    assert np.all((abs(radii - 20) < 1.5) | (abs(radii - 40) < 1.5))
    assert radii.max() > 38
    assert drawn(path, 9, ink.shape)[ink > 0].mean() > 0.8


@pytest.mark.parametrize("digit", "0123456789")
def test_every_form_of_a_digit_fills_the_line(digit):
    rng = np.random.default_rng(0)
    for form in range(200):
        low, high = bounds(strokes.write(digit, rng, form, care=1))
        assert low[0] == 0
        assert high[0] < 1.2
        assert -0.16 < low[1] < 0.2
        assert 0.8 < high[1] < 1.16


def test_signs_stand_where_they_are_written():
    rng = np.random.default_rng(0)
    middle = {
        sign: np.nanmean([np.nanmean(strokes.write(sign, rng)[:, 1]) for _ in range(20)]) for sign in "-.,"
    }
    assert 0.45 < middle["-"] < 0.65
    assert 0.9 < middle["."] < middle[","] < 1.15


def test_a_loose_copy_keeps_its_strokes_and_stays_near_them():
    ink = cv2.line(cv2.line(np.zeros((60, 60), np.uint8), (5, 5), (55, 5), 255, 3), (30, 5), (30, 55), 255, 3)
    rng = np.random.default_rng(0)
    copies = [loosen(trace(ink), rng) for _ in range(100)]
    assert {int(np.isnan(copy[:, 0]).sum()) for copy in copies} == {3}
    lengths = list(map(length, copies))
    assert np.median(lengths) == pytest.approx(2, abs=0.15)  # a T of two unit strokes
    assert np.std(lengths) > 0.05


def test_a_curl_starts_where_a_stroke_ends():
    line, rng = np.r_[np.linspace((0, 0), (0, 1), 15), LIFT], np.random.default_rng(0)
    curled = [path for path in (curl(line, rng) for _ in range(60)) if len(path) > len(line)]
    assert {tuple(path[len(line)].round(6)) for path in curled} == {(0, 0), (0, 1)}


def test_a_warp_with_no_range_changes_nothing():
    rng = np.random.default_rng(0)
    path = strokes.write("4", rng)
    np.testing.assert_allclose(STILL.path(path, rng), path)


def test_a_positive_slant_leans_the_top_to_the_right():
    top = np.array([0, -1]) @ Warp(turn=0, slant=(0.5, 0.5), width=(1, 1)).matrix(np.random.default_rng(0))
    np.testing.assert_allclose(top, [0.5, -1])


def test_bending_moves_neighbours_together():
    line = np.c_[np.linspace(0, 10, 1001), np.zeros(1001)]
    moved = Warp().bent(line, np.random.default_rng(0)) - line
    assert np.abs(moved).max() > 0.03
    assert np.abs(np.diff(moved, axis=0)).max() < 0.01


def test_jostling_varies_a_sample_but_keeps_its_shape():
    ring = cv2.GaussianBlur(cv2.circle(np.zeros((32, 32), np.float32), (16, 16), 10, 1.0, 4), (3, 3), 0)
    moved = jostle(np.stack([ring] * 50), np.random.default_rng(0))
    likeness = np.corrcoef(ring.ravel(), moved.reshape(50, -1))[0, 1:]
    assert 0.7 < likeness.min() < likeness.max() < 0.999
    assert moved.min() >= 0
    assert moved.max() <= 1
