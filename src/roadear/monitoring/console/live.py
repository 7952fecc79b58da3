"""Server-sent events: every change to an event, and the site's status once a second."""

import asyncio
import json
import secrets
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from functools import partial

from starlette.concurrency import run_in_threadpool

from roadear.monitoring.console.status import site_status
from roadear.monitoring.site import Site
from roadear.monitoring.store import StoredEvent

KEPT_CHANGES = 1000
STATUS_EVERY_S = 1.0


class Live:
    """All streams read one ring of changes, so a client that stalls costs no memory and delays nobody.

    One that comes back is given what it missed. Where the ring no longer has it, it is told to `resync`.
    """

    def __init__(self, site: Site) -> None:
        self._site = site
        self._run = secrets.token_hex(4)
        self._lock = threading.Lock()
        self._changes: deque[StoredEvent] = deque(maxlen=KEPT_CHANGES)
        self._count = 0
        self._wakers: set[Callable[[], object]] = set()
        self._closed = False
        self._status = ""
        self._status_time = -STATUS_EVERY_S

    def publish(self, event: StoredEvent) -> None:
        """Any thread may call it, and it waits for no client."""
        with self._lock:
            self._changes.append(event)
            self._count += 1
            for wake in self._wakers:
                wake()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for wake in self._wakers:
                wake()

    async def stream(self, last_id: str) -> AsyncIterator[str]:
        run, _, number = last_id.partition("-")
        sent = int(number) if run == self._run and number.isdecimal() else None
        changed = asyncio.Event()
        wake = partial(asyncio.get_running_loop().call_soon_threadsafe, changed.set)
        with self._lock:
            self._wakers.add(wake)
        try:
            yield "retry: 1000\n\n"
            status_due = 0.0
            while True:
                changed.clear()
                closed = self._closed
                text, sent = self._changes_after(sent)
                if text:
                    yield text
                if closed:
                    return
                if time.monotonic() >= status_due:
                    yield await self._status_message()
                    status_due = time.monotonic() + STATUS_EVERY_S
                with suppress(TimeoutError):
                    async with asyncio.timeout(status_due - time.monotonic()):
                        await changed.wait()
        finally:
            with self._lock:
                self._wakers.remove(wake)

    def _changes_after(self, sent: int | None) -> tuple[str, int]:
        with self._lock:
            count, kept = self._count, len(self._changes)
            if sent is None or not count - kept <= sent <= count:
                return f"id: {self._run}-{count}\nevent: resync\ndata: {{}}\n\n", count
            missed = [self._changes[index] for index in range(sent - count, 0)]
        messages = (
            f"id: {self._run}-{number}\nevent: event\ndata: {json.dumps(event.record())}\n\n"
            for number, event in enumerate(missed, sent + 1)
        )
        return "".join(messages), count

    async def _status_message(self) -> str:
        """Shared between streams: describing 200 cameras takes time from the detector."""
        if time.monotonic() - self._status_time >= STATUS_EVERY_S:
            status = await run_in_threadpool(site_status, self._site)
            self._status = f"event: status\ndata: {status.model_dump_json()}\n\n"
            self._status_time = time.monotonic()
        return self._status
