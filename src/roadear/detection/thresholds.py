"""What one sensitivity asks of a model's scores, and how scores become a confidence."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


def logit(share: float) -> float:
    share = min(max(share, 1e-5), 1 - 1e-5)
    return math.log(share / (1 - share))


def sigmoid(value: float) -> float:
    return (1 + math.tanh(value / 2)) / 2


@dataclass(frozen=True)
class Thresholds:
    sure: float
    """The peak at which an event is announced, and below which it is never reported."""
    edge: float = 0.4
    start: float = 0.4
    """The start score that opens a rival."""
    gap_steps: int = 3
    sure_steps: int = 2
    """The peak is the highest mean of the summed class scores over this many steps."""
    shifts: Mapping[str, float] = field(default_factory=dict)
    """Added to the logit of `sure`, for a class that needs more evidence than the others, or less."""
    confidence_weights: Sequence[float] = (0.0, 1.0, 0.0)
    """A bias, and weights for the logits of the peak and of the class's share. By default, the peak alone."""

    def __post_init__(self) -> None:
        if not all(0 < value <= 1 for value in (self.sure, self.edge, self.start)):
            raise ValueError("thresholds must be above 0 and at most 1")
        if self.gap_steps not in range(1000) or self.sure_steps not in range(1, 1000):
            raise ValueError("gap_steps or sure_steps is out of range")
        numbers = (*self.shifts.values(), *self.confidence_weights)
        if len(self.confidence_weights) != 3 or not all(map(math.isfinite, numbers)):
            raise ValueError("shifts or confidence_weights are out of range")
        object.__setattr__(self, "confidence_weights", tuple(self.confidence_weights))

    def sure_of(self, label: str) -> float:
        return sigmoid(logit(self.sure) + self.shifts[label]) if label in self.shifts else self.sure

    def confidence(self, peak: float, class_share: float) -> float:
        """The chance that an event is real and has the right class, once the weights have been fitted."""
        bias, for_peak, for_share = self.confidence_weights
        return sigmoid(bias + for_peak * logit(peak) + for_share * logit(class_share))
