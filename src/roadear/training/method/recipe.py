"""From a dataset to a model file that `roadear detect` runs on 10 s windows."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from roadear.detection.description import Description
from roadear.synthesis.bank import Bank, Pool
from roadear.synthesis.corpus import read_corpus
from roadear.synthesis.dataset import Dataset
from roadear.synthesis.sounds import Sound
from roadear.synthesis.trials import confuser_trials
from roadear.training.calibration import Validation, write_calibrated
from roadear.training.encoders import load_encoder
from roadear.training.fitting import Observer
from roadear.training.hardware import Hardware
from roadear.training.method.export import to_onnx, window_description
from roadear.training.method.settings import MethodSettings
from roadear.training.method.stages import Stages, Trained

_MOST_CLIPS = 1000
"""Of each kind, to choose thresholds on. A full-size network takes over half a second a clip."""


def train_method(
    dataset: Path,
    corpus: Path | None,
    output: Path,
    folder: Path,
    encoder_name: str,
    weights: str | None,
    settings: MethodSettings,
    hardware: Hardware,
    observer: Observer,
) -> Description | None:
    """Both stages, or the first alone if there is no encoder. Of several processes, one returns the model."""
    encoder = load_encoder(encoder_name, weights)
    clips = read_corpus(corpus) if corpus else None
    stages = Stages(Dataset.open(dataset), clips, folder, settings, hardware, observer)
    output.parent.mkdir(parents=True, exist_ok=True)
    trained = stages.first(encoder)
    if encoder:
        trained = stages.second(trained.network)
    return export(stages, trained, encoder_name, output, observer) if stages.is_leader else None


def export(
    stages: Stages, trained: Trained, encoder_name: str, output: Path, observer: Observer
) -> Description:
    observer.message("exporting, and choosing thresholds on the val part")
    val = stages.dataset.parts["val"]
    eventful = [item for item in val if item.events][:_MOST_CLIPS]
    streets = [Sound(item.load()) for item in [item for item in val if not item.events][:_MOST_CLIPS]]
    distractors = [clip for clip in stages.corpus or () if (clip.role, clip.split) == ("distractor", "val")]
    bank = replace(Bank.load(distractors), backgrounds=Pool(streets))
    validation = Validation(
        events=(Sound(item.load(), item.events) for item in eventful),
        confusers=islice(confuser_trials(bank, np.random.default_rng(0)), len(eventful)),
        streets=streets,
    )
    training = {
        "system": trained.name,
        "encoder": encoder_name,
        **stages.settings.model_dump(mode="json", exclude={"dataset"}),
    }
    return write_calibrated(
        to_onnx(trained.network),
        lambda thresholds, provenance: window_description(stages.dataset.labels, thresholds, provenance),
        validation,
        training,
        output,
    )
