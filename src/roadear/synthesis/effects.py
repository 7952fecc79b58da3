"""What distance, streets, microphones and cameras do to a sound, drawn at random."""

from bisect import bisect_left
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from roadear.audio.timebase import SAMPLE_RATE, Samples, to_samples
from roadear.synthesis.codecs import Codec
from roadear.synthesis.sounds import Decibels, Sound, amplitude, audible_span, energy, rms

_NYQUIST_HZ = SAMPLE_RATE / 2
_CURVE_HZ = np.linspace(0, _NYQUIST_HZ, 513)
_OCTAVES = np.log2(np.maximum(_CURVE_HZ, 40) / 1000)
_FAST_SIZES: list[int] = sorted(2**a * 3**b * 5**c for a in range(1, 32) for b in range(7) for c in range(5))


def log_uniform(random: Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def white_noise(random: Generator, length: int) -> Samples:
    # Uniform noise is four times as quick to draw as Gaussian, and has the same spectrum.
    return random.random(length, np.float32) - np.float32(0.5)


def stretched(points: np.ndarray, length: int) -> Samples:
    """Join evenly spaced points by straight lines, `length` values in all."""
    run = -(-length // (len(points) - 1))
    points = points.astype(np.float32)
    ramp = np.arange(run, dtype=np.float32) / np.float32(run)
    line: Samples = (points[:-1, None] + np.diff(points)[:, None] * ramp).ravel()[:length]
    return line


def band_pass(low_hz: float, high_hz: float, order: float) -> np.ndarray:
    """A Butterworth filter's gain, as a curve for `filtered`."""
    hz = np.maximum(_CURVE_HZ, 1)
    curve: np.ndarray = ((1 + (low_hz / hz) ** 4) * (1 + (hz / high_hz) ** (2 * order))) ** -0.5
    return curve


def equaliser(random: Generator, depth_db: Decibels) -> np.ndarray:
    """A smooth curve for `filtered`: a tilt, with bumps and dips about an octave wide."""
    knots = np.linspace(_OCTAVES[0], _OCTAVES[-1], random.integers(4, 12))
    bumps = np.interp(_OCTAVES, knots, random.normal(0, depth_db, len(knots)))
    curve: np.ndarray = 10 ** ((bumps + random.normal(0, depth_db / 3) * _OCTAVES) / 20)
    return curve


def room(random: Generator) -> Samples:
    """An impulse response: the direct sound, echoes off buildings, and a diffuse tail."""
    decay_s = log_uniform(random, 0.15, 1.5)
    length = to_samples(0.6 * decay_s)
    fading = np.exp(np.arange(length, dtype=np.float32) * np.float32(-6.9 / to_samples(decay_s)))
    tail = white_noise(random, length) * fading
    response: Samples = tail * np.float32(amplitude(random.uniform(-15, 3)) / np.sqrt(energy(tail)))
    echoes = random.integers(16, length // 2, 3)
    response[echoes] += random.uniform(-0.5, 0.5, 3) * fading[echoes]
    response[0] = 1
    return response


def _fast_size(length: float) -> int:
    return _FAST_SIZES[bisect_left(_FAST_SIZES, length)]


def filtered(sound: Sound, curve: np.ndarray, speed: float = 1.0, response: Samples | None = None) -> Sound:
    """Change the speed, apply a gain curve from 0 Hz to Nyquist, and reverberate, in one round trip.

    A change of speed or a response also changes the level.
    """
    length = len(sound.samples) + (0 if response is None else len(response))
    size = _fast_size(length)
    new_size = _fast_size(size / speed)
    spectrum = np.fft.rfft(sound.samples, size, norm="ortho")[: new_size // 2 + 1]
    if response is not None:
        spectrum *= np.fft.rfft(response, size, norm="ortho")[: len(spectrum)]
    spectrum *= np.repeat(curve.astype(np.float32), new_size // 2 // (len(curve) - 1) + 1)[: len(spectrum)]
    stretch = new_size / size
    samples = np.fft.irfft(spectrum, new_size, norm="ortho")[: max(round(length * stretch), 1)]
    events = (replace(e, onset=e.onset * stretch, offset=e.offset * stretch) for e in sound.events)
    return Sound(samples.astype(np.float32, copy=False), tuple(events))


def faded(sound: Sound, rise_s: float, fall_s: float) -> Sound:
    samples = sound.samples.copy()
    rise, fall = (min(to_samples(s), len(samples) // 2) for s in (rise_s, fall_s))
    samples[:rise] *= np.linspace(0, 1, rise, dtype=np.float32)
    samples[len(samples) - fall :] *= np.linspace(1, 0, fall, dtype=np.float32)
    return Sound(samples, sound.events)


def wavering(random: Generator, sound: Sound, depth_db: Decibels, period_s: float) -> Sound:
    """Let the level wander, as it does when the source moves."""
    gains = 10 ** (random.normal(0, depth_db, int(sound.duration / period_s) + 2) / 20)
    return Sound(sound.samples * stretched(gains, len(sound.samples)), sound.events)


def automatic_gain(random: Generator, samples: Samples) -> Samples:
    """A compressor that ducks at once and recovers slowly."""
    hop = 256
    frames = np.pad(samples, (0, -len(samples) % hop)).reshape(-1, hop)
    level = np.log(np.einsum("ij,ij->i", frames, frames) + 1e-20) / 2
    release = np.arange(len(level)) * log_uniform(random, 0.005, 0.15)
    held = np.maximum.accumulate(level + release) - release
    excess = np.maximum(held - np.median(level) - random.uniform(0, 1.5), 0)
    gains = np.exp(-random.uniform(0.3, 0.9) * excess)
    return samples * stretched(np.r_[gains[0], gains], frames.size)[: len(samples)]


def clipped(random: Generator, samples: Samples) -> Samples:
    ceiling = np.float32(max(np.abs(samples).max() * amplitude(random.uniform(-20, -2)), rms(samples)))
    limited: Samples = (
        np.clip(samples, -ceiling, ceiling) if random.random() < 0.6 else np.tanh(samples / ceiling)
    )
    return limited


def _gain_to_peak(samples: Samples, peak: float) -> np.float32:
    return np.float32(peak / (np.abs(samples).max() + 1e-20))


def overdriven(random: Generator, sound: Sound) -> Sound:
    """A sound so loud and close that the microphone saturates, which also draws out its echo."""
    echoing = filtered(sound, equaliser(random, 1), response=room(random))
    samples = np.tanh(echoing.samples * _gain_to_peak(echoing.samples, amplitude(random.uniform(8, 28))))
    end = audible_span(samples)[1]
    return Sound(samples, tuple(replace(e, offset=max(e.offset, end)) for e in sound.events))


def starved(random: Generator, samples: Samples) -> Samples:
    """AAC with too few bits, which smears onsets and leaves a flicker in the bands that it gives up."""
    coder = "fast" if random.random() < 0.6 else "twoloop"
    codec = Codec("mp4", "aac", SAMPLE_RATE, int(random.integers(12_000, 25_000)), {"aac_coder": coder})
    scale = _gain_to_peak(samples, amplitude(random.uniform(-24, -1)))
    return codec.round_trip(samples * scale) / scale


def companded(random: Generator, samples: Samples) -> Samples:
    """G.711's 8-bit mu-law quantisation, at a random recording level."""
    scale = _gain_to_peak(samples, 255 * amplitude(random.uniform(-24, 0)))
    step = np.float32(np.log(256) / 127)
    codes = np.round(np.log1p(np.abs(samples) * scale) / step)
    restored: Samples = np.copysign(np.expm1(codes * step) / scale, samples)
    return restored
