"""One camera heard exactly as `watch` hears it, with a line of scores for each second."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import numpy as np

from roadear.annotations.cells import printable
from roadear.audio.timebase import Samples
from roadear.detection.model import Array
from roadear.monitoring.cameras.watching import Cameras
from roadear.monitoring.records import CameraStatus, Detection, Timestamp
from roadear.monitoring.settings import Camera


class Probe:
    def __init__(self, camera: Camera, show: Callable[[str], object]) -> None:
        self._show = show
        self._cameras = Cameras([camera.model_copy(update={"classes": None})], self, False, self._scores)
        self._labels = [printable(label) for label in self._cameras.labels()[camera.name]]
        self._peaks = np.zeros(len(self._labels), np.float32)
        self._seconds_shown = 0
        self._introduced = False

    def run(self, seconds: float) -> list[str]:
        """Listen for `seconds` after the first audio, or until Ctrl-C. Returns the faults that were seen."""
        stop, deadline = threading.Event(), None
        faults: dict[str, None] = {}
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(self._cameras.run, stop)
            try:
                with suppress(KeyboardInterrupt):
                    while deadline is None or time.monotonic() < deadline:
                        done = wait([running], 0.05).done
                        (status,) = self._cameras.statuses()
                        if status.reason:
                            faults[status.reason] = None
                        if done or (faults and not status.heard_s):
                            break
                        if status.heard_s and deadline is None:
                            deadline = time.monotonic() + seconds
            finally:
                stop.set()
            running.result()
        return list(faults) or ([] if self._introduced else ["no audio arrived"])

    def _scores(self, _: str, scores: Array) -> None:
        (status,) = self._cameras.statuses()
        self.health_changed(status)  # A silent camera has scores, and no change of health.
        self._peaks = np.maximum(self._peaks, scores[:, :-1].max(axis=0, initial=0))
        if int(status.heard_s) > self._seconds_shown:
            self._seconds_shown = int(status.heard_s)
            level = "" if status.level_db is None else f"{status.level_db:.0f}"
            self._row(str(self._seconds_shown), level, [f"{peak:.2f}" for peak in self._peaks])
            self._peaks[:] = 0

    def _row(self, second: str, level: str, cells: list[str]) -> None:
        columns = (cell.rjust(max(len(label), 4)) for cell, label in zip(cells, self._labels, strict=True))
        self._show(f"{second:>6}  {level:>4}  {'  '.join(columns)}")

    def health_changed(self, status: CameraStatus) -> None:
        if status.heard_s and not self._introduced:
            self._introduced = True
            self._show(f"audio: {status.format}")
            self._row("second", "dBFS", self._labels)

    def started(self, detection: Detection) -> None:
        self._show(f"alarm: {printable(detection.label)}, confidence {detection.confidence:.2f}")

    def ended(self, detection: Detection) -> None:
        """The rows show where it ends."""

    def clip(self, detection: Detection, samples: Samples, start: Timestamp) -> None:
        """A probe keeps none."""
