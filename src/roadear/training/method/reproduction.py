"""The paper's whole study, from a corpus to a report. Every step is kept, so a second run resumes."""

import copy
import json
import platform
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch

from roadear.errors import RoadearError
from roadear.evaluation.frame_scores import FrameScores
from roadear.evaluation.reproduction import Figures, write_report
from roadear.evaluation.score_files import read_score_folder, write_score_folder
from roadear.evaluation.study import Distance, Embeddings, Study, System
from roadear.events import Event
from roadear.files import atomic_path
from roadear.processes import usable_cores
from roadear.synthesis.corpus import read_corpus
from roadear.synthesis.dataset import Dataset, Item, build_dataset
from roadear.synthesis.sounds import CLIP_S, FAR_SCALE
from roadear.training.encoders import load_encoder
from roadear.training.fitting import BEST, Observer
from roadear.training.hardware import Hardware
from roadear.training.method.inference import embed_events, score_items
from roadear.training.method.recipe import export
from roadear.training.method.settings import MethodSettings
from roadear.training.method.stages import Stages, Trained, weights_digest

_SCALES = {"near": 1.0, "far": FAR_SCALE}
_MOST_EMBEDDINGS = 600
_CHUNK = 120


def reproduce(
    corpus: Path,
    folder: Path,
    encoder_name: str,
    weights: str | None,
    settings: MethodSettings,
    hardware: Hardware,
    observer: Observer,
    command: str,
) -> Figures | None:
    """Writes report.html, figures.json and model.onnx. Of several processes, one returns the figures."""
    encoder = load_encoder(encoder_name, weights)
    if encoder is None:
        raise RoadearError("the study compares the CRNN alone with an encoder; name atst, yamnet or whisper")
    if not (settings.dataset.test and settings.dataset.distance):
        raise RoadearError("the study needs dataset.test and dataset.distance to be above 0")
    clips = read_corpus(corpus)
    observer.message("building the dataset")
    built = partial(observer.progress, "Dataset", total=settings.dataset.total)
    build_dataset(clips, folder / "dataset", settings.dataset, None, built)
    dataset = Dataset.open(folder / "dataset")
    stages = Stages(dataset, clips, folder, settings, hardware, observer)

    crnn, first = stages.first(None), stages.first(encoder)
    last = stages.second(copy.deepcopy(first.network))
    if not stages.is_leader:
        return None

    def scores(trained: Trained, part: str) -> dict[str, FrameScores]:
        trained.network.to(hardware.device)
        return _scores(trained, dataset, part, observer)

    Hardware(hardware.device, workers=0).share_cores(0)
    test = dataset.parts["test"]
    shown = [item for item in dataset.parts["near"] if item.events][:_MOST_EMBEDDINGS]
    study = Study(
        reference=_reference(test),
        durations={item.path.name: CLIP_S for item in test},
        systems=[System(t.name, scores(t, "test"), t.curve) for t in (crnn, first, last)],
        distances=[Distance(s, _reference(dataset.parts[p]), scores(last, p)) for p, s in _SCALES.items()],
        embeddings=Embeddings(
            [item.events[0].label for item in shown], *(embed_events(t.network, shown) for t in (first, last))
        ),
        median_frames=settings.decoding.median_frames,
        threshold=settings.decoding.threshold,
        facts={
            "Command": command,
            "Hardware": _describe(hardware),
            "Encoder": encoder_name,
            "Clips": {part: len(items) for part, items in dataset.parts.items()},
            **settings.model_dump(mode="json"),
        },
    )
    observer.message("writing the report")
    figures = write_report(folder / "report.html", study)
    with atomic_path(folder / "figures.json") as scratch:
        scratch.write_text(json.dumps(figures.record(), indent=1))
    model = folder / "model.onnx"
    if not model.exists() or model.stat().st_mtime < (last.folder / BEST).stat().st_mtime:
        export(stages, last, encoder_name, model, observer)
    return figures


def _scores(trained: Trained, dataset: Dataset, part: str, observer: Observer) -> dict[str, FrameScores]:
    """Saved under the name of the weights that gave them. Only those that are missing are computed."""
    items, folder = (
        dataset.parts[part],
        trained.folder / f"scores-{weights_digest(trained.network)[:8]}" / part,
    )
    missing = [item for item in items if not (folder / f"{item.path.stem}.tsv").exists()]
    for first in range(0, len(missing), _CHUNK):
        observer.progress(f"{trained.name} on {part}", first, len(missing))
        write_score_folder(
            folder, score_items(trained.network, missing[first : first + _CHUNK], dataset.labels)
        )
    return read_score_folder(folder, [item.path.name for item in items])


def _reference(items: Sequence[Item]) -> dict[str, tuple[Event, ...]]:
    return {item.path.name: item.events for item in items}


def _describe(hardware: Hardware) -> str:
    kind = torch.cuda.get_device_name() if hardware.device == "cuda" else f"{platform.machine()} CPU"
    return f"{kind}, {hardware.devices} process(es), {usable_cores()} cores, precision {hardware.precision}"
