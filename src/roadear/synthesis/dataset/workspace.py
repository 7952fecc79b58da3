"""Taking a folder for a build, without harm to anything that is in it."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from roadear.files import atomic_path
from roadear.synthesis.dataset.layout import DESCRIPTION, DatasetError, Description

_WORK = ".building"
_STAMP = "fingerprint"
_PARTIAL = f".{'[0-9a-f]' * 12}.partial*"
_SPARE_BYTES = 50_000_000


def finished(folder: Path, fingerprint: str) -> Description | None:
    """The description of this very dataset, if the folder holds all of it."""
    if not (folder / DESCRIPTION).exists():
        return None
    description = Description.read(folder)
    if description.fingerprint != fingerprint:
        raise DatasetError(
            f"{folder}: holds a dataset from other recordings or settings; name another folder"
        )
    shutil.rmtree(folder / _WORK, ignore_errors=True)  # Left by a kill in the build's last moment.
    return description


@contextmanager
def workspace(folder: Path, fingerprint: str) -> Iterator[Path]:
    """Yield a scratch folder inside `folder`. It outlives a failure, so that the next run can go on."""
    work = folder / _WORK
    folder.mkdir(parents=True, exist_ok=True)
    if not (work / _STAMP).exists():
        if others := sorted(p.name for p in folder.iterdir() if p.name[0] != "." and p.name != "lost+found"):
            raise DatasetError(
                f"{folder}: holds other files, such as {others[0]}; name a new or empty folder"
            )
    elif (work / _STAMP).read_bytes() != fingerprint.encode():
        raise DatasetError(
            f"{folder}: holds an unfinished dataset from other recordings or settings; "
            "repeat that command, or delete the folder"
        )
    work.mkdir(exist_ok=True)
    with _alone(folder, work / "lock"):
        for leftover in list(folder.rglob(_PARTIAL)):
            leftover.unlink()
        yield work
    shutil.rmtree(work, ignore_errors=True)


def commit(work: Path, fingerprint: str) -> None:
    """Bind the folder to one dataset. Until now, a run with corrected inputs could take it over."""
    with atomic_path(work / _STAMP) as scratch:
        scratch.write_bytes(fingerprint.encode())


def require_space(folder: Path, needed_bytes: float) -> None:
    needed, free = needed_bytes + _SPARE_BYTES, shutil.disk_usage(folder).free
    if needed > free:
        raise DatasetError(
            f"{folder}: needs {needed / 1e9:.2f} GB, and its disk has {free / 1e9:.2f} GB free; "
            "make room, or ask for fewer clips"
        )


@contextmanager
def _alone(folder: Path, lock: Path) -> Iterator[None]:
    with lock.open("wb") as file:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise DatasetError(f"{folder}: another run is building it; wait for that to end") from None
        yield
