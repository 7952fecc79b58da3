"""`roadear events`: what `watch` has stored."""

import time
from contextlib import closing
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from roadear.annotations.cells import printable, quoted
from roadear.cli.messages import say
from roadear.cli.outputs import Output, checked_output, implied_format, opened_output
from roadear.cli.site_options import Config, DataDir, existing_store
from roadear.errors import RoadearError

TABLE_ROWS = 50


class Format(StrEnum):
    table = "table"
    csv = "csv"
    tsv = "tsv"
    jsonl = "jsonl"


def events(
    config: Config = None,
    data_dir: DataDir = None,
    camera: Annotated[str | None, typer.Option(help="Only this camera.")] = None,
    label: Annotated[str | None, typer.Option(help="Only this class, by the model or by a review.")] = None,
    status: Annotated[str | None, typer.Option(help="alarm, grouped, muted or test.")] = None,
    verdict: Annotated[
        str | None, typer.Option(help="confirmed, rejected, relabelled or unreviewed.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(help="Such as 2h, yesterday or '2027-01-31 14:30'; UTC without an offset.")
    ] = None,
    until: Annotated[str | None, typer.Option(help="As --since. A date includes that day.")] = None,
    min_confidence: Annotated[float | None, typer.Option(min=0, max=1, help="From 0 to 1.")] = None,
    incident: Annotated[str | None, typer.Option(help="Only the incident with this id.")] = None,
    limit: Annotated[
        int | None,
        typer.Option(
            min=0, max=10**9, show_default="50 in a table, else all", help="The newest N; 0 is all."
        ),
    ] = None,
    format: Annotated[
        Format | None,
        typer.Option(
            case_sensitive=False, show_default="by the output's suffix, else table", help="Output format."
        ),
    ] = None,
    output: Output = None,
    clips: Annotated[
        Path | None, typer.Option(metavar="DIR", file_okay=False, help="Copy the events' clips here.")
    ] = None,
) -> None:
    """List, filter and export the events that `watch` has stored, newest first."""
    from roadear.monitoring import export
    from roadear.monitoring.names import known_camera, known_label
    from roadear.monitoring.records import iso
    from roadear.monitoring.store import UNREVIEWED, Filter, Status, Verdict
    from roadear.monitoring.typed_times import parse_moment

    format = format or Format(implied_format(output))
    shortened = limit is None and format is Format.table and not (output or clips)
    with closing(existing_store(config, data_dir)) as store:
        _protect(output, store.database.path, config)
        output = checked_output(output, ())
        labels, now = store.labels(), time.time()
        filter = Filter(
            camera=None if camera is None else known_camera(camera, labels),
            label=None if label is None else known_label(label, None, labels),
            status=_one_of("--status", status, [*Status]),
            verdict=_one_of("--verdict", verdict, [*Verdict, UNREVIEWED]),
            since=None if since is None else parse_moment(since, now),
            until=None if until is None else parse_moment(until, now, end_of_day=True),
            min_confidence=min_confidence,
            incident=incident and printable(incident.strip()),
        )
        if filter.since is not None and filter.until is not None and filter.since >= filter.until:
            raise RoadearError(
                f"--since is {iso(filter.since)}, and --until is no later: {iso(filter.until)}"
            )
        for word, moment in (("since", filter.since), ("until", filter.until)):
            if moment is not None:  # So that a time meant as local is noticed.
                say(f"{word} {iso(moment)}")
        if clips:
            clips.mkdir(0o700, parents=True, exist_ok=True)
        found = export.matching(store, filter)
        shown = islice(found, TABLE_ROWS if shortened else limit or None)
        records = (export.record(store, event, clips) for event in shown)
        lines = {
            Format.table: export.table_lines(records),
            Format.csv: export.delimited_lines(records, ","),
            Format.tsv: export.delimited_lines(records, "\t"),
            Format.jsonl: export.json_lines(records),
        }[format]
        with opened_output(output) as stream:
            stream.writelines(f"{line}\n" for line in lines)
            stream.flush()
        if shortened and next(found, None):
            say(f"these are the newest {TABLE_ROWS}; --limit 0 lists all")


def _one_of(option: str, text: str | None, choices: list[str]) -> str | None:
    if text is not None and text.lower() not in choices:
        raise RoadearError(f"{option}: {quoted(text)} is not one of {', '.join(choices)}")
    return text and text.lower()


def _protect(output: Path | None, database: Path, config: Path | None) -> None:
    if output is None:
        return
    target = output.resolve()
    if str(target).startswith(str(database.resolve())) or (config and target == config.resolve()):
        raise RoadearError(f"{output}: the list would overwrite the store or the settings")
