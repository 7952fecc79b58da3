"""`watch`: cameras, the desk, delivery and the console, started and stopped in order."""

import errno
import json
import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from roadear.errors import RoadearError
from roadear.monitoring.alarms.desk import Desk
from roadear.monitoring.cameras import Cameras
from roadear.monitoring.consistency import consistent
from roadear.monitoring.delivery import Delivery, destination_names
from roadear.monitoring.drills import announced_labels, answer_requests
from roadear.monitoring.host import notify_systemd
from roadear.monitoring.records import CameraStatus, DestinationStatus, Mute
from roadear.monitoring.settings import WatchSettings
from roadear.monitoring.store import Store, StoredEvent, StoreError

log = logging.getLogger(__name__)

DRAIN_S = 5.0
STALL_S = 30.0
_STALLED = "the detector has stalled"
_CHORES_S = 0.25


class Service:
    """The console's `Site`. Whoever makes one holds the lock on its data folder, and closes it."""

    def __init__(self, settings: WatchSettings, print_line: Callable[[str], None]) -> None:
        self.settings, self._labels = settings, labels = consistent(settings)
        self._stalled = False
        with ExitStack() as undo:
            self.store = undo.enter_context(closing(Store(settings.data_dir)))
            self._desk = desk = Desk(
                *(settings, labels, self.store, destination_names(settings)),
                on_alarm=lambda message: print_line(json.dumps(message.body())),
            )
            undo.callback(desk.close)
            self._cameras = Cameras(settings.cameras, desk, clips=settings.clips.enabled)
            self._delivery = Delivery(
                settings, desk.journal.outbox, announced_labels(settings, labels), self.cameras
            )
            self._undo = undo.pop_all()

    def close(self) -> None:
        self._undo.close()

    def run(self, stop: threading.Event) -> None:
        """Until `stop` is set, or every source has ended."""
        if self.settings.console.enabled:
            self._start_console()
        self._desk.resume()
        self._delivery.start()
        over = threading.Event()
        threading.Thread(target=self._serve_other_commands, args=(over,), daemon=True).start()
        try:
            self._listen(stop)
        finally:
            notify_systemd("STOPPING=1")
            over.set()
            self._desk.finish()
            self._delivery.stop(DRAIN_S)
        for status in self.destinations():
            if status.backlog:
                log.warning("%s: %d messages wait for the next start", status.name, status.backlog)

    def cameras(self) -> list[CameraStatus]:
        return self._cameras.statuses()

    def labels(self) -> dict[str, tuple[str, ...]]:
        return dict(self._labels)

    def destinations(self) -> list[DestinationStatus]:
        return self._delivery.statuses()

    def faults(self) -> list[str]:
        return self._desk.faults() + [_STALLED] * self._stalled

    def counts(self) -> dict[tuple[str, str, str], int]:
        return self._desk.counts()

    def subscribe(self, listener: Callable[[StoredEvent], None]) -> Callable[[], None]:
        return self._desk.subscribe(listener)

    def mutes(self) -> list[Mute]:
        return self._desk.mutes.active()

    def mute(self, camera: str | None, label: str | None, seconds: float) -> Mute:
        return self._desk.mutes.add(camera, label, seconds)

    def unmute(self, id: str) -> None:
        self._desk.mutes.lift(id)

    def test_alarm(self, camera: str | None = None) -> StoredEvent:
        return self._desk.test_alarm(camera)[0]

    def _start_console(self) -> None:
        from roadear.monitoring.console import ConsoleServer  # Slow to import, and not always wanted.

        settings = self.settings.console
        try:
            server = ConsoleServer(settings, self)
        except OSError as error:
            if error.errno != errno.EADDRINUSE or "port" in settings.model_fields_set:
                cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
                raise RoadearError(f"console: {settings.host}, port {settings.port}: {cause}") from None
            log.warning("port %d is taken, so the console takes a free one", settings.port)
            server = ConsoleServer(settings.model_copy(update={"port": 0}), self)
        self._undo.callback(server.stop)
        server.start()
        log.info("the console is at %s", server.url)

    def _listen(self, stop: threading.Event) -> None:
        """The detector has a thread of its own, so that this one can tell when it stalls."""
        failures: list[Exception] = []

        def detect() -> None:
            try:
                self._cameras.run(stop)
            except Exception as error:
                failures.append(error)

        detector = threading.Thread(target=detect, name="detector", daemon=True)
        detector.start()
        notify_systemd("READY=1")
        ticks, moved_at = 0, time.monotonic()
        while detector.is_alive() and not stop.is_set() and self._desk.journal.is_alive():
            detector.join(_CHORES_S)
            now = time.monotonic()
            self._desk.close_incidents(now)
            if ticks != self._cameras.ticks:
                ticks, moved_at = self._cameras.ticks, now
            was_stalled, self._stalled = self._stalled, now - moved_at > STALL_S
            if self._stalled:
                if not was_stalled:
                    log.error(_STALLED)
                self._cameras.go_deaf(_STALLED)  # Each time: it may take in audio and stick again.
            else:
                notify_systemd("WATCHDOG=1")
        stop.set()
        detector.join(2 * DRAIN_S)
        if failures:
            raise failures[0]
        if not self._desk.journal.is_alive():
            raise RoadearError("alarms can no longer be announced, so watch stops; start it again")

    def _serve_other_commands(self, over: threading.Event) -> None:
        while not over.wait(_CHORES_S):
            with suppress(StoreError):
                self._desk.mutes.refresh()
                answer_requests(self.store.database, self._desk, self._delivery)


def check(settings: WatchSettings) -> None:
    """Refuse all that a start would refuse, without touching the data folder, a port or the network."""
    from roadear.monitoring.console.access import Access

    if settings.console.enabled:
        Access(settings.console)
    with TemporaryDirectory() as folder:
        Service(settings.model_copy(update={"data_dir": Path(folder)}), print).close()
