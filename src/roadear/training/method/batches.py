"""Batches of strong, weak and unlabelled clips. Each depends on the seed, the step and the rank alone."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor
from torch.utils import data

from roadear.detection.features import CLIP_SAMPLES, CLIP_STEPS
from roadear.errors import RoadearError
from roadear.events import Event
from roadear.synthesis.bank import Bank
from roadear.synthesis.dataset import Dataset
from roadear.synthesis.scenes import draw_scene
from roadear.synthesis.sounds import Sound, amplitude
from roadear.training.targets import step_targets

KINDS = ("strong", "weak", "unlabelled")


class Batch(NamedTuple):
    """Strong clips come first, then weak, then unlabelled. A label that a clip's kind lacks is all zeros."""

    audio: Tensor  # batch x samples
    frames: Tensor  # batch x frames x classes
    tags: Tensor  # batch x classes


class Clips(Protocol):
    def clip(self, kind: str, position: int, seed: int) -> tuple[Sound, Sequence[str]]:
        """The clip at a position in an endless sequence of its kind, and the classes in it."""


class StoredClips:
    """A dataset's training clips, shuffled anew each time that they run out."""

    def __init__(self, dataset: Dataset, counts: Mapping[str, int]) -> None:
        self._parts = {kind: dataset.parts[kind] for kind in counts}
        for kind, items in self._parts.items():
            if not items:
                raise RoadearError(f"{dataset.folder}: has no {kind} clips, but batch.{kind} asks for some")

    def clip(self, kind: str, position: int, seed: int) -> tuple[Sound, Sequence[str]]:
        items = self._parts[kind]
        lap, place = divmod(position, len(items))
        item = items[np.random.default_rng([seed, KINDS.index(kind), lap]).permutation(len(items))[place]]
        return Sound(item.load(), item.events), item.tags


class FreshScenes:
    """The student's scenes, at any recording level, in place of a share of the stored clips."""

    def __init__(self, bank: Bank, share: float, stored: Clips) -> None:
        self._bank, self._share, self._stored = bank, share, stored

    def clip(self, kind: str, position: int, seed: int) -> tuple[Sound, Sequence[str]]:
        random = np.random.default_rng([seed, KINDS.index(kind), position])
        if random.random() >= self._share:
            return self._stored.clip(kind, position, seed)
        scene = draw_scene(self._bank, random, CLIP_SAMPLES)
        gain = amplitude(random.uniform(-20, 0)) / (float(np.abs(scene.samples).max()) + 1e-9)
        return scene.scaled(gain), [event.label for event in scene.events]


class Batches(data.Dataset[Batch]):
    def __init__(self, clips: Clips, labels: Sequence[str], counts: Mapping[str, int], seed: int) -> None:
        self._clips, self._labels, self._counts, self._seed = clips, labels, counts, seed

    def __getitem__(self, index: int) -> Batch:
        audio, tags = [], []
        events: list[Sequence[Event]] = []
        for kind, count in self._counts.items():
            for position in range(index * count, (index + 1) * count):
                sound, names = self._clips.clip(kind, position, self._seed)
                audio.append(sound.samples)
                events.append(sound.events if kind == "strong" else ())
                tags.append([kind == "weak" and label in names for label in self._labels])
        frames, _ = step_targets(events, self._labels, CLIP_STEPS)
        return Batch(torch.from_numpy(np.stack(audio)), frames, torch.tensor(tags, dtype=torch.float32))
