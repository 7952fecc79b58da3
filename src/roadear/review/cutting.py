"""Cutting events' audio out of their recording, by reading it once more on the detector's timeline."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import count
from multiprocessing.connection import Connection

import numpy as np

from roadear.audio import Recording, Samples, to_samples
from roadear.detection.jobs.hearing import stamp_of
from roadear.detection.jobs.reports import Report, Stamp
from roadear.errors import AudioError
from roadear.events import Event
from roadear.processes import Worker

MARGIN_S = 3.0
LONGEST_S = 120.0


def excerpt_of(event: Event, duration_s: float) -> range:
    """The indices of the samples that show an event, in a recording of this length."""
    start_s = max(event.onset - MARGIN_S, 0)
    return range(
        to_samples(start_s), to_samples(min(event.offset + MARGIN_S, start_s + LONGEST_S, duration_s))
    )


def cut(blocks: Iterable[Samples], excerpts: Iterable[range]) -> Iterator[Samples]:
    """The samples of each excerpt. They are in order of start, and may overlap. Reads no further."""
    blocks = iter(blocks)
    held, first = np.empty(0, np.float32), 0
    for excerpt in excerpts:
        while first + len(held) < excerpt.stop and (block := next(blocks, None)) is not None:
            past = min(excerpt.start - first, len(held))
            held, first = np.concatenate([held[past:], block]), first + past
        yield held[excerpt.start - first : excerpt.stop - first]


class Cutter:
    """Cuts in a worker process, because a file that hung or crashed the detector's would do so here too."""

    def __init__(self, timeout_s: int) -> None:
        """`timeout_s` is how long reading may make no progress, or 0 for ever."""
        self._timeout_s = timeout_s
        self._worker: Worker | None = None

    def cut(self, report: Report, excerpts: Sequence[range]) -> Iterator[Samples]:
        """Like `cut`, from the report's file. Raises AudioError with the cause if that cannot be done."""
        if not excerpts:
            return
        worker = self._worker = self._worker or Worker(_serve, fork=sys.platform == "linux")
        with suppress(ConnectionError):  # A dead worker is noticed when it is read.
            worker.connection.send((report.name, report.stamp, excerpts))
        for _ in excerpts:
            while (message := self._receive(worker)) is None:
                pass
            if isinstance(message, str):
                self.close()
                raise AudioError(message)
            yield message

    def close(self) -> None:
        if self._worker:
            self._worker.end()
            self._worker = None

    def _receive(self, worker: Worker) -> Samples | str | None:
        """An excerpt, a fault, or None as a sign of life."""
        # Second by second, so that time for which the whole job was suspended does not count.
        if not any(worker.connection.poll(1) for _ in range(self._timeout_s) or count()):
            return f"no progress in {self._timeout_s} s"
        try:
            message: Samples | str | None = worker.connection.recv()
        except (EOFError, OSError):
            return "the process that read it died"
        return message


def _serve(connection: Connection) -> None:
    while True:
        path, stamp, excerpts = connection.recv()
        try:
            _send_excerpts(connection, path, stamp, excerpts)
        except Exception as error:  # Whatever one file provokes, the others are still cut.
            connection.send(str(error).removeprefix(f"{path}: "))


def _send_excerpts(connection: Connection, path: str, stamp: Stamp | None, excerpts: Sequence[range]) -> None:
    def blocks(recording: Recording) -> Iterator[Samples]:
        for block in recording.blocks():
            connection.send(None)
            yield block

    now = stamp_of(path)
    # One that has grown is still being recorded.
    if not (stamp and now) or (now != stamp and now[0] <= stamp[0]):
        raise AudioError("it was removed or changed after it was searched")
    with Recording(path) as recording:
        for excerpt, samples in zip(excerpts, cut(blocks(recording), excerpts), strict=True):
            if not len(samples) or len(samples) < len(excerpt):
                raise AudioError("it ends sooner than when it was searched")
            connection.send(samples)
