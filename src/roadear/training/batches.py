"""Training batches for the student. Batch n depends on the seed and n alone, so a run can resume."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from roadear.audio.timebase import to_seconds
from roadear.detection.features import HOP, lead_in, power_spectrum
from roadear.synthesis.bank import Bank
from roadear.synthesis.scenes import draw_scene
from roadear.synthesis.sounds import Sound
from roadear.training.student import FRAMES_PER_STEP

STEP = HOP * FRAMES_PER_STEP
SCENE_STEPS = 128


class Batch(NamedTuple):
    power: Tensor  # batch x frames x bins
    classes: Tensor  # batch x steps x classes: the share of each step that each class sounds for
    starts: Tensor  # batch x steps: 1 where an event starts


def to_batch(scenes: Sequence[Sound], labels: Sequence[str]) -> Batch:
    """The scenes must be equally long, in whole steps."""
    steps = np.arange(len(scenes[0].samples) // STEP)
    classes = np.zeros((len(scenes), len(steps), len(labels)), np.float32)
    starts = np.zeros(classes.shape[:2], np.float32)
    for index, scene in enumerate(scenes):
        for event in scene.events:
            onset, offset = event.onset / to_seconds(STEP), event.offset / to_seconds(STEP)
            cover = np.clip(np.minimum(steps + 1, offset) - np.maximum(steps, onset), 0, 1)
            classes[index] *= 1 - cover[:, None]  # One event at a time: the newer takes over.
            classes[index, :, labels.index(event.label)] += cover
            starts[index] = np.maximum(starts[index], np.clip(1.5 - np.abs(steps - onset), 0, 1))
    power = np.stack([power_spectrum(np.r_[lead_in(s.samples), s.samples]) for s in scenes])
    return Batch(*map(torch.from_numpy, (power, classes, starts)))


class FreshBatches(Dataset[Batch]):
    def __init__(self, bank: Bank, labels: Sequence[str], size: int, seed: int) -> None:
        self.bank, self.labels, self.size, self.seed = bank, labels, size, seed

    def __getitem__(self, index: int) -> Batch:
        random = np.random.default_rng([self.seed, index])
        scenes = [draw_scene(self.bank, random, SCENE_STEPS * STEP) for _ in range(self.size)]
        return to_batch(scenes, self.labels)
