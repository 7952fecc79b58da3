"""The recent audio of a stream, and the evidence clips that are cut from it by sample index."""

import numpy as np
from numpy.typing import NDArray

from roadear.audio.timebase import Samples, to_samples

MARGIN_S = 5
RING_S = 20
LONGEST_CLIP_S = 120

Pcm = NDArray[np.int16]


class Ring:
    def __init__(self) -> None:
        self.written = 0
        self._pcm = np.empty(to_samples(RING_S), np.int16)

    @property
    def oldest(self) -> int:
        return max(self.written - len(self._pcm), 0)

    def write(self, samples: Samples) -> None:
        """At most RING_S at once."""
        scaled = samples * np.float32(32768)
        np.rint(np.maximum(np.minimum(scaled, 32767, out=scaled), -32768, out=scaled), out=scaled)
        at = self.written % len(self._pcm)
        fits = min(len(scaled), len(self._pcm) - at)
        self._pcm[at : at + fits] = scaled[:fits]
        if fits < len(scaled):
            self._pcm[: len(scaled) - fits] = scaled[fits:]
        self.written += len(scaled)

    def read(self, start: int, stop: int) -> Pcm:
        at = start % len(self._pcm)
        head = self._pcm[at : at + max(stop - start, 0)]
        return np.concatenate([head, self._pcm[: max(stop - start - len(head), 0)]])

    def latest(self, count: int) -> Pcm:
        return self.read(self.written - count, self.written)


class Clip:
    """Copies from the ring as the audio comes, so an event may outlast the ring."""

    def __init__(self, ring: Ring, onset_s: float) -> None:
        self.start = self._copied = max(to_samples(onset_s - MARGIN_S), ring.oldest)
        self._ring = ring
        self._stop = self.start + to_samples(LONGEST_CLIP_S)
        self._parts: list[Pcm] = []

    def end_at(self, offset_s: float) -> None:
        self._stop = min(self._stop, to_samples(offset_s + MARGIN_S))

    def catch_up(self) -> bool:
        """Whether it is complete."""
        if (stop := min(self._stop, self._ring.written)) > self._copied:
            self._parts.append(self._ring.read(self._copied, stop))
            self._copied = stop
        return self._copied >= self._stop

    def samples(self) -> Samples:
        samples = np.concatenate(self._parts)[: self._stop - self.start].astype(np.float32)
        samples /= 32768
        return samples
