"""Decoding a container's audio track, past any damage."""

from collections.abc import Iterator
from typing import Any

import av
from av import AudioFrame, AudioStream
from av.container import InputContainer
from av.format import Flags
from av.stream import Discard, Disposition, Stream

from roadear.audio.container import Input
from roadear.audio.faults import Unreadable, Warn, position
from roadear.audio.start_time import dahua_start, tagged_start
from roadear.audio.timeline import Gap, Timed, Timeline

JITTER_S = 0.1
DAHUA_JITTER_S = 1.25  # Its timestamps restart from a date in whole seconds.
LONGEST_GAP_S = 6 * 3600.0
LONGEST_BROADCAST_GAP_S = 1800.0  # Where timestamps may jump by design. Less than a change to summer time.
MOST_ERRORS_IN_A_ROW = 1000

# These store no timestamps. FFmpeg invents some, which go wrong when the rate changes.
UNTIMED_FORMATS = frozenset({"aac", "ac3", "amr", "eac3", "loas", "mp3"})


class Track:
    """The audio of an open input. Other tracks are discarded undecoded."""

    def __init__(self, opened: Input, warn: Warn) -> None:
        self._container = container = opened.container
        self._size = opened.size
        self._warn = warn
        self._stream = choose_stream(container, warn)
        self._stream.codec_context.thread_count = 1
        self._damaged = 0
        self._first_damage_s = 0.0
        self._last_byte = 0
        self._first = next(container.demux())
        for stream in container.streams:
            if stream is not self._stream:
                stream.discard = Discard.all

        self._format = container.format.name
        self._broadcast = Flags.ts_discont in Flags(container.format.flags)
        zero_s = _zero_s(container, self._first)
        self._timeline = Timeline(
            zero_s,
            DAHUA_JITTER_S if self._format == "dhav" else JITTER_S,
            LONGEST_BROADCAST_GAP_S if self._broadcast else LONGEST_GAP_S,
            warn,
        )
        self.duration_s = _duration_s(container, zero_s or 0.0)
        self.started = dahua_start(zero_s) if self._format == "dhav" else tagged_start(container.metadata)

    def pieces(self) -> Iterator[AudioFrame | Gap]:
        yield from self._timeline.place(self._decode())
        if self._damaged:
            packets = (
                "1 damaged packet" if self._damaged == 1 else f"{self._damaged} damaged packets, the first"
            )
            self._warn(f"skipped {packets} near {position(self._first_damage_s)}")
        self._check_end()

    def _decode(self) -> Iterator[Timed]:
        decode = self._stream.codec_context.decode
        timed = self._format not in UNTIMED_FORMATS
        tick_s = float(self._stream.time_base)
        length_s = 0.0
        for packet in self._packets():
            try:
                frames = decode(packet)
            except av.FFmpegError:
                self._note_damage()
                if not timed and length_s:
                    yield Gap(length_s), length_s, None
                continue
            if packet is not None and packet.is_corrupt and self._format != "wav":  # There it means short.
                self._note_damage()
            for frame in frames:
                pts, rate = frame.pts, frame.rate
                if rate > 0 and frame.samples:
                    length_s = frame.samples / rate
                    yield frame, length_s, pts * tick_s if timed and pts is not None else None
        if not length_s:
            raise Unreadable(
                "none of its audio can be decoded" if self._damaged else "its audio track is empty"
            )

    def _packets(self) -> Iterator["av.Packet[Any] | None"]:
        """Every packet that can be read, then None, which drains the decoder."""
        if self._first.stream is self._stream and self._first.size:
            yield self._first
        errors = 0
        while errors < MOST_ERRORS_IN_A_ROW:
            try:
                for packet in self._container.demux(self._stream):
                    if packet.size:
                        errors = 0
                        self._last_byte = packet.pos or self._last_byte
                        yield packet
                break
            except IndexError:  # PyAV can raise this at the end, if a track appeared midway.
                break
            except (av.FFmpegError, OSError):
                if not errors:
                    self._note_damage()
                errors += 1
        if errors:
            self._warn(f"nothing can be read after about {position(self._timeline.end_s)}")
        yield None

    def _note_damage(self) -> None:
        if not self._damaged:
            self._first_damage_s = self._timeline.end_s
        self._damaged += 1

    def _check_end(self) -> None:
        """Warn if the audio ends before the file does, since demuxers stop at most damage without a word."""
        end_s = self._timeline.end_s
        if self._broadcast or self._format == "aac":  # Their declared length is only a guess.
            unread = (self._size or 0) - self._last_byte
            if self._size and unread > max(self._size / 10, 1 << 17):
                self._warn(
                    f"the audio ends at {position(end_s)}, with {unread / self._size:.0%} of the file left"
                )
        elif self.duration_s and self.duration_s - end_s > 0.5:
            self._warn(f"the audio ends at {position(end_s)} of a declared {position(self.duration_s)}")


def choose_stream(container: InputContainer, warn: Warn) -> AudioStream:
    tracks = container.streams.audio
    if not tracks:
        raise Unreadable("has no audio track")
    readable = [track for track in tracks if track.codec_context is not None]
    if not readable:
        raise Unreadable("its audio is in an unknown codec")
    chosen = max(readable, key=lambda track: Disposition.default in track.disposition)
    if len(tracks) > 1:
        warn(f"has {len(tracks)} audio tracks, and only number {tracks.index(chosen) + 1} is read")
    return chosen


def _zero_s(container: InputContainer, first: "av.Packet[Stream]") -> float | None:
    """The timestamp at which a player starts."""
    starts = [] if container.start_time is None else [container.start_time / av.time_base]
    # In some formats FFmpeg learns when the video starts only by decoding it.
    if first.stream and first.stream.type == "video" and first.pts is not None and not first.is_discard:
        starts.append(float(first.pts * first.time_base))
    return min(starts, default=None)


def _duration_s(container: InputContainer, zero_s: float) -> float | None:
    seconds = (container.duration or 0) / av.time_base
    if "matroska" in container.format.name and seconds > zero_s:  # It declares the last timestamp.
        seconds -= zero_s
    return seconds if seconds > 0 else None
