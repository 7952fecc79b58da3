"""A file or a pipe, read as blocks of samples."""

import os
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from typing import Self
from warnings import warn

import av
import numpy as np

from roadear.audio.container import Source, open_input
from roadear.audio.conversion import convert
from roadear.audio.faults import Unreadable
from roadear.audio.timebase import Samples, to_seconds
from roadear.audio.track import Track
from roadear.errors import AudioError, DamageWarning

FILE_BLOCK_S = 30.0
PIPE_BLOCK_S = 1.0
MOST_WARNINGS = 20


class Recording:
    """The audio of a path or a binary file object. Anything that cannot be read raises AudioError.

    with Recording("junction.mp4") as recording:
        for block in recording.blocks(): ...
    """

    name: str
    duration_s: float | None
    """What the container declares: a hint for progress bars, which may be wrong."""
    started: datetime | None
    """The clock time of time zero, if the container tells. Without a zone, it is the camera's local time."""
    warnings: list[str]
    """What was skipped or repaired, one line each, without the name. Complete when `blocks` ends."""

    def __init__(self, source: Source) -> None:
        self.name = _name_of(source)
        self.warnings = []
        self._pipe_failures: list[BaseException] = []
        with self._naming_faults(), ExitStack() as cleanup:
            opened = open_input(source, cleanup, self._pipe_failures, self._warn)
            track = Track(opened, self._warn)
            self._cleanup = cleanup.pop_all()
        self.duration_s = track.duration_s
        self.started = track.started
        self._blocks = self._read(track, PIPE_BLOCK_S if opened.size is None else FILE_BLOCK_S)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._blocks.close()
        self._cleanup.close()

    def blocks(self) -> Iterator[Samples]:
        """Yield 16 kHz mono blocks that follow each other from time zero. A recording is read once."""
        return self._blocks

    def progress(self, samples_read: int) -> float:
        """The share of the declared length that has been read, or 0 where none is declared."""
        return min(to_seconds(samples_read) / self.duration_s, 1) if self.duration_s else 0

    @contextmanager
    def warning_of_damage(self) -> Iterator[Self]:
        """Close the recording afterwards, and issue its `warnings` as Python warnings."""
        try:
            with self:
                yield self
        finally:
            for line in self.warnings:
                warn(f"{self.name}: {line}", DamageWarning, stacklevel=4)

    def _read(self, track: Track, block_s: float) -> Generator[Samples, None, None]:
        silent = True
        with self._naming_faults():
            for block in convert(track.pieces(), block_s):
                silent = silent and bool(np.ptp(block) == 0)
                yield block
        if silent:
            self._warn("the audio is silent throughout")

    def _warn(self, line: str) -> None:
        if len(self.warnings) < MOST_WARNINGS:
            self.warnings.append(line)
        else:  # The summaries come last, and must not be crowded out.
            self.warnings[-3:] = ["more warnings are left out", self.warnings[-1], line]

    @contextmanager
    def _naming_faults(self) -> Iterator[None]:
        try:
            try:
                yield
            finally:  # A broken pipe explains whatever else went wrong.
                if self._pipe_failures:
                    raise self._pipe_failures.pop()
        except (Unreadable, OSError, av.FFmpegError) as error:
            name = self.name if self.name.isprintable() else repr(self.name)
            raise AudioError(f"{name}: {getattr(error, 'strerror', None) or error}") from None


def load_audio(source: Source) -> Samples:
    """The whole of a short recording."""
    with Recording(source).warning_of_damage() as recording:
        return np.concatenate([np.empty(0, np.float32), *recording.blocks()])


def _name_of(source: Source) -> str:
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return os.fspath(name) if isinstance(name, str | os.PathLike) else "<stream>"
