"""The messages that destinations get. An id follows from its subject, so a repeat can be told."""

import time
from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from roadear.monitoring.records import CameraStatus, Health, Message, MessageType, iso
from roadear.monitoring.store import Status, StoredEvent

_OF_EVENT = ("incident_id", "event_label", "onset", "offset", "confidence", "location", "link")
_IN_INCIDENT = ("id", "event_label", "onset", "offset", "confidence", "status")


def alarm_started(event: StoredEvent, raises: bool) -> Message:
    data = _alarm(event, raises) | {"offset": None}
    return Message(f"{event.id}_started", MessageType.alarm_started, time.time(), event.camera, data)


def alarm_ended(event: StoredEvent, raises: bool, interrupted: bool = False) -> Message:
    data = _alarm(event, raises) | {"interrupted": interrupted}
    return Message(f"{event.id}_ended", MessageType.alarm_ended, time.time(), event.camera, data)


def incident_closed(events: Sequence[StoredEvent]) -> list[Message]:
    """None for a single event, whose alarm has said all, nor for an incident that was never announced."""
    if len(events) < 2 or all(event.status != Status.alarm for event in events):
        return []
    first, records = events[0], [event.record() for event in events]
    data = {
        "incident_id": first.incident,
        "onset": iso(first.onset),
        "offset": iso(max(event.offset or event.onset for event in events)),
        "location": first.location,
        "link": first.link,
        "events": [{name: record[name] for name in _IN_INCIDENT} for record in records],
    }
    return [Message(f"{first.incident}_closed", MessageType.incident_closed, time.time(), first.camera, data)]


def health_changed(status: CameraStatus, location: str) -> Message:
    type = MessageType.camera_deaf if status.health is Health.deaf else MessageType.camera_listening
    data = {"reason": status.reason, "since": iso(status.since), "location": location}
    return Message(uuid4().hex, type, time.time(), status.camera, data)


def _alarm(event: StoredEvent, raises: bool) -> dict[str, Any]:
    record = event.record()
    flags = {"test": event.status == Status.test, "raises": raises}
    return {"alarm_id": event.id} | {name: record[name] for name in _OF_EVENT} | flags
