"""A site for the console to show: a real store, with cameras and destinations that a test sets."""

import time
import uuid
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace

from roadear.errors import RoadearError
from roadear.monitoring.console import ConsoleServer
from roadear.monitoring.records import CameraStatus, DestinationStatus, Health, Mute
from roadear.monitoring.settings import Camera, Console, WatchSettings
from roadear.monitoring.store import Store, StoredEvent

LABELS = ("car_crash", "explosion", "glass_break", "gunshot", "scream", "tire_skid")
TOKEN = "3f9c1d7e5b2a48c6a0e4"


class StagedSite:
    def __init__(self, folder, names=("north", "south")):
        self.store = Store(folder)
        self.settings = WatchSettings(cameras=[Camera(name=name, source="unused.wav") for name in names])
        self.statuses = {
            name: CameraStatus(name, Health.listening, time.time(), "", -30.0, "aac", 60.0, 0.5, 2)
            for name in names
        }
        self.deliveries = [DestinationStatus("mqtt", 0)]
        self.troubles = []
        self.listeners = []
        self._mutes = {}
        self._counts = Counter()

    def hear(self, label="gunshot", camera="north", stored=True, **fields):
        id, onset = uuid.uuid4().hex, fields.pop("onset", time.time())
        event = replace(StoredEvent(id, camera, label, onset, onset + 1, 0.9, id), **fields)
        self._counts[camera, label, event.status] += 1
        if stored:
            self.store.add([event])
        self.tell(event)
        return event

    def add_clip(self, event, samples, start):
        self.store.clips.add(event.id, samples, start)
        self.tell(self.store.event(event.id))

    def tell(self, event):
        for listener in self.listeners:
            listener(event)

    def deafen(self, name, reason="connection refused"):
        self.statuses[name] = CameraStatus(name, Health.deaf, time.time(), reason)

    def cameras(self):
        return list(self.statuses.values())

    def labels(self):
        return dict.fromkeys(self.statuses, LABELS)

    def destinations(self):
        return self.deliveries

    def faults(self):
        return self.troubles

    def counts(self):
        return dict(self._counts)

    def subscribe(self, listener):
        self.listeners.append(listener)
        return lambda: self.listeners.remove(listener)

    def mutes(self):
        return list(self._mutes.values())

    def mute(self, camera, label, seconds):
        if camera not in (None, *self.statuses) or seconds > 86_400:
            raise RoadearError("no such camera, or too long")
        mute = Mute(uuid.uuid4().hex, camera, label, time.time() + seconds)
        self._mutes[mute.id] = mute
        return mute

    def unmute(self, id):
        self._mutes.pop(id, None)

    def test_alarm(self, camera=None):
        return self.hear("test", camera or next(iter(self.statuses)), status="test")


@contextmanager
def serving(site, **settings):
    server = ConsoleServer(Console(**{"port": 0} | settings), site)
    server.start()
    try:
        yield server
    finally:
        server.stop()
