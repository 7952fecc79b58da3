"""One unbroken stretch of a camera's audio, from scores to detections and clips."""

import uuid
from dataclasses import dataclass, replace

from roadear.audio.timebase import to_seconds
from roadear.detection.decoding import Decoder
from roadear.detection.model import Array, Model
from roadear.detection.scoring import Scorer
from roadear.events import Event
from roadear.monitoring.cameras.clips import Clip, Ring
from roadear.monitoring.cameras.clock import Clock
from roadear.monitoring.records import Detection, Sink
from roadear.monitoring.settings import Camera


@dataclass
class _Heard:
    detection: Detection
    zero: float
    """The time of the first sample as it was reckoned at the alarm, so that later times agree with that."""
    clip: Clip | None


class Stretch:
    def __init__(self, camera: Camera, model: Model, clock: Clock, sink: Sink, clips: bool) -> None:
        description = model.description
        self.scorer = Scorer(model)
        self.ring = Ring()
        self.clock = clock
        self._camera = camera.name
        self._sink = sink
        self._clips = clips
        self._alarms: list[Event] = []
        thresholds = description.thresholds[camera.sensitivity]
        self._decoder = Decoder(description.labels, thresholds, description.step_samples, self._alarms.append)
        self._open: _Heard | None = None
        self._awaiting_clip: list[_Heard] = []

    def decode(self, scores: Array) -> None:
        """Take the scores of what was last written to the ring."""
        if len(scores):
            self._announce(self._decoder.push(scores))
        self._cut_clips(last=False)

    def finish(self) -> None:
        self._announce(self._decoder.finish(self.scorer.finish(), to_seconds(self.scorer.samples_heard)))
        self._cut_clips(last=True)

    def _announce(self, ended: list[Event]) -> None:
        """Events never overlap, so they end in the order in which they were announced."""
        for event in ended:
            self._end(self._open or self._start(self._alarms.pop(0)), event)
            self._open = None
        if self._alarms:
            self._open = self._start(self._alarms.pop())

    def _start(self, event: Event) -> _Heard:
        zero = self.clock.zero()
        detection = Detection(
            uuid.uuid4().hex,
            self._camera,
            event.label,
            zero + event.onset,
            zero + event.offset,
            event.confidence,
        )
        self._sink.started(detection)
        return _Heard(detection, zero, Clip(self.ring, event.onset) if self._clips else None)

    def _end(self, heard: _Heard, event: Event) -> None:
        heard.detection = replace(
            heard.detection, label=event.label, offset=heard.zero + event.offset, confidence=event.confidence
        )
        self._sink.ended(heard.detection)
        if heard.clip:
            heard.clip.end_at(event.offset)
            self._awaiting_clip.append(heard)

    def _cut_clips(self, last: bool) -> None:
        if self._open and self._open.clip:
            self._open.clip.catch_up()
        for heard in list(self._awaiting_clip):
            if heard.clip and (heard.clip.catch_up() or last):
                self._awaiting_clip.remove(heard)
                self._sink.clip(
                    heard.detection, heard.clip.samples(), heard.zero + to_seconds(heard.clip.start)
                )
