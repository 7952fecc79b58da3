"""`roadear test-alarm`: does an alarm reach every destination?"""

from typing import Annotated

import typer

from roadear.annotations.cells import printable
from roadear.cli.messages import say
from roadear.cli.site_options import Config, DataDir, chosen_data_dir
from roadear.errors import RoadearError


def drill(
    config: Config = None,
    data_dir: DataDir = None,
    camera: Annotated[str | None, typer.Option(show_default="the first", help="Whose alarm it is.")] = None,
    timeout: Annotated[float, typer.Option(min=0, max=600, help="Seconds to wait for destinations.")] = 10,
) -> None:
    """Send an alarm that is marked as a test, and report whether it arrived at each destination."""
    from roadear.monitoring.drills import drill_alone, request_drill
    from roadear.monitoring.host import InUse, locked
    from roadear.monitoring.settings_file import read_settings

    folder = chosen_data_dir(config, data_dir)
    no_watch = RoadearError(f"{folder}: no watch is running here; give --config FILE to test without one")
    if not (config or folder.is_dir()):
        raise no_watch
    try:
        with locked(folder):
            if config is None:
                raise no_watch
            outcome = drill_alone(
                read_settings(config).model_copy(update={"data_dir": folder}), camera, timeout
            )
    except InUse:
        outcome = request_drill(folder, camera, timeout)
    if not outcome:
        say("the test alarm is stored; the settings name no broker and no webhook to send it to")
    for name, fault in outcome.items():
        print(printable(f"{name}: {f'failed: {fault}' if fault else 'arrived'}"))
    if any(outcome.values()):
        raise typer.Exit(1)
