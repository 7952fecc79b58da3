"""Finding the recordings in folders."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

MEDIA_SUFFIXES = frozenset(
    {".wav", ".flac", ".mp3", ".ogg", ".opus", ".aac", ".m4a", ".mp4", ".mkv", ".avi", ".ts", ".dav"}
)


def find_recordings(paths: Iterable[Path]) -> list[Path]:
    found = []
    for path in paths:
        inside = (
            sorted(p for p in path.rglob("*") if p.suffix.lower() in MEDIA_SUFFIXES) if path.is_dir() else []
        )
        found += inside or [path]
    return list(dict.fromkeys(found))
