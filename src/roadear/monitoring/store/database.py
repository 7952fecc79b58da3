"""Connections to the store's SQLite file."""

import errno
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from roadear.errors import RoadearError
from roadear.monitoring.store.schema import SCHEMA, VERSION


class StoreError(RoadearError):
    """The store cannot be read or written."""


class DiskError(StoreError):
    """The disk is full or failing, which may pass."""


class Database:
    """Lends each caller a connection of its own, so that a slow reader never holds up a writer."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._idle: list[sqlite3.Connection] = []
        self._turn = threading.Lock()  # Left to SQLite, a waiting writer would sleep and poll.

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._transaction("BEGIN")

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """All that the block writes is on the disk when it ends, or none of it is."""
        with self._turn, self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        try:
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                with connection:
                    connection.execute(begin)
                    yield connection
            finally:
                self._idle.append(connection)
        except sqlite3.DatabaseError as error:
            raise (DiskError if self._is_of_disk(error) else StoreError)(f"{self.path}: {error}") from None

    def _is_of_disk(self, error: sqlite3.DatabaseError) -> bool:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_CANTOPEN:  # Some full disks have no room even for an empty journal.
            return all(os.access(path, os.R_OK | os.W_OK) for path in (self.path, self.path.parent))
        return code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)

    def _connect(self) -> sqlite3.Connection:
        # SQLite gives its journal the file's mode. Closing any descriptor of the file would drop the locks
        # of every connection in this process, so an existing file is not opened here.
        if not self.path.exists():
            try:
                os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
            except OSError as error:
                is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
                raise (DiskError if is_full else StoreError)(f"{self.path}: {error.strerror}") from None
        connection = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
        try:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise StoreError(
                    f"{self.path}: the store is of version {version}, and this roadear reads {VERSION}; "
                    "upgrade roadear"
                )
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute("PRAGMA journal_size_limit = 8000000")
            if version == 0:
                connection.execute("PRAGMA journal_mode = WAL")
                connection.executescript(f"BEGIN IMMEDIATE; {SCHEMA} PRAGMA user_version = {VERSION}; COMMIT")
        except BaseException:
            connection.close()
            raise
        return connection
