"""Segment-based metrics, counted over runs of segments so that a recording's length costs nothing."""

from collections.abc import Sequence

import numpy as np

from roadear.evaluation.scores import Metrics, summarise
from roadear.evaluation.spans import Floats, Indices, Spans, sweep
from roadear.events import Seconds


def segment_metrics(
    reference: Spans, estimate: Spans, labels: Sequence[str], durations: Floats | None, segment_s: Seconds
) -> Metrics:
    lengths = None if durations is None else np.ceil(durations / segment_s)

    def in_segments(spans: Spans) -> Spans:
        end = np.inf if lengths is None else lengths[spans.file]
        first, after = np.floor(spans.start / segment_s), np.ceil(spans.stop / segment_s)
        return Spans(spans.file, spans.label, np.minimum(first, end), np.minimum(after, end))

    def by_class(runs: Spans) -> Indices:
        return np.bincount(runs.label, runs.length, len(labels)).astype(np.intp)

    runs, (wanted, given) = sweep(in_segments(reference), in_segments(estimate))
    hits, extra, missed = runs[(wanted > 0) & (given > 0)], runs[wanted == 0], runs[given == 0]
    wrong, (extra_classes, missed_classes) = sweep(extra.unlabelled(), missed.unlabelled())
    substitutions = int((wrong.length * np.minimum(extra_classes, missed_classes)).sum())
    slots = None if lengths is None else int(lengths.sum())
    return summarise(labels, by_class(hits), by_class(extra), by_class(missed), substitutions, slots)
