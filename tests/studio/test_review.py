"""The review queue, its data set, and the files that it gives."""

import csv
import io

import openpyxl
import pytest

import digitry
from digitry.studio.review import Review


@pytest.fixture
def add(client, ruled, encoded):
    def add_page(name="page.png", blot=(1, 2)):
        return client.post("/api/review/pages", content=encoded(ruled(blot=blot)), params={"name": name})

    return add_page


def following(client, after=0):
    return client.get("/api/review/next", params={"after": after}).json()


def answer(client, cell, text):
    return client.put(f"/api/review/cells/{cell['id']}", json={"text": text}).json()


def exported(client):
    return list(csv.reader(io.StringIO(client.get("/api/review/export").text)))


def test_only_unsure_cells_come_up_and_skipped_ones_come_round_again(client, add):
    add("a.png", (1, 2))
    add("b.png", (3, 0))
    first = following(client)
    second = following(client, first["id"])
    places = [(cell["name"], cell["row"], cell["column"]) for cell in (first, second)]
    assert places == [("a.png", 1, 2), ("b.png", 3, 0)]
    answer(client, second, "29")
    assert following(client, second["id"]) == first
    answer(client, first, "93")
    assert following(client) is None
    assert client.get("/api/review/previous").json()["answer"] == "29"


def test_the_queue_and_its_answers_survive_a_restart(client, add, workspace):
    add("a.png", (1, 2))
    add("b.png", (3, 0))
    answer(client, following(client), "93")
    reopened = Review(workspace.folder)
    assert reopened.following(0)["name"] == "b.png"
    assert [table.rows[1][2] for *_, table in reopened.tables()] == ["93", "93"]


def test_a_page_added_again_keeps_its_answers(client, add):
    add()
    answer(client, following(client), "93")
    assert add("copy.png").json()["known"] == [None]
    assert following(client) is None


@pytest.mark.parametrize("label", ["007", "-7.2", "1/2", "../..", ".", "9:45", ""])
def test_a_correction_is_one_sample_of_an_ordinary_data_set(client, add, workspace, label):
    add()
    cell = following(client)
    answer(client, cell, "5")
    answer(client, cell, label)
    client.delete("/api/review/pages")
    samples = digitry.load_dataset(workspace.review.corrections)
    assert [each.strip() for each in samples.labels] == [label]
    height, width = samples.picture(0).shape
    assert width / height == pytest.approx(130 / 64, rel=0.15)


def test_names_and_answers_stay_text_in_the_files(client, add, workspace, figures):
    add("=1+1.png")
    assert exported(client)[2][5].startswith("?")
    assert answer(client, following(client), "=SUM(1)") == {"unknown": "=SUM()"}
    heading, first, second, *_ = exported(client)
    assert heading[:3] == ["file", "page", "row"]
    assert first[:6] == ["'=1+1.png", "1", "1", *figures[0]]
    assert second[5] == "'=SUM(1)"
    sheet = openpyxl.load_workbook(io.BytesIO(client.get("/api/review/export?format=xlsx").content)).active
    assert [(sheet[at].value, sheet[at].data_type) for at in ("A2", "F3")] == [
        ("=1+1.png", "s"),
        ("=SUM(1)", "s"),
    ]
    assert workspace.review.samples() == 0


def test_each_page_of_a_pdf_is_queued_and_a_blank_one_is_named(client, ruled, encoded):
    others = [ruled().point(lambda _: 255), ruled(blot=(0, 0))]
    pdf = encoded(ruled(), "PDF", save_all=True, append_images=others)
    assert client.post("/api/review/pages", content=pdf).json() == {
        "added": [1, 3],
        "known": [],
        "empty": [2],
    }
    assert following(client)["page"] == 3


def test_tuning_needs_enough_samples_to_keep_some_aside(client):
    refused = client.post("/api/review/tune", json={})
    assert (refused.status_code, "at least 8" in refused.json()["error"]) == (409, True)
