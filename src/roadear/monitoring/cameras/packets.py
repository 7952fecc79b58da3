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

from roadear.audio.conversion import Piece
from roadear.audio.faults import Unreadable
from roadear.audio.track import choose_stream
from roadear.monitoring.cameras.sources import CHANNELS, RATES, describe

_RESAMPLER_LAG_S = 0.005
"""A block is sent this long after a step ends, so that it completes that step."""
_WAKE_EARLY_S = 0.015
_WAITED_S = 0.001
"""A read that takes longer had to wait for the camera, so nothing is queued behind it."""

# A flood is read no faster than this, which is enough for 48 kHz declared as 8 kHz.
_FASTEST = 8
_BURST_S = 30
_SHORTEST_PACKET_S = 0.01


class LiveTrack:
    """Other tracks are discarded undecoded."""

    def __init__(self, container: InputContainer, block_s: float, stall_s: float) -> None:
        self.format = ""
        self.fault = ""
        """Why `pieces` ended, unless the camera closed the connection."""
        self._container = container
        self._block_s = block_s
        self._stall_s = stall_s
        self._stream = choose_stream(container, warn=lambda _: None)
        self._decoder = self._stream.codec_context
        self._decoder.thread_count = 1
        self._heard_at = self._paid_until = time.monotonic()
        for stream in container.streams:
            if stream is not self._stream:
                stream.discard = Discard.all

    def pieces(self) -> Iterator[Piece]:
        """Between blocks this sleeps, since waking for every packet costs more than decoding it."""
        heard_s = sent_s = 0.0
        due_s = _RESAMPLER_LAG_S
        for packet, waited in self._packets():
            frames = self._decode(packet)
            length_s = sum(frame.samples / frame.rate for frame in frames)
            yield from frames
            heard_s += length_s
            if heard_s >= due_s:
                yield None
                if waited:
                    time.sleep(max(min(heard_s - sent_s, self._block_s) - _WAKE_EARLY_S, 0))
                sent_s = heard_s
                due_s += ((heard_s - due_s) // self._block_s + 1) * self._block_s
            self._throttle(length_s)

    def _packets(self) -> Iterator[tuple["av.Packet[Any]", bool]]:
        """Each packet, and whether it was waited for."""
        asked = time.monotonic()
        try:
            for packet in self._container.demux(self._stream):
                now = time.monotonic()
                if packet.size:
                    yield packet, now - asked > _WAITED_S
                if now - self._heard_at > self._stall_s:
                    self.fault = "none of its audio can be decoded"
                    break
                asked = time.monotonic()
        except (av.FFmpegError, IndexError):  # PyAV raises the second at the end, if a track appeared midway.
            self.fault = "the connection broke"
        if time.monotonic() - asked >= self._stall_s:  # Demuxers report a timeout in many ways.
            self.fault = f"sent no audio for {self._stall_s:g} s"

    def _decode(self, packet: "av.Packet[Any]") -> list[AudioFrame]:
        try:
            frames = self._decoder.decode(packet)
        except av.FFmpegError:
            return []
        if frames:
            self._heard_at = time.monotonic()
            rate, channels = frames[0].rate, self._decoder.channels
            self.format = self.format or describe(self._decoder.codec.canonical_name, rate, channels)
            if rate not in RATES or channels not in CHANNELS:
                raise Unreadable(
                    f"sends {channels} channels at {rate} Hz, and the limits are {CHANNELS[-1]} channels "
                    f"and {RATES[0]} to {RATES[-1]} Hz"
                )
        return frames

    def _throttle(self, length_s: float) -> None:
        now = time.monotonic()
        self._paid_until = max(self._paid_until, now - _BURST_S / _FASTEST)
        self._paid_until += max(length_s, _SHORTEST_PACKET_S) / _FASTEST
        if self._paid_until > now + self._block_s:
            time.sleep(self._paid_until - now)
