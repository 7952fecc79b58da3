import json
import socket
from contextlib import contextmanager

import httpx

from roadear.monitoring.console.live import KEPT_CHANGES


@contextmanager
def listen(client, last_id=""):
    def messages():
        fields = {}
        for line in response.iter_lines():
            name, _, value = line.partition(": ")
            fields[name] = value
            if name == "data":
                yield fields["event"], json.loads(value), fields.get("id")

    with client.stream("GET", "/api/stream", headers={"Last-Event-ID": last_id}) as response:
        yield messages()


def change(messages):
    return next(message for message in messages if message[0] != "status")


def test_a_client_that_comes_back_gets_what_it_missed_or_is_told_to_resync(site, client):
    with listen(client) as messages:
        assert next(messages)[0] == "resync"
        assert next(messages)[1]["cameras"][0]["level_db"] == -30
        event = site.hear()
        assert change(messages)[:2] == ("event", event.record())
        client.post(f"/api/events/{event.id}/reviews", json={"verdict": "confirmed"})
        _, reviewed, last_id = change(messages)
        assert reviewed["verdict"] == "confirmed"

    missed = [site.hear(stored=False).record() for _ in range(KEPT_CHANGES)]
    with listen(client, last_id) as messages:
        assert [change(messages)[1] for _ in missed] == missed
    site.hear()
    for stale_id in (last_id, "earlier-3", f"{last_id}99999", f"{last_id}x"):
        with listen(client, stale_id) as messages:
            assert next(messages)[0] == "resync"


def test_stalled_clients_hold_up_neither_alarms_nor_the_stop(site, server, client, caplog):
    address = ("127.0.0.1", httpx.URL(server.url).port)
    with socket.create_connection(address) as deaf, socket.create_connection(address) as slow:
        deaf.sendall(b"GET /api/stream HTTP/1.1\r\nHost: localhost\r\n\r\n")
        slow.sendall(b"POST /api/mutes HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{")
        with listen(client) as messages:
            assert next(messages)[0] == "resync"
            for _ in range(50):  # More than the kernel buffers for a client that does not read.
                event = site.hear(stored=False, location="x" * 200_000)
                assert change(messages)[1]["id"] == event.id
            server.stop()
            assert {kind for kind, _, _ in messages} <= {"status"}
    assert not site.listeners
    assert not [record for record in caplog.records if "uvicorn" in record.name]
