"""What the parts of `watch` hand to each other."""

from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, Protocol

from roadear.audio.timebase import Samples

Timestamp = float
"""Seconds since 1970, in UTC."""


def iso(time: Timestamp) -> str:
    """As every output spells a time: 2027-01-02T11:55:10.123Z."""
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


@dataclass(frozen=True, slots=True)
class Detection:
    """An event on a camera. Until it ends, its label, offset and confidence are those so far."""

    id: str
    camera: str
    label: str
    onset: Timestamp
    offset: Timestamp
    confidence: float


class Health(StrEnum):
    starting = "starting"
    listening = "listening"
    deaf = "deaf"
    ended = "ended"
    """A file or standard input has been read to its end."""


@dataclass(frozen=True, slots=True)
class CameraStatus:
    camera: str
    health: Health
    since: Timestamp
    reason: str = ""
    """Why it is deaf, or what is odd while it listens. It never holds a secret."""
    level_db: float | None = None
    """The last moment's level against full scale, or None while no audio arrives."""
    format: str = ""
    heard_s: float = 0.0
    dropped_s: float = 0.0
    connections: int = 0


class Sink(Protocol):
    """Hears from the cameras, on the thread that runs the detector. No method may wait for anything."""

    def started(self, detection: Detection) -> None: ...

    def ended(self, detection: Detection) -> None:
        """Follows every `started`, with the same id."""

    def clip(self, detection: Detection, samples: Samples, start: Timestamp) -> None:
        """The audio around an event that has ended. `start` is the time of its first sample."""

    def health_changed(self, status: CameraStatus) -> None: ...


class MessageType(StrEnum):
    alarm_started = "alarm.started"
    alarm_ended = "alarm.ended"
    incident_closed = "incident.closed"
    camera_deaf = "camera.deaf"
    camera_listening = "camera.listening"


@dataclass(frozen=True, slots=True)
class Message:
    """One thing to tell every destination. Its id is the same on every attempt."""

    id: str
    type: MessageType
    time: Timestamp
    camera: str
    data: dict[str, Any]

    def body(self) -> dict[str, Any]:
        """The JSON object that standard output, MQTT and webhooks all carry."""
        head = {"id": self.id, "type": self.type, "timestamp": iso(self.time), "camera": self.camera}
        return head | self.data


class Outbox(Protocol):
    """Each destination's undelivered messages, oldest first. Any thread may call it."""

    def pending(self, destination: str, timeout_s: float) -> list[Message]:
        """The oldest few. Returns as soon as there is one, or with none after `timeout_s`."""

    def delivered(self, destination: str, message: Message) -> None: ...

    def backlog(self, destination: str) -> int: ...


@dataclass(frozen=True, slots=True)
class DestinationStatus:
    name: str
    backlog: int
    fault: str = ""
    """Why the last attempt failed, or empty. It never holds a secret."""


@dataclass(frozen=True, slots=True)
class Mute:
    """While it lasts, events are stored and not announced. None stands for every camera, or every class."""

    id: str
    camera: str | None
    label: str | None
    until: Timestamp
    scheduled: bool = False
    """It comes from the settings, and cannot be lifted."""

    def record(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "camera": self.camera,
            "event_label": self.label,
            "until": iso(self.until),
            "scheduled": self.scheduled,
        }
