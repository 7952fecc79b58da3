"""The method's networks, trained one after another in one folder."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from roadear.errors import CorpusError, RoadearError
from roadear.synthesis.bank import Bank
from roadear.synthesis.corpus import Clip
from roadear.synthesis.dataset import Dataset
from roadear.synthesis.dataset.building import is_made_from
from roadear.training.checkpoints import SafeCheckpoints
from roadear.training.encoders import Encoder
from roadear.training.fitting import BEST, Curve, Observer, claim_folder, fit
from roadear.training.hardware import Hardware
from roadear.training.method.batches import KINDS, Clips, FreshScenes, StoredClips
from roadear.training.method.module import StageModule
from roadear.training.method.network import AtstSed
from roadear.training.method.settings import MethodSettings, Stage


@dataclass(frozen=True)
class Trained:
    """A stage's network at its best on validation."""

    name: str
    network: AtstSed
    curve: Curve
    folder: Path


class Stages:
    def __init__(
        self,
        dataset: Dataset,
        corpus: Sequence[Clip] | None,
        folder: Path,
        settings: MethodSettings,
        hardware: Hardware,
        observer: Observer,
    ) -> None:
        self.dataset, self.corpus, self.settings = dataset, corpus, settings
        self._folder, self._hardware, self._observer = folder, hardware, observer
        self.is_leader = True
        """False in the extra processes of a run over several devices, whose work ends with training."""
        _check(dataset, settings)
        self._clips = self._training_clips()

    def first(self, encoder: Encoder | None) -> Trained:
        """Stage 1 around a frozen encoder or, without one, the CRNN alone."""
        torch.manual_seed(self.settings.seed)
        shape = self.settings.network
        network = AtstSed(len(self.dataset.labels), encoder, shape.channels, shape.dropout)
        name, folder = ("Stage 1", "stage1") if encoder else ("CRNN alone", "crnn")
        identity = {"encoder": weights_digest(encoder) if encoder else None}
        return self._train(name, self._folder / folder, network, self.settings.stage1, identity)

    def second(self, network: AtstSed) -> Trained:
        """Stage 2, which changes `network` in place."""
        identity = {"stage 1": weights_digest(network)}
        return self._train("Stage 2", self._folder / "stage2", network, self.settings.stage2, identity)

    def _train(
        self, name: str, folder: Path, network: AtstSed, stage: Stage, start: dict[str, Any]
    ) -> Trained:
        dataset, settings = self.dataset, self.settings
        sections = settings.model_dump(mode="json", exclude={"dataset", "stage1", "stage2"})
        ranks = self._hardware.ranks
        data = {"dataset": _fingerprint(dataset), "number of devices": ranks}
        claim_folder(folder, data | sections | stage.model_dump() | start)
        lap = min(
            len(dataset.parts[kind]) // (count * ranks) for kind, count in settings.batch.counts.items()
        )
        steps = stage.steps_per_epoch or max(lap, 1)
        module = StageModule(
            network, self._clips, dataset.parts["val"], dataset.labels, settings, stage, steps
        )
        curve = fit(module, folder, self._hardware, self._observer, name)
        self.is_leader = module.trainer.is_global_zero
        module.load_state_dict(SafeCheckpoints().load_checkpoint(folder / BEST)["state_dict"])
        return Trained(name, network.eval(), curve, folder)

    def _training_clips(self) -> Clips:
        stored, share = (
            StoredClips(self.dataset, self.settings.batch.counts),
            self.settings.augmentation.scenes,
        )
        if not share:
            return stored
        # Otherwise the dataset's splits are not the corpus's, and scenes could use its test sources.
        corpus = list(self.corpus or ())
        if not corpus or any(c.provisional for c in corpus) or not is_made_from(self.dataset.folder, corpus):
            raise CorpusError("augmentation.scenes needs the dataset's corpus, with a split for every clip")
        self._observer.message("loading the corpus")
        return FreshScenes(Bank.load(clip for clip in corpus if clip.split == "train"), share, stored)


def _check(dataset: Dataset, settings: MethodSettings) -> None:
    """Find now what would otherwise fail after hours of training."""
    if len({bool(item.events) for item in dataset.parts["val"]}) < 2:
        raise RoadearError(f"{dataset.folder}: its val part needs clips with events, and clips without")
    lengths = settings.decoding.median_frames
    if isinstance(lengths, dict) and lengths.keys() != set(dataset.labels):
        raise RoadearError(f"decoding.median_frames needs a length for each of {', '.join(dataset.labels)}")


def weights_digest(module: torch.nn.Module) -> str:
    digest = hashlib.sha256()
    for tensor in module.state_dict().values():
        digest.update(tensor.cpu().numpy().tobytes())
    return digest.hexdigest()[:16]


def _fingerprint(dataset: Dataset) -> str:
    """Covers the tables that training reads, as they stand, since users may correct them."""
    rows = [
        [(item.path.name, item.events, item.tags) for item in part]
        for part in map(dataset.parts.__getitem__, (*KINDS, "val"))
    ]
    return hashlib.sha256(ascii(rows).encode()).hexdigest()[:16]
