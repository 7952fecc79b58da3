"""Mel filter banks."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from roadear.audio.timebase import SAMPLE_RATE


def mel_filters(bins: int, bands: int, low_hz: float, high_hz: float) -> Tensor:
    """Bins x bands: unnormalised triangles on the HTK scale."""
    return _triangles(bins, np.geomspace(700 + low_hz, 700 + high_hz, bands + 2) - 700)


def slaney_filters(bins: int, bands: int) -> Tensor:
    """Bins x bands: triangles of unit area up to 8 kHz, on a scale that is linear below 1 kHz."""
    log_step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / log_step, bands + 2)
    edges = 1000 * np.where(mels < 15, mels / 15, np.exp(log_step * (mels - 15)))
    return _triangles(bins, edges) * torch.tensor(2 / (edges[2:] - edges[:-2]), dtype=torch.float32)


def _triangles(bins: int, edges_hz: NDArray[np.float64]) -> Tensor:
    hz = np.linspace(0, SAMPLE_RATE / 2, bins)
    triangles = [np.interp(hz, edges_hz[band : band + 3], [0, 1, 0]) for band in range(len(edges_hz) - 2)]
    return torch.tensor(np.stack(triangles, axis=1), dtype=torch.float32)
