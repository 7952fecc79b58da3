"""Generated sounds that a roadside microphone hears every day, and that must raise no alarm."""

import numpy as np
from numpy.random import Generator

from roadear.audio.timebase import SAMPLE_RATE, to_samples
from roadear.synthesis.effects import band_pass, faded, filtered, log_uniform, wavering, white_noise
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


def horn(random: Generator) -> Sound:
    """One or two steady notes, from a lorry's horn to a reversing beeper, held or pulsed."""
    time = np.arange(to_samples(log_uniform(random, 0.15, 3))) / SAMPLE_RATE
    pitch_hz = log_uniform(random, 180, 3000)
    cycle = np.arange(512) * (2 * np.pi / 512)
    samples = np.zeros(len(time), np.float32)
    for hz in (pitch_hz, pitch_hz * random.uniform(1.15, 1.35))[: random.integers(1, 3)]:
        harmonics = np.arange(1, min(int(7500 / hz), 24) + 1)
        weights = np.exp(random.normal(0, 1, len(harmonics))) / harmonics ** random.uniform(0, 2)
        table = (weights[:, None] * np.sin(harmonics[:, None] * cycle)).sum(axis=0)
        samples += table[(time * (hz * 512)).astype(int) % 512]
    if random.random() < 0.4:
        samples *= time * random.uniform(1, 6) % 1 < random.uniform(0.4, 0.8)
    return faded(Sound(samples), 0.01, 0.03)


def clicks(random: Generator) -> Sound:
    """Electrical ticks and the splices that lost packets leave."""
    samples = np.zeros(to_samples(log_uniform(random, 0.1, 2)), np.float32)
    for start in random.integers(0, len(samples) - 64, random.integers(1, 6)):
        width = random.integers(1, 64)
        samples[start : start + width] = random.uniform(-1, 1) * np.linspace(1, 0, width)
    return Sound(samples)


NUISANCES = (gust, gust, air_brake, air_brake, horn, horn, clicks)
