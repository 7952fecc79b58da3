"""Messages, availability, camera health and discovery, as published to a broker."""

import json
import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from paho.mqtt.client import MQTTMessage

from roadear.files import atomic_path
from roadear.monitoring.delivery.broker import Broker
from roadear.monitoring.delivery.channel import Refused, Undelivered, payload
from roadear.monitoring.delivery.home_assistant import discovery
from roadear.monitoring.delivery.topics import OFFLINE, ONLINE, Topics, checked_prefix
from roadear.monitoring.records import CameraStatus, Message, iso
from roadear.monitoring.settings import Mqtt

log = logging.getLogger(__name__)

RECORD = "mqtt-topics-v1.txt"
"""The topics that this host has left retained, a line each. The broker cannot say whose a topic is."""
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
        self._broker = Broker(settings, topics.status, self._heard)
        self._statuses = statuses
        self._subscriptions = [topics.status]
        self._discovery = {}
        if settings.home_assistant:
            prefix = checked_prefix("discovery_prefix", settings.discovery_prefix)
            self._discovery = discovery(prefix, topics, labels)
            self._subscriptions.append(f"{prefix}/status")
        self._retained = {*self._discovery, *map(topics.health, labels)}
        self._record = data_dir / RECORD
        self._health: dict[str, str] = {}
        self._announced = False
        self._warned: set[str] = set()

    def tend(self) -> None:
        if not self._broker.connected:
            self._announced = False
            self._broker.connect()
            for topic in self._subscriptions:
                self._broker.subscribe(topic)
        for _ in range(PACKETS_PER_TEND):
            if not self._broker.exchange():
                break
        if self._announced:
            self._publish_health()
        else:
            self._announce()

    def send(self, message: Message) -> None:
        self._broker.publish(self._topics.event(message.camera), payload(message))

    def close(self) -> None:
        with suppress(Undelivered):
            self._broker.publish(self._topics.status, OFFLINE, retain=True)
            self._broker.disconnect()
        self._broker.drop()

    def _heard(self, message: MQTTMessage) -> None:
        if message.retain:
            return
        if message.topic != self._topics.status:
            # Home Assistant's birth message.
            self._announced &= message.payload != ONLINE.encode()
        elif message.payload == OFFLINE.encode():
            # The will of an earlier run that the broker has only now given up, or of a namesake.
            self._announced = False
            self._warn_once(
                f"another client set {message.topic} offline; does each host have its own node name?"
            )

    def _announce(self) -> None:
        """Publish all that is retained, since the broker or Home Assistant may have restarted without it."""
        recorded = self._recorded()
        for topic in sorted(recorded - self._retained):
            self._broker.retain(topic, "")
        for topic, config in self._discovery.items():
            self._broker.retain(topic, config)
        self._health.clear()
        self._publish_health()
        self._announced = True
        try:
            # Last, so that nothing stale is shown as available. Its acknowledgement covers all before it.
            self._broker.publish(self._topics.status, ONLINE, retain=True)
        except Refused as refusal:
            self._warn_once(f"{self._topics.status}: {refusal}")
        except Undelivered:
            self._announced = False
            raise
        if recorded != self._retained:
            # A full disk must not stop alarms.
            with suppress(OSError), atomic_path(self._record) as partial:
                partial.chmod(0o600)
                partial.write_text("\n".join(sorted(self._retained)), encoding="utf-8")

    def _recorded(self) -> set[str]:
        try:
            lines = self._record.read_text(encoding="utf-8").splitlines()
        except (OSError, ValueError):
            return set()
        # A damaged line must not be a topic that makes the broker hang up on every connection.
        ours = (line for line in lines if line.endswith(("/config", "/health")))
        return {line for line in ours if line.isprintable() and not {"+", "#"} & set(line)}

    def _publish_health(self) -> None:
        for status in self._statuses():
            state = {"camera": status.camera, "health": status.health, "since": iso(status.since)}
            text = json.dumps(state | {"reason": status.reason})
            if self._health.get(status.camera) != text:
                self._broker.retain(self._topics.health(status.camera), text)
                self._health[status.camera] = text

    def _warn_once(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            log.warning("mqtt: %s", text)
