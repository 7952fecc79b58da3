"""From counts of hits and errors to the figures that papers report."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean

from roadear.evaluation.spans import Indices


@dataclass(frozen=True, slots=True)
class Average:
    """Fractions. Precision, recall and F1 are 0 where there is nothing to divide by."""

    f1: float
    precision: float
    recall: float
    error_rate: float | None
    """None where the reference is empty."""
    accuracy: float | None
    """Needs true negatives, so None for events, and for segments when durations are unknown."""


@dataclass(frozen=True, slots=True)
class Scores(Average):
    """The figures, with the counts of segments or events behind them."""

    true_positives: int
    false_positives: int
    false_negatives: int
    substitutions: int
    """Pairs of a false negative and a false positive of another class, which make one error."""


@dataclass(frozen=True, slots=True)
class Metrics(Scores):
    """The figures from the counts of all classes together, and those of each class."""

    macro: Average
    """The plain mean over the classes that occur in the reference."""
    classes: Mapping[str, Scores]


def summarise(
    labels: Sequence[str],
    hits: Indices,
    extra: Indices,
    missed: Indices,
    substitutions: int,
    slots: int | None,
) -> Metrics:
    """The arrays count by class. `slots` is the number of yes-or-no decisions made for each class."""
    classes = {
        label: _scores(int(hits[at]), int(extra[at]), int(missed[at]), 0, slots)
        for at, label in enumerate(labels)
    }
    totals = int(hits.sum()), int(extra.sum()), int(missed.sum())
    overall = _scores(*totals, substitutions, slots and slots * len(labels))
    present = [scores for scores in classes.values() if scores.true_positives + scores.false_negatives]
    macro = Average(
        f1=_mean([scores.f1 for scores in present]) or 0.0,
        precision=_mean([scores.precision for scores in present]) or 0.0,
        recall=_mean([scores.recall for scores in present]) or 0.0,
        error_rate=_mean([scores.error_rate for scores in present]),
        accuracy=_mean([scores.accuracy for scores in present]),
    )
    return Metrics(**asdict(overall), macro=macro, classes=classes)


def _scores(hits: int, extra: int, missed: int, substitutions: int, slots: int | None) -> Scores:
    return Scores(
        f1=2 * hits / max(2 * hits + extra + missed, 1),
        precision=hits / max(hits + extra, 1),
        recall=hits / max(hits + missed, 1),
        error_rate=(extra + missed - substitutions) / (hits + missed) if hits + missed else None,
        accuracy=1 - (extra + missed) / slots if slots else None,
        true_positives=hits,
        false_positives=extra,
        false_negatives=missed,
        substitutions=substitutions,
    )


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
