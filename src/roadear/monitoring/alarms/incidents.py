"""Which events are announced. Nothing here waits, reads or writes."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from uuid import uuid4

from roadear.monitoring.alarms import messages
from roadear.monitoring.alarms.journal import Entry
from roadear.monitoring.links import render_link
from roadear.monitoring.records import Detection
from roadear.monitoring.settings import WatchSettings
from roadear.monitoring.store import Status, StoredEvent
from roadear.monitoring.store.notes import Topic

LONGEST_S = 120.0
"""After this, a sound that keeps coming is a new incident, and so a new alarm."""
LATENESS_S = 2.0
"""An event that begins just inside the gap is heard of a little after it."""


@dataclass
class _Incident:
    id: str
    camera: str
    events: dict[str, StoredEvent] = field(default_factory=dict)
    raised_by: set[str] = field(default_factory=set)
    quiet_since: float = 0.0

    def is_sounding(self) -> bool:
        return any(event.offset is None for event in self.events.values())

    def announced(self) -> set[str]:
        return {event.label for event in self.events.values() if event.status == Status.alarm}

    def takes(self, detection: Detection, gap_s: float) -> bool:
        first = next(iter(self.events.values()))
        end = max(detection.onset if event.offset is None else event.offset for event in self.events.values())
        return gap_s > 0 and detection.onset - end <= gap_s and abs(detection.onset - first.onset) < LONGEST_S


class Incidents:
    """Turns detections into journal entries. `now` is any clock that never steps, in seconds."""

    def __init__(self, settings: WatchSettings, is_muted: Callable[[str, str], bool]) -> None:
        self._cameras = {camera.name: camera for camera in settings.cameras}
        self._gap_s = settings.incident_gap_s
        self._is_muted = is_muted
        self._open: dict[str, _Incident] = {}
        self._latest: dict[str, str] = {}
        self._of_event: dict[str, _Incident] = {}

    def started(self, detection: Detection) -> Entry | None:
        """None for a class that the camera does not watch for."""
        if not self._is_watched(detection):
            return None
        entry = Entry()
        incident = self._open.get(self._latest.get(detection.camera, ""))
        if incident is None or not incident.takes(detection, self._gap_s):
            incident = _Incident(uuid4().hex, detection.camera)
            self._open[incident.id], self._latest[detection.camera] = incident, incident.id
            entry.notes[Topic.incident, incident.id] = True
        camera = self._cameras[detection.camera]
        event = StoredEvent(
            *(detection.id, detection.camera, detection.label, detection.onset),
            offset=None,
            confidence=float(detection.confidence),
            incident=incident.id,
            location=camera.location,
            link=render_link(camera.link, camera.name, detection.onset),
        )
        self._of_event[event.id] = incident
        self._judge(event, incident, entry)
        return entry

    def ended(self, detection: Detection, now: float) -> Entry | None:
        # An event may turn out to be of a class that is watched for.
        entry = Entry() if detection.id in self._of_event else self.started(detection)
        if entry is None:
            return None
        incident = self._of_event.pop(detection.id)
        first = incident.events[detection.id]
        event = replace(
            first, label=detection.label, offset=detection.offset, confidence=float(detection.confidence)
        )
        if first.status != Status.alarm and event.label != first.label and self._is_watched(detection):
            event = self._judge(event, incident, entry)
        entry.event = incident.events[event.id] = event
        incident.quiet_since = now
        if event.status == Status.alarm:
            entry.messages.append(messages.alarm_ended(event, event.id in incident.raised_by))
        return entry

    def close(self, now: float) -> list[Entry]:
        """End the incidents that have been quiet for long enough."""
        over = [
            incident
            for incident in self._open.values()
            if not incident.is_sounding() and now - incident.quiet_since > self._gap_s + LATENESS_S
        ]
        for incident in over:
            del self._open[incident.id]
        return [closing(incident.id, list(incident.events.values())) for incident in over]

    def _is_watched(self, detection: Detection) -> bool:
        classes = self._cameras[detection.camera].classes
        return classes is None or detection.label in classes

    def _judge(self, event: StoredEvent, incident: _Incident, entry: Entry) -> StoredEvent:
        announced = incident.announced()
        if self._is_muted(event.camera, event.label):
            event = replace(event, status=Status.muted)
        elif event.label in announced:
            event = replace(event, status=Status.grouped)
        else:
            event = replace(event, status=Status.alarm)
            if announced:
                incident.raised_by.add(event.id)
            entry.messages.append(messages.alarm_started(event, raises=bool(announced)))
        entry.event = incident.events[event.id] = event
        return event


def closing(incident: str, events: list[StoredEvent]) -> Entry:
    return Entry(messages=messages.incident_closed(events), notes={(Topic.incident, incident): None})
