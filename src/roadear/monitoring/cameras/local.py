"""Reading a file in real time, or PCM from standard input. Neither ever drops audio."""

import math
import struct
import time
from collections.abc import Iterator
from dataclasses import replace
from io import BufferedReader
from typing import cast

import av
import numpy as np

from roadear.audio import Recording, to_samples, to_seconds
from roadear.audio.conversion import MOST_CHANNELS, RATES, Piece, convert
from roadear.audio.faults import Unreadable
from roadear.audio.wav import UNKNOWN_SIZE
from roadear.monitoring.cameras.sources import PCM_BYTES, Source, describe
from roadear.monitoring.cameras.wire import Kind, Sender

_WAV_FORMATS = {(1, 8): "u8", (1, 16): "s16le", (1, 24): "s24le", (1, 32): "s32le", (3, 32): "f32le"}
_WAV_FORMATS |= {(6, 8): "alaw", (7, 8): "mulaw"}
_EXTENSIBLE = 0xFFFE
_LARGEST_CHUNK = 1 << 24
_NOT_PCM = (b"ID3", b"OggS", b"fLaC", b"\x1a\x45\xdf\xa3", b"nut/")
"""Taken for PCM, these would be loud noise, and the microphone would seem to work."""


def play_file(source: Source, block_s: float, sender: Sender) -> None:
    with Recording(source.address) as recording:
        sender.say(Kind.opened, "a file, played in real time")
        start, played, size = None, 0, to_samples(block_s)
        for samples in recording.blocks():
            start = start or time.monotonic()
            for block in np.split(samples, range(size - played % size, len(samples), size)):
                played += len(block)
                due = start + to_seconds(played)
                time.sleep(max(due - time.monotonic(), 0))
                sender.send(block, due)


def read_pcm(source: Source, sender: Sender) -> None:
    with open(0, "rb", closefd=False) as pipe:
        head, length = pipe.read(12), math.inf
        if head.startswith(b"RIFF") and head.endswith(b"WAVE"):
            head, (source, length) = b"", _read_wav_header(pipe, source)
        elif head.startswith(_NOT_PCM) or head[4:8] == b"ftyp":
            raise Unreadable("is not PCM or WAV; pipe it through ffmpeg -i - -f wav -")
        sender.say(Kind.opened, describe(f"pcm_{source.pcm_format}", source.pcm_rate, source.pcm_channels))
        for block in convert(_frames(source, head, pipe, length), block_s=1):
            sender.send(block, time.monotonic())


def _read_wav_header(pipe: BufferedReader, source: Source) -> tuple[Source, float]:
    """What it declares, and the bytes of sound. FFmpeg would wait for seconds of sound before it told."""
    layout = bytes(26)
    while True:
        name, size = pipe.read(4), int.from_bytes(pipe.read(4), "little")
        if name in (b"data", b"") or size > _LARGEST_CHUNK:
            break
        chunk = pipe.read(size + size % 2)
        if name == b"fmt ":
            layout = chunk + layout
    tag, channels, rate, bits, subtag = struct.unpack_from("<HHI6xH8xH", layout)
    format = _WAV_FORMATS.get((subtag if tag == _EXTENSIBLE else tag, bits))
    if name != b"data" or not format or rate not in RATES or not 0 < channels <= MOST_CHANNELS:
        raise Unreadable("is a WAV stream that is damaged, or is not PCM")
    declared = replace(source, pcm_format=format, pcm_rate=rate, pcm_channels=channels)
    return declared, size if 0 < size < UNKNOWN_SIZE else math.inf


def _frames(source: Source, data: bytes, pipe: BufferedReader, length: float) -> Iterator[Piece]:
    """`data`, and then up to `length` bytes of the pipe."""
    decoder = cast(av.AudioCodecContext, av.CodecContext.create(f"pcm_{source.pcm_format}", "r"))
    decoder.sample_rate, decoder.layout = source.pcm_rate, f"{source.pcm_channels}c"
    frame_bytes = PCM_BYTES[source.pcm_format] * source.pcm_channels
    while more := pipe.read1(int(min(length, 1 << 16))):
        length -= len(more)
        data += more
        if whole := len(data) - len(data) % frame_bytes:
            yield from decoder.decode(av.Packet(data[:whole]))
            yield None
            data = data[whole:]
