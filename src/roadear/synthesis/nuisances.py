"""Generated sounds that a roadside microphone hears every day, and that must raise no alarm."""

import numpy as np
from numpy.random import Generator

from roadear.audio.timebase import SAMPLE_RATE, Samples, to_samples
from roadear.synthesis.effects import band_pass, clipped, faded, filtered, log_uniform, wavering, white_noise
from roadear.synthesis.sounds import Sound


def gust(random: Generator) -> Sound:
    """Wind on the microphone: a rumble that swells, buffets and dies."""
    seconds = log_uniform(random, 0.4, 5)
    curve = band_pass(log_uniform(random, 10, 80), log_uniform(random, 50, 500), random.uniform(1, 3))
    rumble = filtered(Sound(white_noise(random, to_samples(seconds))), curve)
    rumble = wavering(random, rumble, random.uniform(1, 7), log_uniform(random, 0.05, 0.6))
    return faded(rumble, random.uniform(0.15, 0.5) * seconds, random.uniform(0.1, 0.5) * seconds)


def air_brake(random: Generator) -> Sound:
    """A hiss that starts at once, and is cut off or dies away."""
    seconds = log_uniform(random, 0.2, 2.5)
    curve = band_pass(log_uniform(random, 1000, 5000), log_uniform(random, 4000, 16000), 2)
    hiss = filtered(Sound(white_noise(random, to_samples(seconds))), curve).samples
    decay = np.exp(np.linspace(0, -random.uniform(0, 4), len(hiss), dtype=np.float32))
    return faded(Sound(hiss * decay), log_uniform(random, 0.003, 0.1), log_uniform(random, 0.02, 0.5))


def buffeting(random: Generator) -> Sound:
    """Stronger wind, or a loose mount: a rumble that overloads the microphone in bursts."""
    rumble = wavering(random, gust(random), random.uniform(2, 6), log_uniform(random, 0.02, 0.15))
    return Sound(clipped(random, rumble.samples))


def thump(random: Generator) -> Sound:
    """A wheel in a pothole, or a knock on the pole: dull and short."""
    seconds = log_uniform(random, 0.08, 0.4)
    curve = band_pass(log_uniform(random, 20, 100), log_uniform(random, 80, 400), random.uniform(1.2, 3))
    knock = filtered(Sound(white_noise(random, to_samples(seconds))), curve).samples
    sound = Sound(knock * np.exp(np.linspace(0, -5, len(knock), dtype=np.float32)))
    return sound.plus(sound, to_samples(random.uniform(0.1, 0.4))) if random.random() < 0.4 else sound


def horn(random: Generator) -> Sound:
    """One or two steady notes, from a lorry's horn to a reversing beeper, held or pulsed."""
    time = np.arange(to_samples(log_uniform(random, 0.15, 3))) / SAMPLE_RATE
    pitch_hz = np.full(len(time), log_uniform(random, 180, 3000))
    samples = _tone(random, pitch_hz)
    if random.random() < 0.5:
        samples += _tone(random, pitch_hz * random.uniform(1.15, 1.35))
    if random.random() < 0.4:
        samples *= time * random.uniform(1, 6) % 1 < random.uniform(0.4, 0.8)
    return faded(Sound(samples), 0.01, 0.03)


def siren(random: Generator) -> Sound:
    """A wail, a yelp, two alternating notes or a car alarm."""
    time = np.arange(to_samples(log_uniform(random, 0.8, 4))) / SAMPLE_RATE
    phase = (time * log_uniform(random, 0.1, 6) + random.random()) % 1
    sweep = (np.sin(np.pi * phase), 1 - np.abs(2 * phase - 1), phase, phase > 0.5)[random.integers(4)]
    pitch_hz = log_uniform(random, 400, 1200) * (1 + random.uniform(0.2, 1.3) * sweep)
    return faded(Sound(_tone(random, pitch_hz)), log_uniform(random, 0.005, 0.5), 0.05)


def _tone(random: Generator, pitch_hz: np.ndarray) -> Samples:
    harmonics = np.arange(1, min(int(7500 / pitch_hz.max()), 24) + 1)
    weights = np.exp(random.normal(0, 1, len(harmonics))) / harmonics ** random.uniform(0, 2.5)
    cycle = np.fft.irfft(np.r_[0, weights], 2048, norm="forward").astype(np.float32)
    tone: Samples = cycle[np.cumsum(pitch_hz * (len(cycle) / SAMPLE_RATE)).astype(int) % len(cycle)]
    return tone


def clicks(random: Generator) -> Sound:
    """Electrical ticks and the splices that lost packets leave."""
    samples = np.zeros(to_samples(log_uniform(random, 0.1, 2)), np.float32)
    for start in random.integers(0, len(samples) - 64, random.integers(1, 6)):
        width = random.integers(1, 64)
        samples[start : start + width] = random.uniform(-1, 1) * np.linspace(1, 0, width)
    return Sound(samples)


NUISANCES = (gust, buffeting, thump, air_brake, horn, siren, siren, clicks)
