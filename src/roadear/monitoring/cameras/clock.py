"""When a sample was heard: counted from the connection's start, and kept on the host's clock."""

import math
import time

from roadear.audio.timebase import to_seconds
from roadear.monitoring.records import Timestamp

_SPAN_S = 2
SPEED_SPAN_S = 10
_HURRIED = 4


class Clock:
    """Each block's arrival, less the audio so far, is a time for sample zero.

    The network only ever delays a block, so the earliest such time of the last two spans is the truest.
    """

    def __init__(self, may_run_ahead: bool) -> None:
        self.speed = 1.0
        """Seconds of audio for each of the host's."""
        self._may_run_ahead = may_run_ahead
        self._first: tuple[float, float] | None = None
        self._mark: tuple[float, float] | None = None
        self._best = self._earlier_best = (math.inf, 0.0)
        self._span_ends = self._zero = 0.0

    def note(self, samples_so_far: int, arrival: float) -> None:
        """`arrival` is on the monotonic clock."""
        audio_s = to_seconds(samples_so_far)
        point = (arrival - audio_s, arrival)
        if self._first is None:
            self._first, self._span_ends = point, arrival + _SPAN_S
        if arrival > self._span_ends:
            self._measure_speed()
            self._earlier_best, self._best, self._span_ends = self._best, point, arrival + _SPAN_S
        self._best = min(self._best, point)
        # A recording that is piped in at full speed keeps the distances between its events.
        hurried = self._may_run_ahead and audio_s > _HURRIED * (arrival - self._first[1])
        self._zero = (self._first if hurried else min(self._best, self._earlier_best))[0]

    def zero(self) -> Timestamp:
        """When the first sample was heard."""
        return self._zero + (time.time() - time.monotonic())

    def _measure_speed(self) -> None:
        if self._mark is None:
            self._mark = self._best
        elif (elapsed_s := self._best[1] - self._mark[1]) >= SPEED_SPAN_S:
            self.speed = 1 - (self._best[0] - self._mark[0]) / elapsed_s
            self._mark = self._best
