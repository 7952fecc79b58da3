"""A log that stays readable when every camera fails at once, or one fails for a month."""

import logging
import time

from roadear.annotations.cells import printable

_log = logging.getLogger("roadear.cameras")

_REPEAT_S = 600
LINES_A_MINUTE = 20


class FaultLog:
    def __init__(self) -> None:
        self._said: dict[tuple[str, str], float] = {}
        self._minute_ends = 0.0
        self._lines = 0

    def warn(self, subject: str, text: str) -> None:
        now = time.monotonic()
        if now > self._minute_ends:
            self._minute_ends, self._lines = now + 60, 0
            self._said = {line: until for line, until in self._said.items() if until > now}
        if (subject, text) in self._said:
            return
        self._lines += 1
        if self._lines <= LINES_A_MINUTE:
            self._said[subject, text] = now + _REPEAT_S
            _log.warning("%s", printable(f"{subject}: {text}"))
        elif self._lines == LINES_A_MINUTE + 1:
            _log.warning("further camera faults are left out for a minute; each camera's status has its own")
