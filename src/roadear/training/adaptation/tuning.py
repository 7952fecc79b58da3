"""Training the layers after the convolutions. It takes a minute or two, so it keeps no checkpoints."""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from roadear.training.adaptation import hearing
from roadear.training.adaptation.examples import Example, Examples
from roadear.training.fitting import Observer, require_finite
from roadear.training.student import DELAY_STEPS, Student

_MIXTURES_PER_STEP = 4
_BATCH = 24
"""Of mixtures, and as many again of stored excerpts."""
_RATE = 2e-4
_NEW_CLASS_RATE = 1e-3
_RARE_LOGIT = -4.0
_CHANCE_FALL = 0.3
"""In log-odds. A class has few events to measure it by, and may differ this much from the rest by chance."""


def tuned(
    base: Student, examples: Examples, classes: int, steps: int, random: Generator, observer: Observer
) -> Student:
    student, kinds, total = _widened(base, classes), examples.costly(), steps * _MIXTURES_PER_STEP
    draws, shares, mixtures = list(kinds), np.array(list(kinds.values())), []
    for number, kind in enumerate(random.choice(len(draws), total, p=shares / shares.sum())):
        mixtures.append(draws[kind]())
        observer.progress("Mixing", number + 1, total)

    later = [p for name, p in student.named_parameters() if not name.startswith("trunk.")]
    rate = _RATE if student.output.out_features == base.output.out_features else _NEW_CLASS_RATE
    optimiser = torch.optim.Adam(later, rate)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda n: min((n + 1) / 20, 1 - n / steps))
    for step in range(steps):
        mixed = map(
            torch.stack, zip(*(mixtures[n] for n in random.integers(total, size=_BATCH)), strict=True)
        )
        heard, targets = Example(*map(torch.cat, zip(mixed, examples.rehearsed(_BATCH), strict=True)))
        logits, _ = student.classify(heard, student.initial_state(len(heard)))
        loss = _loss(logits[:, DELAY_STEPS:], targets[:, :-DELAY_STEPS])
        require_finite(loss, step)
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(later, 1.0)
        optimiser.step()
        schedule.step()
        observer.progress("Adapting", step + 1, steps)
    return student


def _loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Plain cross-entropy. The student's own loss would drive the base model's faint scores to nothing."""
    shares = torch.cat([1 - targets[..., :-1].sum(dim=2, keepdim=True), targets[..., :-1]], dim=2)
    starts = functional.binary_cross_entropy_with_logits(logits[..., -1], targets[..., -1])
    return functional.cross_entropy(logits[..., :-1].flatten(0, 1), shares.flatten(0, 1)) + starts


@torch.no_grad()
def restore_sensitivity(base: Student, student: Student, events: Sequence[Sequence[Tensor]]) -> None:
    """Raise each class until its events peak about as they did: those like the site's sounds have fallen.

    The base model's thresholds and confidence then still hold, and no gain comes from a stricter threshold.
    The events, a list for each class, must be new to the student, which keeps its scores for rehearsed ones.
    """

    def level(model: Student, heard: Sequence[Tensor]) -> Tensor:
        peaks = [rows[:, :-1].sum(dim=1).max() for rows in hearing.scores_of_each(model, heard)]
        return torch.stack(peaks).logit(1e-3).mean()

    falls = torch.tensor([level(base, heard) - level(student, heard) if heard else 0.0 for heard in events])
    own = functional.softshrink(falls - falls.mean(), _CHANCE_FALL)
    student.output.bias[1 : len(falls) + 1] += falls.mean() + own


@torch.no_grad()
def _widened(base: Student, classes: int) -> Student:
    """A copy with an output for each new class, after the old classes and before the start."""
    student, old = copy.deepcopy(base), base.output
    student.output = nn.Linear(old.in_features, classes + 2)
    kept = [*range(old.out_features - 1), classes + 1]
    student.output.weight.zero_()[kept] = old.weight
    student.output.bias.fill_(_RARE_LOGIT)[kept] = old.bias
    return student
