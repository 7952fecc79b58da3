"""What an operator would notice, judged by overlap alone: wrong names, and alarms at nothing."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from roadear.evaluation.spans import Floats, Indices, Spans, positions, sweep
from roadear.events import Seconds

_INSTANT_S = 1e-3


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
    occupied, _ = sweep(_widened(reference).unlabelled())
    false = estimate.label[_overlap(_widened(estimate), occupied) == 0]
    counts = np.bincount(false, minlength=len(labels)).tolist()
    per_hour = 3600 * len(false) / total_s if total_s else None
    return FalseAlarms(len(false), per_hour, dict(zip(labels, counts, strict=True)))


def confusions(reference: Spans, estimate: Spans, labels: Sequence[str]) -> dict[str, dict[str | None, int]]:
    """Count each reference event under the estimated class that covers most of it, or under None."""
    reference = _widened(reference)
    covered, _ = sweep(_widened(estimate))
    longest = np.zeros(len(reference))
    heard = np.full(len(reference), -1)
    for label in np.unique(covered.label):
        overlap = _overlap(reference, covered[covered.label == label])
        wins = (overlap > longest) | ((overlap == longest) & (overlap > 0) & (reference.label == label))
        longest[wins], heard[wins] = overlap[wins], label
    table: dict[str, dict[str | None, int]] = {}
    for (actual, named), count in sorted(
        Counter(zip(reference.label.tolist(), heard.tolist(), strict=True)).items()
    ):
        table.setdefault(labels[actual], {})[labels[named] if named >= 0 else None] = count
    return table


def _widened(spans: Spans) -> Spans:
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
