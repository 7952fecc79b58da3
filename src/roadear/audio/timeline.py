"""Telling real gaps in a recording from jitter and clock steps.

Time is the count of samples. Timestamps only say where silence belongs, and no sound is ever dropped.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from av import AudioFrame

from roadear.audio.faults import Warn, position

CONFIRM_S = 2.0
"""How long timestamps must stay off the count to be believed. Jitter and stray values come back sooner."""

SMALLEST_RESET_S = 1.0
USUAL_LATE_START_S = 1.0
MOST_SILENCE_S = 24 * 3600.0


@dataclass(frozen=True, slots=True)
class Gap:
    """Time for which there is no audio."""

    seconds: float


Timed = tuple[AudioFrame | Gap, float, float | None]
"""A piece of a stream, its length in seconds, and its timestamp in seconds if it has one."""


class Timeline:
    """One stream's clock. `zero_s` is the timestamp of time zero, or None to start at the first one."""

    def __init__(self, zero_s: float | None, jitter_s: float, longest_gap_s: float, warn: Warn) -> None:
        self.end_s = 0.0
        self._zero_s = zero_s
        self._jitter_s = jitter_s
        self._reset_s = max(jitter_s, SMALLEST_RESET_S)
        self._longest_gap_s = longest_gap_s
        self._silence_left_s = MOST_SILENCE_S
        self._warn = warn

    def place(self, pieces: Iterable[Timed]) -> Iterator[AudioFrame | Gap]:
        """Yield every piece in order, with a Gap wherever the timestamps show that time is missing."""
        source = iter(pieces)
        ahead: deque[Timed] = deque()
        while timed := ahead.popleft() if ahead else next(source, None):
            piece, length_s, stamp_s = timed
            if stamp_s is not None:
                if self._zero_s is None:
                    self._zero_s = stamp_s - self.end_s
                due_s = self._zero_s + self.end_s
                if not -self._reset_s <= stamp_s - due_s <= self._jitter_s:
                    offset_s = self._lasting_offset(timed, due_s, ahead, source)
                    if self._jitter_s < offset_s <= min(self._longest_gap_s, self._silence_left_s):
                        yield self._gap(offset_s)
                    elif offset_s:
                        self._zero_s += offset_s
                        self._warn(f"the clock jumps by {offset_s:+.1f} s at {position(self.end_s)}; ignored")
            self.end_s += length_s
            yield piece

    def _lasting_offset(
        self, first: Timed, due_s: float, ahead: deque[Timed], source: Iterator[Timed]
    ) -> float:
        """The least distance of the next timestamps from the count, or 0 if they come back to it."""
        offsets = []
        elapsed_s = 0.0
        for _, length_s, stamp_s in chain([first], _peek(ahead, source)):
            if stamp_s is not None:
                offsets.append(stamp_s - due_s - elapsed_s)
                if -self._reset_s <= offsets[-1] <= self._jitter_s:
                    return 0.0
            elapsed_s += length_s
            if elapsed_s >= CONFIRM_S:
                break
        return min((offset for offset in offsets if offset * offsets[0] > 0), key=abs)

    def _gap(self, seconds: float) -> Gap:
        if self.end_s or seconds > USUAL_LATE_START_S:
            self._warn(f"no audio from {position(self.end_s)} to {position(self.end_s + seconds)}")
        self.end_s += seconds
        self._silence_left_s -= seconds
        return Gap(seconds)


def _peek(ahead: deque[Timed], source: Iterator[Timed]) -> Iterator[Timed]:
    """Yield what comes next, and keep it in `ahead`."""
    yield from ahead
    for timed in source:
        ahead.append(timed)
        yield timed
