"""Two logistic fits on a model's detections in validation audio: each class's threshold, and confidence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression  # type: ignore[import-untyped]

from roadear.detection.thresholds import Thresholds, logit

_FEWEST = 20
"""With fewer right detections or wrong ones, a fit would be noise, and the scores stay as they are."""
_LARGEST_SHIFT = 1.0
_CLASS_SCALE = 0.3
"""A class's own term is penalised 1 / 0.3 ** 2 times as hard: a few recordings stand behind each."""


class Candidate(NamedTuple):
    label: str
    peak: float
    class_share: float
    right: bool
    """It overlaps an event of its class."""
    weight: float
    """What keeping it gains, if it is right, and costs otherwise."""


def fit_shifts(candidates: Sequence[Candidate], labels: Sequence[str]) -> dict[str, float]:
    """Make one threshold stand for the same odds of being right in every class.

    For a given number of false alarms, that is what catches the most events.
    """
    rows = [[logit(c.peak), *(_CLASS_SCALE * (c.label == label) for label in labels)] for c in candidates]
    fit = _fit(rows, candidates, [c.weight for c in candidates])
    if fit is None:
        return {}
    shifts = -_CLASS_SCALE * fit[2:] / fit[1]
    return dict(zip(labels, shifts.clip(-_LARGEST_SHIFT, _LARGEST_SHIFT).round(2).tolist(), strict=True))


def fit_confidence(candidates: Sequence[Candidate]) -> Sequence[float]:
    fit = _fit([[logit(c.peak), logit(c.class_share)] for c in candidates], candidates, None)
    return Thresholds.confidence_weights if fit is None else tuple(fit.round(3).tolist())


def _fit(
    rows: list[list[float]], candidates: Sequence[Candidate], weights: list[float] | None
) -> np.ndarray | None:
    """The bias and then the weights, unless a higher peak fails to mean better odds."""
    right = [candidate.right for candidate in candidates]
    if min(right.count(True), right.count(False)) < _FEWEST:
        return None
    model = LogisticRegression().fit(rows, right, weights)
    return np.r_[model.intercept_, model.coef_[0]] if model.coef_[0, 0] > 0.1 else None
