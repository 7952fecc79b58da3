"""Many recordings through one detector, in order, in one process or several."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

from roadear.audio import Recording, Source
from roadear.detection.detector import Detector
from roadear.errors import AudioError, RoadearError
from roadear.events import Event

_DESCRIPTORS = (("dev", "fd"), ("dev", "stdin"), ("proc", "self"))
_QUEUED_PER_JOB = 64
"""Lets the others run ahead of one long recording, and bounds the results that wait for it."""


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
    """Reports in the order of `sources`. A recording that fails never stops the others.

    With `jobs` as 0, there is one for each core.
    """
    detector = Detector(model, sensitivity)
    if jobs != 1 and len(sources) > 1:
        # A stream or a pipe is open in this process alone.
        paths = [path for path in sources if isinstance(path, Path) and path.parts[1:3] not in _DESCRIPTORS]
        if len(paths) == len(sources):
            return _scan_in_parallel(paths, model, sensitivity, jobs)
    return (report for source in sources for report in _scan_one(detector, source))


def _scan_one(detector: Detector, source: Source) -> Iterator[Report]:
    name = str(source)
    warnings: list[str] = []
    try:
        with Recording(source) as recording:
            name, warnings, heard = recording.name, recording.warnings, 0
            for events, length in detector.listen(recording):
                heard += length
                yield Report(name, events, recording.progress(heard))
    except AudioError as error:
        yield Report(name, done=True, warnings=warnings, error=str(error))
    else:
        yield Report(name, done=True, warnings=warnings)


def _scan_in_parallel(paths: list[Path], model: Path | None, sensitivity: str, jobs: int) -> Iterator[Report]:
    from roadear.processes import process_pool, usable_cores  # A one-file run starts sooner without them.

    jobs, finished = min(jobs or usable_cores(), len(paths)), 0
    try:
        with process_pool(jobs) as pool:
            futures = (pool.submit(_scan_in_worker, path, model, sensitivity) for path in paths)
            queued = deque(islice(futures, jobs * _QUEUED_PER_JOB))
            while queued:
                yield from queued.popleft().result()
                finished += 1
                queued.extend(islice(futures, 1))
    except RoadearError as error:  # The finished files keep their results.
        yield from (Report(str(path), done=True, error=f"{path}: {error}") for path in paths[finished:])


_worker_detector = cache(Detector)


def _scan_in_worker(path: Path, model: Path | None, sensitivity: str) -> list[Report]:
    reports = _scan_one(_worker_detector(model, sensitivity), path)
    return [report for report in reports if report.events or report.done]
