"""The web console, its JSON API, `/healthz` and `/metrics`."""

from roadear.monitoring.console.server import ConsoleServer

__all__ = ["ConsoleServer"]
