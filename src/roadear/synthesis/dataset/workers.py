"""Running many small jobs in order, in this process or in several."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from roadear.processes import process_pool

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


@contextmanager
def workers(jobs: int) -> Iterator[Map]:
    """Yield a function that works as `map` does."""
    if jobs <= 1:
        yield map
        return
    with process_pool(jobs) as pool:
        yield pool.map
