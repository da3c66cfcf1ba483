"""The three public routes."""

import io
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

import digitry
from digitry.cli.app import app
from digitry.studio import limits
from digitry.studio.routes import answers, queries


@pytest.mark.parametrize(
    ("route", "text", "shape"),
    [
        ("read", "4052", answers.Reading),
        ("classify", "7", answers.Classification),
        ("table", "", answers.Tables),
    ],
)
def test_a_route_answers_as_the_command_does_and_as_documented(
    client, cli, printed, ruled, figures, encoded, route, text, shape
):
    picture = encoded(printed(text) if text else ruled())
    answer = client.post(f"/api/{route}", content=picture).json()
    assert answer == json.loads(cli(route, "-", "--json", stdin=picture).out)
    assert answer["text"] == (text or "\n".join(map("\t".join, figures)))
    shape.model_validate(answer)


@pytest.mark.parametrize(
    ("route", "query"),
    [("read", queries.Reading), ("classify", queries.Classifying), ("table", queries.Tabulating)],
)
def test_a_route_takes_every_option_of_its_command_but_those_for_files_and_batches(route, query):
    parameters = app.commands[route].params
    options = {name[2:].replace("-", "_") for each in parameters for name in each.opts if name[:2] == "--"}
    local = {"annotate", "cells", "csv", "force", "json", "output", "scheduler", "threads"}
    local |= {"settings", "word_model"}
    assert options - local == set(query.model_fields) - {"page"}


def test_the_reading_options_reach_the_reader(client, printed, encoded):
    picture = Image.new("L", (400, 64), 255)
    picture.paste(printed("4052"), (0, 0))
    picture.paste(printed("38"), (260, 0))
    options = {"crop": ["gas=0,0,170,64:####", "water=250,0,120,64"], "decimals": 1, "max": 100}
    gas, water = client.post("/api/read", content=encoded(picture), params=options).json()["numbers"]
    assert (gas["name"], gas["sure"]) == ("gas", False)
    assert (water["name"], water["value"], water["sure"]) == ("water", 3.8, True)


def test_dials_join_the_wheels_as_documented(client):
    picture = (Path(__file__).parents[2] / "examples" / "water.jpg").read_bytes()
    options = {"crop": "127,84,206,68", "dial": "296,180,85,85", "scale": 10}
    reading = answers.Reading.model_validate(client.post("/api/read", content=picture, params=options).json())
    assert reading.sure and reading.value == pytest.approx(48172.3, abs=0.2)
    assert len(reading.dials) == 1


def test_needles_are_read_in_colour_as_the_library_reads_them(client):
    picture, dials = (Path(__file__).parents[2] / "examples" / "water.jpg").read_bytes(), ["296,180,85,85"]
    answer = client.post("/api/read", content=picture, params={"dial": dials}).json()
    assert answer["dials"] == digitry.read(picture, dial=dials).to_dict()["dials"]


def test_words_labels_and_units_are_as_documented(client, sheet, encoded):
    picture = encoded(sheet([("Total 64%", 80, 90, 40), ("Cash 12.50", 80, 200, 40)]))
    reading = answers.Reading.model_validate(client.post("/api/read?words=true", content=picture).json())
    assert [word.text for word in reading.words] == ["Total", "64%", "Cash", "12.50"]
    assert (reading.numbers[0].label, reading.numbers[0].unit) == ("Total", "%")


def test_only_a_small_picture_is_read_in_the_server(client, workspace, printed, encoded, monkeypatch):
    handed = []
    submit = workspace.reading.submit
    monkeypatch.setattr(workspace.reading, "submit", lambda *job: handed.append(job) or submit(*job))
    for picture, count in (printed("27"), 0), (Image.new("1", (2000, 2000)), 1):
        assert client.post("/api/read", content=encoded(picture)).status_code == 200
        assert len(handed) == count


def test_a_file_of_pages_is_read_a_page_at_a_time(client, printed, encoded):
    pages = encoded(printed("25"), "TIFF", save_all=True, append_images=[printed("46")])
    assert "2 pages" in client.post("/api/read", content=pages).json()["error"]
    answer = client.post("/api/read?page=2", content=pages).json()
    assert (answer["page"], answer["text"]) == (2, "46")
    assert client.post("/api/read?page=3", content=pages).status_code == 422


