import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jinja2.sandbox import ImmutableSandboxedEnvironment

from roadear.monitoring.delivery.topics import safe_id
from roadear.monitoring.records import CameraStatus, Health, MessageType

import programs
from broker import HOST, Mosquitto

NAMES = ["gate", "Gate", "a/b", "a-b", "a b", "#", "+", "<script>", "{{ 7 * 7 }}", "चौक", "पुल", "x" * 300]
STATUS = "roadear/roadear/status"


@pytest.fixture
def mosquitto(tmp_path):
    with Mosquitto(tmp_path / "broker") as running:
        yield running


def configs(subscriber):
    latest = {
        item.topic: item.payload for item in list(subscriber.received) if item.topic.endswith("/config")
    }
    return {topic: json.loads(text) for topic, text in latest.items() if text}


def shown(subscriber, config):
    """What Home Assistant makes of each message on an entity's topic."""
    template = ImmutableSandboxedEnvironment().from_string(config["value_template"])
    return [
        template.render(value_json=json.loads(text)) for text in subscriber.payloads(config["state_topic"])
    ]


@given(st.lists(st.sampled_from(NAMES) | st.text("aA-_ /#+च\n\0"), max_size=8))
def test_ids_are_safe_and_distinct(names):
    names = {*names, *map(safe_id, names)}
    assert len({safe_id(name) for name in names}) == len(names)
    assert all(re.fullmatch("[a-zA-Z0-9_-]{1,64}", safe_id(name)) for name in names)


def test_each_camera_is_a_device_whatever_its_name(mosquitto, make_host):
    heard = mosquitto.subscribe()
    host = make_host(NAMES, mqtt={"host": HOST, "port": mosquitto.port}, node="पूर्व/#").start()
    for name in NAMES:
        host.alarm(name)
        host.alarm(name, MessageType.alarm_ended)
    programs.wait_for(lambda: len(heard.events()) == 2 * len(NAMES))

    found = configs(heard)
    assert len({config["unique_id"] for config in found.values()}) == 2 * len(NAMES)
    assert len({config["device"]["identifiers"][0] for config in found.values()}) == len(NAMES)
    assert all(re.fullmatch("[a-zA-Z0-9_/-]+", item.topic) for item in heard.received)
    for topic, config in found.items():
        assert heard.payloads(config["availability_topic"]) == ["online"]
        if topic.startswith("homeassistant/event/"):
            started, ended = shown(heard, config)
            assert json.loads(started)["event_type"] == "gunshot"
            assert config["event_types"] == ["car_crash", "gunshot"]
            assert json.loads(started)["camera"] == config["device"]["name"]
            assert ended == ""
        else:
            assert shown(heard, config) == ["OFF"]


def test_health_drives_the_problem_sensor_and_a_birth_repeats_everything(mosquitto, make_host):
    heard = mosquitto.subscribe()
    host = make_host(mqtt={"host": HOST, "port": mosquitto.port, "discovery_prefix": "ha"}).start()
    programs.wait_for(lambda: heard.payloads(STATUS))
    topic, deaf = next(item for item in configs(heard).items() if item[0].startswith("ha/binary_sensor/"))
    for count, health in enumerate([Health.starting, Health.deaf], 2):
        host.health["gate"] = CameraStatus("gate", health, 1.0)
        programs.wait_for(lambda count=count: len(shown(heard, deaf)) == count)

    heard.client.publish("ha/status", "online")
    programs.wait_for(lambda: heard.payloads(STATUS) == ["online", "online"])
    assert len(heard.payloads(topic)) == 2
    assert shown(heard, deaf) == ["OFF", "None", "ON", "ON"]


def test_a_removed_camera_is_cleared_and_another_hosts_is_not(mosquitto, make_host, tmp_path):
    mqtt = {"host": HOST, "port": mosquitto.port}
    for cameras, folder in [(["gate", "yard"], "a"), (["bridge"], "b"), (["gate"], "a")]:
        (tmp_path / folder).mkdir(exist_ok=True)
        make_host(cameras, mqtt=mqtt, data_dir=tmp_path / folder).start().delivery.stop(30)
    late = mosquitto.subscribe()
    late.client.publish("end", "of the retained")
    programs.wait_for(lambda: late.payloads("end"))
    assert {config["device"]["name"] for config in configs(late).values()} == {"gate", "bridge"}
    assert not any("yard" in item.topic for item in late.received)
