import json
import socket
import subprocess
import sys
import threading

import pytest

from roadear.monitoring.delivery import broker as connection
from roadear.monitoring.delivery import sender
from roadear.monitoring.records import CameraStatus, Health

import programs
from broker import HOST, Mosquitto

STATUS = "roadear/roadear/status"


@pytest.fixture
def mosquitto(tmp_path):
    with Mosquitto(tmp_path / "broker") as running:
        yield running


def at(server, **fields):
    return {"host": HOST, "port": server.port} | fields


def distinct(events):
    return list({event["id"]: event for event in events}.values())


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_a_session_from_online_to_offline(mosquitto, make_host, caplog, protocol):
    heard = mosquitto.subscribe()
    host = make_host(
        mqtt=at(mosquitto, protocol=protocol, topic="city/east", home_assistant=False), node="n1"
    )
    host.start().alarm()
    programs.wait_for(heard.events)
    host.health["gate"] = CameraStatus("gate", Health.deaf, 60.0, "muted", level_db=-90)
    programs.wait_for(lambda: len(heard.payloads("city/east/n1/gate/health")) == 2)
    host.alarm()
    host.delivery.stop(30)
    programs.wait_for(lambda: heard.payloads("city/east/n1/status") == ["online", "offline"])
    assert [json.loads(text) for text in heard.payloads("city/east/n1/gate/event")] == host.sent

    assert not caplog.text

    late = mosquitto.subscribe()
    programs.wait_for(lambda: len(late.received) == 2)
    assert late.payloads("city/east/n1/status") == ["offline"]
    deaf = {"camera": "gate", "health": "deaf", "since": "1970-01-01T00:01:00.000Z", "reason": "muted"}
    assert json.loads(late.payloads("city/east/n1/gate/health")[0]) == deaf


def test_a_broker_down_at_start_and_killed_in_mid_stream_loses_nothing(mosquitto, make_host, caplog):
    heard = mosquitto.subscribe()
    mosquitto.kill()
    host = make_host(mqtt=at(mosquitto)).start()
    for _ in range(300):
        host.alarm()
    host.wait_for_fault("Connection refused")
    assert host.status().backlog == 300

    delivered = host.outbox.delivered
    killer = threading.Thread(target=mosquitto.kill)

    def kill_on_the_way(destination, message):
        delivered(destination, message)
        if host.outbox.backlog(destination) == 200:
            killer.start()
        elif host.outbox.backlog(destination) == 100:
            killer.join()

    host.outbox.delivered = kill_on_the_way
    mosquitto.start()
    programs.wait_for(lambda: host.status().backlog <= 200 and host.status().fault)
    killer.join()
    mosquitto.start()
    host.wait_until_delivered()
    programs.wait_for(lambda: host.sent[-1] in heard.events())
    assert distinct(heard.events()) == host.sent
    assert caplog.text.count("Connection refused") == 1

    # The broker forgot all that was retained.
    late = mosquitto.subscribe()
    programs.wait_for(lambda: len(late.received) == 4)
    assert late.payloads(STATUS) == ["online"]


def test_a_silent_connection_is_given_up_and_the_message_sent_again(mosquitto, make_host, monkeypatch):
    heard = mosquitto.subscribe()
    host = make_host(mqtt=at(mosquitto)).start()
    host.alarm()
    host.wait_until_delivered()
    with monkeypatch.context() as patch, mosquitto.frozen():
        patch.setattr(connection, "ANSWER_S", 0.2)
        host.alarm()
        host.wait_for_fault("no answer")
        assert host.status().backlog == 1
    host.wait_until_delivered()
    programs.wait_for(lambda: host.sent[-1] in heard.events())
    assert distinct(heard.events()) == host.sent


def test_a_silent_connection_is_noticed_with_nothing_to_send(mosquitto, make_host, monkeypatch, caplog):
    monkeypatch.setattr(connection, "KEEPALIVE_S", 1)
    heard = mosquitto.subscribe()
    make_host(mqtt=at(mosquitto)).start()
    programs.wait_for(lambda: heard.payloads(STATUS))
    with mosquitto.frozen():
        assert programs.wait_for(lambda: "mqtt: " in caplog.text)


