import numpy as np
import pytest

from roadear.audio import Recording


@pytest.fixture(scope="session")
def street():
    """Makes seeded noise that is mostly low tones, like traffic, with a loud burst at each given time."""

    def make(seconds, bursts=(), seed=0):
        count = round(seconds * 16_000)
        hertz = np.fft.rfftfreq(count, 1 / 16_000)
        shape = ((hertz > 60) & (hertz < 3000)) / (1 + hertz / 400)
        audio = np.fft.irfft(np.fft.rfft(np.random.default_rng(seed).normal(size=count)) * shape, count)
        audio *= 0.01 / audio.std()
        for onset_s in bursts:
            audio[round(onset_s * 16_000) :][:3200] *= 15
        return audio.astype(np.float32)

    return make


@pytest.fixture(scope="session")
def onsets():
    """Finds the times of the bursts that `street` made."""

    def find(samples):
        loud = np.flatnonzero(np.abs(samples - np.median(samples)) > 0.1)
        return list(loud[np.diff(loud, prepend=-np.inf) > 3200] / 16_000)

    return find


@pytest.fixture(scope="session")
def read():
    """Reads a source, and returns its samples and warnings."""

    def read(source):
        with Recording(source) as recording:
            blocks = list(recording.blocks())
        assert all(block.dtype == np.float32 and 0 < len(block) <= 31 * 16_000 for block in blocks)
        return np.concatenate(blocks), recording.warnings

    return read
