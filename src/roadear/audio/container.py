"""Opening a file or a pipe with FFmpeg, so that it reads that one input and nothing else."""

import io
import os
import shutil
import tempfile
from collections.abc import Generator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import BinaryIO, cast

import av
from av.container import InputContainer

from roadear.audio.faults import Unreadable, Warn
from roadear.audio.search import explain_folder
from roadear.audio.truncation import is_cut_off
from roadear.audio.wav import wav_options

Source = str | os.PathLike[str] | BinaryIO

HEAD_BYTES = 256

OPTIONS = {
    # Only formats that hold their own media. Playlists, concat scripts and SDP name other files and hosts.
    "format_whitelist": (
        "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dhav,eac3,flac,flv,hxvs,ifv,loas,matroska,mov,mp3,mpeg,mpegts,"
        "mxf,nistsphere,nut,ogg,w64,wav,wv"
    ),
    "protocol_whitelist": "file",
    # The decoders that may run while probing: those whose rate and layout a container may leave out.
    # Probing would otherwise decode pictures.
    "codec_whitelist": "aac,aac_latm,ac3,eac3,flac,mp2,mp2float,mp3,mp3float,opus,vorbis",
}

# Where a format has no timestamps, probing would wait for 50 packets in the hope of one.
PIPE_OPTIONS = {"max_ts_probe": "1"}

# Some formats have no list of tracks, so sound that starts late is found only by reading on.
PATIENT_OPTIONS = {"analyzeduration": str(3600 * av.time_base), "probesize": str(64 << 20)}


@dataclass(frozen=True, slots=True)
class Input:
    container: InputContainer
    size: int | None
    """In bytes, or None for a pipe."""


def open_input(source: Source, cleanup: ExitStack, failures: list[BaseException], warn: Warn) -> Input:
    """Open `source`. What is opened here is closed by `cleanup`, and a caller's file object is left open.

    When a pipe fails it seems to end, and the reason is added to `failures`.
    """
    path = None
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        if path.is_dir():
            raise Unreadable(explain_folder(path))
        source = cleanup.enter_context(path.open("rb"))
    if source.isatty():
        raise Unreadable("is a terminal; pipe a recording in, or name a file")
    if source.seekable():
        source.seek(0)
    head = _read_head(source)
    if not head:
        raise Unreadable("is empty")
    is_mp4 = head[4:8] == b"ftyp"

    if not source.seekable():
        if not is_mp4 or b"moov" in head:
            reads = _pipe_reads(head, source, failures)
            next(reads)
            pipe = cast(BinaryIO, SimpleNamespace(read=reads.send))
            options = PIPE_OPTIONS | wav_options(head, None, warn)
            return Input(cleanup.enter_context(_open(pipe, options, is_mp4)), None)
        # The index comes after the sound, and nothing can be decoded without it.
        spool = cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        spool.write(head)
        shutil.copyfileobj(source, spool)
        path, source = None, spool

    size = source.seek(0, os.SEEK_END)
    if is_cut_off(source, head, size):
        warn("is cut off; read as far as it goes")
    options = wav_options(head, size, warn)
    for patience in ({}, PATIENT_OPTIONS):
        source.seek(0)
        # The prefix keeps a name with a colon from being taken for a URL.
        container = cleanup.enter_context(
            _open(f"file:{path}" if path else source, options | patience, is_mp4)
        )
        if container.streams.audio:
            break
    return Input(container, size)


def _open(file: str | BinaryIO, options: dict[str, str], is_mp4: bool) -> InputContainer:
    try:
        return av.open(file, "r", container_options=OPTIONS | options)
    except av.FFmpegError:
        if is_mp4:
            raise Unreadable(
                "is an MP4 whose index is missing or damaged, as when recording is cut off"
            ) from None
        raise Unreadable("is not audio or video in a supported format, or its header is damaged") from None


def _read_head(file: BinaryIO) -> bytes:
    head = b""
    while len(head) < HEAD_BYTES and (more := file.read(HEAD_BYTES - len(head))):
        head += more
    return head


def _pipe_reads(head: bytes, pipe: BinaryIO, failures: list[BaseException]) -> Generator[bytes, int, None]:
    """Answer each size sent with the bytes at hand, without waiting for that many.

    A failure ends the input and is left in `failures`, since PyAV drops a KeyboardInterrupt raised in its
    callback. This is a generator because Ctrl-C can strike on entry to a function, before any `try` in it.
    """
    read = pipe.read1 if isinstance(pipe, io.BufferedReader) else pipe.read
    try:
        size = yield b""
        while head:
            part, head = head[:size], head[size:]
            size = yield part
        while True:
            size = yield read(size)
    except (KeyboardInterrupt, OSError) as failure:
        failures.append(failure)
    while True:
        yield b""
