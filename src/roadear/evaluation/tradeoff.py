"""Events caught against false alarms, as the threshold moves."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from roadear.evaluation.frame_scores import Values
from roadear.evaluation.timeline import Timeline

THRESHOLDS = (0.999, 0.995, 0.99, 0.98, *(step / 20 for step in range(19, 0, -1)), 0.02, 0.01)


@dataclass(frozen=True, slots=True)
class OperatingPoint:
    threshold: float
    caught: float | None
    """The share of the reference's events that a detection of their class overlaps; None if it has none."""
    false_alarms: int
    """Detections that overlap no reference event of any class."""
    false_alarms_per_hour: float


def tradeoff(timeline: Timeline, thresholds: Iterable[float] = THRESHOLDS) -> list[OperatingPoint]:
    """From the strictest threshold down."""
    levels = sorted(set(thresholds), reverse=True)
    compared = np.array(levels, np.float32)
    in_events = timeline.time_in_events()
    alarms = np.zeros(len(levels), np.intp)
    for label in range(len(timeline.labels)):
        found = timeline.detections(label)
        false = found[in_events[found.first] == in_events[found.after]]
        alarms += [np.count_nonzero((false.low <= level) & (level < false.high)) for level in compared]
    peaks = peak_scores(timeline)
    caught = [float(np.mean(peaks > level)) if len(peaks) else None for level in compared]
    return [
        OperatingPoint(level, share, count, count / timeline.hours)
        for level, share, count in zip(levels, caught, alarms.tolist(), strict=True)
    ]


def before_merging(curve: Sequence[OperatingPoint], threshold: float) -> Sequence[OperatingPoint]:
    """Down to `threshold` or to the most false alarms. Lower still they only merge, which is no gain."""
    worst = max(reversed(curve), key=lambda point: point.false_alarms)
    return [point for point in curve if point.threshold >= min(worst.threshold, threshold)]


def peak_scores(timeline: Timeline) -> Values:
    """The highest score of its own class during each of `timeline.events`; -inf where there is none."""
    events = timeline.events
    first = np.searchsorted(timeline.edges, events.start, "right") - 1
    after = np.searchsorted(timeline.edges, events.stop, "left")
    peaks = np.empty(len(events), np.float32)
    for label in np.unique(events.label).tolist():
        values, own = timeline.values(label), np.flatnonzero(events.label == label)
        peaks[own] = [values[first[at] : after[at]].max() for at in own]
    return peaks
