"""Discovery messages, which make each camera a device in Home Assistant."""

import json
from importlib.metadata import version

from roadear.monitoring.delivery.topics import Topics, safe_id

# The templates are constants, so no name from the settings is ever evaluated. Empty output is ignored.
ALARM_TEMPLATE = (
    "{% if value_json.type == 'alarm.started' %}"
    "{{ dict(value_json, event_type=value_json.event_label) | tojson }}"
    "{% endif %}"
)
DEAF_TEMPLATE = "{{ {'listening': 'OFF', 'starting': 'None'}.get(value_json.health, 'ON') }}"


def discovery(prefix: str, topics: Topics, labels: dict[str, tuple[str, ...]]) -> dict[str, str]:
    """The payload of each discovery topic. An alarm is an event entity, which has no state to be stuck in."""
    origin = {"name": "roadear", "sw_version": version("roadear")}
    payloads = {}
    for camera, classes in labels.items():
        device = safe_id(topics.camera(camera))
        shared = {
            "device": {"identifiers": [device], "name": camera, "manufacturer": "roadear"},
            "origin": origin,
            "availability_topic": topics.status,
            "qos": 1,
        }
        alarm = {
            "name": "Alarm",
            "unique_id": f"{device}_alarm",
            "icon": "mdi:alarm-light",
            "state_topic": topics.event(camera),
            "event_types": classes,
            "value_template": ALARM_TEMPLATE,
        }
        deaf = {
            "name": "Deaf",
            "unique_id": f"{device}_deaf",
            "device_class": "problem",
            "state_topic": topics.health(camera),
            "json_attributes_topic": topics.health(camera),
            "value_template": DEAF_TEMPLATE,
        }
        payloads[f"{prefix}/event/{device}/alarm/config"] = json.dumps(shared | alarm)
        payloads[f"{prefix}/binary_sensor/{device}/deaf/config"] = json.dumps(shared | deaf)
    return payloads
