"""What a run of the published method produces, and the figures that follow from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from roadear.detection.median import MEDIAN_FRAMES
from roadear.evaluation.frame_scores import THRESHOLD, FrameScores
from roadear.events import Event, Seconds

Curve = Sequence[Mapping[str, float | None]]
"""Rows with a "step" and any named values. A row need not have them all."""


@dataclass(frozen=True, slots=True)
class System:
    name: str
    """The names "CRNN alone", "Stage 1" and "Stage 2" get the paper's figures beside theirs."""
    scores: Mapping[str, FrameScores]
    """On the test set, by file, before the median filter."""
    curve: Curve = ()


@dataclass(frozen=True, slots=True)
class Distance:
    """The last system's scores on mixtures whose events have their amplitude multiplied by `scale`."""

    scale: float
    reference: Mapping[str, Sequence[Event]]
    scores: Mapping[str, FrameScores]


@dataclass(frozen=True, slots=True)
class Embeddings:
    """An encoder's view of the same sounds before and after fine-tuning, each as sounds x width."""

    labels: Sequence[str]
    before: NDArray[np.floating]
    after: NDArray[np.floating]

    def __post_init__(self) -> None:
        for array in (self.before, self.after):
            if array.ndim != 2 or len(array) != len(self.labels):
                raise ValueError(f"embeddings of shape {array.shape} do not match {len(self.labels)} labels")
            if not np.isfinite(array).all():
                raise ValueError("an embedding is NaN or infinite")


@dataclass(frozen=True, slots=True)
class Study:
    reference: Mapping[str, Sequence[Event]]
    durations: Mapping[str, Seconds]
    """Every test file, with or without events. Each system must have scores for just these."""
    systems: Sequence[System]
    distances: Sequence[Distance] = ()
    embeddings: Embeddings | None = None
    median_frames: int | Mapping[str, int] = MEDIAN_FRAMES
    threshold: float = THRESHOLD
    facts: Mapping[str, object] = field(default_factory=dict)
    """Printed as they are: the command, hardware, settings and sizes. A mapping among them becomes a list."""

    def __post_init__(self) -> None:
        if not self.systems:
            raise ValueError("a study needs at least one system")
        if len({system.name for system in self.systems}) < len(self.systems):
            raise ValueError("two systems have the same name")
        if len({distance.scale for distance in self.distances}) < len(self.distances):
            raise ValueError("two distance tests have the same scale")
        for system in self.systems:
            if odd := system.scores.keys() ^ self.durations.keys():
                raise ValueError(f"{min(odd)!r} is in only one of the durations and {system.name}'s scores")
