"""Samples in blocks of any size, to scores on a fixed grid of steps."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from roadear.audio.timebase import Samples
from roadear.detection.features import HOP, OVERLAP, lead_in, power_spectrum
from roadear.detection.model import Array, Model
from roadear.detection.windows import WindowScorer

_STEPS_PER_RUN = 192
"""Bounds memory, and keeps the activations in the processor's cache."""
_STREAMS_PER_RUN = 16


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
        self._hear(samples)
        return self._score(samples)

    def finish(self) -> Array:
        """The rows still held back by the look-ahead. Holding the last sample is silence without a click."""
        if not self.samples_heard:
            return self._no_rows
        padding = -self.samples_heard % self._step + self._model.description.delay_steps * self._step
        return self._score(np.full(padding, self._pending[-1]))

    @staticmethod
    def push_together(scorers: Sequence["Scorer"], blocks: Sequence[Samples]) -> list[Array]:
        """As `push` on each, for short blocks. Those of one model and length share a run of the network."""
        rows = [scorer._no_rows for scorer in scorers]
        alike: defaultdict[tuple[Model, int], list[tuple[int, Samples]]] = defaultdict(list)
        for index, (scorer, block) in enumerate(zip(scorers, blocks, strict=True)):
            scorer._hear(block)
            if len(audio := scorer._whole_steps(block)) > OVERLAP:
                alike[scorer._model, len(audio)].append((index, audio))
        for (model, length), members in alike.items():
            for start in range(0, len(members), _STREAMS_PER_RUN):
                indices, audios = zip(*members[start : start + _STREAMS_PER_RUN], strict=True)
                # One transform serves all. The frame that straddles two streams is left out.
                power = power_spectrum(np.concatenate([*audios, audios[0][:OVERLAP]]))
                power = np.ascontiguousarray(power.reshape(len(audios), length // HOP, -1)[:, :-1])
                scores, states = model.run(power, np.concatenate([scorers[i]._state for i in indices]))
                for place, index in enumerate(indices):
                    rows[index] = scorers[index]._advance(scores[place], states[place, None].copy())
        return rows

    def _hear(self, samples: Samples) -> None:
        if len(samples) and not self.samples_heard:
            self._pending = lead_in(samples)
        self.samples_heard += len(samples)

    def _score(self, samples: Samples) -> Array:
        rows = [self._no_rows]
        run = _STEPS_PER_RUN * self._step
        for start in range(0, len(samples), run):
            if len(audio := self._whole_steps(samples[start : start + run])) > OVERLAP:
                scores, state = self._model.run(power_spectrum(audio)[None], self._state)
                rows.append(self._advance(scores[0], state))
        return np.concatenate(rows)

    def _whole_steps(self, samples: Samples) -> Samples:
        """The steps that `samples` complete, after the overlap before them. The rest waits."""
        audio = np.concatenate([self._pending, samples])
        used = max(len(audio) - OVERLAP, 0) // self._step * self._step
        self._pending = audio[used:]
        return audio[: OVERLAP + used]

    def _advance(self, scores: Array, state: Array) -> Array:
        self._state = state
        rows = scores[self._rows_before_start :]
        self._rows_before_start -= len(scores) - len(rows)
        return rows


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
