"""Tables, with the shipped models and a font that they never saw."""

from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
import pytest
from PIL import Image, ImageDraw, ImageOps

import digitry
from digitry.synth.pages.handheld import snapshot

ROWS = [
    ["14", "-7.2", "007", "3650"],
    ["28", "", "1/2", "492"],
    ["36", "48.5", "913", ""],
    ["5", "62", "", "7284"],
    ["79", "3.75", "256", "83"],
]


def test_a_ruled_table_gives_every_cell_with_its_box(tabulate):
    table = digitry.read_table(tabulate(ROWS))
    assert (table.rows, table.ruled, table.header_rows) == (ROWS, True, 0)
    cell = table.cells[0][1]
    assert cell.value == -7.2
    assert np.abs(np.array(cell.box) - [(160, 70), (270, 70), (270, 118), (160, 118)]).max() <= 4
    assert (table.cells[1][1].ink, table.cells[1][1].sure, table.cells[1][1].marked) == (False, True, "")


@pytest.mark.parametrize("seed", [1, 3])
@pytest.mark.parametrize("lines", ["grid", "level", "none"])
def test_perspective_curl_and_shadow_change_nothing(tabulate, lines, seed):
    page = tabulate(ROWS, level=lines != "none", upright=lines == "grid")
    table = digitry.read_table(snapshot(np.asarray(page), np.random.default_rng(seed), tilt=10 * seed))
    assert (table.rows, table.ruled) == (ROWS, lines == "grid")


@pytest.mark.parametrize("upright", [True, False])
@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_page_may_lie_on_any_side(tabulate, degrees, upright):
    assert digitry.read_table(tabulate(ROWS, upright=upright).rotate(degrees, expand=True)).rows == ROWS


def test_faint_and_broken_lines_are_enough(tabulate):
    page, bare = np.array(tabulate(ROWS, tone=222)), np.asarray(tabulate(ROWS, False, False))
    holes = np.kron(np.random.default_rng(0).random((60, 60)) < 0.15, np.ones((12, 12), bool))
    table = digitry.read_table(np.where(holes[: len(page), : page.shape[1]], bare, page))
    assert (table.rows, table.ruled) == (ROWS, True)


@pytest.mark.parametrize(
    "change",
    [
        ImageOps.invert,
        lambda page: page.crop((49, 69, 492, 312)),
        lambda page: page.crop((56, 75, 484, 305)),
        lambda page: page.resize((page.width * 6, page.height * 6), Image.Resampling.BICUBIC),
        lambda page: ImageOps.expand(ImageOps.expand(page, 3, 0), 30, 240),
    ],
    ids=["light on dark", "cropped to its border", "with no border", "from close by", "in a frame"],
)
def test_the_same_table_in_another_form(tabulate, change):
    assert digitry.read_table(change(tabulate(ROWS))).rows == ROWS


@pytest.mark.parametrize("upright", [True, False])
def test_writing_that_goes_unread_makes_its_table_unsure(tabulate, upright):
    page = tabulate(ROWS, upright=upright)
    ImageDraw.Draw(page).line(
        (np.random.default_rng(0).random((30, 2)) * (50, 22) + (176, 131)).ravel().tolist(), 20, 2
    )
    table = digitry.read_table(page)
    assert (table.shape, table.marked_rows[1][1][:1], table.sure) == ((5, 4), "?", False)


def test_an_unsure_cell_starts_with_a_question_mark(tabulate):
    table = digitry.read_table(tabulate(ROWS), min_confidence=1)
    assert table.marked_rows[1] == ["?28", "", "?1/2", "?492"]


def test_a_pale_entry_among_dark_ones_is_not_lost(tabulate):
    page = np.array(tabulate(ROWS))
    page[75:113, 385:485] = 240 - (240 - page[75:113, 385:485]) // 7
    assert digitry.read_table(page).rows == ROWS


def test_a_heading_across_all_columns_does_not_end_the_table(tabulate):
    page = tabulate(ROWS)
    ImageDraw.Draw(page).rectangle((54, 168, 486, 212), 240)
    assert digitry.read_table(page).rows == [*ROWS[:2], [""] * 4, *ROWS[3:]]


def test_a_line_that_a_fold_has_kinked_is_still_a_line(tabulate):
    page = np.array(tabulate(ROWS))
    page[190:, 372:392] = np.roll(page[190:, 372:392], -8, axis=1)
    assert digitry.read_table(page).rows == ROWS


def test_the_squares_of_squared_paper_are_not_cells(tabulate):
    page = np.array(tabulate(ROWS, False, False))
    page[10::24], page[:, 10::24] = np.minimum(page[10::24], 205), np.minimum(page[:, 10::24], 205)
    table = digitry.read_table(page)
    assert (table.rows, table.ruled) == (ROWS, False)


def test_a_second_table_is_read_too_and_a_crop_picks_it(tabulate):
    small, page = [["64", "25"], ["37", "98"], ["52", "46"]], Image.new("L", (880, 370), 240)
    page.paste(tabulate(ROWS), (0, 0))
    page.paste(tabulate(small), (540, 0))
    other = digitry.read_table(page, crop="540,0,340,370")
    assert [table.rows for table in digitry.read_tables(page)] == [ROWS, small]
    assert other.rows == small and other.cells[0][0].box[0][0] == pytest.approx(591, abs=4)


