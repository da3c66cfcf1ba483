"""The desk's routes, and folders of earlier studios.

`released/folder-1` was saved by the studio of folder format 1, and `export-1.csv` is what it then gave.
"""

import csv
import io
import shutil
import sqlite3
from pathlib import Path

import cv2
import pytest

import digitry
from digitry.batch.review import export
from digitry.reading.tables.review import Review, migration
from digitry.studio import limits

RELEASED = Path(__file__).parent / "released"


@pytest.fixture
def old_folder(tmp_path):
    return shutil.copytree(RELEASED / "folder-1", tmp_path / "old")


def samples_in(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.glob("corrections/*/*")}


def test_a_folder_of_format_1_opens_with_every_answer_and_sample(old_folder):
    # It took a negative number with a space in it for a formula.
    before = list(csv.reader((RELEASED / "export-1.csv").read_text("utf-8").replace("'-", "-").splitlines()))
    for line in before[5:9]:
        line[0] = "scan.png (2)"
    for review in Review(old_folder), Review(old_folder):
        assert list(csv.reader(io.StringIO(export(review).decode("utf-8-sig")))) == before
        slots = [slot for page in review.pages() for slot in page.sheets[0].slots]
        assert [slot.text for slot in slots if slot.answered] == ["9.3", "", "Räder", "35", "-1 385"]
        assert [page.origin.title for page, _ in review.doubtful()] == ["scan.png (2)", "book.tif, page 2"]
    assert samples_in(old_folder) == samples_in(RELEASED / "folder-1")


def test_its_samples_are_replaced_by_new_answers_and_its_pages_are_known(old_folder, ruled, encoded):
    review = Review(old_folder)
    first = next(review.pages())
    review.answer(first.id, first.sheets[0].at(1, 2).key, "93")
    assert sorted(sample.label for sample in review.samples.all()) == ["", "-1385", "35", "93"]
    content = encoded(ruled(blot=(0, 1)))
    assert review.add(content).known == [list(review.pages())[2].id]


def test_its_unsure_cells_are_as_sharp_as_they_were_though_their_page_was_kept_small(old_folder):
    review = Review(old_folder)
    page, slot = next(review.doubtful())
    picture = digitry.load_image(review.picture(page.id))
    assert picture.shape == (340, 2800)
    (left, top), _, (right, bottom), _ = slot.box
    rows = slice(top + 8, bottom - 8)
    # Its neighbour on the left was sure, and so has only the half-size copy.
    edges = [
        abs(cv2.Laplacian(picture[rows, x + 8 : x + right - left - 8], cv2.CV_32F)).max()
        for x in (left, 2 * left - right)
    ]
    assert edges[0] > 1.5 * edges[1]


def test_a_migration_that_is_cut_short_leaves_the_folder_as_it_was(old_folder, monkeypatch):
    def fail(*_):
        raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr(migration, "jpeg", fail)
    with pytest.raises(digitry.DigitryError, match="disk is full"):
        Review(old_folder)
    assert (old_folder / "review.sqlite").read_bytes() == (RELEASED / "folder-1/review.sqlite").read_bytes()


def test_a_file_that_would_overfill_the_desk_is_refused_whole(client, ruled, encoded, monkeypatch):
    monkeypatch.setattr(limits, "PAGES", 1)
    refused = client.post(
        "/api/review/pages", content=encoded(ruled(), "TIFF", save_all=True, append_images=[ruled()])
    )
    assert (refused.status_code, client.get("/api/review").json()["pages"]) == (409, [])


def test_what_is_not_there_is_refused_in_words(client, ruled, encoded):
    [page] = client.post("/api/review/pages", content=encoded(ruled())).json()["added"]
    key = client.get(f"/api/review/pages/{page}").json()["page"]["tables"][0]["cells"][0]["key"]
    edit = {"action": "head", "table": 0, "row": 0, "column": 0, "key": key}
    for answer, status, cause in [
        (client.get(f"/api/review/pages/{page + 1}"), 409, "no longer on the desk"),
        (client.post(f"/api/review/pages/{page}/edits", json=edit | {"table": 7}), 409, "changed elsewhere"),
        (client.post(f"/api/review/pages/{page}/edits", json=edit | {"rows": 9}), 422, "has 4 rows"),
        (client.post("/api/review/redo/1"), 409, "nothing to redo"),
        (client.post("/api/review/tune", json={}), 409, "at least 8"),
    ]:
        assert (answer.status_code, cause in answer.json()["error"]) == (status, True)
