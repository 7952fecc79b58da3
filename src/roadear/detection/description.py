"""What a model file says about itself, as JSON in its ONNX metadata."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from roadear.audio.timebase import SAMPLE_RATE
from roadear.detection.decoding import Thresholds
from roadear.detection.features import HOP, WINDOW
from roadear.detection.sensitivity import Sensitivity

METADATA_KEY = "roadear"
FORMAT_VERSION = 1

_FIXED = {
    "kind": "stream",
    "features": {"type": "power_spectrum", "sample_rate": SAMPLE_RATE, "window": WINDOW, "hop": HOP},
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

    def __post_init__(self) -> None:
        if not self.labels or not all(isinstance(label, str) and label for label in self.labels):
            raise ValueError("its labels are not a list of names")
        if self.step_samples not in range(HOP, SAMPLE_RATE, HOP) or self.delay_steps not in range(1000):
            raise ValueError("its timing is out of range")
        if self.thresholds.keys() != set(Sensitivity):
            raise ValueError("it lacks the thresholds of a sensitivity")

    def to_json(self) -> str:
        return json.dumps({"format_version": FORMAT_VERSION, **_FIXED, **asdict(self)}, allow_nan=False)

    @classmethod
    def from_json(cls, text: str) -> "Description":
        """Raises ValueError with the reason that the description cannot be used."""
        try:
            fields = json.loads(text)
            if (version := fields.pop("format_version")) != FORMAT_VERSION:
                raise ValueError(f"it has format version {version}; upgrade roadear to read it")
            for name, supported in _FIXED.items():
                if (value := fields.pop(name)) != supported:
                    raise ValueError(f"it needs {name} {value}, which this roadear lacks")
            thresholds = {Sensitivity(name): Thresholds(**t) for name, t in fields.pop("thresholds").items()}
            return cls(labels=tuple(fields.pop("labels")), thresholds=thresholds, **fields)
        except (AttributeError, KeyError, TypeError, json.JSONDecodeError) as error:
            raise ValueError(f"its description is damaged ({error})") from None
