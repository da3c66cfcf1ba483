import csv
import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from digitry.batch.csv import csv_line, safe_cell


@pytest.mark.parametrize(
    "text",
    ["-7.2", "+1,234.50", "-0,5", "-.5", "007", "08:45", "1/2", "a-b.png", "-1e-05", "-", "-12%", "-$5"],
)
def test_numbers_and_plain_text_stay_as_they_are(text):
    assert safe_cell(text) == text


@pytest.mark.parametrize(
    "text", ["=1+1", "@SUM(A1)", "-2-3", "+1/2", "-A1", "-x.png", " =1", "-1+cmd|'x'!A0", "＝1"]
)
def test_what_could_be_a_formula_becomes_text(text):
    assert safe_cell(text) == "'" + text


def test_a_line_quotes_its_cells():
    assert csv_line(['a,"b".png', -7.2, True, None]) == '"a,""b"".png",-7.2,true,'


@given(st.lists(st.text('=+-@;,\t\r\n" 1a', max_size=6), min_size=1, max_size=3))
def test_no_cell_is_a_formula(cells):
    [row] = csv.reader(io.StringIO(csv_line(cells), newline=""))
    assert [cell.replace("'", "") for cell in row] == cells
    for part in (part for cell in row for part in re.split("[;\t\r\n]", cell)):
        assert not re.match(r"\s*[-+=@]", part) or re.fullmatch(r"-+|[-+][\d, ]+", part)
