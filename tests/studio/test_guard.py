"""Who may call, and what a request may name."""

import logging
import os
import socket

import httpx
import pytest

from digitry.studio import server
from digitry.studio.app import create_app


@pytest.mark.parametrize("host", ["localhost:8765", "LOCALHOST", "127.0.0.1:1", "[::1]:8765"])
def test_loopback_names_are_answered(client, host):
    assert client.get("/api/models", headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Host": "127.0.0.1.other.example:8765"},
        {"Host": "other.example", "Origin": "http://other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
    ],
)
def test_another_site_is_refused(client, headers):
    for method, path in ("GET", "/"), ("GET", "/api/runs"), ("POST", "/api/read"), ("OPTIONS", "/api/read"):
        answer = client.request(method, path, headers=headers)
        assert answer.status_code == 403
        assert "access-control-allow-origin" not in answer.headers


def test_another_site_may_link_to_the_page_but_not_to_the_api(client):
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    page = client.get("/", headers=link)
    assert page.status_code == 200
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
    assert client.get("/api/models/digits", headers=link).status_code == 403


def test_no_request_can_name_a_file(client, matcher_file, printed, encoded, monkeypatch):
    monkeypatch.chdir(matcher_file.parent)
    picture = encoded(printed("7"))
    for name in matcher_file, matcher_file.name, "..", "../runs":
        assert client.post("/api/classify", content=picture, params={"model": str(name)}).is_client_error
    assert client.get(f"/api/models/{matcher_file.name}").status_code == 404
    assert client.get("/static/%2E%2E/app.py").status_code == 404
    assert client.post("/api/runs", json={"fonts": ["."]}).status_code == 422
    for option in "data", "from_model", "checkpoint":
        assert "is not an option" in client.post("/api/runs", json={option: "."}).json()["error"]


def test_with_a_token_any_name_is_answered_but_only_to_its_bearer(workspace, serve_app):
    with (
        serve_app(create_app(workspace, "sesame")) as address,
        httpx.Client(base_url=address, headers={"Host": "attic.example"}, trust_env=False) as client,
    ):
        for wrong in "", "Bearer", "Bearer sesam", "Basic sesame":
            assert client.get("/api/models", headers={"Authorization": wrong}).status_code == 401
        client.headers["Authorization"] = "Bearer sesame"
        assert client.get("/api/models").status_code == 200
        assert client.get("/api/models", headers={"Origin": "http://other.example"}).status_code == 403


def test_listening_beyond_loopback_makes_a_token_once_and_keeps_it(tmp_path, monkeypatch, caplog):
    class Outward(socket.socket):
        """It claims to listen everywhere, and never listens."""

        def getsockname(self):
            return "0.0.0.0", 8765

    tokens = []
    monkeypatch.setattr(server, "_listen", lambda *_: Outward())
    monkeypatch.setattr(server, "create_app", lambda _, token: tokens.append(token))
    monkeypatch.setattr(server.Workspace, "warm_up", lambda _: None)
    monkeypatch.setattr(server.uvicorn.Server, "run", lambda *_: None)
    with caplog.at_level(logging.INFO, "digitry"):
        for _ in range(2):
            server.serve("0.0.0.0", browser=False, folder=tmp_path)
    assert tokens[0] == tokens[1]
    assert len(tokens[0]) >= 32
    assert f"http://127.0.0.1:8765/#token={tokens[0]}" in caplog.text
    assert os.name == "nt" or (tmp_path / "secrets" / "token").stat().st_mode & 0o077 == 0
