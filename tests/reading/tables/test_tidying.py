"""Grids checked against their writing, with no model. A letter is half an em wide, and a line 1.2 tall."""

import re

import numpy as np

from digitry.reading.tables.cells import arrange
from digitry.reading.tables.grid import Axis, Grid
from digitry.reading.tables.tidying import tidied


def cells(lines, rows, columns, heads=0):
    """The texts of the cells. `rows` and `columns` say of each edge, in lines and letters, if it is ruled."""
    found = [(word, y) for y, line in enumerate(lines) for word in re.finditer(r"\S+", line)]
    texts = [word[0] for word, _ in found]
    words = np.array(
        [
            (word.start() / 2, 1.2 * y + 0.25, word.end() / 2 + 0.2, 1.2 * y + 0.95, word[0][-1].isdigit(), 0)
            for word, y in found
        ]
    )

    def axis(own, other, step):
        ruled = np.outer(list(own.values()), np.ones(len(other) - 1))
        return Axis(np.array(list(own)) * step - 0.1, ruled, 0 * ruled, False)

    heading = (np.arange(len(rows) - 1) < heads).astype(float)
    grid = tidied(Grid(axis(rows, columns, 1.2), axis(columns, rows, 0.5), heading, True), words)
    inside = np.flatnonzero(grid.holds(words))
    table = arrange(grid, words[inside])
    result = np.full(table.grid.shape, "", object)
    for span, own in table.cells.items():
        result[span[:2]] = " ".join(texts[inside[word]] for line in own for word in line)
    return result.tolist()


def every(count, ruled):
    return dict.fromkeys(range(count + 1), ruled)


def test_a_boundary_through_the_space_of_a_number_goes():
    lines = ["Lead  1 000 ", "Zinc     10 ", "Iron      5 ", "Gold     20 "]
    found = cells(lines, every(4, True), {0: True, 5: True, 8: False, 12: True})
    assert found == [["Lead", "1 000"], ["Zinc", "10"], ["Iron", "5"], ["Gold", "20"]]


def test_debits_and_credits_stay_apart_although_no_row_has_both():
    lines = ["Item  Out   In ", "Rent  500      ", "Wage        900", "Food  120      "]
    found = cells(lines, every(4, True), {0: True, 5: True, 11: False, 16: True}, heads=1)
    assert found[1:] == [["Rent", "500", ""], ["Wage", "", "900"], ["Food", "120", ""]]


def test_a_signature_beneath_the_last_rule_is_no_row_and_a_label_is():
    lines, columns = (
        ["12    34    56", "78    90    12", "34    56    78"],
        {0: False, 5: False, 11: False, 16: False},
    )
    assert len(cells([*lines, "Checked and signed"], every(4, True), columns)) == 3
    assert cells([*lines, "Sum"], every(4, True), columns)[-1] == ["Sum", "", ""]


def test_the_lines_of_a_heading_are_one_row():
    lines = ["Site   Rain   Sun  ", "name   depth  hours", "Oak    14     210  ", "Elm    24     310  "]
    rows = {0: True, 1: False, 2: True, 3: False, 4: True}
    found = cells(lines, rows, {0: False, 6: False, 13: False, 20: False}, heads=2)
    assert found[:2] == [["Site name", "Rain depth", "Sun hours"], ["Oak", "14", "210"]]


def test_a_label_that_wraps_is_one_cell_and_the_title_beneath_it_another():
    lines = [
        "Oak Hill        14",
        "Elm Vale by the 24",
        "  sea",
        "South",
        " Ash            31",
        " Yew            12",
    ]
    rows = dict.fromkeys((0, 1, 2, 4, 5, 6), False)
    found = cells([line[:15].ljust(18) + line[16:] for line in lines], rows, {0: False, 17: False, 22: False})
    assert [row[0] for row in found] == ["Oak Hill", "Elm Vale by the sea", "South", "Ash", "Yew"]
