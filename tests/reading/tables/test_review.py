"""Correcting tables from Python: answers, edits, undoing, samples and the download."""

import csv
import io
import sqlite3
from contextlib import closing
from itertools import product
from types import SimpleNamespace

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import digitry
from digitry.batch.review import export, flags
from digitry.reading.tables.review import (
    Accept,
    Conflict,
    Describe,
    Discard,
    Drop,
    Head,
    Join,
    Place,
    Review,
    Sheet,
    Slot,
    Split,
    Unmerge,
    storage,
)

RAIN = [
    ["Town", "Rain", "Days"],
    ["Ayr", "12.5", "14"],
    ["Bath", "260.0", "9"],
    ["Cork", "7.25", "21"],
    ["Derry", "48.1", "17"],
]
WIND = [RAIN[0], *([town, "3.5", "2"] for town in ("Ely", "Fife", "Goole"))]
WIDE = [[*row, more] for row, more in zip(RAIN, ["Sun", "1", "4", "6", "2"], strict=True)]


@pytest.fixture
def review(tmp_path):
    return Review(tmp_path / "desk")


@pytest.fixture
def add(review, pdf_of):
    """Adds a PDF with a page for each list of tables and sentences, and gives the pages' ids."""
    return lambda *pages, name="rain.pdf": review.add(pdf_of(*pages), name).added


def rows(review, page, table=0):
    return review.page(page).sheets[table].table.marked_rows


def answer(review, page, row, column, text, **seen):
    return review.answer(page, review.page(page).sheets[0].at(row, column).key, text, **seen)


def exported(review):
    return list(csv.reader(io.StringIO(export(review).decode("utf-8-sig"))))


def labels(review):
    return [sample.label for sample in review.samples.all()]


def test_any_cell_takes_an_answer_which_another_opening_of_the_folder_sees(review, add):
    [page] = add([RAIN])
    answer(review, page, 0, 1, " Rain,  mm ")
    answer(review, page, 2, 1, "26.0")
    table = Review(review.file.parent).page(page).sheets[0].table
    assert table.rows[0] == ["Town", "Rain, mm", "Days"]
    assert table.cells[2][1].value == 26
    assert exported(review) == table.rows


def test_an_answer_to_a_text_that_has_since_been_answered_is_refused(review, add):
    [page] = add([RAIN])
    answer(review, page, 1, 2, "15", was="14")
    with pytest.raises(Conflict, match="“15”"):
        answer(review, page, 1, 2, "14", was="14")
    answer(review, page, 1, 2, "15", was="14")  # The same again, as when a reply was lost.
    assert rows(review, page)[1][2] == "15"
    review.undo()
    assert rows(review, page) == RAIN


def test_an_answer_follows_its_cell_and_an_edit_of_a_cell_that_has_moved_is_refused(review, add):
    [page] = add([RAIN])
    ayr, cork = (review.page(page).sheets[0].at(row, 0).key for row in (1, 3))
    review.edit(Place(page, 0, 1, 0), Drop("row"))
    review.answer(page, cork, "Cobh")
    with pytest.raises(Conflict):
        review.answer(page, ayr, "Aire")
    with pytest.raises(Conflict):
        review.edit(Place(page, 0, 3, 0), Drop("row"), key=cork)
    assert [row[0] for row in rows(review, page)] == ["Town", "Bath", "Cobh", "Derry"]


@pytest.mark.parametrize("what", ["row", "column"])
@pytest.mark.parametrize("turn", [0, 90])
def test_splitting_what_was_joined_finds_the_gap_again(review, tabulate, encoded, what, turn):
    figures = [["120", "35", "47"], ["56", "208", "93"], ["74", "61", "385"], ["29", "450", "82"]]
    [page] = review.add(encoded(tabulate(figures).rotate(turn, expand=True))).added
    review.edit(Place(page, 0, 1, 1), Join(what))
    joined = review.page(page).sheets[0]
    assert joined.shape == {"row": (3, 3), "column": (4, 2)}[what]
    assert joined.is_doubtful(joined.at(1, 1))
    review.edit(Place(page, 0, 1, 1), Split(what))
    assert review.page(page).sheets[0].table.rows == figures


