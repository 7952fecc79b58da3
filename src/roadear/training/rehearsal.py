"""Activations of training examples, kept in the model file.

With them, the layers after the convolutions can be trained further on new audio without forgetting
the classes, by someone who has no event clips.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from roadear.synthesis.bank import Bank
from roadear.synthesis.scenes import draw_scene
from roadear.training.batches import SCENE_STEPS, to_batch
from roadear.training.student import Student
from roadear.training.targets import STEP

_EXCERPTS = 360
_EXCERPT_STEPS = 48
_LEAD_STEPS = 8


class Rehearsal(NamedTuple):
    """Excerpts of 3 s, as bytes. `activations * scale` is what `Student.classify` takes."""

    activations: Tensor  # excerpts x steps x width
    scale: Tensor  # width
    classes: Tensor  # excerpts x steps x classes, as in a batch, times 255
    starts: Tensor  # excerpts x steps, likewise

    def only(self, chosen: Tensor) -> "Rehearsal":
        return Rehearsal(self.activations[chosen], self.scale, self.classes[chosen], self.starts[chosen])


@torch.no_grad()
def collect_rehearsal(
    student: Student, bank: Bank, labels: Sequence[str], seed: int, count: int = _EXCERPTS
) -> Rehearsal:
    """Each excerpt begins just before an event, or anywhere in a scene that has none."""
    random = np.random.default_rng(seed)
    excerpts = []
    for _ in range(count):
        batch = to_batch([draw_scene(bank, random, SCENE_STEPS * STEP)], labels)
        activations = student.encode(batch.mel, student.initial_state(1))[0]
        onset = int(batch.starts.argmax()) if batch.starts.any() else int(random.integers(SCENE_STEPS))
        first = min(max(onset - _LEAD_STEPS, 0), SCENE_STEPS - _EXCERPT_STEPS)
        excerpts.append(
            [t[0, first : first + _EXCERPT_STEPS] for t in (activations, batch.classes, batch.starts)]
        )
    activations, classes, starts = (torch.stack(column) for column in zip(*excerpts, strict=True))
    return _packed(activations, _bytes(255 * classes), _bytes(255 * starts))


def joined(old: Rehearsal, new: Rehearsal) -> Rehearsal:
    """`new` may have further classes, after those of `old`."""
    widened = torch.nn.functional.pad(old.classes, (0, new.classes.shape[2] - old.classes.shape[2]))
    activations = torch.cat([old.activations * old.scale, new.activations * new.scale])
    return _packed(activations, torch.cat([widened, new.classes]), torch.cat([old.starts, new.starts]))


def _packed(activations: Tensor, classes: Tensor, starts: Tensor) -> Rehearsal:
    scale = activations.amax(dim=(0, 1)).clamp(min=1e-6) / 255
    return Rehearsal(_bytes(activations / scale), scale, classes, starts)


def _bytes(values: Tensor) -> Tensor:
    return values.round().to(torch.uint8)
