"""Helpers for tests that watch `roadear detect` while it runs."""

import json
import subprocess
from contextlib import contextmanager, suppress

import psutil

from checks import command


@contextmanager
def running(*arguments, **options):
    with subprocess.Popen(
        command("detect", *arguments), stderr=subprocess.PIPE, text=True, **options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def journalled(output):
    """The whole records in the journal beside `output`."""
    try:
        lines = output.with_name(f"{output.name}.journal").read_bytes().split(b"\n")
    except FileNotFoundError:
        return []
    return [json.loads(line) for line in lines[1:-1]]


def reader_of(path, root):
    """The process below `root` that has a regular file open, or None."""
    for process in root.children(recursive=True):
        with suppress(psutil.Error):
            if any(file.path == str(path.resolve()) for file in process.open_files()):
                return process
    return None


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
