"""Training batches for the student. Batch n depends on the seed and n alone, so a run can resume."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.utils.data import Dataset

from roadear.audio.timebase import Samples
from roadear.detection.features import lead_in, power_spectrum
from roadear.synthesis.bank import Bank, Pool
from roadear.synthesis.scenes import draw_scene, vary_recording
from roadear.synthesis.sounds import Sound
from roadear.training.student import mel_bands
from roadear.training.targets import STEP, step_targets
from roadear.training.teachers import Teachers

SCENE_STEPS = 128

_WEAK_SHARE = 0.05
_UNLABELLED_SHARE = 0.1
_TEACHER_WEIGHT = 0.7
"""In a mixture that the teachers label, the rest of the target is its true label."""


class Batch(NamedTuple):
    mel: Tensor  # batch x frames x bands
    classes: Tensor  # batch x steps x classes: the share of each step that each class sounds for
    starts: Tensor  # batch x steps: 1 where an event starts
    unsure: Tensor  # batch x classes: 1 for a class that may also sound where it is not labelled


def student_input(samples: Samples) -> Tensor:
    return mel_bands(torch.from_numpy(power_spectrum(np.r_[lead_in(samples), samples])))


def to_batch(scenes: Sequence[Sound], labels: Sequence[str]) -> Batch:
    """The scenes must be equally long, in whole steps."""
    classes, starts = step_targets([s.events for s in scenes], labels, len(scenes[0].samples) // STEP)
    mel = torch.stack([student_input(scene.samples) for scene in scenes])
    return Batch(mel, classes, starts, torch.zeros(len(scenes), len(labels)))


@dataclass(frozen=True)
class Lessons:
    """What teachers add to the labelled mixtures."""

    teachers: Teachers | None = None
    taught_share: float = 0.0
    weak: Pool | None = None
    """Real recordings of one class each, in which some of its events have been timed."""
    unlabelled: Pool | None = None


class FreshBatches(Dataset[Batch]):
    def __init__(self, bank: Bank, lessons: Lessons, labels: Sequence[str], size: int, seed: int) -> None:
        self.bank, self.lessons, self.labels, self.size, self.seed = bank, lessons, labels, size, seed

    def __getitem__(self, index: int) -> Batch:
        random = np.random.default_rng([self.seed, index])
        rows = [self._row(random) for _ in range(self.size)]
        return Batch(*map(torch.cat, zip(*rows, strict=True)))

    def _row(self, random: Generator) -> Batch:
        lessons, length = self.lessons, SCENE_STEPS * STEP
        toss = random.random()
        if lessons.weak and toss < _WEAK_SHARE:
            recording = lessons.weak.draw(random)
            row = to_batch([vary_recording(self.bank, random, recording, length)], self.labels)
            row.unsure[0, self.labels.index(recording.events[0].label)] = 1
            return row
        if lessons.unlabelled and toss > 1 - _UNLABELLED_SHARE:
            return self._taught(vary_recording(self.bank, random, lessons.unlabelled.draw(random), length), 1)
        scene = draw_scene(self.bank, random, length)
        return self._taught(scene, _TEACHER_WEIGHT if random.random() < lessons.taught_share else 0)

    def _taught(self, scene: Sound, weight: float) -> Batch:
        row = to_batch([scene], self.labels)
        if weight and self.lessons.teachers:
            row.classes.lerp_(torch.from_numpy(self.lessons.teachers.scores(scene.samples)), weight)
        if weight == 1:  # Nobody has marked where its events start.
            sounding = (row.classes.sum(dim=2) > 0.5).float()
            row.starts[:, 1:] = sounding.diff().clamp(min=0)
        return row
