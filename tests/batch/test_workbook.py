import codecs
import csv
import io
import shutil
import subprocess
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from digitry.batch.workbook import workbook_bytes
from digitry.reading.tables.results import Cell, Table


def table_of(rows):
    cells = [[Cell(text.lstrip("?"), None, 1, text[:1] != "?", True, ()) for text in row] for row in rows]
    return Table(tuple(map(tuple, cells))).corrected({})


def opened(rows):
    return list(openpyxl.load_workbook(io.BytesIO(workbook_bytes(table_of(rows).cells))).active.rows)


@pytest.mark.parametrize(
    ("text", "value", "look"),
    [
        ("-7.2", -7.2, "0.0"),
        ("1.50", 1.5, "0.00"),
        ("0", 0, "0"),
        ("0.00", 0, "0.00"),
        ("1,234.50", 1234.5, "#,##0.00"),
        ("1.234,50 €", 1234.5, '#,##0.00" €"'),
        ("12,5", 12.5, "0.0"),
        ("10 000", 10000, "#,##0"),
        ("57.7%", 0.577, "0.0%"),
        ("$(1,307.25)", -1307.25, '"$"#,##0.00;"$("#,##0.00")"'),
        ("6.12E+04", 61200, "0.00E+00"),
        ("12¾", 12.75, "General"),
    ],
)
def test_a_number_is_a_number_and_keeps_its_look(text, value, look):
    cell = opened([[text], ["25"]])[0][0]
    assert (cell.value, cell.number_format) == (value, look)


def test_all_else_stays_as_written():
    texts = ["007", "1/2", "12:30", "-0", "1234567890123456", "=1+1", "-", "48²", "<0.05", "http://a.example"]
    assert [(cell.value, cell.data_type) for cell in opened([texts])[0]] == [(text, "s") for text in texts]


def test_only_unsure_cells_are_highlighted():
    (row,) = opened([["?12", "?", "", "12"]])
    assert [cell.value for cell in row] == ["?12", "?", None, 12]
    assert [cell.fill.fill_type for cell in row] == ["solid", "solid", None, None]


@settings(max_examples=15)
@given(st.lists(st.text("0123456789+-.:/=", min_size=1, max_size=18), min_size=1, max_size=30))
def test_every_cell_keeps_its_digits(texts):
    for cell, text in zip(opened([texts])[0], texts, strict=True):
        assert cell.data_type in "sn"
        if cell.data_type == "s":
            assert cell.value == text
        else:
            shown = f"{cell.value:.{cell.number_format.partition(';')[0].partition('.')[2].count('0')}f}"
            assert int("".join(filter(str.isdigit, shown))) == int("".join(filter(str.isdigit, text)))


@pytest.mark.skipif(not shutil.which("localc"), reason="LibreOffice Calc is not installed")
def test_libreoffice_sums_the_numbers_and_shows_the_accents(cli, pdf_of, tmp_path):
    rows = [
        ["Catégorie", "Dépenses", "Part", "Code"],
        ["Éclairage", "310.25", "12.5%", "007"],
        ["=1+1", "$1,234.50", "-", "012"],
        ["Loyer", "(88.10)", "7%", "031"],
        ["Eau", "2,000.00", "-3.25%", "045"],
    ]
    Path("costs.pdf").write_bytes(pdf_of([rows]))
    assert (
        cli("table", "costs.pdf", "-o", "book.xlsx").status
        == cli("table", "costs.pdf", "-o", "text.csv").status
        == 0
    )
    book = openpyxl.load_workbook("book.xlsx")
    book.active["B6"] = "=SUM(B2:B5)"
    book.save("book.xlsx")
    profile, as_shown = (
        f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}",
        "csv:Text - txt - csv (StarCalc):44,34,76,1,,1033,false,true,true",
    )
    command = ["localc", profile, "--headless", "--convert-to", as_shown, "--outdir", "shown"]
    # With no dialogue, LibreOffice must be told a CSV's character set. Excel goes by the byte order mark.
    for opened_as in (["book.xlsx"], ["--infilter=CSV:44,34,76", "text.csv"]):
        subprocess.run(command + opened_as, check=True, capture_output=True, timeout=120)
    assert Path("text.csv").read_bytes().startswith(codecs.BOM_UTF8)
    sheet, text = (
        list(csv.reader(Path("shown", name).read_text("utf-8").splitlines()))
        for name in ("book.csv", "text.csv")
    )
    assert sheet[:5] == rows and float(sheet[5][1].strip("$").replace(",", "")) == 3456.65
    assert (text[0], text[1][0], text[2][0], text[2][2]) == (rows[0], "Éclairage", "'=1+1", "-")
