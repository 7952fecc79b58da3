"""Many recordings through one detector, in order, in one process or several."""

import os
import signal
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from roadear.audio import Recording, Source, to_seconds
from roadear.detection.detector import Detector
from roadear.errors import AudioError, RoadearError
from roadear.events import Event

_QUEUED_PER_JOB = 64
"""Lets the others run ahead of one long recording, and bounds the results that wait for it."""

_worker_detector: Detector


@dataclass(frozen=True, slots=True)
class Report:
    """News from one recording. Its last report has `done` set."""

    name: str
    events: Sequence[Event] = ()
    progress: float = 0.0
    """The share of the recording read so far, or 0 where its length is unknown."""
    done: bool = False
    warnings: Sequence[str] = ()
    error: str | None = None


def scan(sources: Sequence[Source], model: Path | None, sensitivity: str, jobs: int = 1) -> Iterator[Report]:
    """Reports in the order of `sources`. A recording that fails never stops the others."""
    detector = Detector(model, sensitivity)
    paths = [source for source in sources if isinstance(source, Path)]
    if min(jobs, len(paths)) > 1 and len(paths) == len(sources):  # An open stream cannot be handed on.
        return _scan_in_parallel(paths, model, sensitivity, min(jobs, len(paths)))
    return (report for source in sources for report in _scan_one(detector, source))


def _scan_one(detector: Detector, source: Source) -> Iterator[Report]:
    name = str(source)
    warnings: list[str] = []
    try:
        with Recording(source) as recording:
            name, warnings, heard = recording.name, recording.warnings, 0
            for events, length in detector.listen(recording):
                heard += length
                progress = min(to_seconds(heard) / recording.duration_s, 1) if recording.duration_s else 0
                yield Report(name, events, progress)
    except AudioError as error:
        yield Report(name, done=True, warnings=warnings, error=str(error))
    else:
        yield Report(name, done=True, warnings=warnings)


def _scan_in_parallel(paths: list[Path], model: Path | None, sensitivity: str, jobs: int) -> Iterator[Report]:
    # Imported here to keep them out of the start-up of a one-file run.
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(jobs, get_context("spawn"), _start_worker, (model, sensitivity))
    queued: deque[Future[list[Report]]] = deque()
    finished = 0
    try:
        for finished in range(len(paths)):
            ahead = paths[finished + len(queued) : finished + jobs * _QUEUED_PER_JOB]
            queued.extend(pool.submit(_scan_in_worker, path) for path in ahead)
            yield from queued.popleft().result()
    except BrokenExecutor:
        raise RoadearError(f"a worker was killed, so {paths[finished]} and later files are unread") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(model: Path | None, sensitivity: str) -> None:
    global _worker_detector
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker at once, with no traceback.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    _worker_detector = Detector(model, sensitivity)


def _exit_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _scan_in_worker(path: Path) -> list[Report]:
    return [report for report in _scan_one(_worker_detector, path) if report.events or report.done]
