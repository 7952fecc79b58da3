"""`roadear probe`: what one camera sends, and what the detector makes of it."""

import logging
from pathlib import Path
from typing import Annotated, Any

import typer

from roadear.cli.messages import say
from roadear.cli.site_options import Config
from roadear.cli.sources import camera_tables, hide_secrets
from roadear.detection.sensitivity import Sensitivity


def probe(
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE",
            help="A source as for watch, with its login in ROADEAR_USERNAME and ROADEAR_PASSWORD. "
            "With --config, the name of a camera.",
        ),
    ],
    config: Config = None,
    seconds: Annotated[int, typer.Option(min=0, help="How long to listen; 0 is until Ctrl-C.")] = 20,
    sensitivity: Annotated[
        Sensitivity | None, typer.Option(case_sensitive=False, show_default="normal")
    ] = None,
    model: Annotated[Path | None, typer.Option(help="A model file in place of the shipped one.")] = None,
    transport: Annotated[str | None, typer.Option(show_default="tcp", help="For RTSP: tcp or udp.")] = None,
    audio_only: Annotated[
        bool, typer.Option("--audio-only", help="Ask an RTSP camera for no video.")
    ] = False,
    pcm_rate: Annotated[int | None, typer.Option(show_default="16000", help="Of raw PCM.")] = None,
    pcm_channels: Annotated[int | None, typer.Option(show_default="1", help="Of raw PCM.")] = None,
    pcm_format: Annotated[str | None, typer.Option(show_default="s16le", help="Of raw PCM.")] = None,
) -> None:
    """Show a camera's codec, level and live scores. Nothing is stored or sent."""
    hide_secrets("probe", [source])
    from roadear.monitoring.cameras.probing import Probe
    from roadear.monitoring.names import known_camera
    from roadear.monitoring.settings import Camera
    from roadear.monitoring.settings_file import read_settings
    from roadear.settings_files import validated

    if config:
        cameras = {camera.name: camera for camera in read_settings(config).cameras}
        table = dict(cameras[known_camera(source, cameras)])
    else:
        (table,) = camera_tables([source], [])
    options: dict[str, Any] = {"sensitivity": sensitivity, "model": model, "transport": transport}
    options |= {"pcm_rate": pcm_rate, "pcm_channels": pcm_channels, "pcm_format": pcm_format}
    options |= {"audio_only": audio_only or None}
    table |= {name: value for name, value in options.items() if value is not None}
    camera = validated(table, Camera, lambda location: f"--{location[0]}".replace("_", "-"))

    logging.getLogger("roadear").addHandler(logging.NullHandler())  # The probe names each fault itself.
    faults = Probe(camera, lambda line: print(line, flush=True)).run(seconds or float("inf"))
    for fault in faults:
        say(f"error: {camera.name}: {fault}")
    if faults:
        raise typer.Exit(1)
