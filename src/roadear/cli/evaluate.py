"""`roadear evaluate`: score detected events against a reference."""

import math
from pathlib import Path
from typing import Annotated

import typer

from roadear.cli.messages import say


def _finite(value: float) -> float:
    if not math.isfinite(value):
        raise typer.BadParameter("give a number of seconds")
    return value


def evaluate(
    reference: Annotated[
        Path,
        typer.Argument(help="The true events: TSV, CSV, JSON lines, Audacity labels, or a folder of these."),
    ],
    estimate: Annotated[Path, typer.Argument(help="The detected events, in any of the same formats.")],
    durations: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A table of filename and duration, for accuracy and alarms per hour."
        ),
    ] = None,
    segment_s: Annotated[
        float,
        typer.Option("--segment", metavar="SECONDS", min=0.001, callback=_finite, help="The segment length."),
    ] = 0.064,
    collar_s: Annotated[
        float,
        typer.Option(
            "--collar", metavar="SECONDS", min=0, callback=_finite, help="How far off an event's ends may be."
        ),
    ] = 0.2,
    onset_only: Annotated[bool, typer.Option("--onset-only", help="Match events by onset alone.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with scores as fractions.")] = False,
) -> None:
    """Score detected events against a reference."""
    import json
    from dataclasses import asdict

    from roadear import evaluation
    from roadear.evaluation.inputs import load_inputs
    from roadear.evaluation.metrics import OFFSET_FRACTION
    from roadear.evaluation.report import report

    inputs = load_inputs(reference, estimate, durations)
    result = evaluation.evaluate(
        inputs.reference,
        inputs.estimate,
        inputs.durations,
        segment_s=segment_s,
        collar_s=collar_s,
        offset_fraction=None if onset_only else OFFSET_FRACTION,
    )
    typer.echo(json.dumps(asdict(result), indent=2, allow_nan=False) if as_json else report(result))
    for note in inputs.notes:
        say(f"note: {note}")
