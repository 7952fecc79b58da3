"""The work on one recording, which is the same wherever it runs."""

import io
import os
import stat
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from roadear.audio import Recording, Source, to_seconds
from roadear.detection.detector import Detector
from roadear.detection.jobs.reports import STANDARD_INPUT, Report, Stamp, Task
from roadear.errors import AudioError

_PROGRESS_EVERY_S = 0.1


@dataclass(slots=True)
class PortableDetector:
    """A detector that a forked process inherits, and that reaches any other as the bytes of its model."""

    model: bytes = field(repr=False)
    sensitivity: str
    loaded: Detector | None = None

    def __reduce__(self) -> tuple[Callable[..., object], tuple[bytes, str]]:
        return PortableDetector, (self.model, self.sensitivity)

    def load(self) -> Detector:
        if self.loaded is None:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "model.onnx")
                path.write_bytes(self.model)
                self.loaded = Detector(path, self.sensitivity)
        return self.loaded


def hear(detector: Detector, task: Task) -> Iterator[Report]:
    """Report each event once it has ended, and progress now and then. Events already told are left out."""
    state = Report(task.name, stamp=stamp_of(task.path))
    warnings: list[str] = []
    error, heard, to_skip = None, 0, task.events_told
    told_at = time.monotonic()
    try:
        with Recording(_source(task)) as recording:
            warnings, state = recording.warnings, replace(state, started=recording.started)
            for events, length in detector.listen(recording):
                heard += length
                events, to_skip = events[to_skip:], max(to_skip - len(events), 0)
                if events or time.monotonic() - told_at >= _PROGRESS_EVERY_S:
                    progress = recording.progress(heard)
                    yield replace(state, events=events, progress=progress, duration_s=to_seconds(heard))
                    told_at = time.monotonic()
    except AudioError as fault:
        error = str(fault)
    except MemoryError:
        error = f"{task.name}: ran out of memory while reading it"
    yield replace(state, done=True, warnings=warnings, error=error, duration_s=to_seconds(heard))


def stamp_of(path: str) -> Stamp | None:
    with suppress(OSError):  # Opening the file will say what is wrong.
        if path != STANDARD_INPUT and stat.S_ISREG((status := os.stat(path)).st_mode):  # noqa: PTH116
            return status.st_size, status.st_mtime_ns
    return None


def _source(task: Task) -> Source:
    if task.path != STANDARD_INPUT:
        return task.path
    file = io.FileIO(0, closefd=False)  # A worker has the descriptor, though not `sys.stdin`.
    file.name = task.name
    return io.BufferedReader(file)
