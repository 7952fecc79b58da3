import threading
from collections import defaultdict

import pytest

from roadear.monitoring.delivery import Delivery, destination_names, sender
from roadear.monitoring.records import CameraStatus, Health, Message, MessageType
from roadear.monitoring.settings import WatchSettings

import broker
import programs


class MemoryOutbox:
    def __init__(self):
        self.queues = defaultdict(list)
        self.changed = threading.Condition()

    def add(self, destinations, message):
        with self.changed:
            for destination in destinations:
                self.queues[destination].append(message)
            self.changed.notify_all()

    def pending(self, destination, timeout_s):
        with self.changed:
            self.changed.wait_for(lambda: self.queues[destination], timeout_s)
            return self.queues[destination][:4]

    def delivered(self, destination, message):
        with self.changed:
            self.queues[destination].remove(message)

    def backlog(self, destination):
        return len(self.queues[destination])


class Host:
    """What `watch` puts around delivery."""

    def __init__(self, cameras, **settings):
        self.settings = WatchSettings(**settings)
        self.outbox = MemoryOutbox()
        self.health = {camera: CameraStatus(camera, Health.listening, 0.0) for camera in cameras}
        labels = dict.fromkeys(cameras, ("car_crash", "gunshot"))
        self.delivery = Delivery(self.settings, self.outbox, labels, lambda: list(self.health.values()))
        self.sent = []

    def start(self):
        self.delivery.start()
        return self

    def alarm(self, camera="gate", kind=MessageType.alarm_started):
        number = len(self.sent)
        data = {"event_label": "gunshot", "offset": None, "location": "चौक <b>"}
        message = Message(f"{self.settings.node}-{number}", kind, 1e9 + number, camera, data)
        self.sent.append(message.body())
        self.outbox.add(destination_names(self.settings), message)
        return message.body()

    def status(self, index=0):
        return self.delivery.statuses()[index]

    def wait_for_fault(self, text, index=0):
        programs.wait_for(lambda: text in self.status(index).fault)

    def wait_until_delivered(self, index=0):
        programs.wait_for(lambda: not self.status(index).backlog and not self.status(index).fault)


@pytest.fixture
def make_host(tmp_path, monkeypatch):
    """Takes settings, with `hooks` as short for webhooks: a URL, or the fields that differ."""
    monkeypatch.setattr(sender, "TEND_EVERY_S", 0.05)
    monkeypatch.setattr(sender, "FIRST_PAUSE_S", 0.02)
    monkeypatch.setattr(sender, "LONGEST_PAUSE_S", 0.1)
    hosts = []

    def make(cameras=("gate",), hooks=(), **settings):
        fields = [hook if isinstance(hook, dict) else {"url": hook} for hook in hooks]
        webhooks = [{"name": f"hook{i}", "secret": broker.SECRET} | hook for i, hook in enumerate(fields)]
        hosts.append(Host(cameras, **{"data_dir": tmp_path, "webhooks": webhooks} | settings))
        return hosts[-1]

    yield make
    for host in hosts:
        host.delivery.stop(0)


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return broker.Certificates(tmp_path_factory.mktemp("certificates"))
