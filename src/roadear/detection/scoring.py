"""Samples in blocks of any size, to scores on a fixed grid of steps."""

import numpy as np

from roadear.audio.timebase import Samples
from roadear.detection.features import OVERLAP, lead_in, power_spectrum
from roadear.detection.model import Array, Model
from roadear.detection.windows import WindowScorer

_STEPS_PER_RUN = 192
"""Bounds memory, and keeps the activations in the processor's cache."""


class Scorer:
    """Row n of all that it returns describes step n of the audio, however that was cut into blocks."""

    def __init__(self, model: Model) -> None:
        self.samples_heard = 0
        self._model = model
        self._step = model.description.step_samples
        self._state = model.initial_state()
        self._pending = np.empty(0, np.float32)
        self._rows_before_start = model.description.delay_steps
        self._no_rows = np.empty((0, len(model.description.labels) + 1), np.float32)

    def push(self, samples: Samples) -> Array:
        if not len(samples):
            return self._no_rows
        if not self.samples_heard:
            self._pending = lead_in(samples)
        self.samples_heard += len(samples)
        return self._score(samples)

    def finish(self) -> Array:
        """The rows still held back by the look-ahead. Holding the last sample is silence without a click."""
        if not self.samples_heard:
            return self._no_rows
        padding = -self.samples_heard % self._step + self._model.description.delay_steps * self._step
        return self._score(np.full(padding, self._pending[-1]))

    def _score(self, samples: Samples) -> Array:
        rows = [self._no_rows]
        run = _STEPS_PER_RUN * self._step
        for start in range(0, len(samples), run):
            audio = np.concatenate([self._pending, samples[start : start + run]])
            used = (len(audio) - OVERLAP) // self._step * self._step
            self._pending = audio[used:]
            if used:
                power = power_spectrum(audio[: OVERLAP + used])
                scores, self._state = self._model.run(power[None], self._state)
                rows.append(scores[0, self._rows_before_start :])
                self._rows_before_start -= scores.shape[1] - len(rows[-1])
        return np.concatenate(rows)


def open_scorer(model: Model, *, filtered: bool = True) -> Scorer | WindowScorer:
    """The scorer for either kind of model. Its rows are [a score for each label, start].

    Without `filtered`, a model that takes windows gives its scores as they are, and not as the decoder
    needs them. One that streams has no filter.
    """
    return WindowScorer(model, filtered) if model.description.kind == "windows" else Scorer(model)


def score_all(model: Model, samples: Samples, *, filtered: bool = True) -> Array:
    """The rows of a whole recording. A last, partial step has one too."""
    scorer = open_scorer(model, filtered=filtered)
    return np.concatenate([scorer.push(samples), scorer.finish()])
