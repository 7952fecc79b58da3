"""A street scene made of noise and sine waves alone, to try the detector where no recording is at hand."""

import numpy as np
from numpy.random import Generator

from roadear.audio.timebase import SAMPLE_RATE, Samples, to_samples
from roadear.events import Event
from roadear.synthesis.effects import band_pass, faded, filtered, stretched, wavering, white_noise
from roadear.synthesis.nuisances import air_brake, horn
from roadear.synthesis.sounds import Sound, amplitude, audible_span, rms


def street_scene(seed: int = 0) -> Sound:
    """30 s of traffic with a horn, a skid into a crash, an air brake, breaking glass and gunfire."""
    random = np.random.default_rng(seed)
    scene = traffic(random, 30)
    for onset_s, level_db, sound in (
        (3.0, 8, horn(random)),
        (8.0, 12, skid(random)),
        (9.5, 16, crash(random)),
        (15.0, 6, air_brake(random)),
        (20.0, 12, glass(random)),
        (26.0, 18, gunshot(random)),
    ):
        scene = scene.plus(sound.scaled(amplitude(level_db) / rms(sound.samples)), to_samples(onset_s))
    return scene.scaled(0.8 / float(np.abs(scene.samples).max()))


def traffic(random: Generator, seconds: float) -> Sound:
    """Engines and tyres coming and going, at a level of 1."""
    engines = wavering(random, Sound(_noise(random, seconds, 40, 200, 1)), 2, 2.5)
    tyres = wavering(random, Sound(_noise(random, seconds, 400, 1100, 1.5)), 3, 2)
    sound = engines.plus(tyres.scaled(0.7), 0)
    return sound.scaled(1 / rms(sound.samples))


def skid(random: Generator) -> Sound:
    """Rubber sticking and slipping: rough tones that sag as the car slows."""
    length = to_samples(1.5)
    squeal = 0.15 * _noise(random, 1.5, 500, 3000, 1)
    for pitch_hz in (880, 950, 1040):
        wobble = stretched(random.normal(0, 0.03, 300), length) + stretched(
            random.normal(0, 0.02, 12), length
        )
        phase = np.cumsum(pitch_hz * (np.linspace(1.05, 0.95, length) + wobble)) * (2 * np.pi / SAMPLE_RATE)
        squeal += np.sin(phase) + 0.3 * np.sin(2 * phase) + 0.1 * np.sin(3 * phase)
    return _labelled("tire_skid", faded(wavering(random, Sound(squeal), 2, 0.05), 0.05, 0.02).samples)


def crash(random: Generator) -> Sound:
    """A thud, panels buckling, and debris."""
    sound = Sound(_decaying(_noise(random, 1.8, 60, 900, 1), 0.35))
    for onset_s in (0, *random.uniform(0.05, 1.0, 14)):
        panel = _noise(random, 0.5, 200, random.uniform(1500, 5000), 1) + _ring(random, 0.5, 200, 3500, 25)
        sound = sound.plus(Sound(_decaying(panel, 0.07)).scaled(np.exp(-1.5 * onset_s)), to_samples(onset_s))
    return _labelled("car_crash", sound.plus(glass(random).scaled(0.25), to_samples(0.15)).samples)


def glass(random: Generator) -> Sound:
    """A crack, then shards ringing as they fall."""
    sound = Sound(_decaying(1.5 * _noise(random, 1.2, 2000, 8000, 1), 0.1))
    for onset_s in random.exponential(0.25, 50).clip(max=0.9):
        shard = _decaying(_ring(random, 0.3, 2500, 7600, 5), random.uniform(0.01, 0.06))
        sound = sound.plus(Sound(shard).scaled(np.exp(-1.5 * onset_s)), to_samples(onset_s))
    return _labelled("glass_break", sound.samples)


def gunshot(random: Generator) -> Sound:
    """A burst of five shots, each a muzzle blast and the street's echo."""
    blast = _decaying(_noise(random, 1, 150, 1800, 1), 0.03)
    burst = shot = Sound(blast + 0.25 * _decaying(_noise(random, 1, 120, 900, 1), 0.17))
    for number in range(1, 5):
        burst = burst.plus(shot, to_samples(0.11 * number))
    return _labelled("gunshot", burst.samples)


def explosion(random: Generator) -> Sound:
    """A blast, and a rumble that outlasts it."""
    blast = _decaying(_noise(random, 4, 40, random.uniform(150, 700), 1), random.uniform(0.2, 0.8))
    rumble = _decaying(_noise(random, 4, 30, random.uniform(60, 150), 2), random.uniform(0.5, 1.3))
    return _labelled("explosion", wavering(random, Sound(blast + rumble), 2, 0.06).samples)


def scream(random: Generator) -> Sound:
    """A high, strained voice on an open vowel, whose pitch rises and sinks."""
    length = to_samples(random.uniform(0.8, 2))
    pitch_hz = random.uniform(500, 1300)
    contour = stretched(np.array([0.75, 1, 1.03, 1, 0.97, 0.93, 0.75]), length)
    jitter = stretched(random.normal(0, 0.015, 200), length)
    phase = np.cumsum(pitch_hz * (contour + jitter)) * (2 * np.pi / SAMPLE_RATE)
    voice = white_noise(random, length)
    for harmonic in range(1, int(7000 / pitch_hz)):
        voice += np.sin(harmonic * phase) * random.uniform(0.4, 1)
    vowel = filtered(Sound(voice), band_pass(900, 2800, 3))
    return _labelled("scream", faded(vowel, 0.08, 0.2).samples)


def _noise(random: Generator, seconds: float, low_hz: float, high_hz: float, order: float) -> Samples:
    white = Sound(white_noise(random, to_samples(seconds)))
    samples = filtered(white, band_pass(low_hz, high_hz, order)).samples
    return samples / np.float32(rms(samples))


def _ring(random: Generator, seconds: float, low_hz: float, high_hz: float, modes: int) -> Samples:
    time = np.arange(to_samples(seconds)) / SAMPLE_RATE
    tones = np.sin(2 * np.pi * random.uniform(low_hz, high_hz, (modes, 1)) * time)
    ringing: Samples = (tones.sum(axis=0) * np.sqrt(2 / modes)).astype(np.float32)
    return ringing


def _decaying(samples: Samples, time_constant_s: float) -> Samples:
    return samples * np.exp(np.arange(len(samples), dtype=np.float32) / -to_samples(time_constant_s))


def _labelled(label: str, samples: Samples) -> Sound:
    return Sound(samples, (Event(label, 0.0, audible_span(samples)[1]),))
