import logging

import httpx
import pytest

from roadear.errors import RoadearError
from roadear.monitoring.console import ConsoleServer
from roadear.monitoring.settings import Console

from sites import TOKEN, serving

BEARER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"host": "0.0.0.0"}, "needs a token"),
        ({"host": "::"}, "needs a token"),
        ({"host": ""}, "needs a token"),
        ({"allowed_hosts": ["console.example"]}, "needs a token"),
        ({"token": ""}, "16 to 512"),
        ({"token": "hunter2"}, "16 to 512"),
        ({"token": "ab" * 20}, "6 kinds"),
        ({"token": f"{TOKEN}é"}, "ASCII"),
    ],
)
def test_unsafe_settings_are_refused_before_binding(site, settings, cause):
    with pytest.raises(RoadearError, match=cause):
        ConsoleServer(Console(port=0, **settings), site)


def test_a_port_is_held_from_the_start_until_the_stop(site):
    first = ConsoleServer(Console(port=0), site)
    same = Console(port=httpx.URL(first.url).port)
    with pytest.raises(OSError, match="in use"):
        ConsoleServer(same, site)
    first.stop()
    ConsoleServer(same, site).stop()


def test_other_names_and_other_sites_pages_are_refused(site, server, client):
    for host in ("localhost:8750", "LOCALHOST", "[::1]:80", "127.0.0.1"):
        assert client.get("/api/status", headers={"Host": host}).status_code == 200, host
    for host in ("rebound.example", "localhost.rebound.example", "127.0.0.1.rebound.example", "", "["):
        assert client.get("/api/status", headers={"Host": host}).status_code == 400, host
    for origin in ("http://other.example", "null", "http://127.0.0.1:1", f"{server.url}.other.example", ""):
        assert client.post("/api/test-alarm", headers={"Origin": origin}).status_code == 403, origin
    assert not site.counts()
    assert client.post("/api/test-alarm", headers={"Origin": server.url}).status_code == 201


def test_bodies_are_limited_and_every_answer_has_the_policy(client):
    answers = [
        client.post("/api/mutes", content=b" " * 5000),
        client.post("/api/mutes", content=iter([b"{}"])),
        client.get("/"),
        client.get("/web/player.js"),
        client.get("/nothing"),
    ]
    assert [answer.status_code for answer in answers] == [413, 411, 200, 200, 404]
    for answer in answers:
        assert "default-src 'none'" in answer.headers["content-security-policy"]
        assert answer.headers["x-content-type-options"] == "nosniff"


def test_with_a_token_only_the_page_and_health_are_open(site, caplog):
    caplog.set_level(logging.DEBUG, "uvicorn")
    with (
        serving(site, token=TOKEN, allowed_hosts=["console.example"]) as server,
        httpx.Client(base_url=server.url, timeout=60, trust_env=False) as client,
    ):
        paths = client.get("/openapi.json", headers=BEARER).json()["paths"]
        unguarded = {
            path
            for path, methods in paths.items()
            for method in methods
            if client.request(method, path).status_code != 401
        }
        assert unguarded == {"/healthz", "/api/session"}
        assert client.get("/").status_code == 200
        for wrong in (f"Bearer {TOKEN[:-1]}", f"Basic {TOKEN}", "Bearer", "Bearer é".encode()):
            assert client.get("/api/status", headers={"Authorization": wrong}).status_code == 401
        assert client.get("/api/status", params={"token": TOKEN}).status_code == 401

        assert client.post("/api/session", json={"token": "wrong"}).status_code == 401
        assert TOKEN not in client.post("/api/session", json={"token": [TOKEN]}).text
        cookie = client.post("/api/session", json={"token": TOKEN}).headers["set-cookie"]
        assert {"HttpOnly", "SameSite=strict"} <= set(cookie.split("; "))
        assert TOKEN not in cookie
        assert client.get("/api/status").status_code == 200
        client.delete("/api/session")
        assert client.get("/api/status").status_code == 401

        proxied = {"Origin": "https://console.example"}
        for headers in (proxied, proxied | {"Host": "console.example"}):
            answer = client.post("/api/session", json={"token": TOKEN}, headers=headers)
            assert "Secure" in answer.headers["set-cookie"]
    assert not [record for record in caplog.records if "uvicorn" in record.name]

    with serving(site, token=TOKEN[::-1]) as server:
        old = {"Cookie": cookie.partition(";")[0]}
        assert httpx.get(f"{server.url}/api/status", headers=old, trust_env=False).status_code == 401
