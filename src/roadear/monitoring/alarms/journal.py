"""First the store, then the announcement: unless the store cannot be written."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import islice
from sqlite3 import Connection
from typing import Any

from roadear.monitoring.alarms.outbox import StoredOutbox
from roadear.monitoring.records import Message
from roadear.monitoring.store import StoredEvent
from roadear.monitoring.store import events as event_rows
from roadear.monitoring.store.database import Database, StoreError
from roadear.monitoring.store.notes import Topic, write_note

log = logging.getLogger(__name__)

PATIENCE_S = 3.0
"""How long an announcement waits for a disk that neither writes nor fails."""
RETRY_S = 1.0
MAX_UNSAVED = 50_000
_BATCH = 500


@dataclass
class Entry:
    """What is saved in one transaction, and then announced."""

    event: StoredEvent | None = None
    messages: list[Message] = field(default_factory=list)
    notes: dict[tuple[Topic, str], Any] = field(default_factory=dict)


@dataclass
class _Posted:
    entry: Entry
    numbered: list[tuple[int, Message]]
    due: float
    saved: bool = False


class Journal:
    """One thread saves and another announces, so that neither a caller nor an alarm waits on a bad disk."""

    def __init__(
        self, database: Database, destinations: Iterable[str], announce: Callable[[Entry], None]
    ) -> None:
        self.outbox = StoredOutbox(database, destinations, self._arrived)
        self.fault = ""
        self._database = database
        self._announce = announce
        self._number = self.outbox.last_number
        self._changed = threading.Condition()
        self._unsaved: deque[_Posted] = deque()
        self._unannounced: deque[_Posted] = deque()
        self._arrivals: deque[tuple[str, int]] = deque()
        self._lost = 0
        self._closed = False
        self._threads = [
            threading.Thread(target=self._keep_saving, name="saver", daemon=True),
            threading.Thread(target=self._keep_announcing, name="announcer", daemon=True),
        ]
        for thread in self._threads:
            thread.start()

    def post(self, entry: Entry) -> int:
        """Returns at once, with the outbox's number for the entry's last message."""
        with self._changed:
            numbered = list(enumerate(entry.messages, self._number + 1))
            self._number += len(numbered)
            posted = _Posted(entry, numbered, time.monotonic() + PATIENCE_S)
            self._unannounced.append(posted)
            if len(self._unsaved) < MAX_UNSAVED:
                self._unsaved.append(posted)
            else:
                self._lost += 1
            self._changed.notify_all()
            return self._number

    def flush(self) -> None:
        """Wait until all that was posted is announced."""
        with self._changed:
            self._changed.wait_for(lambda: not self._unannounced, 2 * PATIENCE_S)

    def is_alive(self) -> bool:
        return all(thread.is_alive() for thread in self._threads)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join(2 * PATIENCE_S)
        if self._unsaved:
            log.error("%d changes could not be stored, and are lost", len(self._unsaved))

    def _arrived(self, destination: str, number: int) -> None:
        with self._changed:
            if len(self._arrivals) < MAX_UNSAVED:  # One that is forgotten is only sent again after a restart.
                self._arrivals.append((destination, number))
            self._changed.notify_all()

    def _keep_announcing(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._unannounced or self._closed)
                if not self._unannounced:
                    return
                posted = self._unannounced[0]
                while not (posted.saved or self.fault):
                    if not self._changed.wait(posted.due - time.monotonic()) and not posted.saved:
                        self._fail(f"{self._database.path}: the disk does not answer")
            for number, message in posted.numbered:
                self.outbox.release(number, message)
            self._announce(posted.entry)
            with self._changed:
                self._unannounced.popleft()
                self._changed.notify_all()

    def _keep_saving(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._unsaved or self._arrivals or self._closed)
                if not (self._unsaved or self._arrivals):
                    return
                batch = list(islice(self._unsaved, _BATCH))
                # A message may arrive before it is saved, and its row must not outlive its removal.
                arrivals = list(self._arrivals) if len(batch) == len(self._unsaved) else []
                last_try = self._closed
            try:
                with self._database.writing() as db:
                    for posted in batch:
                        self._save(db, posted)
                    self.outbox.remove(db, arrivals)
            except StoreError as error:
                with self._changed:
                    self._fail(str(error))
                    if last_try:
                        return
                    self._changed.wait_for(lambda: self._closed, RETRY_S)
            else:
                self._succeed(len(batch), len(arrivals))

    def _save(self, db: Connection, posted: _Posted) -> None:
        entry = posted.entry
        if entry.event:
            if stored := event_rows.read(db, entry.event.id):  # It may have been reviewed while it lasted.
                entry.event = replace(
                    entry.event, verdict=stored.verdict, reviewed_label=stored.reviewed_label
                )
            event_rows.write(db, entry.event)
        for number, message in posted.numbered:
            self.outbox.save(db, number, message)
        for (topic, name), value in entry.notes.items():
            write_note(db, topic, name, value)

    def _succeed(self, entries: int, arrivals: int) -> None:
        with self._changed:
            for _ in range(entries):
                self._unsaved.popleft().saved = True
            for _ in range(arrivals):
                self._arrivals.popleft()
            if self.fault and not self._unsaved:
                log.warning("the store is written again; changes lost meanwhile: %d", self._lost)
                self.fault, self._lost = "", 0
            self._changed.notify_all()

    def _fail(self, cause: str) -> None:
        fault = f"events are not being stored, and alarms go out from memory: {cause}"
        if not self.fault:
            log.error("%s", fault)
        self.fault = fault
        self._changed.notify_all()
