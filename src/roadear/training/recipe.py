"""From a corpus to a finished model file."""

import hashlib
import math
import shutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np
from torch.utils.data import Dataset

from roadear.audio.timebase import to_seconds
from roadear.detection.description import Description
from roadear.detection.model import Model, digest, read_model_bytes
from roadear.errors import ModelError
from roadear.synthesis.bank import Bank
from roadear.synthesis.corpus import Clip, labels_to_train, read_corpus
from roadear.synthesis.trials import confuser_trials, event_trials, weak_trials
from roadear.training.batches import SCENE_STEPS, Batch, FreshBatches
from roadear.training.calibration import Validation, write_calibrated
from roadear.training.export import load_student, to_onnx
from roadear.training.fitting import Observer, claim_folder, fit
from roadear.training.hardware import Hardware
from roadear.training.lessons import prepare_lessons
from roadear.training.module import StudentModule
from roadear.training.rehearsal import collect_rehearsal
from roadear.training.scene_store import StoredBatches
from roadear.training.settings import Settings
from roadear.training.student import DELAY_STEPS, Student
from roadear.training.targets import STEP
from roadear.training.tutors import Tutors


def train_student(
    corpus: Path,
    output: Path,
    folder: Path,
    settings: Settings,
    hardware: Hardware,
    observer: Observer,
    start: Path | None = None,
    teachers: Sequence[Path] = (),
    tutors: Sequence[Path] = (),
) -> Description | None:
    """Train on the train split and choose thresholds on the val split. The test split is never opened.

    Of several processes, one returns the model.
    """
    clips = [clip for clip in read_corpus(corpus) if clip.split != "test"]
    labels = labels_to_train(clips)
    identity = {"optimiser": "SOAP", "corpus": _fingerprint(clips), **asdict(settings)}
    identity["devices"] = hardware.devices
    identity["start"] = digest(read_model_bytes(start)) if start else None
    for name, paths in (("teachers", teachers), ("tutors", tutors)):
        identity[name] = [digest(read_model_bytes(path)) for path in paths]
    tutoring = Tutors([_student_of(path, labels) for path in tutors]) if tutors else None
    first = _student_of(start, labels) if start else None
    run = identity | {"keep": 0}  # The blend follows training, and so may change.
    claim_folder(folder, run, optimiser="Muon")
    output.parent.mkdir(parents=True, exist_ok=True)

    observer.message(f"loading the corpus; its classes are {', '.join(labels)}")
    train, val = (Bank.load(clip for clip in clips if clip.split == split) for split in ("train", "val"))
    train, lessons = prepare_lessons(train, clips, labels, start, teachers, settings.taught_share, observer)
    batches: Dataset[Batch] = FreshBatches(train, lessons, labels, settings.batch_size, settings.seed)
    count = math.ceil(settings.steps * hardware.ranks / settings.repeats)
    # Named after the run, as one that died before its first checkpoint may have left another corpus's.
    store = folder / f"batches-{digest(ascii(run).encode())}"
    if settings.repeats > 1:
        batches = StoredBatches(batches, count, store, settings.seed)
    module = StudentModule(batches, labels, val, settings, first, tutoring)
    hours = to_seconds(count * settings.batch_size * SCENE_STEPS * STEP) / 3600
    observer.message(f"training on {hours:.1f} hours of fresh mixtures, on {hardware.device}")
    fit(module, folder, hardware, observer, "Student")
    if not module.trainer.is_global_zero:
        return None
    shutil.rmtree(store, ignore_errors=True)

    observer.message("exporting, and choosing thresholds on the val split")
    student, random = module.student.cpu().eval(), np.random.default_rng(0)
    if first:
        learned, weights = student.state_dict().items(), first.state_dict()
        student.load_state_dict({name: new + settings.keep * (weights[name] - new) for name, new in learned})
    return write_calibrated(
        to_onnx(student, collect_rehearsal(student, train, labels, settings.seed)),
        partial(Description, labels, STEP, DELAY_STEPS),
        Validation(
            event_trials(val, random),
            confuser_trials(val, random),
            val.backgrounds.sounds,
            weak_trials([clip for clip in clips if clip.split == "val" and clip.label in labels]),
        ),
        identity | {"mixture_hours": round(hours, 1), "device": hardware.device},
        output,
    )


def _student_of(path: Path, labels: tuple[str, ...]) -> Student:
    if (known := Model(path).description.labels) != labels:
        raise ModelError(f"{path}: its classes, {', '.join(known)}, are not the corpus's; see roadear adapt")
    return load_student(path)[0]


def _fingerprint(clips: Sequence[Clip]) -> str:
    """Stays the same when the corpus moves to another folder."""
    rows = (ascii((replace(clip, path=Path()), clip.path.name, clip.path.stat().st_size)) for clip in clips)
    return hashlib.sha256("".join(sorted(rows)).encode()).hexdigest()[:16]