@pytest.mark.parametrize("ruled", [True, False])
def test_a_dash_beside_a_long_number_gets_its_own_cell_in_a_split(review, pdf_of, ruled):
    table = [RAIN[0], *([town, "888,888.88", "-"] for town in ("Ely", "Fife", "Goole"))]
    [page] = review.add(pdf_of([table], ruled=ruled)).added
    for edit in Join, Split:
        review.edit(Place(page, 0, 1, 1), edit("column"))
    assert review.page(page).sheets[0].table.rows == table


def test_a_page_that_cannot_be_read_is_named_and_the_others_are_kept(review, encoded, monkeypatch):
    monkeypatch.setattr("digitry.imaging.load.MAX_PIXELS", 50_000)
    small, large = (Image.new("L", (side, side), 240) for side in (100, 300))
    review.add(encoded(large, "TIFF", save_all=True, append_images=[small]), "two.tif")
    assert [line[-1].partition(",")[0] for line in exported(review)] == [
        "flag",
        "error: is 300×300",
        "no table",
    ]


def test_words_are_joined_with_a_space_and_stay_sure(review, add):
    [page] = add([RAIN])
    review.edit(Place(page), Join("column"))
    assert rows(review, page)[:2] == [["Town Rain", "Days"], ["Ayr 12.5", "14"]]
    with pytest.raises(digitry.DigitryError, match="column 2 is the last"):
        review.edit(Place(page, 0, 0, 1), Join("column"))


def test_a_merged_heading_shrinks_with_its_columns_or_is_taken_apart(review, add):
    [page] = add([[["Place", "Weather this year", None], *RAIN]])
    review.edit(Place(page, 0, 2, 1), Drop("column"))
    assert rows(review, page)[:2] == [["Place", "Weather this year"], ["Town", "Days"]]
    review.undo()
    review.edit(Place(page, 0, 0, 2), Unmerge())
    answer(review, page, 0, 2, "Wet")
    assert rows(review, page)[0] == ["Place", "Weather this year", "Wet"]


def test_a_rule_marks_the_cells_that_break_it_until_they_are_mended_or_confirmed(review, add):
    [page] = add([RAIN])
    review.edit(Place(page, 0, 0, 1), Describe("mm=*.#@0..200"))
    sheet = review.page(page).sheets[0]
    assert [sheet.objection(slot) for _, slot in review.doubtful()] == [
        "should be a number of at least 0 and at most 200",
        "does not fit the pattern *.#",
    ]
    answer(review, page, 2, 1, "260.0")
    answer(review, page, 3, 1, "725")
    assert [row[1] for row in exported(review)] == ["mm", "12.5", "260.0", "?725", "48.1"]
    review.edit(Place(page, 0, 0, 1), Describe(""))
    assert not list(review.doubtful())


def test_a_range_settles_what_a_comma_means(review, add):
    [page] = add([[RAIN[0], *([town, "1,234", "2"] for town in ("Ely", "Fife", "Goole"))]])
    for rule, value in ("", None), ("@0..10", 1.234), ("@100..", 1234):
        review.edit(Place(page, 0, 1, 1), Describe(rule))
        assert review.page(page).sheets[0].table.cells[1][1].value == value


def test_a_guess_from_before_a_join_is_not_confirmed_after_it(review, add):
    [page] = add([RAIN])
    review.edit(Place(page, 0, 1, 0), Join("row"))
    with pytest.raises(Conflict, match="changed elsewhere to “Ayr Bath”"):
        answer(review, page, 1, 0, "Ayr", was="Ayr")


@pytest.mark.parametrize(("rule", "cause"), [("=x#", "does not read 'x'"), ("@5..1", "is above the maximum")])
def test_a_rule_that_nothing_could_meet_is_refused(review, add, rule, cause):
    [page] = add([RAIN])
    with pytest.raises(digitry.DigitryError, match=cause):
        review.edit(Place(page, 0, 0, 1), Describe(rule))
    assert review.steps() == (None, None)


def test_an_edit_everywhere_reaches_only_the_tables_in_which_it_means_the_same(review, add):
    pages = add([RAIN], [WIND], [WIDE])

    def shapes():
        return [page.sheets[0].shape for page in review.pages()]

    assert review.edit(Place(pages[0], 0, 3, 2), Drop("column"), everywhere=True) == 2
    assert review.edit(Place(pages[0], 0, 3, 0), Drop("row"), everywhere=True) == 1
    assert review.edit(Place(pages[1], 0, 0, 0), Drop("row"), everywhere=True) == 2
    assert shapes() == [(3, 2), (3, 2), (5, 4)]
    assert review.undo().label == "dropping row 1 in 2 tables"
    assert shapes() == [(4, 2), (4, 2), (5, 4)]


