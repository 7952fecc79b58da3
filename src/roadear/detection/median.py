"""The method's median filter."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

MEDIAN_FRAMES = 7


def running_median(values: NDArray[np.float32], length: int) -> NDArray[np.float32]:
    """Down each column of frames x classes. The ends are mirrored, as in the DCASE baselines."""
    if length < 1:
        raise ValueError(f"a median filter is at least 1 frame long, not {length}")
    padded = np.pad(values, ((length // 2, (length - 1) // 2), (0, 0)), "symmetric")
    windows = sliding_window_view(padded, length, axis=0)
    return np.sort(windows)[..., length // 2].copy()  # A view would keep every window in memory.
