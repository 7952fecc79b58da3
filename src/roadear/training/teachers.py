"""Finished models, whose scores label audio for the student."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from roadear.audio.timebase import Samples
from roadear.detection.features import CLIP_STEP_SAMPLES
from roadear.detection.model import Array, Model
from roadear.detection.scoring import score_all
from roadear.errors import ModelError
from roadear.synthesis.sounds import amplitude

_PEAK_DB = -8
"""A model that takes windows hears the level, and was trained on peaks from -20 to 0 dB."""

_model = cache(Model)  # A loaded model cannot be pickled, so each worker loads its own.


class Teachers:
    """Models of either kind, averaged. Each must know every class of the student."""

    def __init__(self, paths: Sequence[Path], labels: Sequence[str]) -> None:
        self._columns: dict[Path, list[int]] = {}
        for path in paths:
            about = _model(path).description
            if missing := sorted(set(labels) - set(about.labels)):
                raise ModelError(f"{path}: cannot teach {missing[0]}; it knows {', '.join(about.labels)}")
            if about.step_samples != CLIP_STEP_SAMPLES:
                raise ModelError(f"{path}: cannot teach, as its steps are not the student's")
            self._columns[path] = [about.labels.index(label) for label in labels]

    def scores(self, samples: Samples) -> Array:
        """Steps x classes, summing to at most 1."""
        samples = samples * np.float32(amplitude(_PEAK_DB) / max(np.abs(samples).max(), 1e-9))
        each = [score_all(_model(p), samples, filtered=False)[:, own] for p, own in self._columns.items()]
        mean: Array = np.mean([rows / rows.sum(axis=1, keepdims=True).clip(min=1) for rows in each], axis=0)
        return mean
