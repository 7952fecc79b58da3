"""Telling a working microphone from one that is muted, dead or stuck in a loop."""

import numpy as np

from roadear.detection.features import power_spectrum
from roadear.monitoring.cameras.clips import Pcm

WINDOW_SAMPLES = 32_768
_PATTERN_SAMPLES = 4096
_SHORTEST_LAG = 256
_DITHER = 2
_TELEPHONE_BINS = slice(4, 108)
_LOOP_CHANGE = 0.1
"""Fresh noise gives 2, and a loop that has passed through a codec gives a few hundredths."""


def fault_in(pcm: Pcm) -> str:
    """What is wrong with the last WINDOW_SAMPLES, or nothing."""
    if is_silent(pcm):
        return "sends only silence; the microphone is muted or dead"
    if _repeats(pcm):
        return "sends one block of audio over and over; restart the camera"
    return ""


def is_silent(pcm: Pcm) -> bool:
    return int(pcm.max()) - int(pcm.min()) <= _DITHER


def _repeats(pcm: Pcm) -> bool:
    """Whether the end has been heard before at most frequencies. A hum or a horn repeats at only a few."""
    slopes = np.diff(pcm.astype(np.float32))
    pattern = slopes[-_PATTERN_SAMPLES:]
    if not pattern.any():
        return False
    places = len(slopes) - _PATTERN_SAMPLES - _SHORTEST_LAG
    whole, part = (np.fft.rfft(audio, WINDOW_SAMPLES, norm="forward") for audio in (slopes, pattern))
    match = np.fft.irfft(whole * part.conj())[:places]
    energy = np.concatenate([[0], np.cumsum(np.square(slopes), dtype=np.float64)])
    at = int((match / np.sqrt(energy[_PATTERN_SAMPLES:][:places] - energy[:places] + 1)).argmax())
    change, power = (
        power_spectrum(audio)[:, _TELEPHONE_BINS].sum(axis=0)
        for audio in (pattern - slopes[at : at + _PATTERN_SAMPLES], pattern)
    )
    return bool(np.mean(change <= _LOOP_CHANGE * power) > 0.5)
