"""Training the layers after the convolutions. It takes a minute or two, so it keeps no checkpoints."""

import copy

import numpy as np
import torch
from numpy.random import Generator
from torch import nn

from roadear.training.adaptation.examples import Example, Examples
from roadear.training.fitting import Observer, require_finite
from roadear.training.objective import student_loss
from roadear.training.student import Student

_MIXTURES_PER_STEP = 4
_BATCH = 24
"""Of mixtures, and as many again of stored excerpts."""
_RATE = 5e-4
_NEW_CLASS_RATE = 3e-3
_RARE_LOGIT = -4.0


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
        loss = student_loss(logits, targets[..., :-1], targets[..., -1], torch.zeros(len(heard), classes))
        require_finite(loss, step)
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(later, 1.0)
        optimiser.step()
        schedule.step()
        observer.progress("Adapting", step + 1, steps)
    return student


@torch.no_grad()
def _widened(base: Student, classes: int) -> Student:
    """A copy with an output for each new class, after the old classes and before the start."""
    student, old = copy.deepcopy(base), base.output
    student.output = nn.Linear(old.in_features, classes + 2)
    kept = [*range(old.out_features - 1), classes + 1]
    student.output.weight.zero_()[kept] = old.weight
    student.output.bias.fill_(_RARE_LOGIT)[kept] = old.bias
    return student
