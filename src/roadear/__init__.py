"""Finds crashes, skids, gunshots, explosions, breaking glass and screams in traffic-camera audio."""

from typing import TYPE_CHECKING

from roadear.errors import AudioError, DamageWarning, ModelError, RoadearError
from roadear.events import Event

if TYPE_CHECKING:
    from roadear.detection.detector import Detector, Stream, detect

__all__ = [
    "AudioError",
    "DamageWarning",
    "Detector",
    "Event",
    "ModelError",
    "RoadearError",
    "Stream",
    "detect",
]


def __getattr__(name: str) -> object:
    """Load the detector on first use, so that commands that need no FFmpeg or ONNX Runtime start quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'roadear' has no attribute {name!r}")
    from roadear.detection import detector

    return getattr(detector, name)
