"""Putting recordings on clock time. A time that is in doubt is left out, with a warning."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, tzinfo
from pathlib import PurePath
from zoneinfo import ZoneInfo, available_timezones

from roadear.annotations.cells import quoted
from roadear.audio.start_time import plausible
from roadear.detection.jobs import Report
from roadear.errors import RoadearError
from roadear.review.time_patterns import TimePattern

WARNING = "clock time: "
"""How its warnings begin. Unlike others, they do not mean that sound was lost."""


class Clock:
    """A `pattern` replaces the containers' times. `zone` is that of the cameras, and of all output."""

    def __init__(self, pattern: str | None = None, zone: str | None = None) -> None:
        self._pattern = None if pattern is None else TimePattern(pattern)
        self._zone = None if zone is None else _named_zone(zone)

    def timed(self, reports: Iterable[Report]) -> Iterator[Report]:
        """The same reports, with `started` as the user's options decide it."""
        for report in reports:
            started, doubt = self.start(report.name, report.started)
            warnings = [*report.warnings, WARNING + doubt] if doubt and report.done else report.warnings
            yield replace(report, started=started, warnings=warnings)

    def start(self, name: str, declared: datetime | None) -> tuple[datetime | None, str | None]:
        """When the recording at the path `name` began, and a warning or None."""
        started = declared
        if self._pattern:
            path = name if name == "<stdin>" else os.path.abspath(name)  # noqa: PTH100
            started = self._pattern.search(PurePath(path))
            if started is None:
                return None, f"unknown, as the path has no time like {quoted(self._pattern.text)}"
            if not plausible(started):
                return None, f"unknown, as the path says {started}, which cannot be right"
        if started is None or self._zone is None:
            return started, None
        if started.tzinfo:
            return started.astimezone(self._zone), None
        zoned = started.replace(tzinfo=self._zone)
        if zoned.utcoffset() != zoned.replace(fold=1).utcoffset():
            return started, f"left without a zone, as {started} is skipped or repeated in {self._zone}"
        return zoned, None


def _named_zone(name: str) -> tzinfo | None:
    with suppress(ValueError):
        return datetime.strptime(name.strip(), "%z").tzinfo
    for known in available_timezones():
        if known.lower() == name.strip().lower():
            return ZoneInfo(known)
    raise RoadearError(f"{quoted(name)} is no time zone; write such as Europe/Oslo, UTC or +05:30")
