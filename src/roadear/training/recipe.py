"""From a corpus to a finished model file."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path

import torch

from roadear.audio.timebase import to_seconds
from roadear.detection.decoding import Thresholds
from roadear.detection.description import Description
from roadear.detection.model import Model
from roadear.detection.sensitivity import Sensitivity
from roadear.synthesis.bank import Bank
from roadear.synthesis.corpus import Clip, labels_to_train, read_corpus
from roadear.training.batches import SCENE_STEPS, STEP
from roadear.training.calibration import Calibration
from roadear.training.export import to_onnx, write_model
from roadear.training.fitting import Observer, claim_folder, fit, pick_device, share_cores
from roadear.training.module import StudentModule
from roadear.training.rehearsal import collect_rehearsal
from roadear.training.settings import Settings
from roadear.training.student import DELAY_STEPS


def train_student(
    corpus: Path,
    output: Path,
    folder: Path,
    settings: Settings,
    observer: Observer,
    device: str = "auto",
    workers: int | None = None,
) -> Description:
    """Train on the train split and choose thresholds on the val split. The test split is never opened."""
    device = pick_device(device)
    clips = [clip for clip in read_corpus(corpus) if clip.split != "test"]
    labels = labels_to_train(clips)
    identity = {"corpus": _fingerprint(clips), **asdict(settings)}
    claim_folder(folder, identity)
    output.parent.mkdir(parents=True, exist_ok=True)

    observer.message(f"loading the corpus; its classes are {', '.join(labels)}")
    train, val = (Bank.load(clip for clip in clips if clip.split == split) for split in ("train", "val"))
    module = StudentModule(train, val, labels, settings, share_cores(device, workers))
    hours = to_seconds(settings.steps * settings.batch_size * SCENE_STEPS * STEP) / 3600
    observer.message(f"training on {hours:.1f} hours of fresh mixtures, on {device}")
    fit(module, folder, settings.steps, device, observer)

    observer.message("exporting, and choosing thresholds on the val split")
    student = module.student.cpu().eval()
    graph = to_onnx(student, collect_rehearsal(student, train, labels, settings.seed))
    description = Description(labels, STEP, DELAY_STEPS, dict.fromkeys(Sensitivity, Thresholds(0.5)))
    draft = folder / "uncalibrated.onnx"
    write_model(graph, description, draft)
    calibration = Calibration(Model(draft), val)
    draft.unlink()
    thresholds = calibration.choose()
    provenance = {
        "roadear": version("roadear"),
        "torch": torch.__version__,
        "training": identity | {"mixture_hours": round(hours, 1), "device": device},
        "validation": {name: asdict(calibration.figures(chosen)) for name, chosen in thresholds.items()},
    }
    description = replace(description, thresholds=thresholds, provenance=provenance)
    write_model(graph, description, output)
    return description


def _fingerprint(clips: Sequence[Clip]) -> str:
    """Stays the same when the corpus moves to another folder."""
    rows = (ascii((replace(clip, path=Path()), clip.path.name, clip.path.stat().st_size)) for clip in clips)
    return hashlib.sha256("".join(sorted(rows)).encode()).hexdigest()[:16]
