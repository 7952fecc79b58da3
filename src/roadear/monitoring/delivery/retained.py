"""Keeps the broker's retained topics up to date, without ever standing in an alarm's way."""

import logging
import math
import time
from contextlib import suppress
from pathlib import Path

from roadear.files import atomic_path
from roadear.monitoring.delivery.broker import Broker
from roadear.monitoring.delivery.channel import Undelivered

log = logging.getLogger(__name__)

ATTEMPTS = 3
REST_S = 60.0


class States:
    """Topics that a broker's access rules allow or forbid together.

    Some brokers hang up on a forbidden topic. So states that keep failing rest, and alarms get through.
    """

    def __init__(self, broker: Broker, name: str) -> None:
        self._broker = broker
        self._name = name
        self._published: dict[str, str] = {}
        self._failures = 0
        self._warned = False
        self._rest_until = -math.inf

    def forget(self) -> None:
        """Publish everything again, since the broker or a subscriber may have restarted without it."""
        self._published = {}

    def update(self, states: dict[str, str]) -> bool:
        """Publish what has changed. True if the broker has it all."""
        # Not looked up again below, where `forget` may have been called meanwhile.
        published = self._published
        due = {topic: text for topic, text in states.items() if published.get(topic) != text}
        if not due or time.monotonic() < self._rest_until:
            return not due
        try:
            refused = set(self._broker.retain(due))
        except Undelivered:
            self._failures += 1
            if self._failures >= ATTEMPTS:
                self._rest(min(due))
            raise
        published |= {topic: text for topic, text in due.items() if topic not in refused}
        if refused:
            self._rest(min(refused))
        else:
            self._failures, self._warned = 0, False
        return not refused

    def _rest(self, topic: str) -> None:
        self._rest_until = time.monotonic() + REST_S
        if not self._warned:
            self._warned = True
            log.warning(
                "mqtt: the broker does not take %s, such as %s; check its access rules", self._name, topic
            )


class TopicRecord:
    """The topics that this host has left retained, in a file: the broker cannot say whose a topic is."""

    def __init__(self, data_dir: Path, wanted: set[str]) -> None:
        self._path = data_dir / "mqtt-topics-v1.txt"
        self._wanted = wanted
        self._saved: set[str] = set()
        with suppress(OSError, ValueError):
            self._saved = set(self._path.read_text(encoding="utf-8").splitlines())
        self.stale = {line for line in self._saved - wanted if _is_ours(line)}
        """Those of an earlier run that are no longer wanted. Remove them here once they are cleared."""

    def save(self) -> None:
        topics = self._wanted | self.stale
        if topics != self._saved:
            self._saved = topics
            # A full disk must not stop alarms.
            with suppress(OSError), atomic_path(self._path, 0o600) as partial:
                partial.write_text("\n".join(sorted(topics)), encoding="utf-8")


def _is_ours(line: str) -> bool:
    return line.endswith(("/config", "/health")) and line.isprintable() and not {"+", "#"} & set(line)
