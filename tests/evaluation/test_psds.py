from dataclasses import replace

import numpy as np
import pytest
from evaluation.scored_clips import scored_clips
from hypothesis import given, settings
from hypothesis import strategies as st

from roadear.evaluation import evaluate_scores
from roadear.evaluation.frame_scores import FrameScores, median_filtered, to_events
from roadear.evaluation.psds import PSDS1, PSDS2, psds
from roadear.evaluation.timeline import Timeline
from roadear.evaluation.tradeoff import before_merging
from roadear.events import LABELS, Event

STEP_S = 20
"""Frames this long keep the false positives of a tiny case around PSDS's limit of 100 an hour."""


def small_case(seed):
    """Few score levels and a coarse grid, so that ties and exact borders are common."""
    random = np.random.default_rng(seed)
    reference, scores = {}, {}
    for name in "xyz"[: random.integers(1, 4)]:
        frames = int(random.integers(1, 20))
        values, reference[name] = random.integers(0, 5, (frames, 3)) / 8, []
        for column, label in enumerate("abc"):
            count = random.integers(min(5, frames + 1))
            borders = np.sort(random.choice(2 * frames + 2, 2 * count, replace=False)).reshape(-1, 2)
            for start, stop in borders.tolist():
                reference[name].append(Event(label, start * STEP_S / 2, stop * STEP_S / 2))
                values[start // 2 : stop // 2, column] += random.integers(4) / 8
        scores[name] = FrameScores("abc", values, STEP_S, frames * STEP_S - random.integers(STEP_S))
    return reference, scores


def shared_s(one, others):
    return sum(max(min(one.offset, other.offset) - max(one.onset, other.onset), 0) for other in others)


def holds(share, one, others):
    return shared_s(one, others) >= share * one.duration - 1e-9


def of(label, events):
    return [event for event in events if event.label == label]


def naive_psds(reference, scores, scenario):
    everything = [event for events in reference.values() for event in events]
    labels = {event.label for event in everything}
    if not labels:
        return None
    hours = sum(found.duration_s for found in scores.values()) / 3600
    points = {label: [] for label in labels}
    for threshold in np.arange(-1, 17) / 8:
        detected = {name: to_events(found, threshold) for name, found in scores.items()}
        for label in labels:
            hits = rate = 0
            for name, events in reference.items():
                own, claims = of(label, events), of(label, detected[name])
                right = [claim for claim in claims if holds(scenario.detection_tolerance, claim, own)]
                hits += sum(holds(scenario.coverage, event, right) for event in own)
                for wrong in set(claims) - set(right):
                    rate += 1 / hours
                    for other in labels - {label}:
                        if holds(scenario.cross_trigger_tolerance, wrong, of(other, events)):
                            other_hours = sum(event.duration for event in of(other, everything)) / 3600
                            rate += scenario.cross_trigger_cost / other_hours / (len(labels) - 1)
            points[label].append((rate, hits / len(of(label, everything))))
    rates = sorted({min(rate, 100) for curve in points.values() for rate, _ in curve} | {100})
    area = 0
    for limit, width in zip(rates, np.diff(rates), strict=False):
        best = [max(recall for rate, recall in curve if rate <= limit) for curve in points.values()]
        area += width * max(np.mean(best) - scenario.instability_cost * np.std(best), 0)
    return area / 100


@settings(max_examples=120)
@given(st.integers(0, 10**6), st.sampled_from([PSDS1, PSDS2, replace(PSDS1, instability_cost=0)]))
def test_agrees_with_trying_every_threshold(seed, scenario):
    case = small_case(seed)
    assert psds(*case, scenario) == pytest.approx(naive_psds(*case, scenario), abs=1e-9)


@pytest.mark.parametrize(
    ("seed", "clips", "classes", "median", "expected"),
    [
        (0, 120, 3, 1, (0.3748596248781758, 0.7809489059660588)),
        (1, 120, 3, 7, (0.520198028699387, 0.7653704921617731)),
        (2, 200, 6, 7, (0.48277225015286584, 0.7325890829090388)),
        (3, 60, 2, 4, (0.4553333333333333, 0.8519677164465516)),
    ],
)
def test_agrees_with_sed_scores_eval(seed, clips, classes, median, expected):
    """The expected values come from its version 0.0.4, run on these scores as written to files."""
    result = evaluate_scores(*scored_clips(seed, clips, LABELS[:classes]), median_frames=median)
    assert (result.psds1, result.psds2) == pytest.approx(expected, abs=1e-10)


def one_class(*values):
    return FrameScores(("a",), np.array(values)[:, None], 36, 36 * len(values))


def test_false_positives_in_files_without_events_count():
    reference, scores = {"x": [Event("a", 0, 36)]}, {"x": one_class(0.5, 0)}
    assert psds(reference, scores) == 1
    # One false positive in 144 s is 25 an hour.
    assert psds(reference, scores | {"quiet": one_class(0.9, 0)}) == pytest.approx(0.75)


def test_awkward_references():
    scores, steady = {"x": one_class(0.9, 0.9, 0, 0)}, replace(PSDS1, instability_cost=0)
    assert psds({"x": [Event("a", 0, 50), Event("a", 10, 20), Event("a", 40, 72)]}, scores) == 1
    assert psds({"x": [Event("a", 0, 72), Event("unscored", 0, 72)]}, scores, steady) == 0.5
    assert psds({"x": [Event("a", 0, 72), Event("a", 500, 500)]}, scores) == 0.5
    assert psds({"x": []}, scores) is None
    with pytest.raises(ValueError, match="'y', which has no scores"):
        psds({"y": []}, scores)


def test_a_long_drift_over_many_events():
    """Every threshold gives another detection, which holds thousands of events."""
    scores = {"x": FrameScores(("a",), np.linspace(0, 1, 200_000)[:, None], 1, 200_000)}
    reference = {"x": [Event("a", onset, onset + 8) for onset in range(0, 200_000, 10)]}
    assert len(Timeline(reference, scores).detections(0).first) == 200_000
    assert psds(reference, scores) == 1


@given(st.integers(0, 10**6), st.sampled_from([0.125, 0.3, 0.5, 0.7]))
def test_the_curve_agrees_with_decoded_events(seed, threshold):
    reference, scores = small_case(seed)
    result = evaluate_scores(reference, scores, threshold, median_frames=3)
    (point,) = (point for point in result.curve if point.threshold == threshold)
    assert point.false_alarms == result.false_alarms.count
    assert point.false_alarms_per_hour == pytest.approx(result.false_alarms.per_hour)
    caught = [
        shared_s(event, of(event.label, to_events(median_filtered(scores[name], 3), threshold))) > 0
        for name, events in reference.items()
        for event in events
    ]
    assert point.caught == (pytest.approx(np.mean(caught)) if caught else None)


def test_detecting_everything_is_not_shown_as_free_of_false_alarms():
    curve = evaluate_scores({"x": [Event("a", 0, 36)]}, {"x": one_class(0.9, 0.22, 0.4, 0.22)}).curve
    assert curve[-1].false_alarms == 0
    assert [(point.threshold, point.false_alarms) for point in before_merging(curve, 0.5)][-1] == (0.25, 1)
