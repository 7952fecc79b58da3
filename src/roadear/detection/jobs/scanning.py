"""A job from start to end: where its recordings are heard, and what is kept of them."""

import math
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from roadear.detection.detector import Detector
from roadear.detection.jobs.hearing import PortableDetector, hear
from roadear.detection.jobs.reports import STANDARD_INPUT, News, Report, Task, in_order
from roadear.detection.model import SHIPPED_MODEL, read_model_bytes
from roadear.errors import RoadearError

TIMEOUT_S = 60.0
_FORKS = sys.platform == "linux"
"""Elsewhere, the system's own libraries do not survive a fork."""
_DESCRIPTORS = ("/dev/fd/", "/dev/stdin", "/proc/self/")


@dataclass(frozen=True, slots=True)
class Plan:
    model: Path | None = None
    sensitivity: str = "normal"
    jobs: int | None = None
    """Files at a time, with 0 for one a core. By default, one on this machine and one a core on a cluster."""
    timeout_s: float | None = None
    """How long a file may make no progress, with 0 for ever. That is the default for a file alone."""
    ray: str | None = None
    """The address of a cluster."""


@contextmanager
def scan(
    paths: Sequence[Path], plan: Plan, output: Path | None, say: Callable[[str], None]
) -> Iterator[Iterator[Report]]:
    """Yield reports in the order of `paths`, where - is standard input. One that fails never stops the rest.

    Several recordings get a journal beside `output`, which is deleted when the block ends without an error.
    So whatever is made of the reports must be saved within the block.
    """
    detector = Detector(plan.model, plan.sensitivity)
    tasks = [
        Task(index, "<stdin>" if path == STANDARD_INPUT else path, path)
        for index, path in enumerate(map(str, paths))
    ]
    # These are open in this process alone, and in those forked from it.
    private = [
        task.name for task in tasks if task.path == STANDARD_INPUT or task.path.startswith(_DESCRIPTORS)
    ]
    if private and plan.ray is not None:
        raise RoadearError(f"{private[0]}: a cluster cannot read a stream of this machine; save it as a file")
    if (len(tasks) == 1 and not plan.timeout_s and plan.ray is None) or (private and not _FORKS):
        yield (report for task in tasks for report in hear(detector, task))
        return
    portable = PortableDetector(read_model_bytes(plan.model or SHIPPED_MODEL), plan.sensitivity, detector)
    with ExitStack() as cleanup:
        if output is None or len(tasks) == 1 or (output.exists() and not output.is_file()):
            news = _start(tasks, plan, portable, cleanup, say)
            yield in_order((index, report) for index, report in news if report)
            return
        from roadear.detection.jobs.journal import open_journal

        journal = cleanup.enter_context(open_journal(output, portable))
        if recalled := sum(map(journal.recall, tasks)):
            say(f"resuming: {recalled} of {len(tasks)} recordings are in {journal.path}")
        yield in_order(journal.keep(tasks, _start(tasks, plan, portable, cleanup, say)))


def _start(
    tasks: list[Task], plan: Plan, detector: PortableDetector, cleanup: ExitStack, say: Callable[[str], None]
) -> Iterator[News]:
    # The imports are late so that a one-file run starts sooner.
    timeout_s = TIMEOUT_S if plan.timeout_s is None else plan.timeout_s or math.inf
    if plan.ray is not None:
        from roadear.detection.jobs.connecting import connected

        cleanup.enter_context(connected(plan.ray))
        from roadear.detection.jobs.cluster import Cluster

        return Cluster(detector, plan.jobs, timeout_s, say).hear(tasks)

    from roadear.detection.jobs.crew import Crew
    from roadear.processes import usable_cores

    size = 1 if plan.jobs is None else plan.jobs or usable_cores()
    return cleanup.enter_context(closing(Crew(detector, size, timeout_s, _FORKS))).hear(deque(tasks))
