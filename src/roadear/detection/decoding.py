"""Scores to events, one step at a time and never looking back.

An event spans the steps whose class scores sum to `edge` or more, across short gaps, and takes the class
with the most score in that span, where later steps weigh more. It counts once its peak reaches that class's
threshold. Where the model hears a new event start inside a span, a rival opens; it takes over if it becomes
sure of another class.
"""

from collections import deque
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from roadear.audio.timebase import to_seconds
from roadear.detection.thresholds import Thresholds
from roadear.events import Event, Seconds

_SHORTEST_STEPS = 3
"""A start this close to the last one is the same start."""
_SETTLING_STEPS = 32
"""The model names a sound better the more of it that it has heard, so a step's vote grows for this long."""


class _Span:
    def __init__(self, first: int, classes: int, sure_steps: int) -> None:
        self.first = self.stop = first
        self.totals = [0.0] * classes
        self.peak = 0.0
        self.announced = False
        self._recent = deque([0.0] * sure_steps, maxlen=sure_steps)

    @property
    def best(self) -> int:
        return self.totals.index(max(self.totals))

    def add(self, step: int, scores: Sequence[float]) -> None:
        self._recent.extend([0.0] * (step - self.stop) + [sum(scores)])
        weight = min(step + 1 - self.first, _SETTLING_STEPS)
        self._extend(step + 1, [weight * score for score in scores], sum(self._recent) / len(self._recent))

    def absorb(self, later: "_Span") -> None:
        self._recent = later._recent
        self._extend(later.stop, later.totals, later.peak)

    def _extend(self, stop: int, scores: Sequence[float], peak: float) -> None:
        self.stop = stop
        self.totals = [total + score for total, score in zip(self.totals, scores, strict=True)]
        self.peak = max(self.peak, peak)


class Decoder:
    def __init__(
        self,
        labels: Sequence[str],
        thresholds: Thresholds,
        step_samples: int,
        on_alarm: Callable[[Event], object] | None = None,
    ) -> None:
        self._labels = labels
        self._thresholds = thresholds
        self._sure = [thresholds.sure_of(label) for label in labels]
        self._step_samples = step_samples
        self._on_alarm = on_alarm
        self._steps = 0
        self._end: Seconds = float("inf")
        self._last_start = -2
        self._span: _Span | None = None
        self._rival: _Span | None = None
        self._ended: list[Event] = []
        self._alarms: list[Event] = []

    def push(self, scores: NDArray[np.float32]) -> list[Event]:
        """Take steps x [classes, start], and return the events that have ended."""
        self._read(scores)
        self._close_if_quiet(self._steps)
        return self._hand_over()

    def finish(self, scores: NDArray[np.float32], end: Seconds) -> list[Event]:
        """Take the last scores of audio that stops at `end`."""
        self._end = end
        self._read(scores)
        self._close()
        return self._hand_over()

    def _read(self, scores: NDArray[np.float32]) -> None:
        active = np.flatnonzero(scores[:, :-1].sum(axis=1) >= self._thresholds.edge)
        for index, (*classes, start) in zip(active.tolist(), scores[active].tolist(), strict=True):
            self._hear(self._steps + index, classes, start)
        self._steps += len(scores)

    def _hear(self, step: int, scores: list[float], start: float) -> None:
        thresholds = self._thresholds
        self._close_if_quiet(step)
        starts = start >= thresholds.start and step > self._last_start + 1
        if start >= thresholds.start:
            self._last_start = step
        if self._span is None:
            self._span = _Span(step, len(scores), thresholds.sure_steps)
        elif starts and step - (self._rival or self._span).first >= _SHORTEST_STEPS:
            self._absorb_rival()
            self._rival = _Span(step, len(scores), thresholds.sure_steps)
        newest = self._rival or self._span
        newest.add(step, scores)
        if newest.peak < self._sure[newest.best]:
            return
        if newest.best != self._span.best:
            self._rival = None
            self._close()
            self._span = newest
        if not self._span.announced:
            self._absorb_rival()
            self._span.announced = True
            self._alarms.append(self._event(self._span))

    def _absorb_rival(self) -> None:
        if self._span and self._rival:
            self._span.absorb(self._rival)
        self._rival = None

    def _close_if_quiet(self, step: int) -> None:
        newest = self._rival or self._span
        if newest and step - newest.stop > self._thresholds.gap_steps:
            self._close()

    def _close(self) -> None:
        self._absorb_rival()
        if self._span and self._span.announced:
            self._ended.append(self._event(self._span))
        self._span = None

    def _event(self, span: _Span) -> Event:
        onset, offset = (to_seconds(step * self._step_samples) for step in (span.first, span.stop))
        confidence = self._thresholds.confidence(span.peak, max(span.totals) / sum(span.totals))
        return Event(self._labels[span.best], onset, min(offset, self._end), round(confidence, 4))

    def _hand_over(self) -> list[Event]:
        """The callback runs last, so that an error in it leaves the decoder whole."""
        while self._alarms:
            alarm = self._alarms.pop(0)
            if self._on_alarm:
                self._on_alarm(alarm)
        ended, self._ended = self._ended, []
        return ended
