"""How the site is doing, for people and for Prometheus."""

import time
from collections.abc import Iterator
from dataclasses import asdict

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from roadear.monitoring.console import models
from roadear.monitoring.records import Health, iso
from roadear.monitoring.site import Site


def site_status(site: Site) -> models.SiteStatus:
    cameras, destinations, faults = site.cameras(), site.destinations(), site.faults()
    healths = {camera.health for camera in cameras}
    condition: models.Condition = "ok"
    # One deaf camera among many must not make a supervisor restart the service that hears the others.
    if faults or not healths & {Health.listening, Health.starting}:
        condition = "failing"
    elif healths & {Health.deaf, Health.ended} or any(destination.fault for destination in destinations):
        condition = "degraded"
    return models.SiteStatus(
        time=iso(time.time()),
        condition=condition,
        cameras=[
            models.Camera(
                camera=camera.camera,
                health=camera.health,
                since=iso(camera.since),
                reason=camera.reason,
                level_db=None if camera.level_db is None else round(camera.level_db, 1),
                format=camera.format,
            )
            for camera in cameras
        ],
        destinations=[models.Destination(**asdict(destination)) for destination in destinations],
        faults=faults,
        mutes=[models.Mute(**mute.record()) for mute in site.mutes()],
    )


class SiteMetrics(Collector):
    def __init__(self, site: Site) -> None:
        self._site = site

    def collect(self) -> Iterator[Metric]:
        up = _gauge("camera_up", "1 while the camera is listening", "camera")
        level = _gauge("camera_level_dbfs", "The level against full scale, while audio arrives", "camera")
        heard = _counter("camera_heard_seconds", "Audio that reached the detector", "camera")
        dropped = _counter("camera_dropped_seconds", "Audio that arrived and was not analysed", "camera")
        connections = _counter("camera_connections", "Connections made to the camera", "camera")
        for camera in self._site.cameras():
            up.add_metric([camera.camera], camera.health == Health.listening)
            heard.add_metric([camera.camera], camera.heard_s)
            dropped.add_metric([camera.camera], camera.dropped_s)
            connections.add_metric([camera.camera], camera.connections)
            if camera.level_db is not None:
                level.add_metric([camera.camera], camera.level_db)

        events = _counter("events", "Events since the start", "camera", "event_label", "status")
        for kind, count in self._site.counts().items():
            events.add_metric(kind, count)

        delivering = _gauge("destination_up", "1 unless the last attempt failed", "destination")
        backlog = _gauge("destination_backlog", "Messages that wait for delivery", "destination")
        for destination in self._site.destinations():
            delivering.add_metric([destination.name], not destination.fault)
            backlog.add_metric([destination.name], destination.backlog)

        faults = _gauge("faults", "Faults of this host, such as a full disk")
        faults.add_metric([], len(self._site.faults()))
        mutes = _gauge("mutes", "Mutes in force")
        mutes.add_metric([], len(self._site.mutes()))
        yield from (up, level, heard, dropped, connections, events, delivering, backlog, faults, mutes)


def _gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"roadear_{name}", meaning, labels=labels)


def _counter(name: str, meaning: str, *labels: str) -> CounterMetricFamily:
    return CounterMetricFamily(f"roadear_{name}", meaning, labels=labels)
