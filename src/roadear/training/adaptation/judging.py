"""The base model against the adapted one, on what was held out."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from roadear.audio.timebase import to_seconds
from roadear.detection.decoding import Decoder
from roadear.detection.model import Array
from roadear.detection.thresholds import Thresholds, logit, sigmoid
from roadear.events import Event
from roadear.synthesis.trials import event_trials
from roadear.training.adaptation import hearing
from roadear.training.adaptation.examples import site_bank
from roadear.training.adaptation.material import Material
from roadear.training.rehearsal import Rehearsal
from roadear.training.student import DELAY_STEPS, Student
from roadear.training.targets import STEP

_PLACINGS = 4
_LOST_SHARE = 0.03
"""Fewer events than this lost, or more distractors than this alarming, is within the noise of the test."""
_LEAST_NEW_SHARE = 0.3


class Trial(NamedTuple):
    heard: Tensor
    event: Event | None = None


class Trials(NamedTuple):
    ordinary: list[Trial]
    events: list[Trial]
    distractors: list[Trial]


def make_trials(
    base: Student,
    material: Material,
    rehearsal: Rehearsal,
    labels: Sequence[str],
    random: Generator,
) -> Trials:
    """Events are the stored excerpts, event clips and confirmed alarms, each in the site's own sound."""
    ordinary = [Trial(hearing.activations(base, sound)) for sound in material.ordinary + material.rejected]
    site = torch.cat([trial.heard[:-DELAY_STEPS] for trial in ordinary[: len(material.ordinary)]])
    stored = [
        Trial(hearing.set_into(site, rehearsal, index, random), _first_event(classes, labels))
        for index, classes in enumerate(rehearsal.classes)
        for _ in range(_PLACINGS)
    ]
    own = [*(event_trials(site_bank(material), random) if material.clips else ()), *material.confirmed]
    events = [Trial(hearing.activations(base, sound), sound.events[0]) for sound in own]
    return Trials(ordinary, events + [t for t in stored if t.event], [t for t in stored if not t.event])


def _first_event(classes: Tensor, labels: Sequence[str]) -> Event | None:
    if not classes.any():
        return None
    column = int(classes[classes.sum(dim=1) > 0][0].argmax())
    steps = classes[:, column].nonzero() + hearing.LEAD_STEPS
    return Event(labels[column], to_seconds(int(steps[0]) * STEP), to_seconds(int(steps[-1] + 1) * STEP))


@dataclass(frozen=True)
class Outcome:
    false_alarms: int
    caught: float
    """Of the events of the base model's classes."""
    distractors_alarmed: float
    new_caught: float | None


def _scored(student: Student, trials: Sequence[Trial]) -> list[tuple[Array, Event | None]]:
    rows = hearing.scores_of_each(student, [trial.heard for trial in trials])
    return [(scores.numpy(), trial.event) for scores, trial in zip(rows, trials, strict=True)]


class Hearing:
    """One model's scores on the trials, to decode at any thresholds."""

    def __init__(self, student: Student, labels: Sequence[str], known: Sequence[str], trials: Trials) -> None:
        self._labels, self._known = labels, known
        self._ordinary, self._events, self._distractors = (_scored(student, kind) for kind in trials)

    def outcome(self, thresholds: Thresholds) -> Outcome:
        new = list(self._hits(thresholds, known=False))
        alarmed = [bool(self._found(rows, thresholds)) for rows, _ in self._distractors]
        return Outcome(
            sum(len(self._found(rows, thresholds)) for rows, _ in self._ordinary),
            self.caught(thresholds),
            sum(alarmed) / max(len(alarmed), 1),
            sum(new) / len(new) if new else None,
        )

    def caught(self, thresholds: Thresholds) -> float:
        hits = list(self._hits(thresholds, known=True))
        return sum(hits) / max(len(hits), 1)

    def matching(self, thresholds: Thresholds, caught: float) -> Thresholds:
        """The strictest thresholds near these that catch this share, or else the most lenient."""
        moves = np.linspace(3, -1, 41)
        ladder = [replace(thresholds, sure=round(sigmoid(logit(thresholds.sure) + m), 4)) for m in moves]
        return ladder[bisect_left(ladder[:-1], True, key=lambda rung: self.caught(rung) >= caught)]

    def _hits(self, thresholds: Thresholds, known: bool) -> Iterator[bool]:
        for rows, event in self._events:
            if event and (event.label in self._known) == known:
                yield any(found.catches(event) for found in self._found(rows, thresholds))

    def _found(self, rows: Array, thresholds: Thresholds) -> list[Event]:
        return Decoder(self._labels, thresholds, STEP).finish(rows, to_seconds(len(rows) * STEP))


@dataclass(frozen=True)
class Comparison:
    before: Outcome
    after: Outcome
    by_threshold: int
    """The base model's false alarms, with its threshold moved until it catches what the adapted one does."""


def compare(base: Hearing, adapted: Hearing, thresholds: Thresholds) -> Comparison:
    outcome = adapted.outcome(thresholds)
    moved = base.outcome(base.matching(thresholds, outcome.caught))
    return Comparison(base.outcome(thresholds), outcome, moved.false_alarms)


def objection(comparisons: Mapping[str, Comparison]) -> str | None:
    """Why the adapted model cannot be called the better one, if there is a reason."""
    rows = comparisons.values()
    gained = fmean(row.after.caught - row.before.caught for row in rows)
    if gained < -_LOST_SHARE:
        return "it catches fewer events"
    if fmean(row.after.distractors_alarmed - row.before.distractors_alarmed for row in rows) > _LOST_SHARE:
        return "more distractors alarm"
    for name, row in comparisons.items():
        if row.after.false_alarms > row.before.false_alarms:
            return f"at {name} it raises more false alarms"
    if new := [row.after.new_caught for row in rows if row.after.new_caught is not None]:
        return "it seldom catches the new class" if max(new) < _LEAST_NEW_SHARE else None
    if gained > _LOST_SHARE:
        return None
    if not any(row.before.false_alarms for row in rows):
        return "the base model raises no false alarm in the held-out audio, so there is no gain to show"
    counts = [(min(row.by_threshold, row.before.false_alarms), row.after.false_alarms) for row in rows]
    if all(after >= plain for plain, after in counts):
        return "it does no better than moving the threshold"
    if not any(plain - after > 2 * plain**0.5 for plain, after in counts):  # Twice a count's own spread.
        return "its gain could be chance; give more audio"
    return None
