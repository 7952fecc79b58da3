"""What passes between a job and those who hear its recordings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from roadear.events import Event, Seconds

Stamp = tuple[int, int]
"""A file's size in bytes and its time of modification in nanoseconds."""

STANDARD_INPUT = "-"


@dataclass(frozen=True, slots=True)
class Report:
    """News from one recording. Any report may bring events, and the last has `done` set."""

    name: str
    events: Sequence[Event] = ()
    progress: float = 0.0
    """The share of the recording read so far, or 0 where its length is unknown or it is done."""
    done: bool = False
    warnings: Sequence[str] = ()
    error: str | None = None
    duration_s: Seconds = 0.0
    """How much has been heard so far."""
    started: datetime | None = None
    """The clock time of the first sample, where the container gives one."""
    stamp: Stamp | None = None
    """The file as it was before it was read. A pipe has none, and cannot be read again."""

    def after(self, earlier: "Report | None") -> "Report":
        """One report that says what both do."""
        return replace(self, events=[*earlier.events, *self.events]) if earlier and earlier.events else self


@dataclass(slots=True)
class Task:
    """One recording to hear, and how far that has come, so that another worker can take over."""

    index: int
    name: str
    path: str
    known: Stamp | None = None
    """If the file still has this stamp, the journal has its result."""
    events_told: int = 0
    latest: Report | None = None
    workers_lost: int = 0

    def note(self, report: Report | None) -> bool:
        """Take in the task's next news, and say whether that was its last."""
        if report is None or report.done:
            self.latest = None  # Tasks last as long as the job, and would hold on to their events.
            return True
        self.events_told += len(report.events)
        self.latest = report
        return False

    def failure(self, cause: str) -> Report:
        latest = self.latest or Report(self.name)
        return replace(latest, events=(), progress=0.0, done=True, error=f"{self.name}: {cause}")


News = tuple[int, Report | None]
"""A task's index and its next report, or None if the file has its `known` stamp and so was not read."""


def in_order(reports: Iterable[tuple[int, Report]]) -> Iterator[Report]:
    """Pass on the reports of the first unfinished recording as they come, and hold back those after it."""
    held: dict[int, Report] = {}
    turn = 0
    for index, report in reports:
        held[index] = report.after(held.get(index))
        while due := held.pop(turn, None):
            yield due
            turn += due.done
