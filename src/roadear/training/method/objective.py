"""The method's losses and schedules."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy, mse_loss

Scores = tuple[Tensor, Tensor]
"""For frames (batch x frames x classes) and for clips (batch x classes)."""


def kind_slices(counts: Mapping[str, int]) -> dict[str, slice]:
    slices, first = {}, 0
    for kind, count in counts.items():
        slices[kind], first = slice(first, first + count), first + count
    return slices


def supervised_loss(
    scores: Scores, targets: Scores, kinds: Mapping[str, slice], clip_weight: float
) -> Tensor:
    """Frames of the strong clips, and tags of the weak ones."""

    def entropy(level: int, kind: str) -> Tensor:
        return binary_cross_entropy(scores[level][kinds[kind]].clamp(0, 1), targets[level][kinds[kind]])

    return entropy(0, "strong") + (clip_weight * entropy(1, "weak") if "weak" in kinds else 0)


def consistency_loss(
    student: Scores, teacher: Scores, clip_weight: float, part: slice = slice(None)
) -> Tensor:
    return mse_loss(student[0][part], teacher[0][part]) + clip_weight * mse_loss(
        student[1][part], teacher[1][part]
    )


def interpolation_loss(
    student: Scores, mixed: Scores, kinds: Mapping[str, slice], clip_weight: float
) -> Tensor:
    """The student on a mix against the same mix of the teacher's scores, averaged over the label kinds."""
    return torch.stack(
        [consistency_loss(student, mixed, clip_weight, part) for part in kinds.values()]
    ).mean()


def ramp(step: int, ramp_steps: float) -> float:
    return math.exp(-5 * (1 - step / ramp_steps) ** 2) if step < ramp_steps else 1.0


def rate_share(step: int, ramp_steps: float, steps: int, final_share: float) -> float:
    """The ramp, and then half a cosine from 1 to `final_share`."""
    fallen = max(step - ramp_steps, 0) / max(steps - ramp_steps, 1)
    return ramp(step, ramp_steps) * (final_share + (1 - final_share) * (1 + math.cos(math.pi * fallen)) / 2)
