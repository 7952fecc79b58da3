"""A job's recordings, spread in batches over a Ray cluster."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import version

import numpy as np
import ray
from ray import ObjectRefGenerator
from ray.exceptions import RayError, RayTaskError

from roadear.detection.jobs.hearing import PortableDetector
from roadear.detection.jobs.node import Orders, hear_batch
from roadear.detection.jobs.reports import News, Task
from roadear.errors import RoadearError

_LARGEST_BATCH = 128
_MOST_WORKERS_LOST = 4
_RECOUNT_S = 5.0


class Cluster:
    """Retries are made here and not by Ray, which would repeat a whole batch and all its events."""

    def __init__(
        self, detector: PortableDetector, jobs: int | None, timeout_s: float, say: Callable[[str], None]
    ) -> None:
        model = np.frombuffer(detector.model, np.uint8)
        self._orders = ray.put(Orders(model, str(detector.sensitivity), timeout_s, version("roadear")))
        self._hear_batch = ray.remote(num_cpus=1, max_retries=0)(hear_batch)
        self._jobs = jobs
        self._say = say
        self._cores = -1
        self._recount_at = 0.0
        self._queue: deque[Task] = deque()
        self._flying: dict[ObjectRefGenerator, dict[int, Task]] = {}
        """The unfinished tasks of each batch."""

    def hear(self, tasks: Sequence[Task]) -> Iterator[News]:
        folder = os.getcwd()  # noqa: PTH109
        for task in tasks:
            task.path = os.path.join(folder, task.path)  # noqa: PTH118
        self._queue.extend(tasks)
        while self._queue or self._flying:
            self._launch()
            ready, _ = ray.wait(list(self._flying), timeout=_RECOUNT_S)
            for batch in ready:
                yield from self._collect(batch)

    def _launch(self) -> None:
        # Twice the cores keeps each supplied, and shows an autoscaler that there is more to do.
        plenty = max(2 * self._count_cores(), 1)
        slots = self._jobs or plenty
        queue = self._queue
        while queue and len(self._flying) < slots:
            size = min(len(queue) // (2 * slots), _LARGEST_BATCH)
            tasks = [queue.popleft()]
            # A task that has lost a worker goes alone, so that if it is to blame no other fails with it.
            while len(tasks) < size and not (tasks[0].workers_lost or queue[0].workers_lost):
                tasks.append(queue.popleft())
            self._flying[self._hear_batch.remote(self._orders, tasks)] = {task.index: task for task in tasks}

    def _count_cores(self) -> int:
        if time.monotonic() >= self._recount_at:
            cores = int(ray.cluster_resources().get("CPU", 0))
            if self._cores and not cores:
                self._say("warning: the cluster has no CPUs; waiting for a node to join")
            self._cores, self._recount_at = cores, time.monotonic() + _RECOUNT_S
        return self._cores

    def _collect(self, batch: ObjectRefGenerator) -> list[News]:
        tasks = self._flying[batch]
        try:
            news, handed_back = ray.get(next(batch))
        except StopIteration:
            return self._recover(batch)
        except RayTaskError as error:
            cause = str(error.cause).strip().splitlines() or [type(error.cause).__name__]
            remedy = "each needs this version of roadear, with the 'cluster' extra"
            raise RoadearError(f"a node cannot do the work: {cause[-1]}; {remedy}") from None
        except RayError as error:
            self._say(f"warning: a Ray worker was lost ({type(error).__name__}); others take over its files")
            return self._recover(batch)
        self._queue.extendleft(tasks.pop(index) for index in reversed(handed_back))
        for index, report in news:
            if tasks[index].note(report):
                del tasks[index]
        return list(news)

    def _recover(self, batch: ObjectRefGenerator) -> list[News]:
        """Forget a batch, and find other workers for whatever it left unfinished."""
        failures: list[News] = []
        for task in reversed(self._flying.pop(batch).values()):
            task.workers_lost += 1
            if task.workers_lost < _MOST_WORKERS_LOST:
                self._queue.appendleft(task)
            else:
                lost = f"{task.workers_lost} Ray workers were lost while reading it"
                failures.append((task.index, task.failure(lost)))
        return failures
