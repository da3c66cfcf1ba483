"""Training runs and uploaded models."""

import re
import socket
import subprocess
import sys
from contextlib import closing

import httpx
import pytest

import digitry
from digitry.studio.workspace import Workspace


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"samples": 10**9}, "samples"),
        ({"hidden": [5000]}, "1,024"),
        ({"hidden": [8] * 5}, "hidden"),
        ({"net": "rosenblatt", "hidden": [10**6]}, "A-units"),
        ({"activation": "sine"}, "must be one of 'relu'"),
        ({"alphabet": "777"}, "two different characters"),
        ({"fonts": []}, "fonts"),
    ],
)
def test_settings_past_the_limits_are_refused_before_any_training(client, settings, cause):
    answer = client.post("/api/runs", json=settings)
    assert answer.status_code == 422
    assert cause in answer.json()["error"]
    assert client.get("/api/runs").json() == []


def test_a_run_learns_from_the_chosen_fonts_while_reading_goes_on(client, until, printed, encoded, tmp_path):
    fonts = [font for font in client.post("/api/fonts", json={}).json() if font["name"] == "DejaVuSans"][:1]
    settings = {"net": "mlp", "hidden": [32], "samples": 4000, "plain": True, "fonts": [fonts[0]["id"]]}
    name = client.post("/api/runs", json=settings).json()["id"]
    seven = encoded(printed("7"))
    assert client.post("/api/read", content=seven).json()["text"] == "7"

    until(lambda: client.get(f"/api/runs/{name}").json()["state"] != "running")
    run = client.get(f"/api/runs/{name}").json()
    assert run["state"] == "finished"
    generated, handwriting = run["tests"]
    assert generated["accuracy"] > 0.5
    assert sum(times for *_, times in handwriting["confusions"]) == 1797
    assert client.post(f"/api/classify?model={name}", content=seven).json()["text"] == "7"
    (tmp_path / "model").write_bytes(client.get(f"/api/models/{name}").content)
    assert digitry.load(tmp_path / "model").recipe["fonts"] == ["DejaVuSans.ttf"]


def test_one_run_trains_at_a_time_and_deleting_it_makes_room(client, endless):
    first = client.post("/api/runs", json=endless).json()["id"]
    assert client.post("/api/runs", json=endless).status_code == 409
    assert client.get(f"/api/models/{first}").status_code == 409
    assert client.delete(f"/api/runs/{first}").status_code == 204
    assert client.post("/api/runs", json=endless).status_code == 201


def test_a_run_whose_process_is_killed_is_shown_as_failed(client, workspace, endless, until):
    name = client.post("/api/runs", json=endless).json()["id"]
    workspace.runs._training[1].kill()
    assert "ended before it could save" in until(lambda: client.get(f"/api/runs/{name}").json().get("error"))


def test_an_uploaded_model_is_listed_once_and_a_damaged_one_is_refused(client, workspace, matcher_file):
    content = matcher_file.read_bytes()
    ids = {client.post("/api/models?name=../mine", content=content).json()["id"] for _ in range(2)}
    assert client.get("/api/models").json()[2:] == [
        {"id": ids.pop(), "name": "../mine", "kind": "classifier", "default": False}
    ]
    error = client.post("/api/models?name=half", content=content[:-9]).json()["error"]
    assert error.startswith("half: ")
    assert str(workspace.folder) not in error
    assert len(list(workspace.runs.folder.iterdir())) == 1


def test_a_preferred_model_answers_where_none_is_named(tmp_path, matcher_file):
    with closing(Workspace(tmp_path)) as workspace:
        workspace.runs.prefer(matcher_file)
        assert workspace.runs.model(None, digitry.Classifier).temperature == 2
        assert workspace.runs.model("digits", digitry.Classifier).temperature != 2


def test_a_run_outlives_a_killed_server_with_what_it_has_learnt(tmp_path, endless, until):
    command = [sys.executable, "-m", "digitry", "studio", "--no-browser", "--port=0", f"--folder={tmp_path}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(found[0] for line in server.stderr if (found := re.search(r"http://\S+", line)))
            assert address.startswith("http://127.0.0.1:")
            with httpx.Client(base_url=address, timeout=None, trust_env=False) as client:
                name = client.post("api/runs", json=endless).json()["id"]
                until(lambda: client.get(f"api/runs/{name}").json()["records"])
        finally:
            server.kill()
    with closing(Workspace(tmp_path)) as restarted:
        until(lambda: restarted.runs.get(name)["state"] != "stopping")
        (run,) = restarted.runs.all()
        assert run["state"] == "stopped"
        assert 0 < len(run["records"]) < run["rounds"]
        assert restarted.runs.model(name, digitry.Classifier).alphabet == ["1", "7"]


def test_a_busy_port_or_folder_is_one_line_of_error(cli, workspace, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = cli("studio", "--port", taken.getsockname()[1], "--folder", "unused")
    assert (ran.status, "choose another --port" in ran.err) == (2, True)
    ran = cli("studio", "--port", 0, "--folder", workspace.folder)
    assert (ran.status, "in use by another studio" in ran.err) == (2, True)
