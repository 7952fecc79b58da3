"""Where the cameras report, and where each report is judged, stored and passed on."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from uuid import uuid4

from roadear.audio.timebase import Samples
from roadear.monitoring.alarms import messages
from roadear.monitoring.alarms.evidence import Evidence
from roadear.monitoring.alarms.incidents import Incidents
from roadear.monitoring.alarms.journal import Entry, Journal
from roadear.monitoring.alarms.mutes import Mutes
from roadear.monitoring.alarms.recovery import unfinished
from roadear.monitoring.consistency import Labels
from roadear.monitoring.links import render_link
from roadear.monitoring.names import known_camera
from roadear.monitoring.records import CameraStatus, Detection, Health, Message, MessageType, Timestamp
from roadear.monitoring.settings import WatchSettings
from roadear.monitoring.store import Status, Store, StoredEvent, StoreError
from roadear.monitoring.store.notes import Topic, read_notes

log = logging.getLogger(__name__)

TEST_LABEL = "test"
"""No class's name, so that a receiver that overlooks the `test` field sends no ambulance."""
_MAX_AWAITED_CLIPS = 10_000


class Desk:
    """The cameras' `Sink`. Its lock is never held while anything is read or written."""

    def __init__(
        self,
        settings: WatchSettings,
        labels: Labels,
        store: Store,
        destinations: Iterable[str],
        on_alarm: Callable[[Message], None],
    ) -> None:
        self._cameras = {camera.name: camera for camera in settings.cameras}
        self._keeps_clips = settings.clips.enabled
        self._labels = labels
        self._store = store
        self._on_alarm = on_alarm
        self._lock = threading.Lock()
        self._listeners: list[Callable[[StoredEvent], None]] = []
        self._counts: Counter[tuple[str, str, str]] = Counter()
        self._awaited_clips: dict[str, None] = {}
        self._deaf: set[str] = set()
        self.mutes = Mutes(store.database, settings.mutes, labels)
        self._incidents = Incidents(settings, self.mutes.covers)
        self.journal = Journal(store.database, destinations, self._announce)
        self._evidence = Evidence(store, settings.clips, self._tell_listeners)

    def resume(self) -> None:
        """Take over from the last run, before any camera reports."""
        with suppress(StoreError):  # The journal reports the fault, and the next start picks these up.
            self.mutes.refresh()
            with self._store.database.reading() as db:
                self._deaf = set(read_notes(db, Topic.deaf))
                for entry in unfinished(db):
                    self.journal.post(entry)
        if count := sum(not mute.scheduled for mute in self.mutes.active()):
            log.warning("mutes from earlier are in force: %d; `roadear mute` lists them", count)
        self.journal.post(Entry(notes={(Topic.labels, name): known for name, known in self._labels.items()}))

    def started(self, detection: Detection) -> None:
        with self._lock:
            if entry := self._incidents.started(detection):
                self.journal.post(entry)

    def ended(self, detection: Detection) -> None:
        with self._lock:
            if entry := self._incidents.ended(detection, time.monotonic()):
                self.journal.post(entry)
                self._awaited_clips[detection.id] = None
                if len(self._awaited_clips) > _MAX_AWAITED_CLIPS:
                    del self._awaited_clips[next(iter(self._awaited_clips))]

    def clip(self, detection: Detection, samples: Samples, start: Timestamp) -> None:
        with self._lock:  # The audio of a class that is not watched for is not kept.
            if self._keeps_clips and detection.id in self._awaited_clips:
                del self._awaited_clips[detection.id]
                self._evidence.add(detection.id, samples, start)

    def health_changed(self, status: CameraStatus) -> None:
        """No mute covers this: a camera that is deaf must never pass for one that is quiet."""
        is_microphone = self._cameras[status.camera].source.get_secret_value() == "-"
        if status.health is Health.ended and is_microphone and len(self._cameras) > 1:  # `watch` goes on.
            status = replace(status, health=Health.deaf, reason=status.reason or "standard input has ended")
        with self._lock:
            was_deaf = status.camera in self._deaf
            if status.health is (Health.listening if was_deaf else Health.deaf):
                self._deaf ^= {status.camera}
                if was_deaf:
                    log.info("%s: listening again", status.camera)
                else:
                    log.warning("%s: deaf: %s", status.camera, status.reason)
                message = messages.health_changed(status, self._cameras[status.camera].location)
                note = None if was_deaf else True
                self.journal.post(Entry(messages=[message], notes={(Topic.deaf, status.camera): note}))

    def close_incidents(self, now: float) -> None:
        with self._lock:
            for entry in self._incidents.close(now):
                self.journal.post(entry)

    def test_alarm(self, camera: str | None) -> tuple[StoredEvent, int]:
        """Passes every mute, and joins no incident. Returns the outbox's number of its last message too."""
        name = next(iter(self._cameras)) if camera is None else known_camera(camera, self._cameras)
        location, now = self._cameras[name].location, time.time()
        link = render_link(self._cameras[name].link, name, now)
        event = StoredEvent(uuid4().hex, name, TEST_LABEL, now, now, 1.0, uuid4().hex, Status.test)
        event = replace(event, location=location, link=link)
        both = [messages.alarm_started(event, raises=False), messages.alarm_ended(event, raises=False)]
        return event, self.journal.post(Entry(event, both))

    def subscribe(self, listener: Callable[[StoredEvent], None]) -> Callable[[], None]:
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def counts(self) -> dict[tuple[str, str, str], int]:
        with self._lock:
            return dict(self._counts)

    def faults(self) -> list[str]:
        return [fault for fault in (self.journal.fault, self._evidence.fault) if fault]

    def finish(self) -> None:
        """Announce all that is left. Deliveries are still recorded, until `close`."""
        self.close_incidents(float("inf"))
        self.journal.flush()

    def close(self) -> None:
        self._evidence.close(timeout_s=10)
        self.journal.close()

    def _announce(self, entry: Entry) -> None:
        for message in entry.messages:
            if message.type is MessageType.alarm_started:
                self._on_alarm(message)
        if event := entry.event:
            if event.offset is not None:  # Only now are its class and status final.
                with self._lock:
                    self._counts[event.camera, event.label, event.status] += 1
            self._tell_listeners(event)

    def _tell_listeners(self, event: StoredEvent) -> None:
        for listener in list(self._listeners):
            try:
                listener(event)
            except Exception:  # A fault of the console must not stop alarms.
                log.exception("a listener failed")
