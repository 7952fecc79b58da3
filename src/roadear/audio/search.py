"""Finding the recordings in folders."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from roadear.errors import AudioError
from roadear.files import MEDIA_SUFFIXES

_URL = re.compile(r"[A-Za-z]{3,}:/")


def find_recordings(paths: Iterable[Path]) -> list[Path]:
    """Replace each folder with the recordings below it, sorted. Every file is listed once.

    Other paths are kept, whatever their suffix and whether or not they exist. So is a folder that cannot be
    read, or that holds no recordings: opening it as a Recording raises an error that says which.
    """
    found: dict[str, Path] = {}
    for path in paths:
        real = os.path.realpath(path)
        if _URL.match(str(path)) and not os.path.exists(real):  # noqa: PTH110
            # It is not repeated, as it may hold a password.
            raise AudioError("a URL is no recording; download it, or give a live camera to roadear watch")
        # Listing a file or a missing path fails, which hands it back.
        for real_path, recording in list(_walk(path, real, set())) or [(real, path)]:
            found.setdefault(real_path, recording)
    return list(found.values())


def explain_folder(folder: Path) -> str:
    """Why a folder is not a recording. Raises OSError if it cannot be listed."""
    os.scandir(folder).close()
    if find_recordings([folder]) == [folder]:
        return "no recordings in this folder; name a file itself if its suffix is unusual"
    return "is a folder, not a recording"


def _walk(folder: Path, real: str, visited: set[str]) -> Iterator[tuple[str, Path]]:
    """Yield (path without links, path as reached) for each recording and each path that cannot be listed."""
    visited.add(real)
    try:
        with os.scandir(folder) as listing:
            entries = sorted(
                (entry for entry in listing if entry.name[0] != "."), key=lambda entry: entry.name
            )
    except OSError:
        yield real, folder
        return
    for entry in entries:
        path = folder / entry.name
        is_media = path.suffix.lower() in MEDIA_SUFFIXES
        target = os.path.realpath(path) if entry.is_symlink() else os.path.join(real, entry.name)  # noqa: PTH118
        if entry.is_symlink() and not os.path.exists(path):  # noqa: PTH110
            if is_media:
                yield target, path
        elif entry.is_dir():
            if target not in visited:
                yield from _walk(path, target, visited)
        elif is_media and entry.is_file():  # Opening a named pipe would wait for ever.
            yield target, path
