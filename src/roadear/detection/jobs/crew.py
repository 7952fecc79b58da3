"""Worker processes that hear one recording each, and are replaced when it hangs or crashes them."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, wait
from pathlib import Path

from roadear.detection.detector import Detector
from roadear.detection.jobs.hearing import PortableDetector, hear, stamp_of
from roadear.detection.jobs.reports import STANDARD_INPUT, News, Report, Task
from roadear.processes import Worker

_TICK_S = 0.25
_START_S = 120.0
"""Allowed on top of the timeout, to load Python and the model."""
_READY = "ready"


class Crew:
    """A worker is given one task at a time, so nothing ever waits behind a long or a hanging file."""

    def __init__(self, detector: PortableDetector, size: int, timeout_s: float, fork: bool) -> None:
        self._start_worker = partial(Worker, partial(_serve, detector), fork)
        self._size = size
        self._timeout_s = timeout_s
        self._idle: list[Worker] = []
        self._tasks: dict[Worker, Task] = {}
        self._silent_s: dict[Worker, float] = {}

    @property
    def busy(self) -> bool:
        return bool(self._tasks)

    def hear(self, queue: deque[Task]) -> Iterator[News]:
        while queue or self.busy:
            yield from self.step(queue)

    def step(self, queue: deque[Task]) -> list[News]:
        """Take tasks from the queue, and return the news of a moment, which may be none."""
        self._assign(queue)
        before = time.monotonic()
        ready = wait([worker.connection for worker in self._tasks], _TICK_S)
        # Time for which the whole job was suspended, or its output blocked, is no file's fault.
        waited_s = min(time.monotonic() - before, _TICK_S)
        news: list[News] = []
        for worker in list(self._tasks):
            self._silent_s[worker] += waited_s
            if worker.connection in ready:
                news += self._receive(worker)
            elif self._silent_s[worker] > self._timeout_s:
                task, _ = self._dismiss(worker)
                cause = f"no progress in {self._timeout_s:g} s; if it is only slow to read, raise --timeout"
                news.append((task.index, task.failure(cause)))
        self._assign(queue)
        return news

    def close(self) -> None:
        while self._tasks:
            self._dismiss(next(iter(self._tasks)))
        while self._idle:
            self._idle.pop().end()

    def _assign(self, queue: deque[Task]) -> None:
        while queue and len(self._tasks) < self._size:
            self._give(queue.popleft())

    def _give(self, task: Task) -> None:
        worker, silent_s = (self._idle.pop(), 0.0) if self._idle else (self._start_worker(), -_START_S)
        self._tasks[worker], self._silent_s[worker] = task, silent_s
        with suppress(ConnectionError):  # A dead worker is noticed when it is next read.
            worker.connection.send(task)

    def _receive(self, worker: Worker) -> list[News]:
        try:
            message = worker.connection.recv()
        except (EOFError, OSError):
            return self._recover(*self._dismiss(worker))
        self._silent_s[worker] = 0.0
        if message == _READY:
            return []
        task = self._tasks[worker]
        if task.note(message):
            del self._tasks[worker], self._silent_s[worker]
            self._idle.append(worker)
        return [(task.index, message)]

    def _recover(self, task: Task, ending: str) -> list[News]:
        """The file gets a second worker, since the first may have been killed for another's fault."""
        if task.workers_lost:
            return [(task.index, task.failure(f"the process that read it {ending}"))]
        task.workers_lost += 1
        self._give(task)
        return []

    def _dismiss(self, worker: Worker) -> tuple[Task, str]:
        del self._silent_s[worker]
        return self._tasks.pop(worker), worker.end()


def _serve(portable: PortableDetector, connection: Connection) -> None:
    detector = portable.load()
    connection.send(_READY)
    while True:
        task: Task = connection.recv()
        # Looked at here and not by the job, because on a dead mount even that hangs.
        if task.known and task.known == stamp_of(task.path):
            connection.send(None)
            continue
        for report in _guarded(detector, task):
            task.note(report)
            connection.send(report)


def _guarded(detector: Detector, task: Task) -> Iterator[Report]:
    if task.workers_lost and (task.path == STANDARD_INPUT or Path(task.path).is_fifo()):
        yield task.failure("the process that read it died, and a pipe cannot be read again")
        return
    try:
        yield from hear(detector, task)
    except Exception as error:  # Whatever one file provokes, the others are still heard.
        yield task.failure(f"{type(error).__name__}: {error}")
