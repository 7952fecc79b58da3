"""What each destination has yet to be given."""

import json
import logging
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import astuple, dataclass, field
from itertools import islice
from sqlite3 import Connection

from roadear.monitoring.records import Message, MessageType
from roadear.monitoring.store.database import Database, StoreError

log = logging.getLogger(__name__)

IN_MEMORY = 10_000
KEEP_UNCLAIMED_DAYS = 7
_PAGE = 20
_ON_DISK = "FROM outbox WHERE destination = ? AND number > ? AND number < ?"


@dataclass
class _Line:
    recent: OrderedDict[int, Message] = field(default_factory=OrderedDict)
    lent: dict[str, int] = field(default_factory=dict)
    """The number of each message of the last page."""
    done: int = 0
    """Every message up to this number has arrived."""
    last: int = 0
    """The number that arrived last, which is past `done` while older ones lie on an unreadable disk."""
    readable: bool = True


class StoredOutbox:
    """Each message has a number, and a row for each destination until it has arrived there.

    The latest are served from memory, so that they go out when the disk fails. Only those of an earlier run,
    or of a long outage, are read back.
    """

    def __init__(
        self, database: Database, destinations: Iterable[str], arrived: Callable[[str, int], None]
    ) -> None:
        """`arrived` is told of each row that is due for `remove`."""
        self._database = database
        self._arrived = arrived
        self._lines = {name: _Line() for name in destinations}
        self._changed = threading.Condition()
        # Numbers start from the clock, so that they follow those on the disk even when it cannot be read.
        self.last_number = time.time_ns() // 1000
        with suppress(StoreError):
            self._take_stock()

    def save(self, db: Connection, number: int, message: Message) -> None:
        text = json.dumps(astuple(message))
        rows = [(name, number, text) for name in self._lines]
        db.executemany("INSERT OR REPLACE INTO outbox VALUES (?, ?, ?)", rows)

    def remove(self, db: Connection, rows: Iterable[tuple[str, int]]) -> None:
        db.executemany("DELETE FROM outbox WHERE destination = ? AND number = ?", rows)

    def release(self, number: int, message: Message) -> None:
        """Let the destinations have a message."""
        with self._changed:
            self.last_number = number
            for line in self._lines.values():
                line.recent[number] = message
                if len(line.recent) > IN_MEMORY:
                    line.recent.popitem(last=False)
            self._changed.notify_all()

    def has_arrived(self, destination: str, number: int) -> bool:
        return self._lines[destination].last >= number

    def pending(self, destination: str, timeout_s: float) -> list[Message]:
        line = self._lines[destination]
        page = self._page(destination)
        if not page:
            with self._changed:
                self._changed.wait_for(lambda: line.recent, timeout_s)
            page = self._page(destination)
        line.lent = {message.id: number for number, message in page}
        return [message for _, message in page]

    def delivered(self, destination: str, message: Message) -> None:
        line = self._lines[destination]
        with self._changed:
            line.last = line.lent[message.id]
            line.recent.pop(line.last, None)
            if line.readable:
                line.done = line.last
        self._arrived(destination, line.last)

    def backlog(self, destination: str) -> int:
        with self._changed:
            older, count = self._older(destination), len(self._lines[destination].recent)
        with suppress(StoreError), self._database.reading() as db:
            count += db.execute(f"SELECT count(*) {_ON_DISK}", older).fetchone()[0]
        return count

    def _older(self, destination: str) -> tuple[str, int, int]:
        line = self._lines[destination]
        return destination, line.done, next(iter(line.recent), self.last_number + 1)

    def _page(self, destination: str) -> list[tuple[int, Message]]:
        line = self._lines[destination]
        with self._changed:
            older, recent = self._older(destination), list(islice(line.recent.items(), _PAGE))
        try:
            with self._database.reading() as db:
                rows = db.execute(f"SELECT number, message {_ON_DISK} ORDER BY number LIMIT {_PAGE}", older)
                page = [(number, _parsed(text)) for number, text in rows]
        except StoreError:
            line.readable = False
            return recent
        line.readable = True
        return page or recent

    def _take_stock(self) -> None:
        with self._database.reading() as db:  # SQLite takes `message` from the row of the highest number.
            rows = db.execute("SELECT destination, count(*), max(number), message FROM outbox GROUP BY 1")
            stock = rows.fetchall()
        for name, count, number, newest in stock:
            self.last_number = max(self.last_number, number)
            if name in self._lines:
                log.info("%s: %d messages wait from the last run", name, count)
            elif time.time() - _parsed(newest).time < KEEP_UNCLAIMED_DAYS * 86_400:
                log.warning(
                    "%d messages wait for %s, which is not in the settings; they go out if it is put back "
                    "within %d days",
                    *(count, name, KEEP_UNCLAIMED_DAYS),
                )
            else:
                log.warning("dropped %d messages for %s, which is not in the settings", count, name)
                with self._database.writing() as db:
                    db.execute("DELETE FROM outbox WHERE destination = ?", (name,))


def _parsed(text: str) -> Message:
    id, type, time, camera, data = json.loads(text)
    return Message(id, MessageType(type), time, camera, data)
