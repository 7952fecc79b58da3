"""Mel filter banks."""

import numpy as np
import torch
from torch import Tensor

from roadear.audio.timebase import SAMPLE_RATE


def mel_filters(bins: int, bands: int, low_hz: float, high_hz: float) -> Tensor:
    """Bins x bands: unnormalised triangles on the HTK scale."""
    edges = np.geomspace(700 + low_hz, 700 + high_hz, bands + 2) - 700
    hz = np.linspace(0, SAMPLE_RATE / 2, bins)
    triangles = [np.interp(hz, edges[band : band + 3], [0, 1, 0]) for band in range(bands)]
    return torch.tensor(np.stack(triangles, axis=1), dtype=torch.float32)
