"""Keeping every source read: starting reader processes, and replacing those that hang or die."""

import math
import selectors
import time
from collections.abc import Iterator

from roadear.monitoring.cameras.fault_log import FaultLog
from roadear.monitoring.cameras.processes import Link, ReaderProcess
from roadear.monitoring.cameras.sources import Source
from roadear.monitoring.cameras.wire import Kind, Report

SOURCES_A_PROCESS = 25
_MOST_EXTRA_PROCESSES = 12
_RESTART_S = 3
"""A process that dies at once is not started again sooner than this."""
_HANDOVER_S = 10


class Readers:
    def __init__(self, sources: dict[str, Source], block_s: float, faults: FaultLog) -> None:
        self._block_s = block_s
        self._faults = faults
        self._selector = selectors.DefaultSelector()
        self._serving: list[ReaderProcess] = []
        self._retiring: dict[ReaderProcess, float] = {}
        self._killed: list[ReaderProcess] = []
        self._heard: dict[str, Link] = {}
        """The link that each source is heard through. During a handover it has a second."""
        self._groups: list[dict[str, Source]] = []
        """Those that still need a process."""
        for finite in (False, True):  # Files and pipes cannot be opened again, so they share with no camera.
            alike = [(name, source) for name, source in sources.items() if source.finite == finite]
            count = math.ceil(len(alike) / SOURCES_A_PROCESS)
            self._groups += [dict(alike[first::count]) for first in range(count)]
        self._most_processes = len(self._groups) + _MOST_EXTRA_PROCESSES

    def receive(self, timeout_s: float) -> Iterator[tuple[str, list[Report]]]:
        """Each source's news, as soon as any has some."""
        ready = self._selector.select(timeout_s)
        now = time.monotonic()
        for key, _ in ready:
            link: Link = key.data
            if not link.open:
                continue
            reports = link.receive(now)
            if reports is None:
                if self._heard.get(link.name) is link:
                    yield link.name, [_last_words(link, "its reader process died")]
                self._close(link)
                continue
            heard = self._heard.setdefault(link.name, link)
            if heard is not link:
                if not any(report.kind == Kind.opened for report in reports):
                    continue
                self._close(heard)
                self._heard[link.name] = link
            if reports and reports[-1].kind == Kind.ended:
                self._close(link)
            yield link.name, reports

    def supervise(self, now: float) -> Iterator[tuple[str, list[Report]]]:
        """Start and end processes as needed. Yields news of the sources that this cuts off."""
        for process in list(self._serving):
            if process.links[0].source.finite:
                if not any(link.open for link in process.links):
                    self._serving.remove(process)
                    self._kill(process)
            elif now > process.started + _RESTART_S:
                suspects = [link for link in process.links if not link.open or now > link.deadline]
                for link in suspects:
                    if link.open and self._heard.get(link.name, link) is link:
                        yield link.name, [_last_words(link, "its reader hung, and is being replaced")]
                    self._close(link)
                if suspects:
                    self._replace(process, suspects, now)
        self._start_groups()
        for process, deadline in list(self._retiring.items()):
            if now > deadline or not any(link.open for link in process.links):
                del self._retiring[process]
                for link in process.links:
                    if self._heard.get(link.name) is link:
                        yield link.name, [_last_words(link, "its reader is being replaced")]
                self._kill(process)
        self._killed = [process for process in self._killed if not process.wait(0)]

    def close(self) -> None:
        for process in [*self._serving, *self._retiring]:
            self._kill(process)
        for process in self._killed:
            process.wait(5)
        self._selector.close()

    def _replace(self, process: ReaderProcess, suspects: list[Link], now: float) -> None:
        """The others stay on air until their new process has taken over."""
        self._serving.remove(process)
        self._retiring[process] = now + _HANDOVER_S
        others = [link for link in process.links if link not in suspects]
        if len(self._serving) + len(self._groups) + 2 > self._most_processes:
            parts = [process.links]
        elif others:
            parts = [others, suspects]
        else:  # When all fail at once, halving finds the one that is to blame.
            parts = [suspects[::2], suspects[1::2]]
        self._groups += [{link.name: link.source for link in part} for part in parts if part]

    def _start_groups(self) -> None:
        while self._groups:
            try:
                process = ReaderProcess(self._groups[0], self._block_s)
            except OSError as error:  # Short of memory or descriptors. The cameras that work must go on.
                self._faults.warn("cameras", f"cannot start a reader process: {error.strerror}")
                return
            del self._groups[0]
            self._serving.append(process)
            for link in process.links:
                self._selector.register(link.receiver.socket, selectors.EVENT_READ, link)

    def _kill(self, process: ReaderProcess) -> None:
        process.kill()
        self._killed.append(process)
        for link in process.links:
            self._close(link)

    def _close(self, link: Link) -> None:
        if link.open:
            link.open = False
            self._selector.unregister(link.receiver.socket)
            link.receiver.socket.close()
            if self._heard.get(link.name) is link:
                del self._heard[link.name]


def _last_words(link: Link, cause: str) -> Report:
    return Report(Kind.ended if link.source.finite else Kind.failed, 0, cause.encode())
