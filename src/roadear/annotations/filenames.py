"""Recognising one recording under the names that two tables give it."""

import unicodedata
from collections.abc import Callable, Collection

from roadear.annotations.cells import quoted
from roadear.errors import TableError
from roadear.files import MEDIA_SUFFIXES

Parts = tuple[str, ...]

_MAX_DEPTH = 32


def match_filenames(names: Collection[str], known: Collection[str]) -> dict[str, str]:
    """Map `names` one to one onto `known`, leaving out those with no match. A tie raises TableError.

    Equal names match first, then paths that end alike, then the same without case, then without extension.
    """
    matched = {name: name for name in names if name in known}
    for split in (_parts, _caseless_parts, _bare_parts):
        taken = set(matched.values())
        if len(taken) in (len(names), len(known)):
            break
        index = _Index(known, split)
        claims: dict[str, list[tuple[int, str]]] = {}
        for name in names:
            if name not in matched and (found := index.closest(name)) and found[0] not in taken:
                claims.setdefault(found[0], []).append((found[1], name))
        for other, rivals in claims.items():
            deepest = max(rivals)[0]
            matched[_only(other, [name for depth, name in rivals if depth == deepest])] = other
    return matched


def without_media_suffix(name: str) -> str:
    """Only a known suffix goes, because the tail of a name such as "junction.east" is none."""
    stem, _, suffix = name.rpartition(".")
    return stem if f".{suffix.lower()}" in MEDIA_SUFFIXES and stem[-1:] not in ("", "/", "\\") else name


class _Index:
    def __init__(self, known: Collection[str], split: Callable[[str], Parts]) -> None:
        self._split = split
        self._wholes: dict[Parts, list[str]] = {}
        self._endings: dict[Parts, list[str]] = {}
        self._folders: set[str] = set()
        for name in known:
            parts = split(name)
            self._wholes.setdefault(parts, []).append(name)
            self._folders.update(parts[:-1])
            for start in range(len(parts)):
                self._endings.setdefault(parts[start:], []).append(name)

    def closest(self, name: str) -> tuple[str, int] | None:
        """The known name that shares the longest ending with `name`, and the number of parts shared."""
        parts = self._split(name)
        for start in range(len(parts)):
            ending = parts[start:]
            if ending in self._wholes:
                return _only(name, self._wholes[ending]), len(ending)
            others = self._endings.get(ending, [])
            # A copy in another folder is the same recording, but cam2/a.wav is not cam1/a.wav
            # when the known names have a cam2 of their own.
            if others and (start == 0 or (len(others) == 1 and parts[start - 1] not in self._folders)):
                return _only(name, others), len(ending)
        return None


def _only(name: str, candidates: list[str]) -> str:
    if len(candidates) > 1:
        either = " or ".join(map(quoted, candidates[:2]))
        raise TableError(f"{quoted(name)} could be {either}: give the same paths in both tables")
    return candidates[0]


def _parts(name: str) -> Parts:
    parts = unicodedata.normalize("NFKC", name).replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in ("", "."))[-_MAX_DEPTH:]


def _caseless_parts(name: str) -> Parts:
    return _parts(name.casefold())


def _bare_parts(name: str) -> Parts:
    return _caseless_parts(without_media_suffix(name))
