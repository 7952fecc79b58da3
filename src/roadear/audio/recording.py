"""A file or a pipe, read as blocks of samples."""

import os
from collections.abc import Iterator
from typing import BinaryIO, Self

import av
import numpy as np

from roadear.audio.timebase import SAMPLE_RATE, Samples
from roadear.errors import AudioError

Source = str | os.PathLike[str] | BinaryIO


class Recording:
    def __init__(self, source: Source) -> None:
        named = isinstance(source, str | os.PathLike)
        self.name = os.fspath(source) if named else "<stream>"
        self.warnings: list[str] = []
        self.duration_s: float | None = None
        try:
            self._container = av.open("file:" + self.name if named else source, "r", metadata_errors="ignore")
        except av.FFmpegError as error:
            raise AudioError(f"{self.name}: {error.strerror}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()

    def blocks(self) -> Iterator[Samples]:
        resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
        for frame in self._container.decode(audio=0):
            for out in resampler.resample(frame):
                yield out.to_ndarray()[0]
        for out in resampler.resample(None):
            yield out.to_ndarray()[0]


def load_audio(source: Source) -> Samples:
    with Recording(source) as recording:
        return np.concatenate(list(recording.blocks()))
