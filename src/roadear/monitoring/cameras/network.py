"""Reading an RTSP or HTTP camera for ever: connecting, waiting and connecting again."""

import errno
import gc
import random
import time
from collections.abc import Iterator
from itertools import chain
from typing import NoReturn

import av
import numpy as np
from av.container import InputContainer

from roadear.audio.faults import Unreadable
from roadear.audio.timebase import Samples, to_samples, to_seconds
from roadear.monitoring.cameras.packets import LiveTrack
from roadear.monitoring.cameras.sources import Source
from roadear.monitoring.cameras.wire import Kind, Sender

Backoff = tuple[float, float]
"""The first wait and the longest, in seconds."""

_SOON: Backoff = (0.25, 3)
_SLOWLY: Backoff = (5, 60)
_RARELY: Backoff = (5, 300)  # Cameras lock an account after a few refused logins.
_STEADY_S = 10
"""After a connection that lasted this long, the waits start from the first again."""
_OPENING_SAMPLES = to_samples(1)


class _Lasting(Unreadable):
    """A fault that will not pass until someone changes the camera's settings."""


class NetworkReader:
    def __init__(self, source: Source, block_s: float, sender: Sender) -> None:
        self._source = source
        self._block_s = block_s
        self._sender = sender
        self._began = 0.0
        self._recording = b""
        """The opening of the last connection, if that looked like a recording."""

    def run(self) -> NoReturn:
        backoff, wait_s = _SOON, 0.0
        while True:
            self._sender.say(Kind.connecting)
            self._began = time.monotonic()
            cause, now_due = self._attempt()
            if now_due != backoff or time.monotonic() - self._began > _STEADY_S:
                backoff, wait_s = now_due, 0.0
            wait_s = min(max(2 * wait_s, backoff[0]), backoff[1])
            pause_s = wait_s * random.uniform(0.5, 1)  # Cameras that drop together do not return together.
            self._sender.say(Kind.failed, cause, pause_s)
            gc.collect()  # PyAV's objects form cycles, and Python does not see the decoders' weight in them.
            time.sleep(pause_s)

    def _attempt(self) -> tuple[str, Backoff]:
        """Why the connection ended. FFmpeg's errors hold the URL, so only their fixed wording is used."""
        try:
            with self._open() as container:
                return self._listen(container), _SOON
        except (av.HTTPUnauthorizedError, av.HTTPForbiddenError):
            return "the camera refuses the login; check the username and password", _RARELY
        except _Lasting as error:
            return str(error), _SLOWLY
        except Unreadable as error:
            return str(error), _SOON
        except (av.ExitError, TimeoutError):
            return f"no answer within {self._source.open_s:g} s", _SOON
        except (av.InvalidDataError, av.ArgumentError):
            return "the answer is not audio or video in a supported format", _SOON
        except av.FFmpegError as error:
            hint = "; if its certificate is self-signed, set ca_file" if self._may_distrust(error) else ""
            return f"cannot connect: {error.strerror}{hint}", _SOON

    def _may_distrust(self, error: av.FFmpegError) -> bool:
        return error.errno == errno.EIO and self._source.options.get("tls_verify") == "1"

    def _open(self) -> InputContainer:
        source = self._source
        return av.open(
            source.address,
            "r",
            format="rtsp" if source.kind == "rtsp" else None,
            container_options=source.options,
            timeout=(source.open_s, source.stall_s),
        )

    def _listen(self, container: InputContainer) -> str:
        if not container.streams.audio:
            tracks = [f"{s.type} ({s.name})" if s.codec_context else s.type for s in container.streams][:8]
            raise _Lasting(
                f"has no audio track, only {', '.join(tracks) or 'an empty stream'}; "
                "turn audio on in the camera, or use its main stream"
            )
        track = LiveTrack(container, self._block_s, self._source.stall_s)
        blocks = track.blocks()
        if self._source.kind == "http":
            blocks = self._once(blocks, has_length=bool(container.size))
        for number, block in enumerate(blocks):
            if not number:
                self._sender.say(Kind.opened, track.format)
            self._sender.offer(block)
        return track.fault

    def _once(self, blocks: Iterator[Samples], has_length: bool) -> Iterator[Samples]:
        """Refuse to hear a recording twice. A length alone tells nothing: live streams declare false ones."""
        opening: list[Samples] = []
        for block in blocks:
            if opening or np.ptp(block):
                opening.append(block)
            else:
                yield block
            if sum(map(len, opening)) >= _OPENING_SAMPLES:
                break
        if not opening:
            return
        start, samples = np.concatenate(opening).tobytes(), 0
        if start == self._recording:
            raise _Lasting("sends the same audio on every connection, so it is not a live microphone")
        for block in chain(opening, blocks):
            samples += len(block)
            yield block
        downloaded = to_seconds(samples) > 2 * (time.monotonic() - self._began)
        self._recording = start if has_length or downloaded else b""
