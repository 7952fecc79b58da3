"""Worker processes that never outlive the command that started them."""

import ctypes
import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING

from roadear.errors import RoadearError

if TYPE_CHECKING:
    from concurrent.futures import ProcessPoolExecutor

_PR_SET_PDEATHSIG = 1
_DYING_S = 2.0


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def process_pool(jobs: int) -> Iterator["ProcessPoolExecutor"]:
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _tie_to_parent)
    try:
        yield pool
    except BrokenExecutor:
        raise RoadearError("a worker process was killed, so the work is unfinished; run it again") from None
    finally:
        pool.shutdown(cancel_futures=True)


class Worker:
    """A process that runs `serve` on the other end of `connection`, and can be ended without harm to others.

    A forked one starts at once, with all that this process has loaded.
    """

    def __init__(self, serve: Callable[[Connection], None], fork: bool) -> None:
        self.connection, theirs = multiprocessing.Pipe()
        context = multiprocessing.get_context("fork") if fork else multiprocessing.get_context("spawn")
        self._process = context.Process(target=_work, args=(serve, theirs), daemon=True)
        with theirs:
            self._process.start()

    def end(self) -> str:
        """Kill the process if it still runs, and say how it ended."""
        self._process.kill()
        self._process.join(_DYING_S)
        self.connection.close()
        status = self._process.exitcode
        if status is None:  # It is stuck in a dead file system, and Python would wait for it on exit.
            multiprocessing.process._children.discard(self._process)  # type: ignore[attr-defined]
            return "is stuck"
        return f"died ({signal.strsignal(-status)})" if status < 0 else f"exited with status {status}"


def _work(serve: Callable[[Connection], None], connection: Connection) -> None:
    gc.freeze()  # Collecting would copy every inherited page.
    _tie_to_parent()
    with suppress(EOFError, ConnectionError):  # The parent has gone.
        serve(connection)


def _tie_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker at once, with no traceback.
    parent = multiprocessing.parent_process()
    assert parent
    if sys.platform == "linux":  # The kernel's signal also ends a loop in C that lets no other thread run.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        if os.getppid() != parent.pid:
            os._exit(1)
    else:
        threading.Thread(target=_exit_after, args=(parent,), daemon=True).start()


def _exit_after(parent: multiprocessing.process.BaseProcess) -> None:
    parent.join()
    os._exit(1)
