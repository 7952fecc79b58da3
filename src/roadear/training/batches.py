"""Training batches for the student. Batch n depends on the seed and n alone, so a run can resume."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from roadear.detection.features import lead_in, power_spectrum
from roadear.synthesis.bank import Bank
from roadear.synthesis.scenes import draw_scene
from roadear.synthesis.sounds import Sound
from roadear.training.targets import STEP, step_targets

SCENE_STEPS = 128


class Batch(NamedTuple):
    power: Tensor  # batch x frames x bins
    classes: Tensor  # batch x steps x classes: the share of each step that each class sounds for
    starts: Tensor  # batch x steps: 1 where an event starts


def to_batch(scenes: Sequence[Sound], labels: Sequence[str]) -> Batch:
    """The scenes must be equally long, in whole steps."""
    classes, starts = step_targets([s.events for s in scenes], labels, len(scenes[0].samples) // STEP)
    power = np.stack([power_spectrum(np.r_[lead_in(s.samples), s.samples]) for s in scenes])
    return Batch(torch.from_numpy(power), classes, starts)


class FreshBatches(Dataset[Batch]):
    def __init__(self, bank: Bank, labels: Sequence[str], size: int, seed: int) -> None:
        self.bank, self.labels, self.size, self.seed = bank, labels, size, seed

    def __getitem__(self, index: int) -> Batch:
        random = np.random.default_rng([self.seed, index])
        scenes = [draw_scene(self.bank, random, SCENE_STEPS * STEP) for _ in range(self.size)]
        return to_batch(scenes, self.labels)