def test_tls_with_a_client_certificate_and_a_login(tmp_path, certificates, make_host, caplog):
    password = "p@ss #:/wörd"
    with Mosquitto(tmp_path / "broker", certificates, True, ("watch", password)) as server:
        heard = server.subscribe()
        right = at(server, tls=True, username="watch", password=password)
        right |= {"ca_file": certificates.ca, "cert_file": certificates.client}
        for change, fault in [
            ({"password": "not-this-one"}, "refused the connection: Not authorized"),
            ({"password": "not-this-one", "protocol": "3.1.1"}, "refused the connection: Not authorized"),
            ({"ca_file": None}, "certificate is not trusted"),
            ({"host": "localhost"}, "certificate is not trusted: Hostname mismatch"),
            ({"cert_file": None}, ""),
            ({"tls": False, "ca_file": None, "cert_file": None}, ""),
        ]:
            host = make_host(mqtt=right | change, node="wrong").start()
            host.alarm()
            programs.wait_for(lambda host=host: host.status().fault)
            host.wait_for_fault(fault)
            host.delivery.stop(0)
            assert host.status().backlog == 1
        host = make_host(mqtt=right).start()
        host.alarm()
        assert programs.wait_for(heard.events) == host.sent
    assert "not-this-one" not in caplog.text
    assert "internal error" not in caplog.text


def test_a_topic_that_the_broker_forbids_is_kept_and_holds_nothing_up(
    tmp_path, make_host, monkeypatch, caplog
):
    monkeypatch.setattr(sender, "OFFER_REFUSED_EVERY_S", 0.5)
    with Mosquitto(tmp_path / "broker", acl="topic roadear/+/gate/#\ntopic roadear/+/status\n") as server:
        heard = server.subscribe()
        host = make_host(("gate", "yard"), mqtt=at(server))
        refused, taken = host.alarm("yard"), host.alarm("gate")
        host.start()
        assert programs.wait_for(heard.events) == [taken]
        host.wait_for_fault("Not authorized; 1 kept")
        programs.wait_for(lambda: "does not take Home Assistant's discovery" in caplog.text)
        server.kill()
        (tmp_path / "broker" / "acl").write_text("topic readwrite #\n")
        server.start()
        host.wait_until_delivered()
        programs.wait_for(lambda: refused in heard.events())
        assert programs.wait_for(lambda: heard.payloads(STATUS)[-1:] == ["online"])


def test_the_last_will_of_a_killed_process(mosquitto):
    heard = mosquitto.subscribe()
    script = f"""
import sys
from roadear.monitoring.delivery.broker import Broker, Mqtt
connection = Broker(Mqtt(**{at(mosquitto)}), {STATUS!r}, print)
connection.connect()
connection.retain({ {STATUS: "online"} })
sys.stdin.read()
"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE) as process:
        programs.wait_for(lambda: heard.payloads(STATUS))
        process.kill()
    programs.wait_for(lambda: heard.payloads(STATUS) == ["online", "offline"])
    late = mosquitto.subscribe(STATUS)
    assert programs.wait_for(lambda: late.received) == [(STATUS, "offline", True)]


def test_hosts_with_one_name_both_stay_connected(mosquitto, make_host, tmp_path, caplog):
    heard = mosquitto.subscribe()
    hosts = [
        make_host([name], mqtt=at(mosquitto), data_dir=tmp_path / name).start() for name in ("gate", "yard")
    ]
    programs.wait_for(lambda: len(heard.payloads(STATUS)) == 2)
    hosts[0].alarm("gate")
    hosts[1].alarm("yard")
    programs.wait_for(lambda: len(heard.events()) == 2)
    assert not caplog.text

    hosts[0].delivery.stop(30)
    programs.wait_for(lambda: heard.payloads(STATUS) == ["online", "online", "offline", "online"])
    assert "own node name" in caplog.text


def test_a_port_that_is_not_a_broker_is_named(make_host):
    with socket.create_server((HOST, 0)) as server:
        host = make_host(mqtt={"host": HOST, "port": server.getsockname()[1]}).start()
        host.alarm()
        with server.accept()[0] as peer:
            peer.sendall(b"HTTP/1.1 400 Bad Request\r\n" + b"x" * 200)
            fault = programs.wait_for(lambda: host.status().fault)
    assert "internal error" not in fault
    assert host.status().backlog == 1