def test_every_step_is_undone_and_redone_with_its_samples(review, add):
    first, second = add([RAIN], [WIND])
    deeds = [
        lambda: answer(review, first, 1, 1, "12.6"),
        lambda: answer(review, first, 1, 1, "12.7"),
        lambda: review.edit(Place(first, 0, 1, 1), Join("row")),
        lambda: answer(review, second, 2, 2, ""),
        lambda: review.delete_samples(sample.path for sample in review.samples.all()),
        lambda: review.edit(Place(first), Head(2), everywhere=True),
        lambda: review.edit(Place(second), Discard()),
        lambda: review.remove(first),
        review.remove,
    ]
    states = [(list(review.pages()), labels(review))]
    for deed in deeds:
        deed()
        states.append((list(review.pages()), labels(review)))
    assert [own for _, own in states[:6]] == [[], ["12.6"], ["12.7"], [], [""], []]
    for reverse, expected in (review.undo, states[-2::-1]), (review.redo, states[1:]):
        for state in expected:
            reverse()
            assert (list(review.pages()), labels(review)) == state
    with pytest.raises(Conflict, match="nothing to redo"):
        review.redo()


def test_undo_takes_back_no_step_but_the_one_that_was_seen(review, add):
    [page] = add([RAIN])
    answer(review, page, 1, 2, "15")
    seen, _ = review.steps()
    answer(review, page, 2, 2, "8")
    with pytest.raises(Conflict):
        review.undo(seen.id)


def test_a_removed_page_leaves_the_disk_with_the_step_that_could_bring_it_back(review, add, monkeypatch):
    monkeypatch.setattr(storage, "STEPS", 1)
    first, second = add([RAIN], [WIND])
    review.remove(first)
    assert review.picture(first)
    answer(review, second, 1, 1, "4")
    with pytest.raises(Conflict):
        review.picture(first)


@pytest.mark.parametrize("label", ["007", "-7.2", "1/2", "../..", ".", "9:45", ""])
def test_an_answer_is_one_sample_of_an_ordinary_data_set(review, add, label):
    [page] = add([RAIN])
    answer(review, page, 1, 1, "5")
    answer(review, page, 1, 1, label)
    answer(review, page, 1, 0, "Words")
    answer(review, page, 1, 2, "1" * 300)
    review.remove()
    samples = digitry.load_dataset(review.corrections)
    assert [each.strip() for each in samples.labels] == [label]
    assert digitry.read(samples.picture(0)).text == "12.5"


def test_only_samples_can_be_deleted_as_samples(review):
    with pytest.raises(Conflict):
        review.delete_samples(["../review.sqlite"])
    assert review.file.exists()


def test_a_file_added_again_keeps_its_answers_and_another_of_its_name_is_numbered(review, pdf_of):
    content = pdf_of([RAIN], ["Nothing here."], ["Nothing here."])
    pages = review.add(content, "a.pdf").added
    answer(review, pages[0], 1, 2, "15")
    assert review.add(content, "copy.pdf") == ([], pages)
    review.add(pdf_of([WIND], ["Nothing here."]), "a.pdf")
    assert [page.origin.title for page in review.pages()] == [
        *(f"a.pdf, page {number}" for number in (1, 2, 3)),
        *(f"a.pdf (2), page {number}" for number in (1, 2)),
    ]


def test_a_removed_page_frees_its_name_and_gets_another_if_it_comes_back(review, add):
    add([RAIN], [WIDE])
    review.remove()
    add([WIND])
    review.undo()
    assert [page.origin.name for page in review.pages()] == ["rain.pdf (2)", "rain.pdf (2)", "rain.pdf"]


