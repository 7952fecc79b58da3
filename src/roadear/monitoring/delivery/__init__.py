"""Sends the outbox's messages to an MQTT broker and to webhooks."""

from roadear.monitoring.delivery.destinations import Delivery, destination_names

__all__ = ["Delivery", "destination_names"]
