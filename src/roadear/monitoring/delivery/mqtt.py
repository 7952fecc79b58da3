"""Messages, availability, camera health and discovery, as published to a broker."""

import json
import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from paho.mqtt.client import MQTTMessage

from roadear.monitoring.delivery.broker import Broker
from roadear.monitoring.delivery.channel import Undelivered, payload
from roadear.monitoring.delivery.home_assistant import discovery
from roadear.monitoring.delivery.retained import States, TopicRecord
from roadear.monitoring.delivery.topics import OFFLINE, ONLINE, Topics, checked_prefix
from roadear.monitoring.records import CameraStatus, Message, iso
from roadear.monitoring.settings import Mqtt

log = logging.getLogger(__name__)

PACKETS_PER_TEND = 100


class MqttChannel:
    def __init__(
        self,
        settings: Mqtt,
        node: str,
        data_dir: Path,
        labels: dict[str, tuple[str, ...]],
        statuses: Callable[[], list[CameraStatus]],
    ) -> None:
        self._topics = topics = Topics(settings.topic, node)
        self._broker = broker = Broker(settings, topics.status, self._heard)
        self._statuses = statuses
        self._subscriptions = [topics.status]
        self._configs = {}
        if settings.home_assistant:
            prefix = checked_prefix("discovery_prefix", settings.discovery_prefix)
            self._configs = discovery(prefix, topics, labels)
            self._subscriptions.append(f"{prefix}/status")
        self._record = TopicRecord(data_dir, {*self._configs, *map(topics.health, labels)})
        self._removals = States(broker, "the clearing of old topics")
        self._discovery = States(broker, "Home Assistant's discovery")
        self._health = States(broker, "the cameras' health")
        self._availability = States(broker, "availability")
        self._closing = False
        self._warned = False

    def tend(self) -> None:
        if not self._broker.connected:
            self._forget()
            self._broker.connect()
            for topic in self._subscriptions:
                self._broker.subscribe(topic)
        for _ in range(PACKETS_PER_TEND):
            if not self._broker.exchange():
                break
        if self._removals.update(dict.fromkeys(self._record.stale, "")):
            self._record.stale.clear()
        self._record.save()
        self._discovery.update(self._configs)
        self._health.update(
            {self._topics.health(status.camera): _health(status) for status in self._statuses()}
        )
        # Last, so that nothing stale is shown as available.
        self._availability.update({self._topics.status: ONLINE})

    def send(self, message: Message) -> None:
        topic, body = self._topics.event(message.camera), payload(message)
        try:
            self._broker.publish(topic, body)
        except Undelivered:
            if self._broker.connected:
                raise
            # Mosquitto 2.0.11 hangs up after a refusal, which must not count against the next message.
            self.tend()
            self._broker.publish(topic, body)

    def close(self) -> None:
        self._closing = True
        with suppress(Undelivered):
            self._broker.retain({self._topics.status: OFFLINE})
            self._broker.disconnect()
        self._broker.drop()

    def _forget(self) -> None:
        for states in (self._discovery, self._health, self._availability):
            states.forget()

    def _heard(self, message: MQTTMessage) -> None:
        if message.retain or self._closing:
            return
        if message.topic != self._topics.status:
            if message.payload == ONLINE.encode():  # Home Assistant's birth message.
                self._forget()
        elif message.payload == OFFLINE.encode():
            # The will of an earlier run that the broker has only now given up, or of a namesake.
            self._availability.forget()
            if not self._warned:
                self._warned = True
                log.warning(
                    "mqtt: another client set %s offline; has each host its own node name?", message.topic
                )


def _health(status: CameraStatus) -> str:
    state = {"camera": status.camera, "health": status.health, "since": iso(status.since)}
    return json.dumps(state | {"reason": status.reason})
