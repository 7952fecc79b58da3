"""The method's settings file. Every default is the paper's, or ATST-SED's where the paper is silent."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from roadear.detection.median import MEDIAN_FRAMES
from roadear.evaluation.frame_scores import THRESHOLD
from roadear.settings_files import Section, read_toml
from roadear.synthesis.dataset import DatasetSettings

QUICK = Path(__file__).with_name("quick.toml")

Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0)]
Rate = Annotated[float, Field(gt=0, le=1)]
Count = Annotated[int, Field(ge=1, le=1_000_000)]
Size = Annotated[int, Field(ge=1, le=1024)]


class Network(Section):
    channels: Annotated[tuple[Size, ...], Field(min_length=7, max_length=7)] = (16, 32, 64, *[128] * 4)
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.5


class BatchSizes(Section):
    """Clips of each label kind, for each device."""

    strong: Size = 4
    weak: Annotated[int, Field(ge=0, le=1024)] = 8
    unlabelled: Annotated[int, Field(ge=0, le=1024)] = 8

    @property
    def counts(self) -> dict[str, int]:
        """The kinds that a batch holds, in its order."""
        return {kind: count for kind, count in self if count}


class Augmentation(Section):
    mixup: Share = 0.25
    """The share of batches that are mixed. Others are warped, or left as they are."""
    warp: Share = 0.25
    mixup_beta: Annotated[float, Field(gt=0)] = 0.2
    least_warp: Rate = 0.6
    scenes: Share = 0.0
    """The share of training clips that are the student's fresh, heavily varied scenes. `true` is 1."""

    @model_validator(mode="after")
    def _check_shares(self) -> Self:
        if self.mixup + self.warp > 1:
            raise ValueError("mixup and warp add up to more than 1")
        return self


class Stage(Section):
    """The defaults are those of stage 1, and of the CRNN alone."""

    epochs: Count = 200
    ramp_epochs: Weight = 50
    steps_per_epoch: Count | None = None
    """By default, until the scarcest label kind has been used once."""
    optimiser: Literal["adam", "muon"] = "adam"
    """Muon learns more from few clips. The encoder always takes Adam's steps."""
    cnn_rate: Rate = 1e-3
    rnn_rate: Rate = 1e-3
    final_rate_share: Share = 1.0
    """After the ramp, rates fall along a cosine to this share."""
    teacher_decay: Share = 0.999
    consistency: Weight = 2.0
    clip_weight: Weight = 1.0
    """Multiplies every clip-level term."""


class FineTuning(Stage):
    epochs: Count = 250
    ramp_epochs: Weight = 10
    cnn_rate: Rate = 2e-4
    rnn_rate: Rate = 2e-3
    encoder_rate: Rate = 2e-4
    encoder_rate_decay: Rate = 0.5
    """Each group of the encoder, from the output end, has this share of the rate of the one before."""
    final_rate_share: Share = 0.1
    consistency: Weight = 70.0
    interpolation: Weight = 8.75
    clip_weight: Weight = 0.5


class Decoding(Section):
    median_frames: Size | dict[str, Size] = MEDIAN_FRAMES
    threshold: Annotated[float, Field(gt=0, lt=1)] = THRESHOLD


class MethodSettings(Section):
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    dataset: DatasetSettings = DatasetSettings()
    network: Network = Network()
    batch: BatchSizes = BatchSizes()
    augmentation: Augmentation = Augmentation()
    stage1: Stage = Stage()
    stage2: FineTuning = FineTuning()
    decoding: Decoding = Decoding()


def read_settings(path: Path | None) -> MethodSettings:
    """A TOML file need hold only the values that differ from the defaults."""
    return read_toml(path, MethodSettings) if path else MethodSettings()
