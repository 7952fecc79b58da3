"""A reader process, seen from its parent."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from dataclasses import asdict

from roadear.monitoring.cameras.sources import Source
from roadear.monitoring.cameras.wire import Kind, Receiver, Report

_START_S = 30
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "2",  # Each further arena would keep the peak of its threads' reconnections.
    "no_proxy": "*",  # FFmpeg would send cameras' logins to the host's http_proxy.
}


def patience_s(source: Source) -> float:
    """Opening and probing have a timeout each, and then the first audio has one."""
    return 2 * source.open_s + source.stall_s + 5


class Link:
    """One source in one process. It is overdue when that has been quiet for longer than it can explain."""

    def __init__(self, name: str, source: Source, end: socket.socket) -> None:
        self.name = name
        self.source = source
        self.open = True
        self.receiver = Receiver(end)
        self.deadline = time.monotonic() + _START_S
        self._patience_s = patience_s(source)

    def receive(self, now: float) -> list[Report] | None:
        reports = self.receiver.receive()
        if reports:
            last = reports[-1]
            self.deadline = now + self._patience_s + (last.seconds if last.kind == Kind.failed else 0)
        return reports


class ReaderProcess:
    def __init__(self, sources: dict[str, Source], block_s: float) -> None:
        self.started = time.monotonic()
        self.links = []
        with ExitStack() as theirs, ExitStack() as ours:

            def socket_pair() -> tuple[socket.socket, int]:
                near, far = socket.socketpair()
                return ours.enter_context(near), theirs.enter_context(far).fileno()

            # The process lives until this closes, which it does however the parent ends.
            self._lifeline, far_lifeline = socket_pair()
            orders = []
            for name, source in sources.items():
                near, far = socket_pair()
                self.links.append(Link(name, source, near))
                orders.append((far, asdict(source)))
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "roadear.monitoring.cameras.reader", str(far_lifeline)],
                stdin=None
                if any(source.kind == "pcm" for source in sources.values())
                else subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[far_lifeline, *(far for far, _ in orders)],
                env=os.environ | _ENVIRONMENT,
                start_new_session=True,  # Ctrl-C is for the parent, even while this one still imports.
            )
            ours.pop_all()
        with suppress(ConnectionError):  # If it has died already, its links will say so.
            self._lifeline.sendall(json.dumps([block_s, orders]).encode() + b"\n")

    def kill(self) -> None:
        self._process.kill()
        self._lifeline.close()

    def wait(self, timeout_s: float) -> bool:
        """Whether it has gone. One that is stuck in the kernel outlasts even a kill."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout_s)
        return self._process.returncode is not None
