"""The student's training loop, for Lightning."""

from collections.abc import Sequence

import numpy as np
import torch
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from roadear.synthesis.bank import Bank
from roadear.synthesis.trials import event_trials
from roadear.training.batches import SCENE_STEPS, Batch, to_batch
from roadear.training.fitting import SeededModule
from roadear.training.objective import student_loss
from roadear.training.optimiser import Soap
from roadear.training.settings import Settings
from roadear.training.student import DESIGNS, Student
from roadear.training.targets import STEP
from roadear.training.tutors import Tutors

_VALIDATION_STRIDE = 9


class StudentModule(SeededModule):
    batch_share = 0.5
    gradient_clip = 1.0
    carried: Tensor

    def __init__(
        self,
        batches: Dataset[Batch],
        labels: Sequence[str],
        val: Bank,
        settings: Settings,
        start: Student | None = None,
        tutors: Tutors | None = None,
    ) -> None:
        super().__init__(batches, settings.seed, settings.steps, settings.round_steps)
        torch.manual_seed(settings.seed)
        self.student = Student(len(labels), settings.dropout, start.design if start else DESIGNS[0])
        if start:
            self.student.load_state_dict(start.state_dict())
        self.register_buffer("carried", self.student.initial_state(settings.batch_size).hidden)
        self.settings, self._tutors = settings, tutors
        # Trials run through the classes, near and far, so only whole turns of them are kept.
        trials = enumerate(event_trials(val, np.random.default_rng(0), SCENE_STEPS * STEP))
        spread = [trial for at, trial in trials if at // (2 * len(labels)) % _VALIDATION_STRIDE == 0]
        self._validation = [
            to_batch(spread[first : first + settings.batch_size], labels)
            for first in range(0, len(spread), settings.batch_size)
        ]

    def val_dataloader(self) -> DataLoader[Batch]:
        return DataLoader(self._validation, batch_size=None)  # type: ignore[arg-type]

    def loss(self, batch: Batch, step: int) -> Tensor:
        if self._tutors:
            batch = self._tutors.lesson(batch)
        # Half of the scenes begin with the memory that an earlier one left, as on a stream that never ends.
        self.carried[::2] = 0
        state = self.student.initial_state(len(batch.mel))._replace(hidden=self.carried)
        logits, state = self.student(batch.mel, state)
        self.carried = state.hidden.detach().float().clone()
        return student_loss(logits, batch.classes, batch.starts, batch.unsure)

    def validation_step(self, batch: Batch, index: int) -> None:
        logits, _ = self.student(batch.mel, self.student.initial_state(len(batch.mel)))
        loss = student_loss(logits, batch.classes, batch.starts, batch.unsure)
        self.log("val_loss", loss, batch_size=len(batch.mel), sync_dist=True)

    def configure_optimizers(self) -> OptimizerLRScheduler:
        settings = self.settings
        hidden = {name for name, p in self.student.named_parameters() if p.ndim > 1} - {"output.weight"}
        matrices = [p for name, p in self.student.named_parameters() if name in hidden]
        others = [p for name, p in self.student.named_parameters() if name not in hidden]
        groups = [
            {"params": matrices, "lr": settings.learning_rate, "weight_decay": settings.weight_decay},
            {"params": others, "lr": settings.learning_rate},
        ]
        optimiser = Soap(groups, matrices)

        def share_of_rate(step: int) -> float:
            """Up over 100 steps, level, then down to nothing over the last 80%."""
            return min((step + 1) / min(100, settings.steps / 10), 1, (1 - step / settings.steps) / 0.8)

        return self.scheduled(optimiser, share_of_rate)
