"""The polyphonic sound detection score over all thresholds.

Bilen et al., arXiv:1910.08440, define it; Ebbers et al., arXiv:2201.13148, free it from a grid of thresholds.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from roadear.evaluation.frame_scores import FrameScores, Values
from roadear.evaluation.spans import Floats, Mask
from roadear.evaluation.timeline import Detections, Timeline
from roadear.events import Event

_HOUR_US = 3.6e9

Changes = tuple[Values, Floats]
"""Scores, and what a count gains as the threshold falls below each."""


@dataclass(frozen=True, slots=True)
class Scenario:
    detection_tolerance: float
    """A detection is right when this share of it lies in events of its class."""
    coverage: float
    """An event is found when right detections cover this share of it."""
    cross_trigger_tolerance: float = 0.3
    """A wrong detection is also a cross-trigger on each class whose events hold this share of it."""
    cross_trigger_cost: float = 0.0
    instability_cost: float = 1.0
    """The weight of the standard deviation of recall between classes."""
    max_per_hour: float = 100.0


PSDS1 = Scenario(detection_tolerance=0.7, coverage=0.7)
"""DCASE's first scenario, which rewards exact times."""
PSDS2 = Scenario(detection_tolerance=0.1, coverage=0.1, cross_trigger_cost=0.5)
"""DCASE's second scenario, which rewards right names."""


def psds(
    reference: Mapping[str, Sequence[Event]], scores: Mapping[str, FrameScores], scenario: Scenario = PSDS1
) -> float | None:
    """From 0 to 1 over the reference's classes, or None if it has none. Every file with scores counts."""
    return psds_of(Timeline(reference, scores), [scenario])[0]


def psds_of(timeline: Timeline, scenarios: Sequence[Scenario]) -> list[float | None]:
    """Several scenarios for little more than the cost of one."""
    inside = {label: timeline.time_in_events(label) for label in np.unique(timeline.events.label).tolist()}
    if not inside:
        return [None] * len(scenarios)
    by_class = []
    for label in inside:
        found = timeline.detections(label)
        by_class.append([_roc(timeline, label, found, inside, scenario) for scenario in scenarios])
    return [_area([rocs[at] for rocs in by_class], scenario) for at, scenario in enumerate(scenarios)]


def _roc(
    timeline: Timeline, label: int, found: Detections, inside: Mapping[int, Floats], scenario: Scenario
) -> tuple[Floats, Floats]:
    """Rising rates of false positives, and the best recall that one class reaches within each."""
    length = timeline.edges[found.after] - timeline.edges[found.first]

    def lies_in(other: int, share: float) -> Mask:
        return np.asarray(inside[other][found.after] - inside[other][found.first] >= np.rint(share * length))

    right = lies_in(label, scenario.detection_tolerance)
    cost = np.full(len(length), 1 / timeline.hours)
    for other in inside.keys() - {label} if scenario.cross_trigger_cost else ():
        starts, stops = timeline.occupied(other)
        weight = scenario.cross_trigger_cost / (len(inside) - 1) * _HOUR_US / (stops - starts).sum()
        cost += weight * lies_in(other, scenario.cross_trigger_tolerance)
    starts, stops = timeline.occupied(label)
    hits = _hits(found[right], timeline.edges, starts, stops, scenario.coverage)
    errors = _while_detected(found[~right], cost[~right])
    # Just under each score at which anything changes, from the top down.
    levels = np.unique(np.concatenate([hits[0], errors[0]]))
    levels = levels[levels > -np.inf]
    recall, rate = (np.cumsum(np.append(0, _by_level(levels, *changes)[::-1])) for changes in (hits, errors))
    rate = rate.round(9).clip(0)  # Costs that cancel leave rounding error.
    order = np.flatnonzero(rate < scenario.max_per_hour)
    order = order[np.argsort(rate[order], kind="stable")]
    return rate[order], np.maximum.accumulate(recall[order]) / len(starts)


def _by_level(levels: Values, scores: Values, gains: Floats) -> Floats:
    reached = scores > -np.inf
    return np.bincount(np.searchsorted(levels, scores[reached]), gains[reached], len(levels)).astype(float)


def _while_detected(found: Detections, amounts: Floats) -> Changes:
    return np.concatenate([found.high, found.low]), np.concatenate([amounts, -amounts])


def _hits(found: Detections, edges: Floats, starts: Floats, stops: Floats, coverage: float) -> Changes:
    """The count of events that are covered well enough. `starts` and `stops` are sorted and disjoint."""
    begin, end = edges[found.first], edges[found.after]
    first, last = np.searchsorted(stops, begin, "right"), np.searchsorted(starts, end, "left") - 1
    # A detection covers the events between its first and its last in full, so only those two need a sum.
    between = _while_detected(found, np.maximum(last - first - 1, 0) * 1.0)
    which = np.concatenate([np.flatnonzero(first <= last), np.flatnonzero(first < last)])
    event = np.concatenate([first[first <= last], last[first < last]])
    overlap = np.minimum(end[which], stops[event]) - np.maximum(begin[which], starts[event])
    scores, gains = _while_detected(found[which], overlap)
    event = np.tile(event, 2)
    order = np.lexsort((-scores, event))
    # Each event's gains sum to zero, so one running total serves them all.
    covered = np.cumsum(gains[order]) >= np.rint(coverage * (stops - starts)).clip(1)[event[order]]
    return np.append(between[0], scores[order]), np.append(between[1], np.diff(covered * 1.0, prepend=0))


def _area(rocs: Sequence[tuple[Floats, Floats]], scenario: Scenario) -> float:
    rates = np.unique(np.concatenate([rate for rate, _ in rocs]))
    recalls = np.array([recall[np.searchsorted(rate, rates, "right") - 1] for rate, recall in rocs])
    height = np.maximum(recalls.mean(0) - scenario.instability_cost * recalls.std(0), 0)
    return float(height @ np.diff(rates, append=scenario.max_per_hour) / scenario.max_per_hour)
