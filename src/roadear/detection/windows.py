"""Scores for a recording of any length, from a model that takes 10 s at a time."""

import numpy as np

from roadear.audio.timebase import Samples
from roadear.detection.features import CLIP_SAMPLES, CLIP_STEP_SAMPLES, CLIP_STEPS
from roadear.detection.model import Array, Model
from roadear.detection.smoothing import Smoother

_HOP_STEPS = CLIP_STEPS // 2
"""Windows start on whole steps. Half of 10 s is not a whole number of them, and would drift."""
_HOP_SAMPLES = _HOP_STEPS * CLIP_STEP_SAMPLES

_FADE_IN = ((np.arange(_HOP_STEPS, dtype=np.float32) + 0.5) / _HOP_STEPS)[:, None]
"""A window counts least at its ends, where it hears least, so the average has no seams."""


class WindowScorer:
    """Averages windows that overlap by half. A row is final 5 to 11 s after its sound."""

    def __init__(self, model: Model, filtered: bool) -> None:
        self.samples_heard = 0
        self._model = model
        self._windows = 0
        # The newest whole window and what has followed it; before the first, all that was heard.
        self._audio = np.empty(CLIP_SAMPLES + _HOP_SAMPLES, np.float32)
        self._filled = 0
        classes = len(model.description.labels)
        self._overlap = np.empty((0, classes), np.float32)
        self._smoother = Smoother(classes, filtered)
        self._no_rows = np.empty((0, classes + 1), np.float32)

    def push(self, samples: Samples) -> Array:
        self.samples_heard += len(samples)
        rows = [self._no_rows]
        while len(samples):
            due = len(self._audio) if self._windows else CLIP_SAMPLES
            taken, samples = np.split(samples, [due - self._filled])
            self._audio[self._filled : self._filled + len(taken)] = taken
            self._filled += len(taken)
            if self._filled == due:
                self._audio[:CLIP_SAMPLES] = self._audio[due - CLIP_SAMPLES : due]
                self._filled = CLIP_SAMPLES
                self._windows += 1
                scores = self._blend(self._model.run_window(self._audio[:CLIP_SAMPLES]))
                self._overlap = scores[_HOP_STEPS:]
                rows.append(self._smoother.push(scores[:_HOP_STEPS]))
        return np.concatenate(rows)

    def finish(self) -> Array:
        """The last window ends with the recording, and reaches back as far as it must to be full."""
        if not self.samples_heard:
            return self._no_rows
        given = _HOP_STEPS if self._windows else 0  # Rows already returned, of the audio that is held.
        scores = self._overlap
        if self._filled != CLIP_SAMPLES:
            first = max(_steps(self._filled - CLIP_SAMPLES), 0)
            audio = self._audio[first * CLIP_STEP_SAMPLES : self._filled]
            # Features are scaled to each window's range, which silence would stretch and a mirror keeps.
            window = np.pad(audio, (0, CLIP_SAMPLES - len(audio)), mode="reflect")
            scores = self._blend(self._model.run_window(window)[given - first :])
        # A window is a quarter of a step longer than its rows, so the last row may have to serve twice.
        scores = scores.take(np.arange(_steps(self._filled) - given), axis=0, mode="clip")
        return self._smoother.finish(scores)

    def _blend(self, scores: Array) -> Array:
        """Fade from the previous window's second half into the first rows of `scores`."""
        if not len(self._overlap):
            return scores
        shared = self._overlap + _FADE_IN * (scores[:_HOP_STEPS] - self._overlap)
        return np.concatenate([shared, scores[_HOP_STEPS:]])


def _steps(samples: int) -> int:
    return -(-samples // CLIP_STEP_SAMPLES)
