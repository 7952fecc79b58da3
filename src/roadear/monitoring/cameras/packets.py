"""The audio of an open network stream, decoded a block at a time.

Timestamps are not used. Cameras get them wrong, and telling a gap from a jump means waiting for more.
"""

import time
from collections.abc import Iterator
from typing import Any

import av
from av import AudioFrame
from av.container import InputContainer
from av.stream import Discard

from roadear.audio.conversion import Piece, convert
from roadear.audio.faults import Unreadable
from roadear.audio.timebase import Samples
from roadear.audio.track import choose_stream
from roadear.monitoring.cameras.pacing import Pace
from roadear.monitoring.cameras.sources import PCM_BYTES, describe

_RATES = range(4_000, 96_001)
_MOST_CHANNELS = 8
_WAITED_S = 0.001
"""A read that takes longer had to wait for the camera, so nothing is queued behind it."""


class LiveTrack:
    """Other tracks are discarded undecoded."""

    def __init__(self, container: InputContainer, block_s: float, stall_s: float) -> None:
        self.format = ""
        self.fault = "the camera closed the connection"
        """Why `blocks` ended."""
        self._container = container
        self._pace = Pace(block_s)
        self._block_s = block_s
        self._stall_s = stall_s
        self._stream = choose_stream(container, warn=lambda _: None)
        self._decoder = self._stream.codec_context
        self._decoder.thread_count = 1
        self._byte_s = 0.0
        """Set for PCM, whose many small packets can be joined and decoded as one."""
        for stream in container.streams:
            if stream is not self._stream:
                stream.discard = Discard.all

    def blocks(self) -> Iterator[Samples]:
        for block in convert(self._pieces(), block_s=1):
            self._pace.note(block)
            yield block

    def _pieces(self) -> Iterator[Piece]:
        held = bytearray()
        asked = sent = time.monotonic()
        try:
            for packet in self._container.demux(self._stream):
                now = time.monotonic()
                if self._byte_s:
                    held += memoryview(packet)
                    packet_s = packet.size * self._byte_s
                else:
                    frames = self._decode(packet)
                    packet_s = sum(frame.samples / frame.rate for frame in frames)
                    yield from frames
                if self._pace.count(packet_s, now):
                    yield from self._decode_held(held)
                    yield None
                    self._pace.rest(caught_up=now - asked > _WAITED_S)
                    sent = time.monotonic()
                elif now - sent > self._stall_s + self._block_s:  # Only damaged packets, or a trickle.
                    break
                asked = time.monotonic()
        except (av.FFmpegError, IndexError):  # PyAV raises the second at the end, if a track appeared midway.
            self.fault = "the connection broke"
        if time.monotonic() - sent >= self._stall_s:  # Demuxers report a timeout in many ways.
            self.fault = f"sent no usable audio for {self._stall_s:g} s"
        yield from self._decode_held(held)

    def _decode_held(self, held: bytearray) -> list[AudioFrame]:
        frames = self._decode(av.Packet(bytes(held))) if held else []
        held.clear()
        return frames

    def _decode(self, packet: "av.Packet[Any]") -> list[AudioFrame]:
        try:
            frames = self._decoder.decode(packet) if packet.size else []
        except av.FFmpegError:
            return []
        if frames:
            rate, channels = frames[0].rate, self._decoder.channels
            if rate not in _RATES or channels > _MOST_CHANNELS:
                raise Unreadable(
                    f"sends {describe('audio', rate, channels)}; the limits are "
                    f"{_RATES[0]} to {_RATES[-1]} Hz and {_MOST_CHANNELS} channels"
                )
            if not self.format:
                codec = self._decoder.codec.canonical_name
                self.format = describe(codec, rate, channels)
                if size := PCM_BYTES.get(codec.removeprefix("pcm_")):
                    self._byte_s = 1 / (size * rate * channels)
        return frames
