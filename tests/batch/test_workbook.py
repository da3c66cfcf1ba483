import io

import openpyxl
from hypothesis import given, settings
from hypothesis import strategies as st

from digitry.batch.workbook import workbook_bytes


def opened(rows, **options):
    return list(openpyxl.load_workbook(io.BytesIO(workbook_bytes(rows, **options))).active.rows)


def test_plain_numbers_are_numbers_and_all_else_stays_as_written():
    texts = ["007", "1/2", "12:30", "1,5", "+3", "-0", "1234567890123456", "=1+1"]
    numbers, others = opened([["-7.2", "1.50", "0", "42"], texts])
    assert [(cell.value, cell.number_format) for cell in numbers[:4]] == [
        (-7.2, "0.0"),
        (1.5, "0.00"),
        (0, "0"),
        (42, "0"),
    ]
    assert [(cell.value, cell.data_type) for cell in others] == [(text, "s") for text in texts]


def test_only_unsure_cells_are_highlighted_and_a_file_name_stays_text():
    (row,) = opened([["12", "?12", "?", "", "12"]], labels=1)
    assert [cell.value for cell in row] == ["12", "?12", "?", None, 12]
    assert [cell.fill.fill_type for cell in row] == [None, "solid", "solid", None, None]


@settings(max_examples=15)
@given(st.lists(st.text("0123456789+-.,:/=", min_size=1, max_size=18), min_size=1, max_size=30))
def test_every_cell_shows_what_was_written(texts):
    for cell, text in zip(opened([texts])[0], texts, strict=True):
        decimals = len(cell.number_format.partition(".")[2])
        assert cell.data_type in "sn"
        assert (cell.value if cell.data_type == "s" else f"{cell.value:.{decimals}f}") == text
