"""How the commands around `watch` find its store."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from roadear.errors import RoadearError

if TYPE_CHECKING:
    from roadear.monitoring.store import Store

Config = Annotated[Path | None, typer.Option("--config", "-c", metavar="FILE", help="The settings file.")]
DataDir = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        show_default="that of the settings, else ~/.local/state/roadear",
        help="The folder of events and clips.",
    ),
]


def default_data_dir() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "roadear"


def chosen_data_dir(config: Path | None, data_dir: Path | None) -> Path:
    from roadear.monitoring.settings_file import read_data_dir

    return data_dir or (read_data_dir(config) if config else default_data_dir())


def existing_store(config: Path | None, data_dir: Path | None) -> "Store":
    from roadear.monitoring.store import FILE_NAME, Store

    folder = chosen_data_dir(config, data_dir)
    if not (folder / FILE_NAME).is_file():
        raise RoadearError(f"{folder}: no watch has run here; give the --config or --data-dir of one")
    return Store(folder)
