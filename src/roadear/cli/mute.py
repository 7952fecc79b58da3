"""`roadear mute`: silence a camera or a class for a while."""

from contextlib import closing
from typing import Annotated

import typer

from roadear.annotations.cells import printable
from roadear.cli.messages import say
from roadear.cli.site_options import Config, DataDir, existing_store
from roadear.errors import RoadearError


def mute(
    config: Config = None,
    data_dir: DataDir = None,
    span: Annotated[str | None, typer.Option("--for", metavar="SPAN", help="Such as 45m or 2h.")] = None,
    camera: Annotated[str | None, typer.Option(show_default="all", help="The camera to mute.")] = None,
    label: Annotated[str | None, typer.Option(show_default="all", help="The class to mute.")] = None,
    lift: Annotated[str | None, typer.Option(metavar="ID", help="End this mute now.")] = None,
) -> None:
    """Mute a camera or a class for a while, and list such mutes. Muted events are still stored."""
    from roadear.monitoring.alarms.mutes import Mutes
    from roadear.monitoring.records import iso
    from roadear.monitoring.typed_times import parse_span

    if span is None and (camera, label) != (None, None):
        raise RoadearError("say how long the mute lasts, as with --for 2h")
    with closing(existing_store(config, data_dir)) as store:
        mutes = Mutes(store.database, (), store.labels())
        if lift is not None:
            mutes.lift(lift)
        if span is not None:
            mutes.add(camera, label, parse_span(span))
        mutes.refresh()
    for active in mutes.active():
        what = f"{active.label or 'every class'} on {active.camera or 'every camera'}"
        print(printable(f"{active.id}  until {iso(active.until)}  {what}"))
    if not mutes.active():
        say("nothing is muted, other than by the settings' schedules")
