import json
import sqlite3

import pytest

from roadear.errors import RoadearError
from roadear.monitoring.delivery import destination_names, sender

import programs
from broker import HOST, Receiver


def refusing(camera, status):
    return lambda request: status if json.loads(request.body)["camera"] == camera else 200


@pytest.mark.parametrize("status", [422, 500])
def test_a_refused_message_lets_others_pass_and_survives_a_restart(make_host, tmp_path, status):
    with Receiver(refusing("yard", status)) as receiver:
        host = make_host(hooks=[receiver.url])
        refused = [host.alarm("yard") for _ in range(6)]
        taken = host.alarm("gate")
        host.start()
        assert programs.wait_for(receiver.events) == [taken]
        host.delivery.stop(30)
        assert host.status().backlog == 6
        assert f"answered {status}" in host.status().fault
        assert [path.stat().st_mode & 0o777 for path in tmp_path.glob("refused/*/*")] == [0o600] * 6

        receiver.answer = lambda request: 200
        again = make_host(hooks=[receiver.url])
        assert again.status().backlog == 6
        again.start().wait_until_delivered()
    assert receiver.events() == [taken, *refused]
    assert not list(tmp_path.glob("refused/*/*"))


def test_a_receiver_that_refused_everything_gets_it_in_order_once_repaired(make_host):
    with Receiver(lambda request: 400) as receiver:
        host = make_host(hooks=[receiver.url]).start()
        for _ in range(5):
            host.alarm()
        host.wait_for_fault("5 kept")
        receiver.answer = lambda request: 200
        host.alarm()
        host.wait_until_delivered()
    assert receiver.events() == host.sent


def test_a_message_that_is_never_taken_does_not_bury_one_from_an_outage(make_host, monkeypatch):
    monkeypatch.setattr(sender, "OFFER_REFUSED_EVERY_S", 0.05)
    with Receiver(lambda request: 500) as receiver:
        host = make_host(hooks=[receiver.url]).start()
        _, _, crash, _ = [host.alarm(camera) for camera in ("yard", "yard", "gate", "yard")]
        host.wait_for_fault("4 kept")
        receiver.answer = refusing("yard", 422)
        host.wait_for_fault("3 kept")
    assert receiver.events() == [crash]


def test_a_kept_message_that_is_deleted_or_damaged_is_given_up(make_host, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(sender, "OFFER_REFUSED_EVERY_S", 0.05)
    with Receiver(lambda request: 400) as receiver:
        host = make_host(hooks=[receiver.url]).start()
        host.alarm()
        host.alarm()
        host.wait_for_fault("2 kept")
        first, second = sorted(tmp_path.glob("refused/*/*"))
        second.write_text("[]")
        first.unlink()
        host.wait_until_delivered()
    assert f"{second}: cannot be read" in caplog.text


def test_a_refused_message_that_cannot_be_written_holds_nothing_up(make_host, tmp_path):
    (tmp_path / "refused").write_text("in the way")
    with Receiver(refusing("yard", 400)) as receiver:
        host = make_host(hooks=[receiver.url]).start()
        host.alarm("yard")
        taken = host.alarm("gate")
        assert programs.wait_for(receiver.events) == [taken]
        host.wait_for_fault("1 kept")


def test_an_unexpected_error_is_shown_and_outlived(make_host, caplog):
    def broken(destination, timeout_s):
        raise sqlite3.OperationalError("disk I/O error")

    with Receiver() as receiver:
        host = make_host(hooks=[receiver.url])
        host.outbox.pending = broken
        host.start().alarm()
        host.wait_for_fault("internal error")
        del host.outbox.pending
        host.wait_until_delivered()
    assert receiver.events() == host.sent
    assert caplog.text.count("Traceback") == 1


def test_stopping_drains_what_can_be_sent_and_leaves_the_rest(make_host):
    with Receiver() as sound, Receiver(lambda request: (503, {"retry-after": "200"})) as busy:
        host = make_host(hooks=[sound.url, busy.url]).start()
        host.alarm()
        host.wait_for_fault("503", 1)
        for _ in range(9):
            host.alarm()
        host.delivery.stop(600)
    assert sound.events() == host.sent
    assert len(busy.requests) == 1
    assert [(status.name, status.backlog) for status in host.delivery.statuses()] == [
        ("webhook:hook0", 0),
        ("webhook:hook1", 10),
    ]


def test_destinations_are_named(make_host):
    host = make_host(mqtt={"host": HOST}, hooks=[{"name": "police", "url": f"http://{HOST}/"}])
    assert destination_names(host.settings) == ["mqtt", "webhook:police"]


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({"host": f"mqtt://me:hush@{HOST}"}, "host must"),
        ({"host": f"{HOST}:1883"}, "host must"),
        ({"host": "a..b"}, "host must"),
        ({"topic": "a/#"}, "topic 'a/#'"),
        ({"topic": "a/"}, "topic"),
        ({"topic": "$SYS"}, "topic"),
        ({"topic": "a\0"}, "topic"),
        ({"discovery_prefix": "+"}, "discovery_prefix"),
        ({"password": "hush"}, "needs a username"),
        ({"ca_file": __file__}, "need tls"),
        ({"tls": True, "ca_file": __file__}, "no certificate"),
        ({"tls": True, "ca_file": "absent.pem"}, "absent.pem: No such file"),
        ({"tls": True, "cert_file": __file__}, "not a certificate"),
        ({"tls": True, "key_file": __file__}, "needs a cert_file"),
    ],
)
def test_bad_mqtt_settings_are_refused(make_host, fields, fault):
    with pytest.raises(RoadearError, match=f"^mqtt: .*{fault}") as caught:
        make_host(mqtt={"host": HOST} | fields)
    assert "hush" not in str(caught.value)


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({"url": f"ftp://{HOST}/hush"}, "url must"),
        ({"url": f"{HOST}/hush"}, "url must"),
        ({"url": "http:///hush"}, "url must"),
        ({"url": f"http://{HOST}:hush/"}, "url must"),
        ({"url": f"http://{HOST}:99999/hush"}, "url must"),
        ({"url": "http://a..b/hush"}, "url must"),
        ({"secret": "hush"}, "secret must"),
        ({"secret": "hush, which is not base64 at all"}, "secret must"),
        ({"ca_file": __file__}, "https"),
    ],
)
def test_bad_webhook_settings_are_refused(make_host, fields, fault):
    with pytest.raises(RoadearError, match=f"^webhook:hook0: .*{fault}") as caught:
        make_host(hooks=[{"url": f"http://{HOST}/"} | fields])
    assert "hush" not in str(caught.value)
