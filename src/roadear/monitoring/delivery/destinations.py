"""Every destination of the settings, started and stopped together."""

import time
from collections.abc import Callable

from roadear.errors import RoadearError
from roadear.monitoring.delivery.channel import Channel
from roadear.monitoring.delivery.mqtt import MqttChannel
from roadear.monitoring.delivery.refused import RefusedMessages
from roadear.monitoring.delivery.sender import Sender
from roadear.monitoring.delivery.topics import safe_id
from roadear.monitoring.delivery.webhook import WebhookChannel
from roadear.monitoring.records import CameraStatus, DestinationStatus, Outbox
from roadear.monitoring.settings import WatchSettings

FAREWELL_S = 1.5
"""Beyond the time to drain, for a sender to notice the stop and to tell its broker."""


def destination_names(settings: WatchSettings) -> list[str]:
    """The outbox's keys."""
    return (["mqtt"] if settings.mqtt else []) + [f"webhook:{hook.name}" for hook in settings.webhooks]


class Delivery:
    """Checks the destinations' settings at once, and connects only when started.

    `labels` has the classes of each camera, and `statuses` is called from the MQTT sender's thread.
    """

    def __init__(
        self,
        settings: WatchSettings,
        outbox: Outbox,
        labels: dict[str, tuple[str, ...]],
        statuses: Callable[[], list[CameraStatus]],
    ) -> None:
        names = destination_names(settings)
        channels: list[Channel] = []
        try:
            if settings.mqtt:
                channels.append(
                    MqttChannel(settings.mqtt, settings.node, settings.data_dir, labels, statuses)
                )
            for webhook in settings.webhooks:
                if names.count(f"webhook:{webhook.name}") > 1:
                    raise RoadearError("two webhooks have this name")
                channels.append(WebhookChannel(webhook))
        except RoadearError as error:
            raise RoadearError(f"{names[len(channels)]}: {error}") from None
        self._senders = [
            Sender(name, channel, outbox, RefusedMessages(settings.data_dir / "refused" / safe_id(name)))
            for name, channel in zip(names, channels, strict=True)
        ]

    def start(self) -> None:
        for sender in self._senders:
            sender.start()

    def stop(self, drain_s: float) -> None:
        """Send what is waiting for up to `drain_s`. The rest stays in the outbox, which may now be closed."""
        deadline = time.monotonic() + drain_s
        for sender in self._senders:
            sender.drain(deadline)
        for sender in self._senders:
            sender.join(deadline + FAREWELL_S)

    def statuses(self) -> list[DestinationStatus]:
        return [sender.status() for sender in self._senders]
