"""What a reader needs to know of a camera."""

from dataclasses import dataclass, field
from typing import Literal

PCM_BYTES = {"u8": 1, "alaw": 1, "mulaw": 1, "s16le": 2, "s16be": 2, "s24le": 3, "s32le": 4, "f32le": 4}


@dataclass(frozen=True)
class Source:
    kind: Literal["rtsp", "http", "file", "pcm"]
    address: str = field(repr=False)
    """A URL with its login, or a path. A URL goes to FFmpeg, and into no message."""
    options: dict[str, str]
    """For FFmpeg."""
    stall_s: float
    pcm_format: str
    pcm_rate: int
    pcm_channels: int

    @property
    def finite(self) -> bool:
        return self.kind in ("file", "pcm")

    @property
    def open_s(self) -> float:
        """FFmpeg opens a WAV stream only after 64 kB, which may be 8 s of it."""
        return 2 * self.stall_s if self.kind == "http" else self.stall_s


def describe(codec: str, rate: int, channels: int) -> str:
    layout = {1: "mono", 2: "stereo"}.get(channels, f"{channels} channels")
    return f"{codec}, {rate} Hz, {layout}"
