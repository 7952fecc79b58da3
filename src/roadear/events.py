"""The record that every part of roadear passes around."""

from dataclasses import dataclass

Seconds = float

LABELS = ("car_crash", "tire_skid", "gunshot", "explosion", "glass_break", "scream")
"""The shipped model's classes. A model file carries its own list."""


@dataclass(frozen=True, slots=True)
class Event:
    """One sound, timed from the start of its recording or stream."""

    label: str
    onset: Seconds
    offset: Seconds
    confidence: float = 1.0

    @property
    def duration(self) -> Seconds:
        return self.offset - self.onset

    def catches(self, other: "Event") -> bool:
        """Whether it has the other's class, and overlaps it."""
        return self.label == other.label and self.onset < other.offset and other.onset < self.offset
