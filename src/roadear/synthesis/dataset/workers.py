"""Running many small jobs in order, in this process or in several."""

import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context, parent_process
from typing import Any

from roadear.synthesis.dataset.layout import DatasetError

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


@contextmanager
def workers(jobs: int) -> Iterator[Map]:
    """Yield a function that works as `map` does."""
    if jobs <= 1:
        yield map
        return
    pool = ProcessPoolExecutor(jobs, get_context("spawn"), _start)
    try:
        yield pool.map
    except BrokenExecutor:
        raise DatasetError("a worker was killed; run the command again to continue") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker at once, with no traceback.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)
