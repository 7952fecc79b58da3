"""Cameras that are named on the command line."""

import os
import re
from collections import Counter
from pathlib import PurePath
from typing import Any

from roadear.annotations.cells import printable
from roadear.errors import RoadearError

_URL = re.compile(r"\w+://(?:[^/?#]*@)?([\w.-]+|\[[0-9a-fA-F:.]+\])(?::\d*)?([/?#][^@]*)?")
_STREAM = re.compile(r"[\w/-]*/([\w-]{1,15})")
"""A longer name is often a key, as with UniFi cameras."""
_MAY_HOLD_SECRET = re.compile("[@?=]")


def hide_secrets(command: str, sources: list[str]) -> None:
    """Any user of the machine can read a command line with `ps`."""
    if any(_MAY_HOLD_SECRET.search(source) for source in sources):
        from setproctitle import setproctitle

        setproctitle(f"roadear {command} {' '.join(camera_names(sources))}")


def camera_names(sources: list[str]) -> list[str]:
    """A file's stem or a URL's host, and as much more as tells them apart."""
    names = [_name(source) for source in sources]
    counts = Counter(names)
    for index, source in enumerate(sources):
        url = _URL.fullmatch(source)
        if counts[names[index]] > 1 and url and (stream := _STREAM.fullmatch(url[2] or "")):
            names[index] += f"-{stream[1]}"
    unique: dict[str, str] = {}
    for name in names:
        numbered = (name if number == 1 else f"{name}-{number}" for number in range(1, len(names) + 1))
        free = next(candidate for candidate in numbered if candidate.casefold() not in unique)
        unique[free.casefold()] = free
    return list(unique.values())


def camera_tables(sources: list[str], names: list[str]) -> list[dict[str, Any]]:
    if names and len(names) != len(sources):
        raise RoadearError(f"there are {len(sources)} sources and {len(names)} names; give each a --name")
    login = {key: os.environ.get(f"ROADEAR_{key.upper()}") or None for key in ("username", "password")}
    return [
        {"name": name, "source": source} | login
        for name, source in zip(names or camera_names(sources), sources, strict=True)
    ]


def _name(source: str) -> str:
    if source == "-":
        return "stdin"
    if url := _URL.fullmatch(source):
        return url[1].strip("[]")[:70]
    if os.path.isfile(source) or not re.search("[:@?=]", source):  # noqa: PTH113 (Path's may raise)
        return printable(PurePath(source).stem)[:70].strip() or "camera"
    return "camera"  # Where its password ends and its host begins is not sure.
