"""What a reader tells the detector's process. Each source has its own socket, so none waits for another."""

import socket
import struct
import time
from contextlib import suppress
from enum import IntEnum
from typing import NamedTuple

from roadear.audio.timebase import SAMPLE_RATE, Samples, to_seconds

_HEAD = struct.Struct("=IId")
_BYTES_A_SECOND = 4 * SAMPLE_RATE
QUEUE_S = 10
"""The audio that waits for a busy detector, beyond the few seconds that the socket holds."""
_TURN_S = 2
"""The most audio that one source gets heard before the others have their turn."""


class Kind(IntEnum):
    connecting = 0
    opened = 1
    """The text is the format."""
    audio = 2
    """`seconds` is when its last sample arrived, on the monotonic clock."""
    dropped = 3
    """`seconds` of audio found the queue full."""
    failed = 4
    """The text is the cause, and the next attempt follows in `seconds`."""
    ended = 5
    """The text is the cause, if it ended early."""


class Report(NamedTuple):
    kind: int
    seconds: float
    payload: bytes

    @property
    def text(self) -> str:
        return self.payload.decode(errors="replace")


class Dismissed(Exception):
    """The detector no longer listens to this reader."""


class Sender:
    def __init__(self, link: socket.socket) -> None:
        self._link = link
        self._link.setblocking(True)
        self._queue = bytearray()
        self._dropped = 0

    def say(self, kind: Kind, text: str = "", seconds: float = 0) -> None:
        self._own_up()
        self._add(kind, seconds, text.encode(errors="replace"))
        self._flush(wait=True)

    def send(self, samples: Samples, arrival: float) -> None:
        """Wait for the detector, however long that takes."""
        self._add(Kind.audio, arrival, samples.tobytes())
        self._flush(wait=True)

    def offer(self, samples: Samples) -> None:
        """Never wait. A full queue must empty before it takes more: one hole does less harm than many."""
        if len(self._queue) > (0 if self._dropped else QUEUE_S * _BYTES_A_SECOND):
            self._dropped += len(samples)
        else:
            self._own_up()
            self._add(Kind.audio, time.monotonic(), samples.tobytes())
        self._flush(wait=False)

    def _own_up(self) -> None:
        if self._dropped:
            self._add(Kind.dropped, to_seconds(self._dropped), b"")
            self._dropped = 0

    def _add(self, kind: Kind, seconds: float, payload: bytes) -> None:
        self._queue += _HEAD.pack(kind, len(payload), seconds)
        self._queue += payload

    def _flush(self, wait: bool) -> None:
        try:
            with suppress(BlockingIOError):
                while self._queue:
                    del self._queue[: self._link.send(self._queue, 0 if wait else socket.MSG_DONTWAIT)]
        except OSError:
            raise Dismissed from None


class Receiver:
    def __init__(self, link: socket.socket) -> None:
        self.socket = link
        self.socket.setblocking(False)
        self._data = b""

    def receive(self) -> list[Report] | None:
        """The whole reports at hand, once the socket is readable. None when the reader is gone."""
        try:
            more = self.socket.recv(_TURN_S * _BYTES_A_SECOND)
        except ConnectionError:
            return None
        if not more:
            return None
        data, at, reports = self._data + more, 0, []
        while (start := at + _HEAD.size) <= len(data):
            kind, size, seconds = _HEAD.unpack_from(data, at)
            if start + size > len(data):
                break
            at = start + size
            reports.append(Report(kind, seconds, data[start:at]))
        self._data = data[at:]
        return reports
