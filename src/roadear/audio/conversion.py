"""Decoded frames of any rate, depth and layout, to blocks of 16 kHz mono."""

from collections.abc import Iterable, Iterator

import numpy as np
from av import AudioFifo, AudioFrame, AudioResampler

from roadear.audio.channels import Channels, Downmix
from roadear.audio.faults import Unreadable, position
from roadear.audio.timebase import SAMPLE_RATE, Samples, to_samples, to_seconds
from roadear.audio.timeline import Gap

RATES = range(1_000, 768_001)
MOST_CHANNELS = 64
LARGEST_BATCH = 1 << 20  # Values over all channels, so that memory does not grow with rate or layout.
LARGEST_SAMPLE = 1e10  # Some float files keep the scale of 32-bit integers. Power overflows not far above.
RESAMPLER_FRAME = 65_536  # Its first calls cost in proportion to their size, which slows short clips.
LEVEL_SAMPLES = to_samples(0.25)

Piece = AudioFrame | Gap | None
"""None says that a live source has no more for now, so that what has come is not held back."""


def convert(pieces: Iterable[Piece], block_s: float) -> Iterator[Samples]:
    """Yield blocks of up to about `block_s`, each as soon as its frames have come. Gaps become silence."""
    delivered = 0
    recent = np.empty(0, np.float32)
    silent_until = 0
    for block in _resample(pieces, block_s):
        if isinstance(block, int):
            silent_until = block
        elif len(block):
            if silent_until > delivered:
                level = _resting_level(recent if len(recent) else block[:LEVEL_SAMPLES])
                for start in range(delivered, silent_until, to_samples(block_s)):
                    yield np.full(min(to_samples(block_s), silent_until - start), level, np.float32)
                delivered = silent_until
            recent = np.concatenate([recent, block[-LEVEL_SAMPLES:]])[-LEVEL_SAMPLES:]
            delivered += len(block)
            yield block


def _resting_level(samples: Samples) -> float:
    """Zero, or the DC offset if there is one: a step from it down to zero would be a click."""
    mean = float(samples.mean())
    return mean if abs(mean) > 0.25 * samples.std() else 0.0


def _resample(pieces: Iterable[Piece], block_s: float) -> Iterator[Samples | int]:
    """Yield samples, and for each gap the index of the sample that follows it."""
    run: _Run | None = None
    start_s = 0.0
    for piece in pieces:
        if piece is None:
            if run is not None and run.fifo.samples:
                yield run.take()
            continue
        if run is not None and (isinstance(piece, Gap) or not run.add(piece)):
            yield run.take(last=True)
            start_s, run = run.end_s, None
        if isinstance(piece, Gap):
            start_s += piece.seconds
            yield to_samples(start_s)
            continue
        if run is None:
            run = _Run(piece, start_s, block_s)
        while run.fifo.samples >= run.batch:
            yield run.take()
    if run is not None:
        yield run.take(last=True)


class _Run:
    """An unbroken stretch of one rate, depth and layout.

    Frames are gathered first, because a call to the resampler costs more than a small frame's work.
    """

    def __init__(self, first: AudioFrame, start_s: float, block_s: float) -> None:
        channels = first.layout.nb_channels
        if first.rate not in RATES:
            raise Unreadable(f"a sample rate of {first.rate} Hz is outside {RATES[0]} to {RATES[-1]} Hz")
        if channels > MOST_CHANNELS:
            raise Unreadable(f"has {channels} channels, and at most {MOST_CHANNELS} can be read")
        self.fifo = AudioFifo()
        self.batch = round(min(block_s, LARGEST_BATCH / channels / max(first.rate, SAMPLE_RATE)) * first.rate)
        self._start_s = start_s
        self._rate = first.rate
        self._made = 0
        self._nothing = np.empty((channels, 0), np.float32)
        self._plain = (first.rate, channels, first.format.packed.name) == (SAMPLE_RATE, 1, "s16")
        self._resampler = AudioResampler("fltp", rate=SAMPLE_RATE, threads=1)
        self._downmix = Downmix(channels) if channels > 1 else None
        self.add(first)

    @property
    def end_s(self) -> float:
        return self._start_s + self.fifo.samples_written / self._rate

    def add(self, frame: AudioFrame) -> bool:
        """Queue the frame, unless it is of another kind."""
        frame.pts = None  # The queue would insist on timestamps without jitter.
        try:
            self.fifo.write(frame)
        except ValueError:
            return False
        return True

    def take(self, last: bool = False) -> Samples:
        """Convert up to one batch, or with `last` all that is left."""
        count = self.fifo.samples if last else min(self.batch, self.fifo.samples)
        step = self.batch if self._plain else RESAMPLER_FRAME
        frames = [self.fifo.read(min(step, count - start)) for start in range(0, count, step)]
        if last:
            frames.append(None)  # Drains the resampler.
        parts = [part for frame in frames for part in self._floats(frame)] or [self._nothing]
        audio = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
        return audio[0] if self._downmix is None else self._downmix.push(audio, last)

    def _floats(self, frame: AudioFrame | None) -> Iterator[Channels]:
        if frame is not None and self._plain:
            pcm = np.frombuffer(frame.planes[0], np.int16, frame.samples)  # type: ignore[call-overload]
            yield np.multiply(pcm, 1 / 32768, dtype=np.float32)[None]
            return
        for resampled in self._resampler.resample(frame):
            audio = resampled.to_ndarray().astype(np.float32, copy=False)
            if not -LARGEST_SAMPLE < audio.min() <= audio.max() < LARGEST_SAMPLE:
                first = int((np.abs(audio) < LARGEST_SAMPLE).all(axis=0).argmin())
                where = position(self._start_s + to_seconds(self._made + first))
                raise Unreadable(f"has NaN, infinite or absurdly large samples at {where}")
            self._made += audio.shape[1]
            yield audio
