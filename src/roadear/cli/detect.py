"""`roadear detect`: the events in recordings."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from roadear.annotations.writers import EventWriter, Format, event_writer
from roadear.cli import review as options
from roadear.cli.messages import say
from roadear.cli.outputs import Output, checked_output, implied_format, opened_output
from roadear.cli.progress import ProgressBar
from roadear.detection.sensitivity import Sensitivity
from roadear.errors import RoadearError

if TYPE_CHECKING:
    from roadear.detection.jobs import Report


def detect(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH", readable=False, help="Media files, folders, or - for standard input."),
    ],
    format: Annotated[
        Format | None,
        typer.Option(
            case_sensitive=False, show_default="by the output's suffix, else table", help="Output format."
        ),
    ] = None,
    output: Output = None,
    sensitivity: Annotated[
        Sensitivity,
        typer.Option(case_sensitive=False, help="normal: few false alarms. high: best F1. low: strictest."),
    ] = Sensitivity.normal,
    model: Annotated[
        Path | None, typer.Option(help="A model file to use in place of the shipped one.")
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(
            "--jobs", "-j", min=0, show_default="1, or 0 with --ray", help="Files at a time; 0 is one a core."
        ),
    ] = None,
    timeout: Annotated[
        int | None,
        typer.Option(
            min=0,
            metavar="SECONDS",
            show_default="60, or 0 for a single file",
            help="Give up on a file that makes no progress for this long; 0 is never.",
        ),
    ] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on the Ray cluster at HOST:PORT.")
    ] = None,
    report: options.ReportOption = None,
    report_audio: options.ReportAudioOption = options.AUDIO_MB,
    clips: options.ClipsOption = None,
    clock: options.ClockOption = False,
    time_pattern: options.TimePatternOption = None,
    timezone: options.TimezoneOption = None,
) -> None:
    """Find incidents in recordings, each with its onset and offset."""
    from roadear.audio import find_recordings
    from roadear.detection.jobs import Plan, scan
    from roadear.review.clock import Clock

    times = Clock(time_pattern, timezone)
    review = options.Review(report, report_audio, clips)
    found = review.without_clips(find_recordings(paths))
    format = format or Format(implied_format(output))
    if format is Format.audacity and len(found) > 1:
        raise RoadearError(f"an Audacity label track holds one recording, not {len(found)}; use tsv or csv")
    output = checked_output(output, [*found, model])
    review.check(paths, [*found, model], output)
    plan = Plan(model, sensitivity, jobs, timeout, ray)
    # The scan is outermost, so that its journal goes only when every output is in place.
    with (
        scan(found, plan, output or report, say) as heard,
        opened_output(output) as stream,
        review.gathering(times.timed(heard), plan) as reports,
    ):
        writer = event_writer(format, stream, timed=clock or time_pattern is not None)
        written, failed = write_reports(reports, len(found), writer, stream.isatty())
        if failed == len(found) and not written:
            raise typer.Exit(1)  # With nothing to show, earlier results in the output file stay.
    if failed:
        say(f"{failed} of {len(found)} recordings could not be read in full")
        raise typer.Exit(1)


def write_reports(
    reports: Iterable["Report"], total: int, writer: EventWriter, on_terminal: bool
) -> tuple[int, int]:
    """Write events as they are found. Returns the number of events, and of recordings that failed."""
    done = failed = written = written_before = 0
    with ProgressBar(total) as bar:
        for report in reports:
            written += len(report.events)
            eventless = report.done and not report.error and written == written_before
            if report.events or eventless:
                with bar.cleared(on_terminal):
                    writer.write(report.name, report.events, report.started)
            with bar.cleared(bool(report.warnings or report.error)):
                for warning in report.warnings:
                    say(f"warning: {report.name}: {warning}")
                if report.error:
                    say(f"error: {report.error}")
            if report.done:
                done, failed, written_before = done + 1, failed + bool(report.error), written
            bar.update(done + report.progress, f"{done} of {total} files, {written} events")
    writer.close()
    return written, failed
