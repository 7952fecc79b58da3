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
    announced: dict[str, str] = field(default_factory=dict)
    """The class with which each alarm started, by its event's id, in order."""
    quiet_since: float = 0.0

    def is_sounding(self) -> bool:
        return any(event.offset is None for event in self.events.values())

    def is_raised_by(self, event: StoredEvent) -> bool:
        return event.id != next(iter(self.announced))

    def repeats(self, event: StoredEvent) -> bool:
        """An alarm that changed its class covers neither class for good.

        It does hold back what starts as it did, since each shot of a volley may start with the same mistake.
        """
        return any(
            label == event.label and (event.offset is None or self.events[id].label == label)
            for id, label in self.announced.items()
        )

    def takes(self, detection: Detection, gap_s: float) -> bool:
        events = list(self.events.values())
        # Muted fireworks must not stretch one crash's incident over the next crash.
        audible = [event for event in events if event.status != Status.muted] or events
        end = max(detection.onset if event.offset is None else event.offset for event in audible)
        is_young = abs(detection.onset - events[0].onset) < LONGEST_S
        return gap_s > 0 and detection.onset - end <= gap_s and is_young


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
        stays_muted = first.status == Status.muted and event.label == first.label
        if first.status != Status.alarm and not stays_muted and self._is_watched(detection):
            event = self._judge(event, incident, entry)
        entry.event = incident.events[event.id] = event
        incident.quiet_since = now
        if event.status == Status.alarm:
            entry.messages.append(messages.alarm_ended(event, incident.is_raised_by(event)))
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
        if self._is_muted(event.camera, event.label):
            event = replace(event, status=Status.muted)
        elif incident.repeats(event):
            event = replace(event, status=Status.grouped)
        else:
            event = replace(event, status=Status.alarm)
            incident.announced[event.id] = event.label
            entry.messages.append(messages.alarm_started(event, incident.is_raised_by(event)))
        entry.event = incident.events[event.id] = event
        return event


def closing(incident: str, events: list[StoredEvent]) -> Entry:
    return Entry(messages=messages.incident_closed(events), notes={(Topic.incident, incident): None})
