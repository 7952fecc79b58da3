"""Where a run computes."""

import os
from dataclasses import dataclass

import torch

from roadear.errors import RoadearError
from roadear.processes import usable_cores


@dataclass(frozen=True)
class Hardware:
    device: str = "auto"
    workers: int | None = None
    """Processes that prepare batches, for each device. By default, the cores that computing leaves free."""
    devices: int = 1
    """GPUs, or CPU processes, on each machine."""
    nodes: int = 1
    precision: str = "32"

    def __post_init__(self) -> None:
        if self.device == "auto":
            object.__setattr__(self, "device", "cuda" if torch.cuda.is_available() else "cpu")
        if self.device == "cuda" and (present := torch.cuda.device_count()) < self.devices:
            raise RoadearError(f"PyTorch finds {present} CUDA devices, not {self.devices}; see --device")
        if self.nodes > 1 and not ({"MASTER_ADDR", "SLURM_JOB_ID"} & os.environ.keys()):
            raise RoadearError("several machines need MASTER_ADDR, MASTER_PORT and NODE_RANK to be set")

    @property
    def ranks(self) -> int:
        return self.devices * self.nodes

    def share_cores(self, batch_share: float) -> int:
        """Set PyTorch's threads, and return the number of workers, who do `batch_share` of the work."""
        cores = max(usable_cores() // self.devices, 1)
        spare = min(int(cores * batch_share) if self.device == "cpu" else cores - 1, 32)
        workers = spare if self.workers is None else self.workers
        if "OMP_NUM_THREADS" not in os.environ:
            torch.set_num_threads(max(cores - workers, 1))
        return workers