def test_an_empty_form_has_its_shape_and_words_alone_have_none(tabulate, sheet):
    form, prose = (
        digitry.read_table(tabulate([[""] * 3] * 4)),
        digitry.read_table(sheet([("No table here", 40, 90, 30)])),
    )
    assert (form.marked_rows, form.text, form.sure) == ([[""] * 3] * 4, "", False)
    assert (prose.rows, prose.sure) == ([], False)


def test_the_example_logbook():
    table = digitry.read_table(Path(__file__).parents[3] / "examples" / "logbook.jpg")
    assert table.shape == (7, 5) and table.headings == ["Day", "Rain, mm", "Minimum", "Gauge", "Pump"]
    assert table.rows[1] == ["1", "12.5", "-7.2", "1480", "007"]


def test_real_newspaper_grids(shared_data):
    data = digitry.load_dataset(shared_data / "grid-sudoku.zip")
    for number in (1, 3, 11):
        rows = [[digit.strip("0") for digit in row] for row in data.labels[number].split()]
        assert digitry.read_table(data.picture(number)).rows == rows


def test_dense_print_between_pale_lines_makes_no_lines_of_its_own(sheet):
    amounts = np.random.default_rng(0).uniform(1000, 9999, (12, 5))
    rows = [[f"{amount:.2f}" for amount in row] for row in amounts]
    rows[4] = [""] * 5
    cells = [(rows[y][x], 26 + 64 * x, 31 + 21 * y, 14) for y, x in np.ndindex(12, 5)]
    page = np.array(sheet(cells, (360, 292)))
    page[20:273:21, 20:341] = page[20:273, 20:341:64] = 190
    table = digitry.read_table(page)
    assert ([[text.replace(" ", "") for text in row] for row in table.rows], table.ruled) == (rows, True)


REPORT = [
    ["Station", "Rain", "Change", "Cost"],
    ["North Ford", "45.7", "12%", "$1,240.00"],
    ["Mill Lane", "48.4", "7%", "$385.50"],
    ["Old Harbour", "39.2", "25%", "$72.10"],
    ["Stone Cross", "51.6", "3%", "$910.35"],
]


def drawn(pdf, dots=200):
    return pdfium.PdfDocument(pdf)[0].render(dots / 72, grayscale=True).to_pil()


@pytest.mark.parametrize(("ruled", "dots"), [(True, 200), (False, 200), (True, 90)])
def test_a_scan_or_a_screenshot_gives_headings_labels_and_units(pdf_of, ruled, dots):
    prose = "The figures below were gathered by the stations themselves, and have not been checked."
    [table] = digitry.read_tables(drawn(pdf_of([prose, REPORT, prose], ruled=ruled), dots))
    assert (table.rows, table.header_rows, table.cells[1][3].value) == (REPORT, 1, 1240)


def test_a_number_that_breaks_its_column_or_its_sum_is_unsure_and_unaltered(pdf_of):
    rows = [
        [f"{a:.1f}", str(b), str(c), str(b + c)]
        for a, b, c in zip(np.arange(41.3, 60, 3.1), range(125, 900, 97), range(730, 200, -61), strict=False)
    ]
    rows[1][0], rows[4][3] = "444", "949"
    table = digitry.read_table(drawn(pdf_of([rows])))
    assert table.rows == rows
    assert [row for row, _, cell in table.places() if not cell.sure] == [1, 4] and table.marked_rows[1][
        0
    ] == "?444"


def test_digits_in_boxes_make_one_number(sheet):
    numbers = [["4052", "386"], ["7219", "540"], ["6834", "927"], ["2465", "873"]]
    places = [
        (digit, 60 + 220 * x + 34 * n, 90 + 56 * y)
        for y, row in enumerate(numbers)
        for x, text in enumerate(row)
        for n, digit in enumerate(text)
    ]
    page = sheet(
        [("Meter", 90, 45, 24), ("Flow", 300, 45, 24), *((digit, x + 9, y, 28) for digit, x, y in places)],
        (460, 320),
    )
    for _, x, y in places:
        ImageDraw.Draw(page).rectangle((x, y - 20, x + 34, y + 20), outline=130)
    assert digitry.read_table(page).rows == [["Meter", "Flow"], *numbers]


def test_a_speck_in_an_empty_cell_is_no_digit(tabulate):
    page = tabulate(ROWS)
    ImageDraw.Draw(page).line((200, 136, 199, 143), 40, 2)
    assert digitry.read_table(page).marked_rows[1][:2] == ["28", ""]


def test_a_column_that_a_crease_runs_down_is_unsure(tabulate):
    rows = [[str(1000 + 737 * (3 * row + column) % 9000) for column in range(3)] for row in range(9)]
    page = tabulate(rows, level=False, upright=False)
    ImageDraw.Draw(page).line((204, 60, 204, page.height), 90, 2)
    table = digitry.read_table(page)
    assert [[cell.sure for cell in row] for row in table.cells] == [[True, False, True]] * 9


def test_a_flat_scan_is_not_bent(pdf_of):
    rows = [[f"{(37 * row + 91 * column) % 997 * 1.7:.1f}" for column in range(5)] for row in range(20)]
    table = digitry.read_table(digitry.load_image(pdf_of([rows], ruled=False)))
    corners = np.array([[cell.box[0] for cell in row] for row in table.cells])
    assert table.rows == rows
    xs = corners[..., 0]
    assert (
        abs(xs - np.linspace(xs[0], xs[-1], len(xs))).max() < 3 and np.ptp(corners[..., 1], axis=1).max() < 4
    )
