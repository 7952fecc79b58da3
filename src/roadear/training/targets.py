"""Events as training targets, on the grid of 64 ms steps that every network here predicts on."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from roadear.audio.timebase import to_seconds
from roadear.detection.features import CLIP_STEP_SAMPLES
from roadear.events import Event

STEP = CLIP_STEP_SAMPLES


def step_targets(
    clips: Sequence[Sequence[Event]], labels: Sequence[str], count: int
) -> tuple[Tensor, Tensor]:
    """The share of each step that each class sounds for, and 1 at the steps where an event starts."""
    steps = np.arange(count)
    classes = np.zeros((len(clips), count, len(labels)), np.float32)
    starts = np.zeros(classes.shape[:2], np.float32)
    for index, events in enumerate(clips):
        for event in events:
            onset, offset = event.onset / to_seconds(STEP), event.offset / to_seconds(STEP)
            cover = np.clip(np.minimum(steps + 1, offset) - np.maximum(steps, onset), 0, 1)
            classes[index] *= 1 - cover[:, None]  # One event at a time: the newer takes over.
            classes[index, :, labels.index(event.label)] += cover
            starts[index] = np.maximum(starts[index], np.clip(1.5 - np.abs(steps - onset), 0, 1))
    return torch.from_numpy(classes), torch.from_numpy(starts)
