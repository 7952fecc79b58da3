"""What the store holds, and what it is asked for."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from roadear.monitoring.records import Timestamp, iso

UNREVIEWED = "unreviewed"


class Status(StrEnum):
    alarm = "alarm"
    grouped = "grouped"
    """It repeats a class that its incident has already announced."""
    muted = "muted"
    test = "test"


class Verdict(StrEnum):
    confirmed = "confirmed"
    rejected = "rejected"
    relabelled = "relabelled"


@dataclass(frozen=True, slots=True)
class StoredEvent:
    id: str
    camera: str
    label: str
    """The model's. A review never changes it."""
    onset: Timestamp
    offset: Timestamp | None
    """None while the event lasts."""
    confidence: float
    incident: str
    status: str = Status.alarm
    location: str = ""
    link: str = ""
    clip_start: Timestamp | None = None
    verdict: str | None = None
    reviewed_label: str | None = None
    """Set only where the verdict is `relabelled`."""

    @property
    def cursor(self) -> str:
        """Given to `Store.events` as `before`, it asks for the events after this one in the list."""
        return self.id

    def record(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "camera": self.camera,
            "event_label": self.label,
            "onset": iso(self.onset),
            "offset": None if self.offset is None else iso(self.offset),
            "confidence": round(self.confidence, 3),
            "status": self.status,
            "incident_id": self.incident,
            "location": self.location,
            "link": self.link,
            "clip_start": None if self.clip_start is None else iso(self.clip_start),
            "verdict": self.verdict,
            "reviewed_label": self.reviewed_label,
        }


@dataclass(frozen=True, slots=True)
class Review:
    verdict: str
    label: str | None
    time: Timestamp


@dataclass(frozen=True, slots=True)
class Filter:
    camera: str | None = None
    label: str | None = None
    """Matches the model's label, and also the one that a review gave."""
    status: str | None = None
    verdict: str | None = None
    """A `Verdict`, or `UNREVIEWED`."""
    since: Timestamp | None = None
    """The earliest onset."""
    until: Timestamp | None = None
    """Onsets are before this."""
    min_confidence: float | None = None
    incident: str | None = None
