"""What an operator would notice, judged by overlap alone: wrong names, and alarms at nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from roadear.evaluation.spans import Floats, Indices, Spans, positions, ranges, sweep
from roadear.events import Seconds

_INSTANT_S = 1e-3


@dataclass(frozen=True, slots=True)
class Confusion:
    """What became of the reference events of one class."""

    named: Mapping[str, int]
    """Each is counted under the estimated class that covers most of it. Its own class wins a tie."""
    missed: int
    """Nothing overlaps these, except right detections of other classes."""


@dataclass(frozen=True, slots=True)
class FalseAlarms:
    """Estimated events that overlap no reference event of any class."""

    count: int
    per_hour: float | None
    """Of all the audio scored; None when durations are unknown."""
    classes: Mapping[str, int]


def false_alarms(
    reference: Spans, estimate: Spans, labels: Sequence[str], total_s: Seconds | None
) -> FalseAlarms:
    occupied, _ = sweep(widened(reference).unlabelled())
    false = estimate.label[_overlap(widened(estimate), occupied) == 0]
    counts = np.bincount(false, minlength=len(labels)).tolist()
    per_hour = 3600 * len(false) / total_s if total_s else None
    return FalseAlarms(len(false), per_hour, dict(zip(labels, counts, strict=True)))


def confusions(reference: Spans, estimate: Spans, labels: Sequence[str]) -> dict[str, Confusion]:
    reference = widened(reference)
    pieces, (wanted, given) = sweep(reference, widened(estimate))
    # Where sounds overlap, a right detection of one is not a wrong name for the other.
    right, wrong = pieces[(given > 0) & (wanted > 0)], pieces[wanted == 0]
    longest = np.zeros(len(reference))
    for label in np.unique(right.label):
        own = reference.label == label
        longest[own] = _overlap(reference[own], right[right.label == label])
    heard = np.where(longest > 0, reference.label, -1)
    onsets = positions(reference.file, reference.start)
    reach = np.maximum.accumulate(positions(reference.file, reference.stop))
    for label in np.unique(wrong.label):
        # Measuring every event against each of hundreds of classes would take most of the run.
        cover = wrong[wrong.label == label]
        first = np.searchsorted(reach, positions(cover.file, cover.start), "right")
        after = np.searchsorted(onsets, positions(cover.file, cover.stop), "left")
        near = ranges(first, np.append(np.minimum(after[:-1], first[1:]), after[-1]) - first)
        overlap = _overlap(reference[near], cover)
        wins = overlap > longest[near]
        longest[near[wins]], heard[near[wins]] = overlap[wins], label
    table = {}
    for label in np.unique(reference.label):
        missed, *counts = np.bincount(heard[reference.label == label] + 1).tolist()
        table[labels[label]] = Confusion({labels[at]: n for at, n in enumerate(counts) if n}, missed)
    return table


def widened(spans: Spans) -> Spans:
    """A point label has no length, but should still overlap what surrounds it."""
    return Spans(
        spans.file, spans.label, spans.start, np.where(spans.length, spans.stop, spans.stop + _INSTANT_S)
    )


def _overlap(spans: Spans, cover: Spans) -> Floats:
    """The microseconds of each span that lie inside `cover`, whose own spans are sorted and disjoint."""
    if not len(cover):
        return np.zeros(len(spans))
    # Whole microseconds add up exactly, so equal overlaps tie and touching is not overlapping.
    starts, stops = np.rint(cover.start * 1e6), np.rint(cover.stop * 1e6)
    totals, keys = np.cumsum(stops - starts), positions(cover.file, starts)

    def covered_before(file: Indices, time_s: Floats) -> Floats:
        time = np.rint(time_s * 1e6)
        last = np.searchsorted(keys, positions(file, time), "right") - 1
        unreached = np.where(cover.file[last] == file, np.maximum(stops[last] - time, 0), 0)
        return np.where(last >= 0, totals[last] - unreached, 0)

    return covered_before(spans.file, spans.stop) - covered_before(spans.file, spans.start)
