"""`digitry table` on PDFs with several tables and pages."""

import csv
import json
from pathlib import Path

import openpyxl
import pytest

HEADING = ["Site", "Rain", "Sun"]
FIRST, SECOND = (
    [[f"{name} {side}", f"{n + 1}4.5", f"{n + 2}10"] for n, name in enumerate(("Oak", "Elm", "Ash"))]
    for side in ("Hill", "Vale")
)
OTHER = [["Year", "Staff"], ["2021", "61"], ["2022", "54"]]


@pytest.fixture
def report(pdf_of, tmp_path):
    pages = (
        [[HEADING, *FIRST]],
        [[HEADING, *SECOND], OTHER],
        [FIRST],
        ["Nothing but a sentence stands on this page."],
    )
    (tmp_path / "report.pdf").write_bytes(pdf_of(*pages))
    (tmp_path / "page.pdf").write_bytes(pdf_of(pages[1]))


def test_a_table_over_pages_has_its_heading_once_and_an_unlike_one_its_own_block(cli, report):
    ran = cli("table", "report.pdf")
    joined, other = ([*csv.reader(block.splitlines())] for block in ran.out.split("\n\n"))
    assert joined[0] == ["file", "page", "row", *HEADING, "flag"]
    assert [row[3:6] for row in joined[1:10]] == FIRST + SECOND + FIRST
    assert [row[1:3] for row in joined[1:10:3]] == [["1", "2"], ["2", "2"], ["3", "1"]]
    assert joined[10] == ["report.pdf", "4", "", "", "", "", "no table"]
    assert [row[3:5] for row in other] == OTHER and ran.status == 1 and "page 4: no table found" in ran.err


def test_a_workbook_has_a_sheet_for_each_kind_of_table(cli, report):
    cli("table", "report.pdf", "-o", "all.xlsx")
    joined, other = (list(sheet.values) for sheet in openpyxl.load_workbook("all.xlsx"))
    assert joined[1] == ("report.pdf", 1, 2, "Oak Hill", 14.5, 210, None)
    assert (len(joined), other[2][3:5]) == (11, (2022, 54))


def test_no_format_drops_a_table_of_a_page(cli, report):
    ran = cli("table", "page.pdf")
    assert (ran.status, [*csv.reader(ran.out.splitlines())]) == (0, [HEADING, *SECOND, [], *OTHER])
    record = json.loads(cli("table", "page.pdf", "--json").out)
    assert [(table["header_rows"], table["rows"]) for table in record["tables"]] == [
        (1, record["rows"]),
        (1, OTHER),
    ]
    cells = list(csv.DictReader(cli("table", "page.pdf", "--cells").out.splitlines()))
    assert [cell["table"] for cell in cells] == ["1"] * 12 + ["2"] * 6
    cli("table", "page.pdf", "-o", "page.xlsx")
    assert [sheet.max_row for sheet in openpyxl.load_workbook("page.xlsx")] == [4, 3]


@pytest.mark.parametrize(("copies", "merged"), [(1, {"B1:C1"}), (2, {"E1:F1"})])
def test_merged_headings_are_merged_in_a_workbook(cli, pdf_of, copies, merged):
    Path("a.pdf").write_bytes(pdf_of(*[[[["", "Weather", None], HEADING, *FIRST]]] * copies))
    cli("table", "a.pdf", "-o", "a.xlsx")
    sheet = openpyxl.load_workbook("a.xlsx").active
    assert (set(map(str, sheet.merged_cells.ranges)) - {"A1:A2", "D1:D2"}, sheet.max_row) == (
        merged,
        2 + 3 * copies,
    )


def test_a_settings_file_describes_a_form(cli, pdf_of):
    Path("a.pdf").write_bytes(pdf_of([[HEADING, *FIRST]]))
    Path("form.toml").write_text('column = ["place", "mm=##.#@0..30", "hours"]\n')
    ran = cli("table", "a.pdf", "--settings", "form.toml")
    assert (ran.status, ran.out.splitlines()) == (
        1,
        ["place,mm,hours", "Oak Hill,14.5,210", "Elm Hill,24.5,310", "Ash Hill,?34.5,410"],
    )
    assert cli("table", "a.pdf", "--max", "400").out.splitlines()[3] == "Ash Hill,34.5,?410"


def test_a_comma_that_nothing_settles_is_reported(cli, pdf_of):
    Path("a.pdf").write_bytes(pdf_of([[["Site", "Flow"], ["Weir", "1,234"], ["Lock", "2,500"]]]))
    assert "whether the comma in 1,234" in cli("table", "a.pdf").err
    assert json.loads(cli("table", "a.pdf", "--json", "--min", "100").out)["cells"][1][1]["value"] == 1234
