"""A Lightning run that keeps its state in one folder, and picks up there after a kill."""

import json
import logging
import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

import torch
from lightning.pytorch import Callback, LightningModule, Trainer

from roadear.errors import RoadearError
from roadear.files import atomic_path
from roadear.training.checkpoints import SafeCheckpoints

_CHECKPOINT = "checkpoint.safetensors"


class Observer(Protocol):
    """Hears how a run is going."""

    def message(self, text: str) -> None: ...

    def step(self, done: int) -> None: ...


def claim_folder(folder: Path, identity: Mapping[str, Any]) -> None:
    """Record what the run is, and refuse to resume one that was something else."""
    record = folder / "run.json"
    if (folder / _CHECKPOINT).exists() and record.exists():
        before = json.loads(record.read_text())
        if changed := [name for name, value in identity.items() if before.get(name) != value]:
            raise RoadearError(
                f"{folder}: holds a run with another {changed[0]} ({before.get(changed[0])}); "
                "repeat its command to resume it, or name another --run-dir"
            )
    folder.mkdir(parents=True, exist_ok=True)
    with atomic_path(record) as scratch:
        scratch.write_text(json.dumps(identity, indent=2))


def pick_device(device: str) -> str:
    if device == "cuda" and not torch.cuda.is_available():
        raise RoadearError("PyTorch finds no CUDA device; use --device cpu")
    return ("cuda" if torch.cuda.is_available() else "cpu") if device == "auto" else device


def share_cores(device: str, workers: int | None) -> int:
    """Split the cores between PyTorch and the processes that mix audio, and return the number of those."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if workers is None:
        workers = min(cores // 2 if device == "cpu" else cores - 1, 32)
    torch.set_num_threads(max(cores - workers, 1))
    return workers


def fit(module: LightningModule, folder: Path, steps: int, device: str, observer: Observer) -> None:
    """Train until `steps`. Each of the module's epochs ends with validation and a checkpoint."""
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    checkpoint = folder / _CHECKPOINT
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")  # Advice for programmers, not for users.
        trainer = Trainer(
            accelerator=device,
            devices=1,
            max_steps=steps,
            max_epochs=-1,
            gradient_clip_val=1.0,
            reload_dataloaders_every_n_epochs=1,
            num_sanity_val_steps=0,
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            plugins=[SafeCheckpoints()],
            callbacks=[_Rounds(folder, observer)],
        )
        trainer.fit(module, ckpt_path=checkpoint if checkpoint.exists() else None)


class _Rounds(Callback):
    def __init__(self, folder: Path, observer: Observer) -> None:
        self._folder = folder
        self._observer = observer
        self._curve: list[dict[str, float]] = []

    def state_dict(self) -> dict[str, Any]:
        return {"curve": self._curve}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._curve = state_dict["curve"]
        self._observer.message(f"resuming from step {self._curve[-1]['step']}")

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        self._observer.step(trainer.global_step)

    def on_train_epoch_end(self, trainer: Trainer, _: LightningModule) -> None:
        losses = {name: round(float(value), 4) for name, value in sorted(trainer.callback_metrics.items())}
        self._curve.append({"step": trainer.global_step, **losses})
        trainer.save_checkpoint(self._folder / _CHECKPOINT, weights_only=False)
        with atomic_path(self._folder / "curve.jsonl") as scratch:
            scratch.write_text("".join(f"{json.dumps(point)}\n" for point in self._curve))
        summary = ", ".join(f"{name.replace('_', ' ')} {value:.4f}" for name, value in losses.items())
        self._observer.message(f"step {trainer.global_step} of {trainer.max_steps}: {summary}")
