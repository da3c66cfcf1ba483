"""`digitry table`, and `digitry read` on whole pages."""

import csv
import json
from pathlib import Path

import openpyxl
import pytest
from PIL import Image

ROWS = [["24", "-7.2", "007"], ["38", "", "1/2"], ["56", "lost", "493"]]
CSV = "24,-7.2,007\n38,,1/2\n56,lost,493\n"
LENIENT = ("--min-confidence", "0.3")


@pytest.fixture
def files(tabulate, sheet, tmp_path):
    page, narrow = tabulate(ROWS), tabulate([row[::2] for row in ROWS])
    page.save(tmp_path / "page.png")
    for name in ("book.pdf", "book.tif"):
        page.copy().save(
            tmp_path / name, save_all=True, append_images=[narrow.copy(), page.copy(), sheet([])]
        )
    sheet([("Total", 30, 60, 26), ("48.25", 200, 60, 26), ("7364", 200, 170, 70)], (420, 260)).save(
        tmp_path / "bill.png"
    )


def test_one_page_gives_bare_csv(cli, files):
    ran = cli("table", "page.png", *LENIENT)
    assert (ran.status, ran.out) == (0, CSV)
    assert "8 of 9 cells unsure" in cli("table", "page.png", "--min-confidence", 1).err


@pytest.mark.parametrize("name", ["book.pdf", "book.tif"])
def test_many_pages_make_one_file_and_the_odd_ones_are_flagged(cli, files, name):
    ran = cli("table", name, "lost.png", "-o", "all.csv", *LENIENT)
    rows = list(csv.reader(Path("all.csv").read_text().splitlines()))
    assert (ran.status, ran.out) == (2, "")
    assert rows[:2] == [
        ["file", "page", "row", "column 1", "column 2", "column 3", "flag"],
        [name, "1", "1", *ROWS[0], ""],
    ]
    assert rows[7] == [name, "4", "", "", "", "", "no table"] and rows[8][-1].startswith("error: lost.png")
    assert rows[9:12] == [
        [],
        ["file", "page", "row", "column 1", "column 2", "flag"],
        [name, "2", "1", "24", "007", "column count differs: 2, not 3"],
    ]
    assert "page 2: column count differs" in ran.err


def test_a_workbook_is_written_once_unless_forced(cli, files):
    cli("table", "page.png", "-o", "out.xlsx", *LENIENT)
    values = list(openpyxl.load_workbook("out.xlsx").active.values)
    assert values == [(24, -7.2, "007"), (38, None, "1/2"), (56, "lost", 493)]
    assert "--force" in cli("table", "page.png", "-o", "out.xlsx").err
    assert cli("table", "lost.png", "-o", "out.xlsx", "--force").status == 2
    assert list(openpyxl.load_workbook("out.xlsx").active.values) == values


def test_json_has_rows_and_cells_for_each_page(cli, files):
    records = [
        json.loads(line)
        for line in cli("table", "-", "--json", stdin=Path("book.pdf").read_bytes()).out.splitlines()
    ]
    assert [record["page"] for record in records] == [1, 2, 3, 4]
    assert records[0]["rows"][2] == ROWS[2] and not records[0]["cells"][1][1]["ink"]
    assert (records[3]["rows"], records[3]["text"], records[3]["sure"]) == ([], "", False)


def test_read_gives_a_result_for_each_page_of_a_file_in_a_folder(cli, files):
    Path("scans").mkdir()
    Path("book.pdf").rename("scans/book.pdf")
    records = [json.loads(line) for line in cli("read", "scans", "--json").out.splitlines()]
    assert [(record["page"], record["text"][:6]) for record in records] == [
        (1, "24 -7."),
        (2, "24 007"),
        (3, "24 -7."),
        (4, ""),
    ]
    assert cli("read", "book.tif").out.splitlines()[1].startswith("book.tif, page 2\t24 007 38")
    assert [
        row["page"] for row in csv.DictReader(cli("read", "book.tif", "--csv", "--largest").out.splitlines())
    ] == list("1234")


def test_read_prints_only_the_sure_numbers_of_a_page(cli, files):
    assert cli("read", "bill.png", *LENIENT)[:2] == (0, "48.25\n7364\n")
    assert cli("read", "bill.png", "--largest", *LENIENT).out == "7364\n"
    ran = cli("read", "bill.png", "--min-confidence", "1")
    assert (ran.status, ran.out) == (1, "") and "unsure: 48.25" in ran.err


def test_annotate_writes_a_file_for_one_picture_and_a_folder_for_several(cli, files):
    cli("read", "bill.png", "--annotate", "seen.jpg")
    with Image.open("seen.jpg") as seen:
        assert (seen.size, seen.format) == ((420, 260), "JPEG")
    cli("table", "page.png", "page.png", "book.tif", "--annotate", "seen")
    names = {"page", "page-2", *(f"book-page{page}" for page in range(1, 5))}
    assert {path.name for path in Path("seen").iterdir()} == {f"{name}.annotated.png" for name in names}


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("table page.png -o out.ods", ".csv or .xlsx"),
        ("table page.png --crop 1,2,3,4:##", "X,Y,W,H alone"),
        ("read bill.png --annotate page.png", "--force"),
        ("read bill.png --annotate bill.png --force", "the picture itself"),
        ("read bill.png --annotate out.txt", ".png"),
        ("read book.pdf --annotate out.png", "a folder"),
    ],
)
def test_a_bad_option_is_one_clear_error_and_harms_no_file(cli, files, arguments, advice):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    ran = cli(*arguments.split())
    assert ran.status == 2 and advice in ran.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
