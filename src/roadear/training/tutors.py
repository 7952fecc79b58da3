"""Finished students that label each batch as it is learned.

A student soon knows the corpus's few recordings by heart, and so do its tutors. Their joint judgement of a
new sound shows only on sounds that none of them has heard, so half of each batch is warped into such sounds.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from roadear.training.batches import Batch
from roadear.training.student import DELAY_STEPS, Student, probabilities

_TUTOR_WEIGHT = 0.6
"""In a scene that is not warped, the rest of the target is its true label."""
_STRETCHED_SHARE = 0.7
_TEMPO_SPREAD = 0.25
_PITCH_SPREAD_BANDS = 3.5
_OVERLAID_SHARE = 0.4
_COLOUR_SPREAD_DB = 3.5


class Tutors:
    """Their scores are averaged. They have the student's classes, in its order."""

    def __init__(self, students: Sequence[Student]) -> None:
        self._students = students

    @torch.no_grad()
    def lesson(self, batch: Batch) -> Batch:
        """Draws on PyTorch's random state."""
        half = len(batch.mel) // 2
        mel = torch.cat([_warped(batch.mel[:half], batch.mel[-half:]), batch.mel[half:]])
        tutors = (student.to(mel.device) for student in self._students)
        each = [probabilities(tutor(mel, tutor.initial_state(len(mel)))[0].float()) for tutor in tutors]
        scores = torch.stack(each).mean(dim=0)[:, DELAY_STEPS:]
        classes, starts, unsure = (part.clone() for part in batch[1:])
        weight = _TUTOR_WEIGHT * (1 - unsure.amax(dim=1))  # A real recording knows its class better.
        weight[:half], unsure[:half] = 1, 0
        classes[:, :-DELAY_STEPS].lerp_(scores[..., :-1], weight[:, None, None])
        starts[:half, :-DELAY_STEPS] = scores[:half, :, -1]
        return Batch(mel, classes, starts, unsure)


def _warped(mel: Tensor, others: Tensor) -> Tensor:
    """Changed in tempo, in pitch and in colour, each on its own, and some laid over the others."""
    scenes, frames, bands = mel.shape

    def normal(spread: float, share: float | Tensor = 1.0) -> Tensor:
        return torch.randn(scenes, 1).to(mel) * spread * share

    def chosen(share: float) -> Tensor:
        return (torch.rand(scenes, 1) < share).to(mel)

    stretched, frame, band = chosen(_STRETCHED_SHARE), torch.arange(frames), torch.arange(bands).to(mel)
    times = (frame.to(mel) * normal(_TEMPO_SPREAD, stretched).exp()).long() % (2 * frames)
    times = torch.minimum(times, 2 * frames - 1 - times)  # Past its end, a scene runs backwards.
    # The lower bands are spaced evenly in hertz, so a change of pitch moves them less.
    pitches = band + normal(_PITCH_SPREAD_BANDS, stretched) * (2 * band / bands).clamp(max=1)
    mel = mel.take_along_dim(times[:, :, None], 1)
    mel = mel.take_along_dim(pitches.round().clamp(0, bands - 1).long()[:, None], 2)
    mel = mel + others * (chosen(_OVERLAID_SHARE) * (normal(1) - 0.5).exp())[:, None]
    colour_db = functional.interpolate(torch.randn(scenes, 1, 6).to(mel), bands, mode="linear")
    return mel * torch.pow(10, colour_db * _COLOUR_SPREAD_DB / 10)
