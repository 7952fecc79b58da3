"""A model's frame scores for a recording."""

from collections.abc import Callable

import numpy as np

from roadear.audio import Recording, to_seconds
from roadear.detection.model import Model
from roadear.detection.scoring import open_scorer
from roadear.errors import AudioError
from roadear.evaluation.frame_scores import FrameScores


def score_recording(
    model: Model, recording: Recording, on_progress: Callable[[float], object] = lambda share: None
) -> FrameScores:
    """Before any median filter. `on_progress` gets the share read so far, where the length is known."""
    scorer = open_scorer(model, filtered=False)
    rows = []
    for block in recording.blocks():
        rows.append(scorer.push(block))
        if recording.duration_s:
            on_progress(recording.progress(scorer.samples_heard))
    rows.append(scorer.finish())
    labels, step_s = model.description.labels, to_seconds(model.description.step_samples)
    try:
        return FrameScores(labels, np.concatenate(rows)[:, :-1], step_s, to_seconds(scorer.samples_heard))
    except ValueError as error:
        raise AudioError(f"{recording.name}: cannot be scored: {error}") from None
