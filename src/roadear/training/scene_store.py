"""Batches kept on disk, because making one costs as much as learning it, and far more with a teacher."""

from pathlib import Path

import numpy as np
from safetensors.torch import load, save
from torch.utils.data import Dataset

from roadear.files import atomic_path
from roadear.training.batches import Batch

_FLOOR = 1e-30
_USUAL_LOG_POWER = -14
"""Taken off before rounding to half precision, which is finest near zero."""


class StoredBatches(Dataset[Batch]):
    """The first `count` fresh batches, over and over, each time in another order."""

    def __init__(self, fresh: Dataset[Batch], count: int, folder: Path, seed: int) -> None:
        self._fresh, self._count, self._folder, self._seed = fresh, count, folder, seed
        folder.mkdir(exist_ok=True)

    def __getitem__(self, index: int) -> Batch:
        turn, place = divmod(index, self._count)
        number = int(np.random.default_rng([self._seed, turn]).permutation(self._count)[place])
        path = self._folder / f"{number}.safetensors"
        if not path.exists():
            batch = self._fresh[number]
            batch = batch._replace(mel=batch.mel.clamp(min=_FLOOR).log() - _USUAL_LOG_POWER)
            with atomic_path(path) as scratch:
                scratch.write_bytes(save({name: part.half() for name, part in batch._asdict().items()}))
        batch = Batch(**{name: part.float() for name, part in load(path.read_bytes()).items()})
        return batch._replace(mel=(batch.mel + _USUAL_LOG_POWER).exp())
