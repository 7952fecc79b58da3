"""What a model file says about itself, as JSON in its ONNX metadata."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from roadear.audio.timebase import SAMPLE_RATE
from roadear.detection.features import CLIP_SAMPLES, CLIP_STEP_SAMPLES, HOP, WINDOW
from roadear.detection.sensitivity import Sensitivity
from roadear.detection.thresholds import Thresholds

METADATA_KEY = "roadear"
FORMAT_VERSION = 2
"""Version 1 lacks the thresholds' `shifts` and `confidence_weights`, whose defaults change nothing."""

_FEATURES = {
    "stream": {"type": "power_spectrum", "sample_rate": SAMPLE_RATE, "window": WINDOW, "hop": HOP},
    "windows": {"type": "waveform", "sample_rate": SAMPLE_RATE, "window": CLIP_SAMPLES},
}


@dataclass(frozen=True)
class Description:
    labels: tuple[str, ...]
    step_samples: int
    """The model gives one row of scores for this many samples."""
    delay_steps: int
    """The look-ahead: a row describes the step this many before the newest."""
    thresholds: dict[Sensitivity, Thresholds]
    provenance: dict[str, Any] = field(default_factory=dict)
    kind: Literal["stream", "windows"] = "stream"
    """Whether it carries a state from step to step, or scores 10 s at a time."""

    def __post_init__(self) -> None:
        if not self.labels or not all(isinstance(label, str) and label for label in self.labels):
            raise ValueError("its labels are not a list of names")
        if self.step_samples not in range(HOP, SAMPLE_RATE, HOP) or self.delay_steps not in range(1000):
            raise ValueError("its timing is out of range")
        if self.kind == "windows" and (self.step_samples, self.delay_steps) != (CLIP_STEP_SAMPLES, 0):
            raise ValueError("its timing does not fit its windows")
        if self.thresholds.keys() != set(Sensitivity):
            raise ValueError("it lacks the thresholds of a sensitivity")

    def to_json(self) -> str:
        fields = {"format_version": FORMAT_VERSION, "features": _FEATURES[self.kind], **asdict(self)}
        return json.dumps(fields, allow_nan=False)

    @classmethod
    def from_json(cls, text: str) -> "Description":
        """Raises ValueError with the reason that the description cannot be used."""
        try:
            fields = json.loads(text)
            if (version := fields.pop("format_version")) not in range(1, FORMAT_VERSION + 1):
                raise ValueError(f"it has format version {version}; upgrade roadear to read it")
            if (kind := fields["kind"]) not in _FEATURES:
                raise ValueError(f"it needs kind {kind}, which this roadear lacks")
            if (features := fields.pop("features")) != _FEATURES[kind]:
                raise ValueError(f"it needs features {features}, which this roadear lacks")
            thresholds = {Sensitivity(name): Thresholds(**t) for name, t in fields.pop("thresholds").items()}
            return cls(labels=tuple(fields.pop("labels")), thresholds=thresholds, **fields)
        except (AttributeError, KeyError, TypeError, json.JSONDecodeError) as error:
            raise ValueError(f"its description is damaged ({error})") from None
