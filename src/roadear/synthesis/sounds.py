"""Audio with its labels, and the method's rule for mixing it into a background."""

from dataclasses import dataclass, replace

import numpy as np

from roadear.audio.timebase import Samples, to_samples, to_seconds
from roadear.detection.features import CLIP_SAMPLES
from roadear.events import Event, Seconds

Decibels = float

CLIP_S = to_seconds(CLIP_SAMPLES)
"""The length of the method's clips, over which its signal-to-noise ratio is defined."""

FAR_SCALE = 0.25
"""What the method multiplies an event's amplitude by, to stand for distance."""

DECAY_S = 0.8
"""How much of a recording is kept after an event's offset."""

SILENCE_RMS = 1e-7

_AUDIBLE_DB = -24.0
_LEVEL_HOP_S = 0.02


@dataclass(frozen=True, slots=True)
class Sound:
    """Samples, and the events in them. A distractor or a background has none."""

    samples: Samples
    events: tuple[Event, ...] = ()

    @property
    def duration(self) -> Seconds:
        return to_seconds(len(self.samples))

    def scaled(self, gain: float) -> "Sound":
        return Sound(self.samples * np.float32(gain), self.events)

    def cut(self, start: int, stop: int) -> "Sound":
        """The samples from `start` to `stop`, with the parts of the events that fall there."""
        samples = self.samples[start:stop]
        end = to_seconds(len(samples))
        moved = (_shifted(event, -to_seconds(start)) for event in self.events)
        inside = (replace(e, onset=max(e.onset, 0.0), offset=min(e.offset, end)) for e in moved)
        return Sound(samples, tuple(event for event in inside if event.duration > 0))

    def plus(self, other: "Sound", start: int) -> "Sound":
        """The sum of both, with `other` beginning at sample `start`."""
        samples = np.zeros(max(len(self.samples), start + len(other.samples)), np.float32)
        samples[: len(self.samples)] = self.samples
        samples[start : start + len(other.samples)] += other.samples
        return Sound(samples, self.events + tuple(_shifted(e, to_seconds(start)) for e in other.events))


def _shifted(event: Event, by: Seconds) -> Event:
    return replace(event, onset=event.onset + by, offset=event.offset + by)


def amplitude(level_db: Decibels) -> float:
    return float(10 ** (level_db / 20))


def energy(samples: Samples) -> float:
    """The sum of squares, kept above zero so that it can divide."""
    return float(np.einsum("i,i", samples, samples)) + 1e-20


def rms(samples: Samples) -> float:
    return float(np.sqrt(energy(samples) / max(len(samples), 1)))


def background_gain(event: Samples, background: Samples, snr_db: Decibels) -> float:
    """The method's `a` in `event + a * background`. Both energies are over the whole signal."""
    return float(np.sqrt(energy(event) / energy(background))) / amplitude(snr_db)


def mixed(sound: Sound, background: Samples, start: int, snr_db: Decibels, scale: float = 1.0) -> Sound:
    """The method's mixture. The background's gain is set before `scale` is applied to the sound."""
    gain = background_gain(sound.samples, background, snr_db)
    return Sound(background * np.float32(gain)).plus(sound.scaled(scale), start)


def mirrored(samples: Samples, length: int) -> Samples:
    """Lengthened by running back and forth, which leaves no click at the joins."""
    return np.pad(samples, (0, max(length - len(samples), 0)), "symmetric")


def event_span(samples: Samples, onset: Seconds | None, offset: Seconds | None) -> tuple[Seconds, Seconds]:
    """An event's times in its clip: those that are given, and otherwise those that can be heard."""
    first, last = audible_span(samples) if offset is None else (0.0, offset)
    return first if onset is None else onset, last


def audible_span(samples: Samples) -> tuple[Seconds, Seconds]:
    """The first and last moments at which the level is within 24 dB of its peak."""
    hop = to_samples(_LEVEL_HOP_S)
    frames = np.pad(samples, (0, -len(samples) % hop)).reshape(-1, hop)
    level = frames.std(axis=1)
    loud = np.flatnonzero(level >= level.max() * amplitude(_AUDIBLE_DB))
    return to_seconds(int(loud[0]) * hop), to_seconds(min((int(loud[-1]) + 1) * hop, len(samples)))
