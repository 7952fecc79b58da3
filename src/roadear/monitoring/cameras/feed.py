"""One camera in the detector's process: its reader's reports, its audio and its health."""

import math
import time
from dataclasses import replace

import numpy as np

from roadear.audio.timebase import Samples, to_samples, to_seconds
from roadear.detection.model import Model
from roadear.monitoring.cameras.clock import Clock
from roadear.monitoring.cameras.fault_log import FaultLog
from roadear.monitoring.cameras.listening import Stretch
from roadear.monitoring.cameras.microphone import WINDOW_SAMPLES, fault_in, is_silent
from roadear.monitoring.cameras.sources import Source
from roadear.monitoring.cameras.wire import Kind, Report
from roadear.monitoring.records import CameraStatus, Health, Sink
from roadear.monitoring.settings import Camera

_QUIETEST_DB = -100.0
_LEVEL_LASTS_S = 2
_SPEED_TOLERANCE = 0.05
_SLOWEST = 0.25
"""Below this speed, most of the audio is missing."""
_CHECKS_A_DEAF_SPAN = 6
_RECHECK_S = 1
_HEARING = (Health.starting, Health.listening)


class Feed:
    def __init__(
        self, camera: Camera, source: Source, model: Model, sink: Sink, clips: bool, faults: FaultLog
    ) -> None:
        self.camera = camera
        self.source = source
        self.model = model
        self._sink = sink
        self._clips = clips
        self._faults = faults
        self._status = CameraStatus(camera.name, Health.starting, time.time())
        self._stretch: Stretch | None = None
        self._unscored: list[Samples] = []
        self._latest: Samples | None = None
        self._heard = self._check_at = 0
        self._arrived_at = self._sound_at = time.monotonic()
        self._link_fault = self._oddity = ""
        self._sound_fault = ""
        """While there is one, audio does not count as sound. Only a check of that audio clears it."""

    @property
    def ended(self) -> bool:
        return self._status.health is Health.ended

    def status(self) -> CameraStatus:
        """Any thread may ask."""
        status, latest, level_db = self._status, self._latest, None
        if latest is not None and time.monotonic() - self._arrived_at < _LEVEL_LASTS_S:
            level_db = round(10 * math.log10(max(latest.var(dtype=np.float64), 10 ** (_QUIETEST_DB / 10))), 1)
        reason = self._link_fault or self._sound_fault or self._oddity
        return replace(status, reason=reason, level_db=level_db, heard_s=to_seconds(self._heard))

    def begin(self) -> None:
        self._sound_at = time.monotonic()

    def hear(self, reports: list[Report], now: float) -> None:
        for report in reports:
            if report.kind == Kind.audio:
                self._add(np.frombuffer(report.payload, np.float32), report.seconds, now)
            elif report.kind != Kind.connecting:
                self.break_off()
                self._note(report)

    def take_unscored(self) -> tuple[Stretch, Samples] | None:
        if not (self._stretch and self._unscored):
            return None
        blocks, self._unscored = self._unscored, []
        return self._stretch, blocks[0] if len(blocks) == 1 else np.concatenate(blocks)

    def break_off(self) -> None:
        """End open events and hand over their clips. Audio that follows is a new stretch."""
        if unscored := self.take_unscored():
            stretch, samples = unscored
            stretch.decode(stretch.scorer.push(samples))
        if self._stretch:
            if self._stretch.ring.written < WINDOW_SAMPLES and not self.source.finite:
                self._sound_fault = self._sound_fault or "its audio keeps breaking off"
            self._stretch.finish()
        self._stretch, self._latest, self._oddity = None, None, ""

    def check_health(self, now: float) -> None:
        deaf_s = self.camera.deaf_s
        if self._status.health in _HEARING and now - self._sound_at > deaf_s:
            if now - self._arrived_at > deaf_s:
                self.break_off()
            self.go_deaf(f"no audio for {deaf_s:g} s")

    def go_deaf(self, reason: str) -> None:
        if self._status.health in _HEARING:
            self._sound_fault = self._sound_fault or reason
            self._become(Health.deaf)

    def _note(self, report: Report) -> None:
        status = self._status
        if report.kind == Kind.opened:
            self._status = replace(status, format=report.text, connections=status.connections + 1)
        elif report.kind == Kind.dropped:
            self._status = replace(status, dropped_s=status.dropped_s + report.seconds)
            self._faults.warn(status.camera, "audio was dropped, because this machine cannot keep up")
        else:
            self._link_fault = report.text
            if report.text:
                self._faults.warn(status.camera, report.text)
            if report.kind == Kind.ended:
                self._sound_fault = ""
                self._become(Health.ended)

    def _add(self, samples: Samples, arrival: float, now: float) -> None:
        if self._stretch is None:
            clock = Clock(may_run_ahead=self.source.finite)
            self._stretch = Stretch(self.camera, self.model, clock, self._sink, self._clips)
            self._check_at, self._link_fault = WINDOW_SAMPLES, ""
        stretch = self._stretch
        stretch.ring.write(samples)
        stretch.clock.note(stretch.ring.written, arrival)
        self._unscored.append(samples)
        self._heard += len(samples)
        self._latest, self._arrived_at = samples, now
        if stretch.ring.written >= self._check_at:
            self._check_sound(stretch)
        # Were silence taken on trust, each restart would announce that a muted camera listens again.
        if self._status.health is Health.starting and is_silent(stretch.ring.latest(len(samples))):
            return
        if not self._sound_fault:
            self._sound_at = now
            if self._status.health is not Health.listening:
                self._become(Health.listening)

    def _check_sound(self, stretch: Stretch) -> None:
        written, speed = stretch.ring.written, stretch.clock.speed
        self._sound_fault = fault_in(stretch.ring.latest(WINDOW_SAMPLES))
        if speed < _SLOWEST:
            self._sound_fault = self._sound_fault or "most of its audio is lost on the way"
        pause_s = _RECHECK_S if self._sound_fault else min(self.camera.deaf_s, 30) / _CHECKS_A_DEAF_SPAN
        self._check_at = written + to_samples(pause_s)
        self._oddity = ""
        if abs(speed - 1) > _SPEED_TOLERANCE:
            cause = "its declared rate is wrong" + (", or packets are lost" if speed < 1 else "")
            self._oddity = f"audio arrives at {speed:.2f} times real time: {cause}"
            self._faults.warn(self.camera.name, f"audio does not arrive in real time: {cause}")

    def _become(self, health: Health) -> None:
        self._status = replace(self._status, health=health, since=time.time())
        self._sink.health_changed(self.status())
