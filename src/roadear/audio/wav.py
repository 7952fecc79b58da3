"""Saving audio as a WAV file that any player opens."""

import os
import wave
from pathlib import Path

import numpy as np

from roadear.audio.timebase import SAMPLE_RATE, Samples
from roadear.files import atomic_path


def write_wav(path: str | os.PathLike[str], samples: Samples) -> None:
    """Write 16 kHz mono 16-bit PCM, whole or not at all. Samples beyond full scale are clipped."""
    pcm = np.rint(samples * 32768).clip(-32768, 32767).astype(np.int16)
    with atomic_path(Path(path)) as scratch, scratch.open("wb") as file, wave.open(file, "wb") as wav:
        wav.setnchannels(1)
        wav.setsampwidth(pcm.itemsize)
        wav.setframerate(SAMPLE_RATE)
        wav.writeframes(pcm.tobytes())
