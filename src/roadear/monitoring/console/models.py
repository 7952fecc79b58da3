"""What the API takes and gives. Times are ISO 8601, in UTC."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from roadear.monitoring.records import Health
from roadear.monitoring.store import Filter, Status, Verdict

Name = Annotated[str, Field(min_length=1, max_length=256)]
Time = Annotated[str, Field(json_schema_extra={"format": "date-time"})]
Condition = Literal["ok", "degraded", "failing"]


class Given(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class EventQuery(Given):
    camera: Name | None = None
    event_label: Name | None = Field(None, description="The model's label, or the one that a review gave")
    status: Status | None = None
    verdict: Verdict | Literal["unreviewed"] | None = None
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None
    min_confidence: float | None = Field(None, ge=0, le=1)
    incident_id: Name | None = None
    before: Name | None = Field(None, description="The `next` of the page before")
    limit: int = Field(50, ge=1, le=500)

    def filter(self) -> Filter:
        return Filter(
            camera=self.camera,
            label=self.event_label,
            status=self.status,
            verdict=self.verdict,
            since=self.since.timestamp() if self.since else None,
            until=self.until.timestamp() if self.until else None,
            min_confidence=self.min_confidence,
            incident=self.incident_id,
        )


class NewReview(Given):
    verdict: Verdict
    event_label: Name | None = Field(None, description="Given with `relabelled`, and only then")


class NewMute(Given):
    camera: Name | None = Field(None, description="By default, every camera")
    event_label: Name | None = Field(None, description="By default, every class")
    seconds: float = Field(gt=0)


class NewTestAlarm(Given):
    camera: Name | None = None


class SignIn(Given):
    token: str


class Problem(BaseModel):
    detail: str


class Event(BaseModel):
    id: str
    camera: str
    event_label: str
    onset: Time
    offset: Time | None
    confidence: float
    status: Status
    incident_id: str
    location: str
    link: str
    clip_start: Time | None
    verdict: Verdict | None
    reviewed_label: str | None


class Review(BaseModel):
    verdict: Verdict
    event_label: str | None
    time: Time


class ReviewedEvent(Event):
    reviews: list[Review]


class EventPage(BaseModel):
    events: list[Event]
    next: str | None


class Camera(BaseModel):
    camera: str
    health: Health
    since: Time
    reason: str
    level_db: float | None
    format: str


class Destination(BaseModel):
    name: str
    backlog: int
    fault: str


class Mute(BaseModel):
    id: str
    camera: str | None
    event_label: str | None
    until: Time
    scheduled: bool


class SiteStatus(BaseModel):
    time: Time
    condition: Condition
    cameras: list[Camera]
    destinations: list[Destination]
    faults: list[str]
    mutes: list[Mute]


class CameraSetup(BaseModel):
    camera: str
    location: str
    labels: list[str]


class SiteSetup(BaseModel):
    node: str
    cameras: list[CameraSetup]
    labels: list[str] = Field(description="The classes of all the cameras' models")
    clips: bool
    token_required: bool


class Checkup(BaseModel):
    condition: Condition
