"""The files that a dataset is made from, and which of them count as one source."""

import hashlib
import os
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from roadear.errors import CorpusError
from roadear.events import Seconds
from roadear.synthesis.corpus import Clip

_DIGEST_BLOCKS = 16
_DIGEST_BLOCK_BYTES = 65_536

Cut = tuple[str, Seconds | None, Seconds | None]
"""An event's label, onset and offset, as the corpus gives them."""


@dataclass(frozen=True, slots=True)
class SourceFile:
    name: str
    """The path from the root."""
    digest: str
    source: str
    """Shared by the files of a group and by copies of a file: the name of the first of them."""
    split: str
    """Empty unless the corpus names one."""
    is_background: bool
    cuts: tuple[Cut, ...]


def source_files(clips: list[Clip]) -> tuple[Path, list[SourceFile]]:
    """The folder above all events and backgrounds, and those files, in an order of their own."""
    by_path: defaultdict[Path, list[Clip]] = defaultdict(list)
    for clip in clips:
        if clip.role in ("event", "background"):
            by_path[Path(os.path.abspath(clip.path))].append(clip)  # noqa: PTH100 (links keep their names)
    for role in ("event", "background"):
        if not any(clip.role == role for clip in clips):
            raise CorpusError(f"the corpus has no {role} clips")
    root = Path(os.path.commonpath([path.parent for path in by_path]))
    named = dict(sorted((path.relative_to(root).as_posix(), found) for path, found in by_path.items()))
    digests = {name: _digest(root / name) for name in named}
    given = {name: _given_split(found) for name, found in named.items()}
    sources = _linked({name: [digests[name], *(clip.group for clip in named[name])] for name in named})
    inherited = {sources[name]: split for name, split in given.items() if split}
    return root, [
        SourceFile(
            name,
            digests[name],
            sources[name],
            given[name] or inherited.get(sources[name], ""),
            any(clip.role == "background" for clip in found),
            _cuts(found),
        )
        for name, found in named.items()
    ]


def _given_split(clips: list[Clip]) -> str:
    return next((clip.split for clip in clips if clip.split and not clip.provisional), "")


def _cuts(clips: list[Clip]) -> tuple[Cut, ...]:
    cuts = {(clip.label, clip.onset, clip.offset) for clip in clips if clip.role == "event"}
    return tuple(sorted(cuts, key=lambda cut: (cut[1] or 0, repr(cut))))


def _digest(path: Path) -> str:
    """Of a small file's bytes, or of blocks spread over a large one, so that days of video cost nothing."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for start in range(0, size, max(size // _DIGEST_BLOCKS, _DIGEST_BLOCK_BYTES)):
            file.seek(start)
            digest.update(file.read(_DIGEST_BLOCK_BYTES))
    return digest.hexdigest()


def _linked(keys: dict[str, list[str]]) -> dict[str, str]:
    """For each name, the least name that a chain of shared keys joins it to."""
    leaders = {name: name for name in keys}

    def leader(name: str) -> str:
        while leaders[name] != name:
            name = leaders[name]
        return name

    holders: dict[str, str] = {}
    for name, own in keys.items():
        for key in own:
            first, second = sorted((leader(name), leader(holders.setdefault(key, name))))
            leaders[second] = first
    return {name: leader(name) for name in keys}
