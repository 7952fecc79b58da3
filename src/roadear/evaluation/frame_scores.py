"""A model's scores for each frame of a recording, and the published method's way from them to events."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from roadear.detection.median import MEDIAN_FRAMES, running_median
from roadear.evaluation.spans import Floats
from roadear.events import Event, Seconds

THRESHOLD = 0.5

Values = NDArray[np.float32]


@dataclass(frozen=True, slots=True, eq=False)
class FrameScores:
    """Frame n starts at `n * step_s`. The last one ends with the recording."""

    labels: tuple[str, ...]
    values: Values
    """Frames x classes."""
    step_s: Seconds
    duration_s: Seconds

    def __post_init__(self) -> None:
        object.__setattr__(self, "labels", tuple(self.labels))
        object.__setattr__(self, "values", np.asarray(self.values, np.float32))
        if len(set(self.labels)) < len(self.labels):
            raise ValueError("two classes have the same label")
        if self.values.shape[1:] != (len(self.labels),) or not self.values.size:
            raise ValueError(
                f"scores of shape {self.values.shape} are not frames x {len(self.labels)} classes"
            )
        if not np.isfinite(self.values).all():
            raise ValueError("a score is NaN or infinite")
        frames = len(self.values)
        if not 0 <= (frames - 1) * self.step_s < self.duration_s <= (frames + 1) * self.step_s < math.inf:
            raise ValueError(f"{frames:,} frames of {self.step_s:g} s do not fill {self.duration_s:g} s")

    @property
    def edges_s(self) -> Floats:
        """The start of each frame, then the end of the last, to the microsecond."""
        return np.append(np.arange(len(self.values)) * self.step_s, self.duration_s).round(6)


def median_filtered(scores: FrameScores, frames: int | Mapping[str, int] = MEDIAN_FRAMES) -> FrameScores:
    """Smooth with one length, or one for each label."""
    if not isinstance(frames, Mapping):
        return replace(scores, values=running_median(scores.values, frames))
    if missing := [label for label in scores.labels if label not in frames]:
        raise ValueError(f"the median filter has no length for {missing[0]!r}")
    columns = [
        running_median(scores.values[:, [at]], frames[label]) for at, label in enumerate(scores.labels)
    ]
    return replace(scores, values=np.hstack(columns))


def to_events(scores: FrameScores, threshold: float = THRESHOLD) -> list[Event]:
    """Each run of frames above the threshold, class by class, in order of onset. Confidence is its peak."""
    above = np.float32(threshold) < scores.values.T
    columns, frames = np.nonzero(np.diff(above, prepend=False, append=False))
    edges = scores.edges_s
    runs = sorted(zip(frames[::2].tolist(), frames[1::2].tolist(), columns[::2].tolist(), strict=True))
    return [
        Event(
            scores.labels[at],
            edges.item(first),
            edges.item(after),
            scores.values[first:after, at].max().item(),
        )
        for first, after, at in runs
    ]
