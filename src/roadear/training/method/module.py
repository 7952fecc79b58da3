"""One stage of the method, for Lightning."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor, distributed
from torch.utils.data import DataLoader

from roadear.evaluation import evaluate
from roadear.evaluation.frame_scores import median_filtered, to_events
from roadear.events import Event
from roadear.synthesis.dataset import Item
from roadear.training.fitting import SeededModule, require_finite
from roadear.training.method import objective
from roadear.training.method.augmentation import Mixup, warped
from roadear.training.method.batches import Batch, Batches, Clips
from roadear.training.method.inference import score_items
from roadear.training.method.network import AtstSed
from roadear.training.method.objective import Scores
from roadear.training.method.settings import FineTuning, MethodSettings, Stage
from roadear.training.optimiser import Muon

_VALIDATION_CHUNK = 60


class StageModule(SeededModule):
    """Trains `student` against labels and against its own moving average, the teacher.

    The encoder is trained if the stage is `FineTuning`, and is frozen otherwise.
    """

    def __init__(
        self,
        student: AtstSed,
        clips: Clips,
        val: Sequence[Item],
        labels: Sequence[str],
        settings: MethodSettings,
        stage: Stage,
        steps_per_epoch: int,
    ) -> None:
        seed = 2 * settings.seed + isinstance(stage, FineTuning)  # Stage 2 does not replay stage 1's batches.
        batches = Batches(clips, labels, settings.batch.counts, seed)
        super().__init__(batches, seed, stage.epochs * steps_per_epoch, steps_per_epoch)
        self.settings, self.stage, self.labels = settings, stage, labels
        self.student = student.train()
        frozen = None if isinstance(stage, FineTuning) else student.encoder
        student.requires_grad_(True)
        self.teacher = copy.deepcopy(student, {id(frozen): frozen}).requires_grad_(False)
        self._val = val
        self._found: dict[str, list[Event]] = {}
        self._kinds = objective.kind_slices(settings.batch.counts)
        self._ramp_steps = stage.ramp_epochs * steps_per_epoch

    def loss(self, batch: Batch, step: int) -> Tensor:
        random = np.random.default_rng([self.seed, step, self.global_rank])
        stage, augmentation, toss = self.stage, self.settings.augmentation, random.random()
        ours = theirs = self.student.features(batch.audio)
        targets: Scores = batch.frames, batch.tags
        mix = None
        if toss < augmentation.mixup:
            mix = Mixup.draw(random, self.settings.batch.counts.values(), augmentation.mixup_beta)
            ours = mix(ours[0]), None if ours[1] is None else mix(ours[1])
            theirs = theirs if isinstance(stage, FineTuning) else ours
            targets = mix(batch.frames), mix(batch.tags)
        elif toss < augmentation.mixup + augmentation.warp and (bands := ours[1]) is not None:
            ours, theirs = ((ours[0], warped(bands, random, augmentation.least_warp)) for _ in range(2))

        embedding = self.student.embed(ours[1])
        scores = self.student.head(ours[0], embedding)
        require_finite(scores[1], step)  # Cross-entropy would stop at NaN with an assertion.
        with torch.no_grad():
            shared = theirs is ours and self.teacher.encoder is self.student.encoder
            guide = self.teacher.eval().head(
                theirs[0], embedding if shared else self.teacher.embed(theirs[1])
            )

        with torch.autocast(self.device.type, enabled=False):
            if mix and isinstance(stage, FineTuning):
                mixed = mix(guide[0]), mix(guide[1])
                agreement = stage.interpolation * objective.interpolation_loss(
                    scores, mixed, self._kinds, stage.clip_weight
                )
            else:
                agreement = stage.consistency * objective.consistency_loss(scores, guide, stage.clip_weight)
            supervised = objective.supervised_loss(scores, targets, self._kinds, stage.clip_weight)
            return supervised + objective.ramp(step, self._ramp_steps) * agreement

    @torch.no_grad()
    def on_train_batch_end(self, *_: Any) -> None:
        decay = self.stage.teacher_decay
        if not isinstance(self.stage, FineTuning):  # A plain mean at first, so the random start is forgotten.
            decay = min(decay, 1 - 1 / (self.global_step + 1))
        pairs = zip(self.teacher.state_dict().values(), self.student.state_dict().values(), strict=True)
        for average, current in pairs:
            if average.is_floating_point() and average.data_ptr() != current.data_ptr():
                average.lerp_(current, 1 - decay)

    def val_dataloader(self) -> DataLoader[int]:
        firsts = range(0, len(self._val), _VALIDATION_CHUNK * self.trainer.world_size)
        return DataLoader(firsts, batch_size=None)  # type: ignore[arg-type]

    def validation_step(self, first: int, index: int) -> None:
        ranks, decoding = self.trainer.world_size, self.settings.decoding
        items = self._val[first + self.global_rank : first + _VALIDATION_CHUNK * ranks : ranks]
        for name, scores in score_items(self.student, items, self.labels).items():
            self._found[name] = to_events(median_filtered(scores, decoding.median_frames), decoding.threshold)

    def on_validation_epoch_end(self) -> None:
        shares, self._found = [self._found] * self.trainer.world_size, {}
        if self.trainer.world_size > 1:
            distributed.all_gather_object(shares, shares[0])
        found = {name: events for share in shares for name, events in share.items()}
        result = evaluate({item.path.name: item.events for item in self._val}, found)
        self.log_dict({"val_segment_f1": result.segment.f1, "val_event_f1": result.event.f1})

    def merit(self, point: dict[str, float]) -> float:
        return point["val_segment_f1"] + point["val_event_f1"]

    def configure_optimizers(self) -> OptimizerLRScheduler:
        stage, student = self.stage, self.student
        head = [p for name, p in student.named_parameters() if not name.startswith(("cnn.", "encoder."))]
        groups = [(list(student.cnn.parameters()), stage.cnn_rate), (head, stage.rnn_rate)]
        if isinstance(stage, FineTuning) and student.encoder:
            for depth, group in enumerate(student.encoder.groups()):
                groups.append((group, stage.encoder_rate * stage.encoder_rate_decay**depth))
        rated = [{"params": group, "lr": rate} for group, rate in groups]
        hidden = (p for part in (student.cnn, student.merge, student.rnn) for p in part.parameters())
        matrices = [parameter for parameter in hidden if parameter.ndim > 1]
        optimiser = Muon(rated, matrices) if stage.optimiser == "muon" else torch.optim.Adam(rated)
        return self.scheduled(
            optimiser,
            lambda step: objective.rate_share(step, self._ramp_steps, self.steps, stage.final_rate_share),
        )
