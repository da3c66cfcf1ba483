"""Drawings of faults that users report of table readers. Each PDF is tried as it is, and as a picture."""

import io
from pathlib import Path

import openpyxl
import pytest

import digitry
from digitry.batch.workbook import workbook_bytes

FOLDER = Path(__file__).with_name("faults")
LABELS = dict(line.split("\t") for line in (FOLDER / "labels.tsv").read_text("utf-8").splitlines())
FORMS = pytest.mark.parametrize("drawn", [False, True], ids=["text", "pixels"])


def read(name, drawn=False):
    return digitry.read_tables(digitry.load_image(FOLDER / name) if drawn else FOLDER / name)


@pytest.mark.parametrize(
    ("name", "drawn"),
    [
        (name, drawn)
        for name in LABELS
        for drawn in (False, True)[: 1 + name.endswith(".pdf")]
        if not name.startswith(("dashes", "footnote", "sums"))
    ],
)
def test_every_value_stands_in_its_row(name, drawn):
    tables = read(name, drawn)
    values = [[cell.value for cell in row if cell.ink] for table in tables for row in table.cells]
    assert values == [list(map(float, row.replace(",", "").split("|"))) for row in LABELS[name].split(";")]
    shapes = {"two-tables-1.pdf": [(6, 4), (3, 4)], "sparse-1.pdf": [(7, 4)], "merged-1.pdf": [(8, 4)]}
    assert [table.shape for table in tables] == shapes.get(name, [(len(values), len(values[0]))])


def test_columns_of_dashes_are_kept():
    [table] = read("dashes-1.png")
    assert table.rows == [
        [text or "-" for text in row.split("|")] for row in LABELS["dashes-1.png"].split(";")
    ]


def test_a_footnote_mark_is_kept_apart_from_its_value():
    [table] = read("footnote-1.png")
    assert table.rows == [
        ["1.8", "3¹", "24"],
        ["2.5", "5", "48²"],
        ["3.3", "12¹", "72"],
        ["5.0", "16", "96³"],
    ]
    assert table.cells[1][2].value is None


@FORMS
def test_a_long_number_spans_two_columns(drawn):
    assert [cell.column_span for cell in read("merged-1.pdf", drawn)[0].cells[3]] == [2, 1, 1, 1]


@FORMS
def test_a_workbook_sums_numbers_with_thousands(drawn):
    [table] = read("sums-1.pdf", drawn)
    assert table.rows == [row.split("|") for row in LABELS["sums-1.pdf"].split(";")]
    sheet = openpyxl.load_workbook(io.BytesIO(workbook_bytes(table))).active
    assert sum(cell.value for cell in sheet["A"]) == pytest.approx(3632.85)
