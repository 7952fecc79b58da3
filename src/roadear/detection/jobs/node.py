"""A Ray worker's part of a job. It leaves the reading to a crew of one, as a job on one machine does."""

import errno
import os
import socket
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.metadata import version

import numpy as np
from numpy.typing import NDArray

from roadear.detection.jobs.crew import Crew
from roadear.detection.jobs.hearing import PortableDetector
from roadear.detection.jobs.reports import News, Report, Task
from roadear.errors import RoadearError

_DISPATCH_EVERY_S = 1.0
_UNSEEN = (os.strerror(errno.ENOENT), os.strerror(errno.EACCES))


@dataclass(frozen=True, slots=True)
class Orders:
    model: NDArray[np.uint8]
    """An array, because Ray hands one to each batch without copying it."""
    sensitivity: str
    timeout_s: float
    version: str


Dispatch = tuple[list[News], list[int]]
"""The news since the last dispatch, and the indices of the tasks that are handed back unbegun."""

_crew: Crew | None = None
"""Kept from batch to batch. A Ray worker serves one job, so its orders never change."""


def hear_batch(orders: Orders, batch: list[Task]) -> Iterator[Dispatch]:
    """Hear the files that can be begun within a second, so that small ones never wait behind a long one."""
    crew = _crew_for(orders)
    tasks, queue = {task.index: task for task in batch}, deque(batch)
    try:
        while queue or crew.busy:
            news: list[News] = []
            due = time.monotonic() + _DISPATCH_EVERY_S
            while (queue or crew.busy) and time.monotonic() < due:
                news += crew.step(queue)
            explained = [(index, report and _explained(report, tasks[index])) for index, report in news]
            yield explained, [task.index for task in queue]
            queue.clear()
    finally:
        if crew.busy:  # The batch was cancelled, and its news must not reach the next.
            crew.close()


def _crew_for(orders: Orders) -> Crew:
    global _crew
    if _crew is None:
        if (ours := version("roadear")) != orders.version:
            raise RoadearError(f"node {socket.gethostname()} has roadear {ours}, not {orders.version}")
        detector = PortableDetector(orders.model.tobytes(), orders.sensitivity)
        _crew = Crew(detector, 1, orders.timeout_s, fork=False)  # Ray's threads make forking unsafe.
    return _crew


def _explained(report: Report, task: Task) -> Report:
    """Name the file in an error as the user did, and name the node if the file is out of its reach."""
    if report.error is None:
        return report
    error = report.error.replace(task.path, task.name, 1)
    if error.endswith(_UNSEEN):
        error += f" on node {socket.gethostname()}; every node must be able to read {task.path}"
    return replace(report, error=error)
