"""The short-time power spectrum: the student's input in training and in use.

Mel bands and level normalisation come after it, inside the model file.
"""

import numpy as np
from numpy.typing import NDArray

from roadear.audio.timebase import Samples

WINDOW = 512
HOP = 256
BINS = WINDOW // 2 + 1
OVERLAP = WINDOW - HOP

# A model that takes windows is given the samples themselves, and holds all of its features.
CLIP_SAMPLES = 160_000
CLIP_STEP_SAMPLES = 1024
CLIP_STEPS = CLIP_SAMPLES // CLIP_STEP_SAMPLES

# A periodic Hann window confines a DC offset to bins 0 and 1, which no mel band reads.
_HANN = np.hanning(WINDOW + 1)[:-1].astype(np.float32)


def lead_in(samples: Samples) -> Samples:
    """What the first window sees before the start. Zeros would turn a DC offset into a click."""
    return np.full(OVERLAP, samples[0], np.float32)


def power_spectrum(samples: Samples) -> NDArray[np.float32]:
    """Frames x bins. `samples` starts with the `OVERLAP` samples before the first hop."""
    frames = np.lib.stride_tricks.sliding_window_view(samples, WINDOW)[::HOP] * _HANN
    # With the default norm, NumPy transforms float32 in double precision, six times as slowly.
    parts = np.fft.rfft(frames, norm="forward").view(np.float32)
    np.square(parts, out=parts)
    return parts[:, 0::2] + parts[:, 1::2]
