"""The settings of `watch`."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, SecretStr

from roadear.detection.sensitivity import Sensitivity
from roadear.settings_files import Section

Span = Annotated[float, Field(gt=0, le=86_400)]


class Camera(Section):
    name: str
    source: SecretStr
    """A URL, a file, or - for standard input. A URL may itself hold a password."""
    username: str | None = None
    password: SecretStr | None = None
    """Already read from the environment or a file, where the settings name one."""
    classes: tuple[str, ...] | None = None
    sensitivity: Sensitivity = Sensitivity.normal
    model: Path | None = None
    location: str = ""
    link: str = ""
    transport: Literal["tcp", "udp"] = "tcp"
    audio_only: bool = False
    pcm_rate: int = 16_000
    pcm_channels: int = 1
    pcm_format: str = "s16le"
    stall_s: Span = 5
    """Without samples for this long, the connection is given up and made again."""
    deaf_s: Span = 30
    """Without usable sound for this long, the camera is reported deaf."""


class Mqtt(Section):
    host: str
    port: int | None = None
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


class Webhook(Section):
    name: str
    url: SecretStr
    secret: SecretStr
    ca_file: Path | None = None


class Console(Section):
    enabled: bool = True
    host: str = "127.0.0.1"
    port: int = 8750
    token: SecretStr | None = None
    allowed_hosts: tuple[str, ...] = ()
    """Further names by which browsers reach it, as behind a reverse proxy."""


class Clips(Section):
    enabled: bool = True
    keep_days: float = 30
    budget_gb: float = 10


class WatchSettings(Section):
    version: Literal[1] = 1
    node: str = "roadear"
    """This host's name towards a broker that several hosts share."""
    data_dir: Path = Path("roadear-data")
    incident_gap_s: float = 5
    cameras: tuple[Camera, ...] = ()
    mqtt: Mqtt | None = None
    webhooks: tuple[Webhook, ...] = ()
    console: Console = Console()
    clips: Clips = Clips()
