"""The student's training loop, for Lightning."""

from collections.abc import Sequence

import numpy as np
import torch
from lightning.pytorch import LightningModule
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor
from torch.utils.data import DataLoader

from roadear.errors import RoadearError
from roadear.synthesis.bank import Bank
from roadear.synthesis.trials import event_trials
from roadear.training.batches import SCENE_STEPS, STEP, Batch, FreshBatches, to_batch
from roadear.training.objective import student_loss
from roadear.training.optimiser import Muon
from roadear.training.settings import Settings
from roadear.training.student import Student

_VALIDATION_BATCHES = 12


class StudentModule(LightningModule):
    carried: Tensor

    def __init__(
        self, train: Bank, val: Bank, labels: Sequence[str], settings: Settings, workers: int
    ) -> None:
        super().__init__()
        torch.manual_seed(settings.seed)
        self.student = Student(len(labels), settings.dropout)
        self.register_buffer("carried", self.student.initial_state(settings.batch_size).hidden)
        self.settings = settings
        self._workers = workers
        self._batches = FreshBatches(train, labels, settings.batch_size, settings.seed)
        trials = list(event_trials(val, np.random.default_rng(0), SCENE_STEPS * STEP))
        spread = trials[:: len(trials) // (_VALIDATION_BATCHES * settings.batch_size) | 1]
        self._validation = [
            to_batch(spread[first : first + settings.batch_size], labels)
            for first in range(0, len(spread), settings.batch_size)
        ]

    def train_dataloader(self) -> DataLoader[Batch]:
        steps = range(
            self.global_step, min(self.global_step + self.settings.round_steps, self.settings.steps)
        )
        return DataLoader(self._batches, batch_size=None, sampler=steps, num_workers=self._workers)

    def val_dataloader(self) -> DataLoader[Batch]:
        return DataLoader(self._validation, batch_size=None)  # type: ignore[arg-type]

    def training_step(self, batch: Batch, index: int) -> Tensor:
        torch.manual_seed(self.settings.seed << 32 | self.global_step)  # Dropout repeats after a resume.
        # Half of the scenes begin with the memory that an earlier one left, as on a stream that never ends.
        self.carried[::2] = 0
        state = self.student.initial_state(len(batch.power))._replace(hidden=self.carried)
        logits, state = self.student(batch.power, state)
        self.carried = state.hidden.detach().clone()
        loss = student_loss(logits, batch.classes, batch.starts)
        if not loss.isfinite():
            raise RoadearError(f"training diverged at step {self.global_step}; try another seed")
        self.log("train_loss", loss, on_step=False, on_epoch=True, batch_size=len(batch.power))
        return loss

    def validation_step(self, batch: Batch, index: int) -> None:
        logits, _ = self.student(batch.power, self.student.initial_state(len(batch.power)))
        self.log("val_loss", student_loss(logits, batch.classes, batch.starts), batch_size=len(batch.power))

    def configure_optimizers(self) -> OptimizerLRScheduler:
        settings = self.settings
        hidden = {name for name, p in self.student.named_parameters() if p.ndim > 1} - {"output.weight"}
        matrices = [p for name, p in self.student.named_parameters() if name in hidden]
        others = [p for name, p in self.student.named_parameters() if name not in hidden]
        optimiser = Muon(matrices, others, settings.learning_rate, settings.weight_decay)

        def share_of_rate(step: int) -> float:
            """Up over 100 steps, level, then down to nothing over the last 60%."""
            return min((step + 1) / min(100, settings.steps / 10), 1, (1 - step / settings.steps) / 0.6)

        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, share_of_rate)
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}
