"""Every camera, heard by one detector."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cache

from roadear.annotations.cells import quoted
from roadear.detection.model import Array, Model
from roadear.detection.scoring import Scorer
from roadear.errors import ModelError, RoadearError
from roadear.monitoring.cameras.addresses import source_of
from roadear.monitoring.cameras.fault_log import FaultLog
from roadear.monitoring.cameras.feed import Feed
from roadear.monitoring.cameras.pacing import STEP_S
from roadear.monitoring.cameras.supervision import Readers
from roadear.monitoring.names import known_label
from roadear.monitoring.records import CameraStatus, Sink
from roadear.monitoring.settings import Camera

_BLOCK_STEPS = ((8, 1), (32, 2), (64, 4), (math.inf, 6))
"""Up to this many cameras, each sends this many steps at a time. Work is cheaper in larger pieces.

A block that is longer than the model's look-ahead would hold up the alarm for a sudden sound too.
"""
_TICK_S_A_CAMERA = 0.0005
_CHORES_S = 0.1


class Cameras:
    def __init__(
        self,
        cameras: Sequence[Camera],
        sink: Sink,
        clips: bool = True,
        on_scores: Callable[[str, Array], object] | None = None,
    ) -> None:
        """`on_scores` gets a camera's name and its newest steps x [a score for each label, start]."""
        self.ticks = 0
        """Rises several times a second while `run` is well, whether or not any audio comes."""
        self._faults = FaultLog()
        self._on_scores = on_scores
        self._feeds: dict[str, Feed] = {}
        self._labels: dict[str, tuple[str, ...]] = {}
        load = cache(Model)
        for camera in cameras:
            try:
                source, model = source_of(camera), load(camera.model)
                self._labels[camera.name] = _watched_labels(camera, model)
                if camera.name in self._feeds:
                    raise RoadearError("another camera has the same name")
                if source.kind == "pcm" and any(feed.source.kind == "pcm" for feed in self._feeds.values()):
                    raise RoadearError("another camera reads standard input already")
            except RoadearError as error:
                raise type(error)(f"camera {quoted(camera.name)}: {error}") from None
            self._feeds[camera.name] = Feed(camera, source, model, sink, clips, self._faults)

    def statuses(self) -> list[CameraStatus]:
        """Any thread may ask."""
        return [feed.status() for feed in self._feeds.values()]

    def labels(self) -> dict[str, tuple[str, ...]]:
        """The classes that each camera is watched for, as its model spells them."""
        return dict(self._labels)

    def go_deaf(self, reason: str) -> None:
        """For another thread, while `run` is stuck. Each camera listens again once its sound is checked."""
        for feed in self._feeds.values():
            feed.go_deaf(reason)

    def run(self, stop: threading.Event) -> None:
        """Listen until `stop` is set or every source has ended. Then end open events, and cut their clips."""
        feeds = self._feeds
        steps = next(steps for most, steps in _BLOCK_STEPS if len(feeds) <= most)
        sources = {name: feed.source for name, feed in feeds.items()}
        for feed in feeds.values():
            feed.begin()
        try:
            with closing(Readers(sources, steps * STEP_S, self._faults)) as readers:
                self._listen(readers, stop)
        finally:
            for feed in feeds.values():
                feed.break_off()

    def _listen(self, readers: Readers, stop: threading.Event) -> None:
        feeds = self._feeds
        tick_s = min(len(feeds) * _TICK_S_A_CAMERA, 2 * STEP_S)
        chores_due = 0.0
        while not stop.is_set():
            news = list(readers.receive(_CHORES_S if chores_due else 0))
            now = time.monotonic()
            for name, reports in news:
                feeds[name].hear(reports, now)
            self._score([feeds[name] for name, _ in news])
            if now >= chores_due:
                chores_due = now + _CHORES_S
                self.ticks += 1
                for name, reports in readers.supervise(now):
                    feeds[name].hear(reports, now)
                for feed in feeds.values():
                    feed.check_health(now)
                if all(feed.ended for feed in feeds.values()):
                    return
            time.sleep(max(now + tick_s - time.monotonic(), 0))

    def _score(self, feeds: list[Feed]) -> None:
        work = [(feed.camera.name, *unscored) for feed in feeds if (unscored := feed.take_unscored())]
        rows = Scorer.push_together([stretch.scorer for _, stretch, _ in work], [block for *_, block in work])
        for (name, stretch, _), scores in zip(work, rows, strict=True):
            stretch.decode(scores)
            if self._on_scores:
                self._on_scores(name, scores)


def _watched_labels(camera: Camera, model: Model) -> tuple[str, ...]:
    labels = model.description.labels
    if model.description.kind == "windows":
        raise ModelError(
            f"{model.path}: takes 10 s at a time, too late for an alarm; use a model that streams"
        )
    if camera.classes is None:
        return labels
    return tuple(dict.fromkeys(known_label(name, None, {camera.name: labels}) for name in camera.classes))
