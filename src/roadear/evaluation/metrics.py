"""Every metric for one reference and one estimate."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from roadear.evaluation.event_based import event_metrics
from roadear.evaluation.overlaps import Confusion, FalseAlarms, confusions, false_alarms
from roadear.evaluation.scores import Metrics
from roadear.evaluation.segment_based import segment_metrics
from roadear.evaluation.spans import Floats, Spans
from roadear.events import Event, Seconds

SEGMENT_S = 0.064
COLLAR_S = 0.2
OFFSET_FRACTION = 0.2


@dataclass(frozen=True, slots=True)
class Evaluation:
    segment: Metrics
    event: Metrics
    confusions: Mapping[str, Confusion]
    false_alarms: FalseAlarms
    files: int
    duration_s: Seconds | None
    segment_s: Seconds
    collar_s: Seconds
    offset_fraction: float | None


def evaluate(
    reference: Mapping[str, Sequence[Event]],
    estimate: Mapping[str, Sequence[Event]],
    durations: Mapping[str, Seconds] | None = None,
    *,
    segment_s: Seconds = SEGMENT_S,
    collar_s: Seconds = COLLAR_S,
    offset_fraction: float | None = OFFSET_FRACTION,
) -> Evaluation:
    """Score every file that any of the mappings names. File names and labels are compared exactly.

    An event's offset may be off by the larger of `collar_s` and `offset_fraction` of the reference's length;
    with None, only onsets are compared. Without `durations`, accuracy and false alarms per hour are None.
    """
    if not (0 < segment_s < math.inf and 0 <= collar_s < math.inf and 0 <= (offset_fraction or 0) < math.inf):
        raise ValueError("segment_s must be positive, collar_s and offset_fraction not negative, all finite")
    files = list({**reference, **estimate, **(durations or {})})
    labels = sorted(
        {event.label for table in (reference, estimate) for found in table.values() for event in found}
    )
    wanted, given = (checked(Spans.of(table, files, labels), files) for table in (reference, estimate))
    lengths = None if durations is None else _lengths(durations, files)
    total_s = None if lengths is None else math.fsum(lengths)
    return Evaluation(
        segment=segment_metrics(wanted, given, labels, lengths, segment_s),
        event=event_metrics(wanted, given, labels, collar_s, offset_fraction),
        confusions=confusions(wanted, given, labels),
        false_alarms=false_alarms(wanted, given, labels, total_s),
        files=len(files),
        duration_s=total_s,
        segment_s=segment_s,
        collar_s=collar_s,
        offset_fraction=offset_fraction,
    )


def checked(spans: Spans, files: Sequence[str]) -> Spans:
    faulty = spans[~((spans.start >= 0) & (spans.start <= spans.stop) & np.isfinite(spans.stop))]
    if len(faulty):
        raise ValueError(
            f"{files[faulty.file[0]]!r} has an event from {faulty.start[0]} to {faulty.stop[0]} s"
        )
    return spans


def _lengths(durations: Mapping[str, Seconds], files: Sequence[str]) -> Floats:
    for name in files:
        if not 0 <= durations.get(name, math.nan) < math.inf:
            raise ValueError(f"durations has no valid length for {name!r}")
    return np.array([durations[name] for name in files], np.float64)
