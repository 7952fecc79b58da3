"""Any file or stream, as blocks of 16 kHz mono samples on one timeline."""

from roadear.audio.container import Source
from roadear.audio.recording import Recording, load_audio
from roadear.audio.search import find_recordings
from roadear.audio.timebase import SAMPLE_RATE, Samples, to_samples, to_seconds
from roadear.audio.wav import write_wav

__all__ = [
    "SAMPLE_RATE",
    "Recording",
    "Samples",
    "Source",
    "find_recordings",
    "load_audio",
    "to_samples",
    "to_seconds",
    "write_wav",
]
