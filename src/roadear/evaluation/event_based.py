"""Event-based metrics: an estimate is right when its boundaries lie within a collar of a reference's."""

from collections.abc import Sequence

import numpy as np

from roadear.errors import RoadearError
from roadear.evaluation.matching import maximum_matching
from roadear.evaluation.scores import Metrics, summarise
from roadear.evaluation.spans import Indices, Spans, positions, ranges
from roadear.events import Seconds

MAX_PAIRS = 20_000_000


def event_metrics(
    reference: Spans, estimate: Spans, labels: Sequence[str], collar_s: Seconds, offset_fraction: float | None
) -> Metrics:
    wanted, given = _pairs_in_time(reference, estimate, collar_s, offset_fraction)
    same = reference.label[wanted] == estimate.label[given]
    found, correct = maximum_matching(wanted[same], given[same])
    left_over = ~np.isin(wanted, found) & ~np.isin(given, correct)
    substituted, _ = maximum_matching(wanted[left_over], given[left_over])
    hits, claimed, actual = (
        np.bincount(numbers, minlength=len(labels))
        for numbers in (reference.label[found], estimate.label, reference.label)
    )
    return summarise(labels, hits, claimed - hits, actual - hits, len(substituted), None)


def _pairs_in_time(
    reference: Spans, estimate: Spans, collar_s: Seconds, offset_fraction: float | None
) -> tuple[Indices, Indices]:
    """The indices of every reference and estimate whose times agree, whatever their labels."""
    # The search is a little wide, so that rounding at the collar's edge is left to the exact test below.
    reach = collar_s + 1e-9 * (collar_s + np.abs(reference.start))
    onsets = positions(estimate.file, estimate.start)
    first = np.searchsorted(onsets, positions(reference.file, reference.start - reach), "left")
    counts = np.searchsorted(onsets, positions(reference.file, reference.start + reach), "right") - first
    if counts.sum() > MAX_PAIRS:
        raise RoadearError(
            f"more than {MAX_PAIRS:,} pairs of events start within {collar_s:g} s of each other: "
            "remove repeated events, or use a smaller collar"
        )
    wanted, given = np.repeat(np.arange(len(reference)), counts), ranges(first, counts)
    agree = np.abs(reference.start[wanted] - estimate.start[given]) <= collar_s
    if offset_fraction is not None:
        tolerance = np.maximum(collar_s, offset_fraction * reference.length)
        agree &= np.abs(reference.stop[wanted] - estimate.stop[given]) <= tolerance[wanted]
    return wanted[agree], given[agree]
