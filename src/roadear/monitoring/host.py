"""What `watch` needs of the operating system: a lock, output that never blocks, and systemd's watchdog."""

import fcntl
import os
import queue
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from roadear.errors import RoadearError

MAX_WAITING_LINES = 10_000


class InUse(RoadearError):
    """Another process has the data folder."""


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The lock is on the folder itself, so it needs no room on the disk, and it ends with the process."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InUse(
                f"{folder}: another roadear watch is using it; give each its own --data-dir"
            ) from None
        yield
    finally:
        os.close(descriptor)


class LineWriter:
    """Writes on a thread of its own. Lines that a stalled or closed reader does not take are dropped."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._run, name=f"output {descriptor}", daemon=True)
        self._thread.start()

    def write(self, line: str) -> None:
        if self._lines.qsize() < MAX_WAITING_LINES:
            self._lines.put(line)

    def close(self) -> None:
        self._lines.put(None)
        self._thread.join(2)

    def _run(self) -> None:
        while (line := self._lines.get()) is not None:
            data = f"{line}\n".encode(errors="backslashreplace")
            with suppress(OSError):
                while data:  # Not through sys.stdout, whose lock a blocked write would hold at exit.
                    data = data[os.write(self._descriptor, data) :]


def notify_systemd(state: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.setblocking(False)
            channel.sendto(state.encode(), f"\0{address[1:]}" if address[0] == "@" else address)
