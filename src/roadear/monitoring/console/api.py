"""The routes under /api. Those that may wait for the disk are plain functions, which run on threads."""

from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Query
from fastapi.responses import FileResponse, StreamingResponse

from roadear.annotations.cells import quoted
from roadear.errors import RoadearError
from roadear.monitoring.console import models
from roadear.monitoring.console.live import Live
from roadear.monitoring.console.status import site_status
from roadear.monitoring.records import iso
from roadear.monitoring.site import Site
from roadear.monitoring.store import StoredEvent


def event_routes(site: Site, live: Live) -> APIRouter:
    routes = APIRouter(tags=["events"])

    def find(id: str) -> StoredEvent:
        event = site.store.event(id)
        if event is None:
            raise HTTPException(404, f"no stored event has the id {quoted(id)}")
        return event

    def with_reviews(event: StoredEvent) -> models.ReviewedEvent:
        reviews = [
            {"verdict": review.verdict, "event_label": review.label, "time": iso(review.time)}
            for review in site.store.reviews(event.id)
        ]
        return models.ReviewedEvent.model_validate(event.record() | {"reviews": reviews})

    @routes.get("/events")
    def list_events(query: Annotated[models.EventQuery, Query()]) -> models.EventPage:
        """The newest first."""
        found = site.store.events(query.filter(), query.limit + 1, before=query.before)
        page = found[: query.limit]
        return models.EventPage(
            events=[models.Event(**event.record()) for event in page],
            next=page[-1].cursor if len(found) > len(page) else None,
        )

    @routes.get("/events/{id}")
    def get_event(id: str) -> models.ReviewedEvent:
        return with_reviews(find(id))

    @routes.get("/events/{id}/clip", response_class=FileResponse, responses=_gives("audio/wav"))
    def get_clip(id: str) -> FileResponse:
        """16 kHz mono WAV. `Range` is honoured."""
        path = site.store.clip_path(id)
        if path is None:
            raise HTTPException(404, "there is no clip of this event")
        return FileResponse(path, media_type="audio/wav", filename=path.name)

    @routes.post("/events/{id}/reviews", status_code=201)
    def review_event(id: str, review: models.NewReview) -> models.ReviewedEvent:
        """Every review is kept, and the latest is the event's verdict."""
        event, labels = find(id), _labels(site)
        if review.event_label not in (None, *labels):
            raise RoadearError(f"{quoted(review.event_label or '')} is no class; use {', '.join(labels)}")
        if review.event_label == event.label:
            raise RoadearError("the event already has that label; confirm it instead")
        event = site.store.review(id, review.verdict, review.event_label)
        live.publish(event)
        return with_reviews(event)

    @routes.get("/stream", response_class=StreamingResponse, responses=_gives("text/event-stream"))
    async def stream(last_event_id: Annotated[str, Header(max_length=64)] = "") -> StreamingResponse:
        """Server-sent events.

        `event` carries an Event that began, ended, got its clip or was reviewed. `status` carries a
        SiteStatus, once a second. `resync` says that changes may have been missed: list the events again.
        """
        unbuffered = {"X-Accel-Buffering": "no"}  # Or nginx holds alarms back.
        return StreamingResponse(live.stream(last_event_id), 200, unbuffered, "text/event-stream")

    return routes


def site_routes(site: Site, token_required: bool) -> APIRouter:
    routes = APIRouter(tags=["site"])

    @routes.get("/site")
    def get_site() -> models.SiteSetup:
        """What does not change while the service runs."""
        locations = {camera.name: camera.location for camera in site.settings.cameras}
        return models.SiteSetup(
            node=site.settings.node,
            cameras=[
                models.CameraSetup(camera=name, location=locations.get(name, ""), labels=list(labels))
                for name, labels in site.labels().items()
            ],
            labels=_labels(site),
            clips=site.settings.clips.enabled,
            token_required=token_required,
        )

    @routes.get("/status")
    def get_status() -> models.SiteStatus:
        return site_status(site)

    @routes.post("/mutes", status_code=201)
    def mute(mute: models.NewMute) -> models.Mute:
        """While it lasts, events are stored and not announced."""
        return models.Mute(**site.mute(mute.camera, mute.event_label, mute.seconds).record())

    @routes.delete("/mutes/{id}", status_code=204)
    def unmute(id: str) -> None:
        site.unmute(id)

    @routes.post("/test-alarm", status_code=201)
    def raise_test_alarm(alarm: models.NewTestAlarm | None = None) -> models.Event:
        """It goes to every destination, marked as a test."""
        return models.Event(**site.test_alarm(alarm.camera if alarm else None).record())

    return routes


def _labels(site: Site) -> list[str]:
    return list(dict.fromkeys(label for labels in site.labels().values() for label in labels))


def _gives(media_type: str) -> dict[int | str, dict[str, object]]:
    return {200: {"content": {media_type: {}}}}
