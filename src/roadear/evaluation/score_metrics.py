"""Every metric for one reference and one set of frame scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields

from roadear.evaluation.frame_scores import THRESHOLD, FrameScores, median_filtered, to_events
from roadear.evaluation.metrics import COLLAR_S, OFFSET_FRACTION, SEGMENT_S, Evaluation, evaluate
from roadear.evaluation.psds import PSDS1, PSDS2, psds_of
from roadear.evaluation.timeline import Timeline
from roadear.evaluation.tradeoff import THRESHOLDS, OperatingPoint, tradeoff
from roadear.events import Event, Seconds


@dataclass(frozen=True, slots=True)
class ScoreEvaluation(Evaluation):
    """The figures of the events at `threshold`, and those that need no threshold."""

    threshold: float
    median_frames: int | Mapping[str, int]
    psds1: float | None
    psds2: float | None
    curve: Sequence[OperatingPoint]


def evaluate_scores(
    reference: Mapping[str, Sequence[Event]],
    scores: Mapping[str, FrameScores],
    threshold: float = THRESHOLD,
    *,
    median_frames: int | Mapping[str, int] = 1,
    segment_s: Seconds = SEGMENT_S,
    collar_s: Seconds = COLLAR_S,
    offset_fraction: float | None = OFFSET_FRACTION,
) -> ScoreEvaluation:
    """Score every file that has scores, after a median filter of `median_frames`; 1 leaves them alone."""
    scores = {name: median_filtered(found, median_frames) for name, found in scores.items()}
    timeline = Timeline(reference, scores)
    at_threshold = evaluate(
        reference,
        {name: to_events(found, threshold) for name, found in scores.items()},
        {name: found.duration_s for name, found in scores.items()},
        segment_s=segment_s,
        collar_s=collar_s,
        offset_fraction=offset_fraction,
    )
    psds1, psds2 = psds_of(timeline, [PSDS1, PSDS2])
    return ScoreEvaluation(
        **{field.name: getattr(at_threshold, field.name) for field in fields(at_threshold)},
        threshold=threshold,
        median_frames=dict(median_frames) if isinstance(median_frames, Mapping) else median_frames,
        psds1=psds1,
        psds2=psds2,
        curve=tradeoff(timeline, [*THRESHOLDS, threshold]),
    )
