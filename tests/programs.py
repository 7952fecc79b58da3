"""Outside programs that tests start on loopback."""

import os
import shutil
import socket
import time

import pytest


def find(name):
    """The program's path. Without it the test is skipped, unless ROADEAR_NO_SKIPS is set."""
    path = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))
    if not path:
        (pytest.fail if os.environ.get("ROADEAR_NO_SKIPS") else pytest.skip)(f"needs {name} on PATH")
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition, timeout_s=60):
    """The condition's first true value. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value
