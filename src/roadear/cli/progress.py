"""A progress bar that appears only on a terminal, and only once the work has proved long."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from rich.progress import Progress

_PATIENCE_S = 0.5


class ProgressBar:
    def __init__(self, total: float) -> None:
        self._total = total
        self._due = time.monotonic() + _PATIENCE_S if sys.stderr.isatty() else float("inf")
        self._bar: Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def update(self, completed: float, description: str) -> None:
        if self._bar is None and time.monotonic() >= self._due:
            self._bar = _rich_bar()
            self._bar.add_task(description, total=self._total, completed=int(completed))
            self._bar.start()
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=completed, description=description)

    @contextmanager
    def cleared(self, needed: bool = True) -> Iterator[None]:
        """Take the bar off the terminal while something else is written there."""
        bar = self._bar if needed else None
        if bar:
            bar.stop()
        yield
        if bar:
            bar.start()


def _rich_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
