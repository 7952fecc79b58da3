"""The student's loss."""

import torch
from torch import Tensor
from torch.nn import functional

from roadear.training.student import DELAY_STEPS

_SMOOTHING = 0.05
_FALSE_ALARM_WEIGHT = 0.04
_MARGIN_STEPS = 5
_AUDIBLE = 0.2
"""A teacher's scores are never quite zero."""


def student_loss(logits: Tensor, classes: Tensor, starts: Tensor, unsure: Tensor) -> Tensor:
    """Cross-entropy on every step, and two terms that judge a scene as an operator would."""
    logits, classes, starts = logits[:, DELAY_STEPS:], classes[:, :-DELAY_STEPS], starts[:, :-DELAY_STEPS]
    logits = logits.float()  # From mixed precision.
    log_scores = logits[..., :-1].log_softmax(dim=-1)
    active = classes.sum(dim=-1)
    smoothed = (1 - _SMOOTHING) * classes + _SMOOTHING * classes.mean(dim=-1, keepdim=True)
    allowed = functional.pad(unsure, (1, 0), value=1)[:, None] > 0
    log_quiet = log_scores.masked_fill(~allowed, -torch.inf).logsumexp(dim=-1)
    per_step = -(1 - active) * log_quiet - (smoothed * log_scores[..., 1:]).sum(dim=-1)
    # A gunshot lasts a tenth as long as a skid and matters as much, so first steps count for more.
    fresh = functional.max_pool1d(functional.pad(starts, (3, 0)), 4, 1) * active
    frames = (per_step * (1 + fresh)).mean()
    boundaries = functional.binary_cross_entropy_with_logits(logits[..., -1], starts)
    # One confident step is a whole false alarm, so each scene's worst step counts on its own.
    near_event = functional.max_pool1d(active, 2 * _MARGIN_STEPS + 1, 1, _MARGIN_STEPS) > _AUDIBLE
    false_alarm = torch.where(near_event, 0, -log_quiet).amax(dim=1).mean()
    return frames + boundaries + _FALSE_ALARM_WEIGHT * false_alarm
