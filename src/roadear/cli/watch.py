"""`roadear watch`: alarms from live cameras."""

import logging
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from roadear.annotations.cells import printable
from roadear.cli.messages import say
from roadear.cli.site_options import Config, DataDir, default_data_dir
from roadear.cli.sources import camera_tables, hide_secrets
from roadear.detection.sensitivity import Sensitivity
from roadear.errors import RoadearError

if TYPE_CHECKING:
    from roadear.monitoring.settings import WatchSettings

log = logging.getLogger(__name__)


def watch(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SOURCE",
            help="RTSP or HTTP URLs, files to play in real time, or - for raw PCM on standard input. "
            "ROADEAR_USERNAME and ROADEAR_PASSWORD give the login.",
        ),
    ] = None,
    config: Config = None,
    data_dir: DataDir = None,
    name: Annotated[
        list[str] | None, typer.Option("--name", metavar="NAME", help="Once for each source, in order.")
    ] = None,
    sensitivity: Annotated[
        Sensitivity | None, typer.Option(case_sensitive=False, show_default="normal", help="For all cameras.")
    ] = None,
    model: Annotated[Path | None, typer.Option(help="A model file for all cameras.")] = None,
    pcm_rate: Annotated[int | None, typer.Option(show_default="16000", help="Of raw PCM.")] = None,
    pcm_channels: Annotated[int | None, typer.Option(show_default="1", help="Of raw PCM.")] = None,
    pcm_format: Annotated[str | None, typer.Option(show_default="s16le", help="Of raw PCM.")] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65_535, show_default="8750", help="The console's; 0 is any.")
    ] = None,
    no_console: Annotated[bool, typer.Option("--no-console", help="Serve no console.")] = False,
    no_clips: Annotated[bool, typer.Option("--no-clips", help="Store no audio.")] = False,
    check: Annotated[bool, typer.Option("--check", help="Only check the settings.")] = False,
) -> None:
    """Listen to live cameras, and print a JSON line when an alarm starts."""
    hide_secrets("watch", sources or [])
    if bool(sources) == bool(config) or (config and name):
        raise RoadearError("give either sources, such as rtsp://camera/stream, or --config FILE")
    stop = _stopped_by_signals()
    from roadear.monitoring import service

    for_all: dict[str, Any] = {"sensitivity": sensitivity, "model": model, "pcm_rate": pcm_rate}
    for_all |= {"pcm_channels": pcm_channels, "pcm_format": pcm_format}
    settings = _settings(config, camera_tables(sources or [], name or []), _given(for_all))
    console = _given({"port": port, "enabled": False if no_console else None})
    changes = {
        "data_dir": data_dir,
        "console": settings.console.model_copy(update=console),
        "clips": settings.clips.model_copy(update={"enabled": False}) if no_clips else None,
    }
    settings = settings.model_copy(update=_given(changes))
    if check:
        service.check(settings)
        say(f"the settings are valid: {_cameras(settings)}")
    else:
        _run(settings, stop, may_move=not (config or data_dir))


def _settings(config: Path | None, cameras: list[dict[str, Any]], for_all: dict[str, Any]) -> "WatchSettings":
    from roadear.monitoring.settings import Camera, WatchSettings
    from roadear.monitoring.settings_file import read_settings
    from roadear.settings_files import Location, validated

    def option(location: Location) -> str:
        return f"--{location[0]}".replace("_", "-")

    site: dict[str, Any] = {"data_dir": default_data_dir(), "cameras": cameras}
    if config:
        site = dict(read_settings(config))
    site["cameras"] = [validated(dict(camera) | for_all, Camera, option) for camera in site["cameras"]]
    return validated(site, WatchSettings, lambda location: str(location[0]))


def _run(settings: "WatchSettings", stop: threading.Event, may_move: bool) -> None:
    from roadear.monitoring.host import InUse, LineWriter, locked
    from roadear.monitoring.records import Health
    from roadear.monitoring.service import Service

    with ExitStack() as undo:
        undo.enter_context(_logged())
        first = folder = settings.data_dir
        for number in count(2):  # A second watch that was given no folder must work too.
            try:
                undo.enter_context(locked(folder))
                break
            except InUse:
                if not may_move:
                    raise
            folder = first.with_name(f"{first.name}-{number}")
        output = undo.enter_context(closing(LineWriter(1)))
        service = Service(settings.model_copy(update={"data_dir": folder}), output.write)
        undo.callback(service.close)
        if folder != first:
            log.warning("another watch is using %s", first)
        log.info("watching %s; events are stored in %s", _cameras(settings), folder)
        service.run(stop)
    if any(camera.health is Health.ended and camera.reason for camera in service.cameras()):
        raise typer.Exit(1)


def _stopped_by_signals() -> threading.Event:
    stop = threading.Event()

    def handle(*_: object) -> None:
        if not stop.is_set():
            stop.set()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handle)
    return stop


@contextmanager
def _logged() -> Iterator[None]:
    from roadear.monitoring.host import LineWriter
    from roadear.monitoring.records import iso

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            level = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
            time = "" if "JOURNAL_STREAM" in os.environ else f"{iso(record.created)} "
            text = self.format(record)
            writer.write(f"{time}{level}{text if record.exc_info else printable(text)}")

    handler = Handler()
    logging.getLogger("roadear").setLevel(logging.INFO)
    with closing(LineWriter(2)) as writer:
        logging.getLogger().addHandler(handler)
        try:
            yield
        finally:
            logging.getLogger().removeHandler(handler)


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _cameras(settings: "WatchSettings") -> str:
    cameras = settings.cameras
    return ", ".join(camera.name for camera in cameras) if len(cameras) <= 5 else f"{len(cameras)} cameras"
