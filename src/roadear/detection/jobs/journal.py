"""The results of a job so far, kept beside its output so that a run that is killed can be taken up again.

A line is written whole as each file finishes, which is all that surviving a kill takes. Nothing is synced:
a power cut costs the lines that the system had yet to store, and their files are heard again.
"""

import json
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO

from roadear.detection.jobs.hearing import PortableDetector
from roadear.detection.jobs.reports import News, Report, Task
from roadear.detection.model import digest
from roadear.errors import RoadearError
from roadear.events import Event

_HEADER = b'{"roadear_journal": 1}\n'


class Journal:
    def __init__(self, path: Path, file: BinaryIO, detector: PortableDetector) -> None:
        self.path = path
        self.has_results = False
        self._file = file
        self._folder = str(Path.cwd())
        self._settings = {
            "roadear": version("roadear"),
            "model": digest(detector.model),
            "sensitivity": detector.sensitivity,
        }
        self._finished: dict[str, bytes] = {}
        """The line for each path. Parsed, they would take several times the memory."""
        self._load()

    def recall(self, task: Task) -> bool:
        """Tell the task what its file was like when it was heard, if it was."""
        if line := self._finished.get(self._key(task)):
            task.known = _report(json.loads(line), task.name).stamp
        return task.known is not None

    def keep(self, tasks: Sequence[Task], news: Iterable[News]) -> Iterator[tuple[int, Report]]:
        """Pass the news on, having written down each file that finishes and filled in each unchanged one."""
        unfinished: dict[int, Report] = {}
        for index, report in news:
            task = tasks[index]
            if report is None:
                report = _report(json.loads(self._finished.pop(self._key(task))), task.name)
            elif report.done:
                self._write(task, report.after(unfinished.pop(index, None)))
            else:
                unfinished[index] = report.after(unfinished.get(index))
            yield index, report

    def _key(self, task: Task) -> str:
        return os.path.join(self._folder, task.path)  # noqa: PTH118

    def _load(self) -> None:
        self._file.seek(0)
        header = self._file.readline(len(_HEADER))
        if not _HEADER.startswith(header.rstrip(b"\0")):  # A power cut can leave zeros.
            raise RoadearError(f"{self.path}: not a journal of this version of roadear; move it away")
        end = len(header) if header == _HEADER else 0
        for line in self._file if end else ():
            if line.endswith(b"\n"):
                end += len(line)
                with suppress(ValueError, LookupError, TypeError):  # A damaged line's file is heard again.
                    self._remember(line)
        self._file.truncate(end)
        self._file.seek(end)
        if not end:
            self._append(_HEADER)

    def _remember(self, line: bytes) -> None:
        record = json.loads(line)
        if record["error"] is None and _report(record, "").stamp:
            self.has_results = True
            if self._settings.items() <= record.items():
                self._finished[record["path"]] = line

    def _write(self, task: Task, report: Report) -> None:
        record = {
            "filename": report.name,
            "events": [
                {"onset": e.onset, "offset": e.offset, "event_label": e.label, "confidence": e.confidence}
                for e in report.events
            ],
            "error": report.error,
            "warnings": report.warnings,
            "duration_s": report.duration_s,
            "started": report.started and report.started.isoformat(),
            "path": self._key(task),
            "stamp": report.stamp,
        }
        self._append(json.dumps(record | self._settings).encode() + b"\n")
        self.has_results |= report.error is None

    def _append(self, line: bytes) -> None:
        self._file.write(line)
        self._file.flush()


@contextmanager
def open_journal(output: Path, detector: PortableDetector) -> Iterator[Journal]:
    """The journal is deleted afterwards, unless the block fails and there are results to come back to."""
    path = output.with_name(f"{output.name}.journal")
    with _claim(path, output) as file:
        journal = Journal(path, file, detector)
        try:
            yield journal
            journal.has_results = False
        finally:
            if not journal.has_results:
                if sys.platform == "win32":  # It cannot delete an open file.
                    file.close()
                path.unlink(missing_ok=True)


def _claim(path: Path, output: Path) -> BinaryIO:
    mode = stat.S_IMODE(output.stat().st_mode) | 0o600 if output.exists() else 0o666
    while True:
        file = open(path, "a+b", opener=lambda name, flags: os.open(name, flags, mode))  # noqa: SIM115
        if sys.platform == "win32":
            return file
        try:
            os.lockf(file.fileno(), os.F_TLOCK, 0)  # Unlike flock, this does not pass to forked workers.
        except (BlockingIOError, PermissionError):
            file.close()
            raise RoadearError(f"{output}: another run is writing this; wait, or name another file") from None
        if os.fstat(file.fileno()).st_nlink:  # Otherwise a run has just finished, and deleted it.
            return file
        file.close()


def _report(record: dict[str, Any], name: str) -> Report:
    size, modified_ns = record["stamp"]
    return Report(
        name,
        [
            Event(str(e["event_label"]), float(e["onset"]), float(e["offset"]), float(e["confidence"]))
            for e in record["events"]
        ],
        done=True,
        warnings=[str(warning) for warning in record["warnings"]],
        duration_s=float(record["duration_s"]),
        started=None if record["started"] is None else datetime.fromisoformat(record["started"]),
        stamp=(size, modified_ns),
    )
