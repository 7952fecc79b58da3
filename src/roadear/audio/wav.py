"""WAV files: writing them, and what FFmpeg must be told to read them quickly and to the end."""

import math
import os
import wave
from pathlib import Path

import numpy as np

from roadear.audio.faults import Warn
from roadear.audio.timebase import SAMPLE_RATE, Samples
from roadear.files import atomic_path

UNKNOWN_SIZE = 0x7FFF0000  # Writers that cannot seek back declare this much or more.
LARGEST_PACKET = 1 << 17
LARGEST_TRAILER = 4096  # A tag or padding after the declared end, which is not sound.


def write_wav(path: str | os.PathLike[str], samples: Samples) -> None:
    """Write 16 kHz mono 16-bit PCM, whole or not at all. Samples beyond full scale are clipped."""
    pcm = np.rint(samples * 32768).clip(-32768, 32767).astype(np.int16)
    with atomic_path(Path(path)) as scratch, scratch.open("wb") as file, wave.open(file, "wb") as wav:
        wav.setnchannels(1)
        wav.setsampwidth(pcm.itemsize)
        wav.setframerate(SAMPLE_RATE)
        wav.writeframes(pcm.tobytes())


def wav_options(head: bytes, size: int | None, warn: Warn) -> dict[str, str]:
    """Demuxer options for an input that starts with `head` and has `size` bytes, or None if it is a pipe."""
    if head[8:12] != b"WAVE":
        return {}
    # FFmpeg searches the first packets for compressed audio in disguise, at more cost than reading a clip.
    options = {"max_probe_packets": "1"}
    if size is not None:  # Larger packets mean fewer calls, but a longer search. The root balances the two.
        options["max_size"] = str(min(4096 + 12 * math.isqrt(size), LARGEST_PACKET))
    if head[:4] != b"RIFF":
        return options
    declared = int.from_bytes(head[4:8], "little") + 8
    if size is None:
        return options | {"ignore_length": str(int(declared >= UNKNOWN_SIZE))}
    if size > declared + LARGEST_TRAILER:
        warn("is longer than its header says, as when recording is cut off; read to the end")
        options["ignore_length"] = "1"
    elif size + 8 < declared < UNKNOWN_SIZE:
        warn(f"is cut off: {1 - size / declared:.0%} of the declared length is missing")
    return options
