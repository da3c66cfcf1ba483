"""From maps to cells, with the maps that the network is taught to give, and the network's training."""

import numpy as np
import pytest

import digitry
from digitry.reading.tables.cells import Span, arrange, joined, lay_out
from digitry.reading.tables.grid import find_grids
from digitry.reading.tables.layout import CELL, EM, Maps, painted
from digitry.synth.pages.layouts_sketch import Truth
from digitry.teaching.layout import MapLoss, targets, train_layout

ROWS, COLUMNS = [(2.65 + 2 * n, 3.35 + 2 * n) for n in range(4)], [(3 + 6 * n, 7 + 6 * n) for n in range(3)]
WORDS = np.array([(left, top, right, bottom, 1, 0) for top, bottom in ROWS for left, right in COLUMNS], float)
NO_RULES = np.zeros((0, 4))


def maps_of(header_rows=0, merged=()):
    return Maps.of(targets([Truth(ROWS, COLUMNS, header_rows, list(merged))], 1, 24))


def test_a_box_covers_each_pixel_by_its_area():
    assert painted(np.array([[0.5, 1, 2.25, 1.5]]), (2, 3)).tolist() == [[0, 0, 0], [0.25, 0.5, 0.125]]


def test_boundaries_lie_in_the_gaps_or_on_their_rules():
    [grid] = find_grids(maps_of(), WORDS, np.array([[7.5, 2, 7.5, 10]]))
    assert grid.rows.edges[1:-1] == pytest.approx([4, 6, 8], abs=0.2)
    assert grid.columns.edges[1:-1] == pytest.approx([7.5, 14], abs=0.2)
    assert (grid.ruled, grid.certain, grid.rows.doubtful) == (False, True, False)


def test_a_gap_that_may_not_be_one_puts_the_rows_in_doubt():
    maps = maps_of()
    maps.row_gap[round(5 * EM) : round(7 * EM)] *= 0.45
    [grid] = find_grids(maps, WORDS, NO_RULES)
    assert (grid.shape, grid.rows.doubtful, grid.columns.doubtful) == ((4, 3), True, False)


def test_cells_merge_unless_each_holds_a_number_of_its_own():
    words = np.vstack([WORDS[0], (12, 2.65, 16, 3.35, 0, 1), WORDS[3:]])
    [grid] = find_grids(maps_of(1, [(0, 0, 1, 2), (2, 2, 0, 1)]), words, NO_RULES)
    table = arrange(grid, words)
    assert table.header_rows == 1 and table.cells[Span(0, 1, 1, 2)] == [[1]]
    assert len(table.cells) == 11


def test_two_headings_share_out_their_columns_by_where_they_stand():
    columns = [(3 + 5 * n, 6 + 5 * n) for n in range(5)]
    body = [(left, top, right, bottom, 1, 0) for top, bottom in ROWS[1:] for left, right in columns]
    words = np.array([(6.1, 2.65, 7.6, 3.35, 0, 1), (18, 2.65, 21, 3.35, 0, 1), *body])
    mistaken = Maps.of(targets([Truth(ROWS, columns, 2, [(0, 0, 2, 4)])], 1, 36))
    [grid] = find_grids(mistaken, words, NO_RULES)
    assert [span for span in arrange(grid, words).cells if not span.row] == [(0, 0, 1, 2), (0, 2, 1, 3)]


def test_lines_join_at_a_hyphen_and_read_in_their_own_direction():
    assert joined([["Mid-"], ["night", "mean"]]) == "Mid-night mean"
    assert joined([["עולם", "שלום"]]) == "שלום עולם"


def test_a_table_that_is_longer_than_a_tile_has_no_seam():
    words = np.array(
        [(3 + 6 * x, 3 + 1.5 * y, 7 + 6 * x, 3.7 + 1.5 * y, 1, 0) for y in range(300) for x in range(4)],
        float,
    )
    [table] = lay_out(words[:, :4], words[:, 4:], NO_RULES, 1).tables
    assert table.grid.shape == (300, 4)


def test_a_trained_model_is_saved(tmp_path):
    model = train_layout(samples=8, threads=1)
    assert model.recipe["finished"]
    model.save(tmp_path / "layout.safetensors")
    own, again = (
        one.maps(WORDS, NO_RULES, 20, 12).table
        for one in (model, digitry.load(tmp_path / "layout.safetensors"))
    )
    assert own.shape[0] >= 12 * EM > own.shape[0] - 2 * CELL and np.array_equal(own, again)


def test_the_loss_has_the_gradient_of_finite_differences():
    ideal = targets([Truth(ROWS, COLUMNS, 1, [(0, 1, 1, 2)])], 1, 24)[None]
    outputs, way = np.random.default_rng(0).normal(size=(2, *ideal.shape))
    before, after = (MapLoss()(outputs + step * way, ideal)[0][0] for step in (-1e-4, 1e-4))
    assert (MapLoss()(outputs, ideal)[1] * way).sum() == pytest.approx((after - before) / 2e-4, rel=1e-3)