@pytest.mark.parametrize(
    ("target", "status", "cause"),
    [
        ("read?patern=1", 422, "patern: is not an option"),
        ("read?pattern=", 422, "%23"),
        ("read?crop=1,2", 422, "X,Y,W,H"),
        ("read?crop=900,900,5,5", 422, "outside the picture"),
        ("read?min=nan", 422, "min: should be a finite number"),
        ("read?min_confidence=2", 422, "min_confidence"),
        ("read?model=digits", 422, "a number reader is needed"),
        ("read?model=0badf00d", 404, "0badf00d"),
        ("classify?crop=1,1,5,5", 422, "crop"),
        ("reed", 404, "/docs"),
    ],
)
def test_a_bad_option_gets_a_4xx_that_names_it(client, printed, encoded, target, status, cause):
    answer = client.post(f"/api/{target}", content=encoded(printed("7")))
    assert answer.status_code == status
    assert cause in answer.json()["error"]


def test_a_bad_body_gets_a_4xx_that_names_the_cause(client, printed, encoded):
    png = encoded(printed("7"))
    for body, status, cause in [
        ({"content": b""}, 400, "empty"),
        ({"content": b"a shopping list"}, 422, "is not a PNG"),
        ({"content": png[: len(png) // 2]}, 422, "damaged"),
        ({"content": b"P5 30000 30000 255\n"}, 422, "limit"),
        ({"files": {"image": io.BytesIO(png)}}, 415, "--data-binary"),
    ]:
        answer = client.post("/api/read", **body)
        assert (answer.status_code, cause in answer.json()["error"]) == (status, True), answer.text


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.dictionaries(
        st.sampled_from(list(queries.Reading.model_fields)),
        st.one_of(st.text("#*?.,:=-0159", max_size=12), st.integers(), st.floats(), st.text(max_size=5)),
        max_size=2,
    )
)
def test_no_query_is_a_fault_of_the_server(client, printed, encoded, query):
    assert client.post("/api/read", content=encoded(printed("27")), params=query).status_code < 500


def test_a_body_over_the_limit_is_refused_whether_or_not_it_states_its_length(client, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 1000)
    for content in bytes(1001), iter([bytes(600), bytes(600)]):
        answer = client.post("/api/read", content=content)
        assert answer.status_code == 413
        assert "0.001 MB" in answer.json()["error"]


def test_a_full_server_asks_to_be_called_again_and_recovers(client, printed, encoded, monkeypatch):
    picture = encoded(printed("7"))
    monkeypatch.setattr(limits, "BYTES_AT_ONCE", 3 * len(picture))
    busy = client.post("/api/read", content=picture * 4)
    assert (busy.status_code, busy.headers["retry-after"]) == (429, "1")
    assert [client.post("/api/read", content=picture).status_code for _ in range(5)] == [200] * 5


def test_a_reading_process_that_dies_is_replaced(client, workspace, printed, encoded):
    workspace.reading.submit(os._exit, 1).exception()
    answers = [client.post("/api/read", content=encoded(printed("7"), "TIFF")) for _ in range(2)]
    assert [answer.status_code for answer in answers] == [503, 200]


def test_many_clients_each_get_their_own_answer(client, printed, encoded):
    texts = [str(number) for number in range(230, 262)]
    pictures = [encoded(printed(text)) for text in texts]
    with ThreadPoolExecutor(len(texts)) as pool:
        read = pool.map(lambda picture: client.post("/api/read", content=picture).json()["text"], pictures)
    assert list(read) == texts


def test_the_openapi_document_has_the_public_routes_and_their_bodies(client):
    paths = client.get("/openapi.json").json()["paths"]
    assert set(paths) == {"/api/read", "/api/classify", "/api/table", "/api/models"}
    assert "application/octet-stream" in paths["/api/read"]["post"]["requestBody"]["content"]
    assert {"pattern", "crop", "min"} <= {each["name"] for each in paths["/api/read"]["post"]["parameters"]}
