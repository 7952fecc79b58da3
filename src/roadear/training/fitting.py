"""A Lightning run that keeps its state in one folder, and picks up there after a kill."""

import json
import logging
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol

import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.strategies import DDPStrategy
from lightning.pytorch.utilities.exceptions import SIGTERMException
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from roadear.errors import RoadearError
from roadear.files import atomic_path
from roadear.training.checkpoints import SafeCheckpoints
from roadear.training.hardware import Hardware

CHECKPOINT = "checkpoint.safetensors"
BEST = "best.safetensors"

Curve = list[dict[str, float]]


class Observer(Protocol):
    """Hears how a run is going."""

    def message(self, text: str) -> None: ...

    def progress(self, task: str, done: int, total: int) -> None: ...


class SeededModule(LightningModule):
    """Each step depends on the seed and the step's number alone, so a run resumes exactly."""

    batch_share = 0.15
    """About how much of a step's work on a CPU is making its batch."""
    gradient_clip: float | None = None

    def __init__(self, batches: Dataset[Any], seed: int, steps: int, round_steps: int) -> None:
        super().__init__()
        self.batches, self.seed, self.steps, self.round_steps = batches, seed, steps, round_steps
        self.workers = 0

    def loss(self, batch: Any, step: int) -> Tensor:
        raise NotImplementedError

    def merit(self, point: dict[str, float]) -> float | None:
        """Ranks a point of the curve, where the best weights on validation are to be kept."""
        return None

    def train_dataloader(self) -> DataLoader[Any]:
        ranks, stop = self.trainer.world_size, min(self.global_step + self.round_steps, self.steps)
        numbers = range(self.global_step * ranks + self.global_rank, stop * ranks, ranks)
        return DataLoader(self.batches, batch_size=None, sampler=numbers, num_workers=self.workers)

    def training_step(self, batch: Any, index: int) -> Tensor:
        torch.manual_seed(
            self.seed << 32 | self.global_step * self.trainer.world_size + self.global_rank
        )  # For dropout.
        loss = self.loss(batch, self.global_step)
        require_finite(loss, self.global_step)
        self.log("train_loss", loss, on_step=False, on_epoch=True, batch_size=1, sync_dist=True)
        return loss

    @staticmethod
    def scheduled(optimiser: torch.optim.Optimizer, share: Callable[[int], float]) -> OptimizerLRScheduler:
        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, share)
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}


def require_finite(values: Tensor, step: int) -> None:
    if not values.isfinite().all():
        raise RoadearError(f"training diverged at step {step}; lower the rates")


def claim_folder(folder: Path, identity: Mapping[str, Any], **unrecorded: Any) -> None:
    """Record what the run is, and refuse to resume one that was something else.

    `unrecorded` says what a run was, where its record is silent.
    """
    record = folder / "run.json"
    if (folder / CHECKPOINT).exists() and record.exists():
        before = unrecorded | json.loads(record.read_text())
        if changed := [name for name, value in identity.items() if before.get(name, value) != value]:
            raise RoadearError(
                f"{folder}: holds a run with another {changed[0]} ({before.get(changed[0])}); "
                "repeat its command to resume it, or name another folder"
            )
    folder.mkdir(parents=True, exist_ok=True)
    with atomic_path(record) as scratch:
        scratch.write_text(json.dumps(identity, indent=2))


def fit(module: SeededModule, folder: Path, hardware: Hardware, observer: Observer, name: str) -> Curve:
    """Train to the module's last step. Each round ends with validation and a checkpoint."""
    for logger in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(logger).setLevel(logging.ERROR)
    module.workers = hardware.share_cores(module.batch_share)
    rounds = _Rounds(folder, observer, name)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")  # Advice for programmers, not for users.
        trainer = Trainer(
            accelerator=hardware.device,
            devices=hardware.devices,
            num_nodes=hardware.nodes,
            strategy=DDPStrategy() if hardware.ranks > 1 else "auto",
            precision=hardware.precision,  # type: ignore[arg-type]
            max_steps=module.steps,
            max_epochs=-1,
            gradient_clip_val=module.gradient_clip,
            reload_dataloaders_every_n_epochs=1,
            use_distributed_sampler=False,
            num_sanity_val_steps=0,
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            plugins=[SafeCheckpoints()],
            callbacks=[rounds],
        )
        try:
            trainer.fit(module, ckpt_path=folder / CHECKPOINT if (folder / CHECKPOINT).exists() else None)
        except SIGTERMException:  # Lightning would exit with status 0.
            raise RoadearError("training was stopped; repeat the command to resume it") from None
    return rounds.curve


class _Rounds(Callback):
    def __init__(self, folder: Path, observer: Observer, name: str) -> None:
        self._folder, self._observer, self._name = folder, observer, name
        self.curve: Curve = []

    def state_dict(self) -> dict[str, Any]:
        return {"curve": self.curve}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.curve = state_dict["curve"]
        self._observer.message(f"{self._name}: resuming from step {self.curve[-1]['step']}")

    def on_fit_start(self, trainer: Trainer, _: LightningModule) -> None:
        for leftover in self._folder.glob(".*.partial.safetensors") if trainer.is_global_zero else ():
            leftover.unlink()  # From a kill in the middle of a save.

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        self._observer.progress(self._name, trainer.global_step, trainer.max_steps)

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        assert isinstance(module, SeededModule)
        if self.curve and self.curve[-1]["step"] == trainer.global_step:
            return  # On a resume, Lightning ends the saved epoch once more.
        values = {name: round(float(value), 4) for name, value in sorted(trainer.callback_metrics.items())}
        self.curve.append({"step": trainer.global_step, **values})
        merits = [merit for merit in map(module.merit, self.curve) if merit is not None]
        if merits and merits[-1] == max(merits):
            trainer.save_checkpoint(self._folder / BEST, weights_only=True)
        trainer.save_checkpoint(self._folder / CHECKPOINT, weights_only=False)
        with atomic_path(self._folder / "curve.jsonl") as scratch:
            scratch.write_text("".join(f"{json.dumps(point)}\n" for point in self.curve))
        summary = ", ".join(f"{name.replace('_', ' ')} {value:.4f}" for name, value in values.items())
        self._observer.message(f"{self._name}: step {trainer.global_step} of {trainer.max_steps}, {summary}")
