"""Where a run computes. None of this is part of what the run is, so it may change on a resume."""

import os
from dataclasses import dataclass

import torch

from roadear.errors import RoadearError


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

    @property
    def cores(self) -> int:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

    def share_cores(self, batch_share: float) -> int:
        """Set PyTorch's threads, and return the number of workers, who do `batch_share` of the work."""
        cores = max(self.cores // self.devices, 1)
        spare = min(int(cores * batch_share) if self.device == "cpu" else cores - 1, 32)
        workers = spare if self.workers is None else self.workers
        if "OMP_NUM_THREADS" not in os.environ:
            torch.set_num_threads(max(cores - workers, 1))
        return workers
