"""Reading a file in real time, or raw PCM from standard input. Neither ever drops audio."""

import os
import time
from collections.abc import Iterator
from typing import cast

import av

from roadear.audio import Recording, to_samples, to_seconds
from roadear.audio.conversion import Piece, convert
from roadear.monitoring.cameras.sources import PCM_BYTES, Source, describe
from roadear.monitoring.cameras.wire import Kind, Sender


def play_file(source: Source, block_s: float, sender: Sender) -> None:
    with Recording(source.address) as recording:
        sender.say(Kind.opened, "a file, played in real time")
        start, played, size = None, 0, to_samples(block_s)
        for samples in recording.blocks():
            start = start or time.monotonic()
            for at in range(0, len(samples), size):
                block = samples[at : at + size]
                played += len(block)
                due = start + to_seconds(played)
                time.sleep(max(due - time.monotonic(), 0))
                sender.send(block, due)


def read_pcm(source: Source, sender: Sender) -> None:
    sender.say(Kind.opened, describe(f"pcm_{source.pcm_format}", source.pcm_rate, source.pcm_channels))
    for block in convert(_frames(source), block_s=1):
        sender.send(block, time.monotonic())


def _frames(source: Source) -> Iterator[Piece]:
    decoder = cast(av.AudioCodecContext, av.CodecContext.create(f"pcm_{source.pcm_format}", "r"))
    decoder.sample_rate, decoder.layout = source.pcm_rate, f"{source.pcm_channels}c"
    frame_bytes = PCM_BYTES[source.pcm_format] * source.pcm_channels
    data = b""
    while more := os.read(0, 1 << 16):
        data += more
        if whole := len(data) - len(data) % frame_bytes:
            yield from decoder.decode(av.Packet(data[:whole]))
            yield None
            data = data[whole:]
