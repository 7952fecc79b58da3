"""The audio that goes into a report: compressed, and no more than a browser can load."""

import heapq
import io
from collections.abc import Iterator
from typing import IO

import av
import numpy as np

from roadear.audio import SAMPLE_RATE, Samples

BIT_RATE = 32_000
_PEAK = 0.8  # Leaves room for the codec's overshoot.


class Sounds:
    """Keeps the sounds of the most confident events, up to `limit_mb`, in the file `spool`."""

    def __init__(self, spool: IO[bytes], limit_mb: float) -> None:
        self.limit_mb = limit_mb
        self._spool = spool
        self._room = limit_mb * 1e6
        self._kept: list[tuple[float, int, int, int]] = []  # A heap of confidence, number, offset and size.
        self._floor = -np.inf if limit_mb else np.inf

    def wants(self, confidence: float) -> bool:
        """False once an event as confident has been dropped, which saves cutting and encoding it."""
        return confidence > self._floor

    def add(self, number: int, confidence: float, samples: Samples) -> None:
        if not self.wants(confidence):
            return
        sound = _mp3(samples)
        heapq.heappush(self._kept, (confidence, number, self._spool.seek(0, io.SEEK_END), len(sound)))
        self._room -= self._spool.write(sound)
        while self._room < 0:
            self._floor, _, _, size = heapq.heappop(self._kept)
            self._room += size

    def __iter__(self) -> Iterator[tuple[int, bytes]]:
        for _, number, offset, size in sorted(self._kept, key=lambda kept: kept[1]):
            self._spool.seek(offset)
            yield number, self._spool.read(size)


def _mp3(samples: Samples) -> bytes:
    """Every browser decodes MP3. The level is raised first, because an encoder drops what is faint."""
    centred = samples - samples.mean()
    centred *= _PEAK / max(float(np.abs(centred).max()), 1e-6)
    frame = av.AudioFrame.from_ndarray(centred[None], "fltp", "mono")
    frame.rate, frame.pts = SAMPLE_RATE, 0
    file = io.BytesIO()
    with av.open(file, "w", "mp3") as container:
        stream = container.add_stream("mp3", SAMPLE_RATE, {"compression_level": "7"}, layout="mono")
        stream.codec_context.bit_rate = BIT_RATE
        container.mux(stream.encode(frame) + stream.encode(None))
    return file.getvalue()
