import base64
import itertools
import json
import logging
import threading
import time
from email.utils import formatdate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadear.monitoring.delivery import webhook
from roadear.monitoring.delivery.webhook import LONGEST_RETRY_AFTER_S, retry_after_s

import programs
from broker import HOST, Receiver


def in_turn(*answers):
    remaining = iter(answers)
    return lambda request: next(remaining, 200)


def drip(head, chunk, pause_s):
    yield head
    while True:
        time.sleep(pause_s)
        yield chunk


def test_only_2xx_is_success_and_every_attempt_is_signed_alike(make_host):
    with Receiver() as elsewhere, Receiver() as receiver:
        moved = {"location": elsewhere.url}
        receiver.answer = in_turn((307, moved), (301, moved), 401, 404, 410, 429, 503, 500, iter([]), 202)
        host = make_host(hooks=[receiver.url])
        for _ in range(6):
            host.alarm()
        host.start().wait_until_delivered()
    assert receiver.events() == host.sent
    assert not elsewhere.requests
    first = host.sent[0]
    attempts = [(request.headers["webhook-id"], json.loads(request.body)) for request in receiver.requests]
    assert attempts[:10] == [(first["id"], first)] * 10
    assert receiver.requests[0].headers["content-type"] == "application/json"


def test_retry_after_is_heeded_and_the_timestamp_is_fresh(make_host):
    with Receiver(in_turn((429, {"retry-after": "1"}))) as receiver:
        host = make_host(hooks=[receiver.url]).start()
        host.alarm()
        host.wait_until_delivered()
    first, second = (int(request.headers["webhook-timestamp"]) for request in receiver.requests)
    assert second >= first + 1
    assert receiver.events() == host.sent


@pytest.mark.parametrize(
    ("header", "wait_s"),
    [
        ("7", 7),
        (formatdate(1e9 + 90, usegmt=True), 90),
        ("Sun Sep  9 01:48:10 2001", 90),
        (formatdate(1e9 - 90, usegmt=True), 0),
        ("9" * 5000, LONGEST_RETRY_AFTER_S),
        ("Sun, 09 Sep 99999999999 01:48:10 GMT", 0),
        ("-1", 0),
        ("nan", 0),
        ("", 0),
    ],
    ids=lambda value: str(value)[:30],
)
def test_retry_after_in_both_forms(header, wait_s):
    assert retry_after_s(header, 1e9) == wait_s


@given(
    st.lists(st.sampled_from(["Sun,", "09", "Sep", "2001", "1:2:3", "GMT", "-9999", "²", ""])).map(" ".join)
)
def test_any_retry_after_is_a_bounded_wait(header):
    assert 0 <= retry_after_s(header, 1e9) <= LONGEST_RETRY_AFTER_S


def test_a_receiver_down_at_start_gets_everything_in_order(make_host):
    port = programs.free_port()
    host = make_host(hooks=[f"http://{HOST}:{port}/"]).start()
    for _ in range(10):
        host.alarm()
    host.wait_for_fault("Connection refused")
    assert host.status().backlog == 10
    with Receiver(port=port) as receiver:
        host.wait_until_delivered()
    assert receiver.events() == host.sent


def test_dripping_headers_meet_the_deadline(make_host, monkeypatch):
    deadline_s = webhook.ANSWER_S
    monkeypatch.setattr(webhook, "ANSWER_S", 0.3)
    with Receiver(lambda request: drip(b"HTTP/1.1 200 OK\r\nx: ", b"x", 0.02)) as receiver:
        host = make_host(hooks=[receiver.url]).start()
        host.alarm()
        host.wait_for_fault("no answer in time")
        assert host.status().backlog == 1
        monkeypatch.setattr(webhook, "ANSWER_S", deadline_s)
        receiver.answer = in_turn()
        host.wait_until_delivered()


@pytest.mark.parametrize(
    ("chunk", "pause_s"), [(b"x", 0.02), (b"x" * 65_536, 0)], ids=["dripping", "endless"]
)
def test_the_body_of_a_2xx_is_not_waited_for(make_host, chunk, pause_s):
    with Receiver(lambda request: drip(b"HTTP/1.1 200 OK\r\n\r\n", chunk, pause_s)) as receiver:
        host = make_host(hooks=[receiver.url]).start()
        host.alarm()
        host.alarm()
        host.wait_until_delivered()
    assert [json.loads(request.body) for request in receiver.requests] == host.sent


def test_a_stuck_receiver_delays_neither_another_nor_the_stop(make_host):
    release = threading.Event()
    with Receiver(lambda request: release.wait() and 200) as stuck, Receiver() as sound:
        host = make_host(hooks=[stuck.url, sound.url]).start()
        for _ in range(3):
            host.alarm()
        host.wait_until_delivered(1)
        programs.wait_for(lambda: stuck.requests)
        host.delivery.stop(0)
        release.set()
        programs.wait_for(
            lambda: all(thread.name != "deliver webhook:hook0" for thread in threading.enumerate())
        )
    assert sound.events() == host.sent
    assert host.status(0).backlog == 3


def test_https_is_verified(make_host, certificates):
    with Receiver(certificates=certificates) as receiver:
        host = make_host(hooks=[receiver.url, {"url": receiver.url, "ca_file": certificates.ca}]).start()
        host.alarm()
        host.wait_for_fault("certificate is not trusted", 0)
        host.wait_until_delivered(1)
    assert receiver.events() == host.sent


def test_secrets_in_the_url_reach_the_receiver_and_nothing_else(make_host, caplog):
    caplog.set_level(logging.INFO)
    turns = itertools.count()

    def echo(request):
        answers = [
            iter([f"{request.path}\r\n\r\n".encode()]),
            iter([f"HTTP/1.1 503 {request.path}\r\n\r\n".encode()]),
        ]
        return answers[turn] if (turn := next(turns)) < 2 else 200

    with Receiver(echo) as receiver:
        host = make_host(hooks=[receiver.url.replace("//", "//me:hush%40@") + "/hush?key=hush"]).start()
        host.alarm()
        host.wait_until_delivered()
    assert receiver.requests[-1].path == "/alarms/hush?key=hush"
    assert receiver.requests[-1].headers["authorization"] == f"Basic {base64.b64encode(b'me:hush@').decode()}"
    assert [record.levelname for record in caplog.records] == ["WARNING", "WARNING", "INFO"]
    assert "hush" not in caplog.text
