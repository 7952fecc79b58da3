"""The student in two halves: convolutions that adapting leaves alone, and the later layers that it trains."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from roadear.synthesis.sounds import Sound
from roadear.training.batches import student_input
from roadear.training.rehearsal import Rehearsal
from roadear.training.student import DELAY_STEPS, Student, probabilities
from roadear.training.targets import STEP

LEAD_STEPS = 64
_TAIL_STEPS = 16
_BATCH = 48


@torch.no_grad()
def activations(student: Student, sound: Sound) -> Tensor:
    """Steps x width, with enough steps after the end to score all of it."""
    samples = np.pad(sound.samples, (0, -len(sound.samples) % STEP + DELAY_STEPS * STEP), "edge")
    return student.encode(student_input(samples)[None], student.initial_state(1))[0][0]


@torch.no_grad()
def scores(student: Student, heard: Tensor) -> Tensor:
    """Batch x steps x width to batch x steps x [classes, start], with row n describing step n."""
    return probabilities(student.classify(heard, student.initial_state(len(heard)))[0])[:, DELAY_STEPS:]


def scores_of_each(student: Student, heard: Sequence[Tensor]) -> Iterator[Tensor]:
    """The same for stretches of any lengths. A step of the GRU costs little more for many than for one."""
    for first in range(0, len(heard), _BATCH):
        batch = list(heard[first : first + _BATCH])
        rows = scores(student, pad_sequence(batch, batch_first=True))
        yield from (own[: len(stretch) - DELAY_STEPS] for own, stretch in zip(rows, batch, strict=True))


def set_into(site: Tensor, rehearsal: Rehearsal, index: int, random: np.random.Generator) -> Tensor:
    """A stored excerpt between two stretches of the site, so that the site itself never means "nothing"."""
    at = int(random.integers(len(site) - LEAD_STEPS - _TAIL_STEPS))
    lead, tail = torch.split(site[at : at + LEAD_STEPS + _TAIL_STEPS], [LEAD_STEPS, _TAIL_STEPS])
    return torch.cat([lead, rehearsal.activations[index] * rehearsal.scale, tail])
