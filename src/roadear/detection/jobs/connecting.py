"""Joining a Ray cluster, quietly, and failing soon and in one line."""

import logging
import os
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from roadear.errors import RoadearError

_PATIENCE_S = 10

# Ray reads these as it is imported.
_SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Despite the name, on any system this only stops Ray from finding its own address by a route to 8.8.8.8.
    # A driver takes the address of the node that it runs on.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # It would upload the working folder, which may be the archive.
    "RAY_NUM_REDIS_GET_RETRIES": "1",  # Of connecting to the head. Ray would try for minutes.
    "RAY_py_gcs_connect_timeout_s": str(_PATIENCE_S),
}


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Ray may be imported within the block. It never starts a cluster, a dashboard or usage reports."""
    os.environ.update(_SETTINGS)
    if find_spec("ray") is None:
        raise RoadearError("--ray needs Ray; install roadear with its 'cluster' extra")
    _knock(address)
    import ray

    # Ray prints the news of a lost worker to standard output, among the results. It has no public switch.
    ray._private.worker._worker_logs_enabled = False
    try:
        with _hushed():
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except ray.exceptions.AuthenticationError:
        remedy = "set RAY_AUTH_TOKEN to the cluster's token, or RAY_AUTH_MODE=disabled if it has none"
        raise RoadearError(f"{address}: Ray's authentication failed; {remedy}") from None
    except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise RoadearError(f"{address}: cannot join the Ray cluster: {_explain(error)}") from None
    try:
        yield
    finally:
        ray.shutdown()


@contextmanager
def _hushed() -> Iterator[None]:
    """Ray's C++ logs each failed attempt to standard error, and announces any setting that would stop it."""
    with open(os.dup(2), "wb") as saved, open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(saved.fileno(), 2)


def _knock(address: str) -> None:
    parts = re.fullmatch(r"\[?([\w.:-]+)\]?:([0-9]{1,5})", address)
    if not parts or int(parts[2]) > 65535:
        raise RoadearError(f"{address}: give the cluster's head as HOST:PORT, as for `ray start --address`")
    try:
        socket.create_connection((parts[1], int(parts[2])), _PATIENCE_S).close()
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise RoadearError(f"{address}: no Ray cluster answers ({cause})") from None


def _explain(error: Exception) -> str:
    if not isinstance(error, ConnectionError):
        return " ".join(str(error).split())
    if "No node info found" in str(error.__cause__):
        return "this machine is not one of its nodes; join it with `ray start --address`"
    return "what answers there is not its head"
