"""Saving and expiring clips, on a thread of their own so that no alarm waits for them."""

import logging
import queue
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from roadear.audio.timebase import Samples
from roadear.monitoring.records import Timestamp
from roadear.monitoring.settings import Clips
from roadear.monitoring.store import Store, StoredEvent, StoreError

log = logging.getLogger(__name__)

RESERVE_BYTES = 20_000_000
"""Clips leave this much of the disk for events and messages."""
EXPIRE_EVERY_S = 60.0
_MAX_WAITING = 200


class Evidence:
    def __init__(self, store: Store, settings: Clips, saved: Callable[[StoredEvent], None]) -> None:
        self.fault = ""
        self._store = store
        self._settings = settings
        self._saved = saved
        self._waiting: queue.SimpleQueue[tuple[str, Samples, Timestamp] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="clips", daemon=True)
        self._thread.start()

    def add(self, id: str, samples: Samples, start: Timestamp) -> None:
        if self._waiting.qsize() < _MAX_WAITING:
            self._waiting.put((id, samples, start))
        else:
            self._fail("the disk is too slow")

    def close(self, timeout_s: float) -> None:
        self._waiting.put(None)
        self._thread.join(timeout_s)

    def _run(self) -> None:
        self._attempt(self._store.clips.sweep)
        while True:
            self._attempt(self._expire)
            deadline = time.monotonic() + EXPIRE_EVERY_S
            with suppress(queue.Empty):
                while (left_s := deadline - time.monotonic()) > 0:
                    clip = self._waiting.get(timeout=left_s)
                    if clip is None:
                        self._attempt(self._expire)
                        return
                    self._attempt(self._save, *clip)

    def _expire(self) -> None:
        self._store.clips.expire(self._settings.keep_days * 86_400, self._settings.budget_gb * 1e9)
        self._require_room()
        self.fault = ""

    def _save(self, id: str, samples: Samples, start: Timestamp) -> None:
        self._require_room()
        self._store.clips.add(id, samples, start)
        self.fault = ""
        if event := self._store.event(id):
            self._saved(event)

    def _require_room(self) -> None:
        folder = self._store.database.path.parent
        if self._settings.enabled and shutil.disk_usage(folder).free < RESERVE_BYTES:
            raise StoreError(f"{folder}: less than {RESERVE_BYTES // 10**6} MB of the disk is free")

    def _attempt(self, job: Callable[..., None], *arguments: object) -> None:
        try:
            job(*arguments)
        except (StoreError, OSError) as error:
            self._fail(str(error))

    def _fail(self, cause: str) -> None:
        fault = f"clips are not being stored: {cause}"
        if not self.fault:
            log.error("%s", fault)
        self.fault = fault