def test_the_download_has_every_table_and_flags_the_pages_that_the_list_flags(review, add):
    pages = add([WIDE], [RAIN, "And the wind:", WIND], ["No table here."], [WIND[:1] + RAIN[:0:-1]])
    review.edit(Place(pages[0]), Accept(), everywhere=True)
    lines = [line for line in exported(review) if line and line[0] != "file"]
    assert sorted(line[3:-1] for line in lines if line[2]) == sorted(WIDE[1:] + WIND[1:] + 2 * RAIN[1:])
    found = {pages[int(line[1]) - 1]: [line[-1]] for line in lines if line[-1]}
    assert found == {pages[0]: ["column count differs: 4, not 3"], pages[2]: ["no table"]}
    assert {page: own for page, own in flags(review.listings()).items() if own} == found


def test_a_heading_is_downloaded_as_it_was_typed_however_like_another_it_is(review, add):
    _, second = add([RAIN], [WIND])
    answer(review, second, 0, 1, "RAIN")
    assert [line[4] for line in exported(review) if line[:1] == ["file"]] == ["Rain", "RAIN"]


def test_a_lone_page_with_no_table_is_named(review, encoded):
    review.add(encoded(Image.new("L", (300, 200), 240)), "blank.png")
    assert exported(review)[1] == ["blank.png", "1", "", "no table"]


def test_names_and_answers_stay_text_in_the_files(review, add):
    first, _ = add([RAIN], [WIND], name="=1+1.pdf")
    answer(review, first, 1, 1, "=SUM(1)")
    assert exported(review)[1][:5] == ["'=1+1.pdf", "1", "2", "Ayr", "'=SUM(1)"]
    sheet = openpyxl.load_workbook(io.BytesIO(export(review, "xlsx"))).active
    assert [(sheet[at].value, sheet[at].data_type) for at in ("A2", "E2", "F2")] == [
        ("=1+1.pdf", "s"),
        ("=SUM(1)", "s"),
        (14, "n"),
    ]


def test_a_database_that_is_damaged_or_too_new_is_refused_and_left_alone(review):
    with closing(sqlite3.connect(review.file)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(digitry.DigitryError, match="later digitry"):
        Review(review.file.parent)
    review.file.write_bytes(b"not a database" * 100)
    with pytest.raises(digitry.DigitryError, match="is damaged"):
        Review(review.file.parent)
    assert review.file.read_bytes() == b"not a database" * 100


def lettered(merges):
    """Five rows and columns, with a word in each cell. Those of `merges` that lie apart are merged."""
    slots, taken = [], set()
    for row, column, down, across in [*merges, *product(range(5), range(5), [1], [1])]:
        places = set(product(range(row, min(row + down, 5)), range(column, min(column + across, 5))))
        if taken.isdisjoint(places):
            taken |= places
            down, across = (last + 1 - first for first, last in zip(min(places), max(places), strict=True))
            corners = (0, 0), (across, 0), (across, down), (0, down)
            box = tuple((100 * (column + x), 40 * (row + y)) for x, y in corners)
            slots.append(Slot(f"{row}-{column}", row, column, down, across, box, f"word{row}{column}"))
    return Sheet((), (digitry.Column(),) * 5, header_rows=2).with_slots(slots)


INDEX, SPAN = st.integers(0, 4), st.integers(1, 3)
EDITS = [Unmerge(), *(edit(what) for edit in (Split, Join, Drop) for what in ("row", "column"))]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(INDEX, INDEX, SPAN, SPAN), max_size=5),
    st.lists(st.tuples(st.sampled_from(EDITS), INDEX, INDEX), max_size=4),
)
def test_edits_leave_a_whole_grid_and_only_dropping_loses_a_word(merges, edits):
    def words(sheet):
        return sorted(word for slot in sheet.slots for word in slot.text.split())

    blind = SimpleNamespace(text="")
    eyes = SimpleNamespace(marks=lambda *_: np.tile([[1], [0]], 100), read=lambda boxes: [blind] * len(boxes))
    sheet = lettered(merges)
    for edit, row, column in edits:
        before, (height, width) = words(sheet), sheet.shape
        sheet = edit.apply(sheet, row % (height - 1), column % (width - 1), eyes)
        places = sorted(place for slot in sheet.slots for place in product(slot.rows, slot.columns))
        assert places == list(product(*map(range, sheet.shape)))
        assert len({slot.key for slot in sheet.slots}) == len(sheet.slots)
        assert 0 <= sheet.header_rows <= sheet.shape[0]
        assert set(words(sheet)) <= set(before) if isinstance(edit, Drop) else words(sheet) == before
