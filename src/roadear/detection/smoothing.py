"""A window model's class scores made ready for the decoder: median filtered, and with a start score."""

import numpy as np

from roadear.detection.median import MEDIAN_FRAMES, running_median
from roadear.detection.model import Array

_SWING_STEPS = 8


class Smoother:
    """Steps x classes to steps x [classes, start], holding rows back until their neighbours are known."""

    def __init__(self, classes: int, filtered: bool) -> None:
        self._filtered = filtered
        self._reach = MEDIAN_FRAMES // 2 + _SWING_STEPS
        self._held = np.empty((0, classes), np.float32)
        self._given = 0  # How many of the held rows were returned, and are only context now.

    def push(self, scores: Array) -> Array:
        rows = self.finish(scores)[: -self._reach]
        done = self._given + len(rows)
        self._given = min(done, self._reach)
        self._held = self._held[done - self._given :]
        return rows

    def finish(self, scores: Array) -> Array:
        self._held = np.concatenate([self._held, scores])
        scores = _filter(self._held) if self._filtered else self._held
        return np.column_stack([scores, _starts(scores)])[self._given :]


def _filter(scores: Array) -> Array:
    """The running median, summing to at most 1: the decoder reads the sum as the chance of any event."""
    median = running_median(scores, MEDIAN_FRAMES)
    median /= median.sum(axis=1, keepdims=True).clip(min=1)
    return median


def _starts(scores: Array) -> Array:
    """How decisively the lead has just passed to each step's best class: 1 for a clean change.

    Two classes that waver around each other score near 0, and so stay one event.
    """
    around = _neighbours(scores, _SWING_STEPS)
    before, after = around[..., :_SWING_STEPS].mean(axis=2), around[..., _SWING_STEPS:].mean(axis=2)
    rise, steps = after - before, np.arange(len(scores))
    swing: Array = (rise[steps, scores.argmax(axis=1)] - rise[steps, before.argmax(axis=1)]) / 2
    return swing.clip(min=0)


def _neighbours(scores: Array, reach: int) -> Array:
    """Steps x classes x the steps from `reach` before to `reach` after, mirrored at the ends."""
    padded = np.pad(scores, ((reach, reach), (0, 0)), mode="symmetric")
    return np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, axis=0)
