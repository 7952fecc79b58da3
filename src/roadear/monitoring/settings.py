"""The settings of `watch`."""

from datetime import time
from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr

from roadear.detection.sensitivity import Sensitivity
from roadear.monitoring.links import checked_link
from roadear.monitoring.values import DAYS, AnyCase, Days, Hosts, Label, Labels, Name, time_of_day, zone_name
from roadear.settings_files import Section

Span = Annotated[float, Field(gt=0, le=86_400)]
MAX_CAMERAS = 1000


class Camera(Section):
    name: Name
    source: SecretStr
    """A URL, a file, or - for standard input. A URL may itself hold a password."""
    username: str | None = None
    password: SecretStr | None = None
    """Already read from the environment or a file, where the settings name one."""
    classes: Labels | None = None
    sensitivity: Annotated[Sensitivity, AnyCase] = Sensitivity.normal
    model: Path | None = None
    location: str = Field(default="", max_length=500)
    link: Annotated[str, Field(max_length=2000), AfterValidator(checked_link)] = ""
    transport: Annotated[Literal["tcp", "udp"], AnyCase] = "tcp"
    audio_only: bool = False
    verify_tls: bool = True
    ca_file: Path | None = None
    """The certificates that an rtsps or https camera is checked against, in place of the system's."""
    pcm_rate: int = Field(default=16_000, ge=4000, le=192_000)
    pcm_channels: int = Field(default=1, ge=1, le=8)
    pcm_format: Annotated[str, AnyCase] = "s16le"
    stall_s: Span = 5
    """Without samples for this long, the connection is given up and made again."""
    deaf_s: Span = 30
    """Without usable sound for this long, the camera is reported deaf."""


class Mqtt(Section):
    host: str = Field(min_length=1)
    port: int | None = Field(default=None, ge=1, le=65_535)
    """By default 1883, or 8883 with TLS."""
    tls: bool = False
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    username: str | None = None
    password: SecretStr | None = None
    topic: str = "roadear"
    home_assistant: bool = True
    discovery_prefix: str = "homeassistant"
    protocol: Annotated[Literal["5", "3.1.1"], BeforeValidator(str)] = "5"


class Webhook(Section):
    name: Name
    url: SecretStr
    secret: SecretStr
    ca_file: Path | None = None


class Console(Section):
    enabled: bool = True
    host: str = "127.0.0.1"
    port: int = Field(default=8750, ge=0, le=65_535)
    """With 0, any free port."""
    token: SecretStr | None = None
    allowed_hosts: Hosts = ()
    """Further names by which browsers reach it, as behind a reverse proxy."""


class Clips(Section):
    enabled: bool = True
    keep_days: float = Field(default=30, gt=0, le=36_500)
    budget_gb: float = Field(default=10, gt=0)


class Schedule(Section):
    """A mute that returns every week. Without a camera it is for all of them, and so for the label."""

    camera: str | None = None
    label: Label | None = None
    days: Days = DAYS
    start: Annotated[time, BeforeValidator(time_of_day)]
    end: Annotated[time, BeforeValidator(time_of_day)]
    """If it is not after the start, it is on the next day."""
    time_zone: Annotated[ZoneInfo, BeforeValidator(zone_name)] | None = None
    """By default the host's."""


class WatchSettings(Section):
    version: Literal[1] = 1
    node: Name = "roadear"
    """This host's name towards a broker that several hosts share."""
    data_dir: Path = Path("roadear-data")
    incident_gap_s: float = Field(default=5, ge=0, le=60)
    cameras: tuple[Camera, ...] = Field(default=(), max_length=MAX_CAMERAS)
    mutes: tuple[Schedule, ...] = ()
    mqtt: Mqtt | None = None
    webhooks: tuple[Webhook, ...] = ()
    console: Console = Console()
    clips: Clips = Clips()
