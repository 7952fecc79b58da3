"""Choosing each sensitivity's thresholds on validation audio, through the detector that users run."""

import warnings
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import onnx

from roadear.detection.decoding import Decoder
from roadear.detection.description import Description
from roadear.detection.model import Array, Model
from roadear.detection.scoring import score_all
from roadear.detection.sensitivity import Sensitivity
from roadear.detection.thresholds import Thresholds, sigmoid
from roadear.evaluation import evaluate
from roadear.events import Event, Seconds
from roadear.synthesis.sounds import Sound
from roadear.training.export import write_model
from roadear.training.odds import Candidate, fit_confidence, fit_shifts

_BUDGETS = {Sensitivity.normal: (0.04, 1.0, 1), Sensitivity.low: (0.015, 0.25, 0)}
"""The most that each may raise: a share of loud distractors, and false alarms an hour in plain traffic.

The last is a count that is allowed however short the traffic is, lest one odd sound set the threshold.
"""

_LEAST_CAUGHT = 0.5

_EDGES = (0.2, 0.3, 0.4, 0.5)
_GAPS_STEPS = (2, 4, 6, 9)
_SURE = tuple(round(sigmoid(tenths / 10), 4) for tenths in range(61))  # From 0.5 to 0.9975.

_STREET_WEIGHT = 10
"""A false alarm in plain traffic costs as much as this many on loud distractors."""
_WEAK_WEIGHT = 10
"""A real recording of an incident counts as this many mixtures, which repeat their few sounds."""


class Validation(NamedTuple):
    events: Iterable[Sound]
    """One event each."""
    confusers: Iterable[Sound]
    streets: Iterable[Sound]
    weak: Iterable[Sound] = ()
    """Real recordings, each with one event that spans it and names its class."""


@dataclass(frozen=True)
class Figures:
    """One operating point on the validation audio. Shares are fractions."""

    segment_f1: float
    event_f1: float
    caught: float
    confusers_alarmed: float
    false_alarms_per_hour: float


@dataclass(frozen=True)
class _Trial:
    scores: Array
    duration: Seconds
    events: Sequence[Event]


def write_calibrated(
    graph: onnx.ModelProto,
    describe: Callable[[dict[Sensitivity, Thresholds], dict[str, Any]], Description],
    validation: Validation,
    training: Mapping[str, Any],
    output: Path,
) -> Description:
    """Choose the thresholds by running the graph itself, then write the model file."""
    with TemporaryDirectory() as scratch:
        draft = Path(scratch, "draft.onnx")
        write_model(graph, describe(dict.fromkeys(Sensitivity, Thresholds(0.5)), {}), draft)
        calibration = Calibration(Model(draft), validation)
    thresholds = calibration.choose()
    figures = {name: calibration.figures(chosen) for name, chosen in thresholds.items()}
    if figures[Sensitivity.normal].caught < _LEAST_CAUGHT:
        warnings.warn("'normal' misses most validation events; train longer, or on more clips", stacklevel=2)
    provenance = {
        "roadear": version("roadear"),
        "torch": version("torch"),
        "training": dict(training),
        "validation": {name: asdict(measured) for name, measured in figures.items()},
    }
    description = describe(thresholds, provenance)
    write_model(graph, description, output)
    return description


class Calibration:
    """Scores the validation audio once, then decodes it at any thresholds."""

    def __init__(self, model: Model, validation: Validation) -> None:
        self._model = model
        self._events, self._confusers, self._streets, self._weak = map(self._scored, validation)

    @property
    def _street_hours(self) -> float:
        return sum(trial.duration for trial in self._streets) / 3600

    def choose(self) -> dict[Sensitivity, Thresholds]:
        """`high` has the best F1. The others are the least strict that keep within their budgets."""
        shapes = (Thresholds(0.7, edge, gap_steps=gap) for edge, gap in product(_EDGES, _GAPS_STEPS))
        shape = max(shapes, key=self._merit)
        shape = replace(shape, sure=_SURE[0])
        events, confusers = (list(self._candidates(t, shape, 1)) for t in (self._events, self._confusers))
        false = confusers + list(self._candidates(self._streets, shape, _STREET_WEIGHT))
        right = [c for c in (*events, *self._candidates(self._weak, shape, _WEAK_WEIGHT)) if c.right]
        shape = replace(shape, confidence_weights=fit_confidence(events + false))
        high = max((replace(shape, sure=sure) for sure in _SURE[:30:2]), key=self._merit)
        shifts = fit_shifts(right + false, self._model.description.labels)
        ladder = [replace(shape, sure=sure, shifts=shifts) for sure in _SURE]
        stricter = [t for t in ladder if min(map(t.sure_of, shifts), default=t.sure) >= high.sure]
        ladder = stricter or ladder[-1:]
        chosen = {Sensitivity.high: high}
        for sensitivity, budget in _BUDGETS.items():
            rung = bisect_left(ladder, True, key=lambda thresholds: self._within(thresholds, *budget))
            if rung == len(ladder):
                message = f"no threshold makes '{sensitivity}' quiet enough; train longer, with distractors"
                warnings.warn(message, stacklevel=2)
            chosen[sensitivity] = ladder[min(rung, len(ladder) - 1)]
        return chosen

    def figures(self, thresholds: Thresholds) -> Figures:
        values = (*self._accuracy(thresholds), *self._nuisance(thresholds))
        return Figures(*(round(value, 4) for value in values))

    def _candidates(self, trials: Sequence[_Trial], shape: Thresholds, weight: float) -> Iterator[Candidate]:
        """Weights that pick out one term make the decoder report the peak, and then the class's share."""
        terms = (replace(shape, confidence_weights=weights) for weights in ((0, 1, 0), (0, 0, 1)))
        for trial, peaks, shares in zip(trials, *(self._decoded(trials, t) for t in terms), strict=True):
            for found, share in zip(peaks, shares, strict=True):
                right = any(map(found.catches, trial.events))
                yield Candidate(found.label, found.confidence, share.confidence, right, weight)

    def _merit(self, thresholds: Thresholds) -> float:
        segment_f1, event_f1, _ = self._accuracy(thresholds)
        return segment_f1 + event_f1

    def _within(self, thresholds: Thresholds, confusers: float, per_hour: float, strays: int) -> bool:
        alarmed, false_alarms = self._nuisance(thresholds)
        return alarmed <= confusers and false_alarms <= max(per_hour, strays / self._street_hours)

    def _accuracy(self, thresholds: Thresholds) -> tuple[float, float, float]:
        reference = {str(index): trial.events for index, trial in enumerate(self._events)}
        result = evaluate(
            reference, dict(zip(reference, self._decoded(self._events, thresholds), strict=True))
        )
        caught = sum(row.named.get(label, 0) for label, row in result.confusions.items())
        return result.segment.f1, result.event.f1, caught / len(reference)

    def _nuisance(self, thresholds: Thresholds) -> tuple[float, float]:
        alarmed = sum(map(bool, self._decoded(self._confusers, thresholds))) / len(self._confusers)
        return alarmed, sum(map(len, self._decoded(self._streets, thresholds))) / self._street_hours

    def _scored(self, sounds: Iterable[Sound]) -> list[_Trial]:
        return [_Trial(score_all(self._model, s.samples), s.duration, s.events) for s in sounds]

    def _decoded(self, trials: Sequence[_Trial], thresholds: Thresholds) -> list[list[Event]]:
        about = self._model.description
        return [
            Decoder(about.labels, thresholds, about.step_samples).finish(t.scores, t.duration) for t in trials
        ]
