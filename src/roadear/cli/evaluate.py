"""`roadear evaluate`: score detected events, or frame scores, against a reference."""

import math
from pathlib import Path
from typing import Annotated, Any

import typer

from roadear.cli.messages import say
from roadear.errors import RoadearError


def _finite(value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise typer.BadParameter("give a finite number")
    return value


def evaluate(
    reference: Annotated[
        Path,
        typer.Argument(help="The true events: TSV, CSV, JSON lines, Audacity labels, or a folder of these."),
    ],
    estimate: Annotated[
        Path,
        typer.Argument(
            help="The detected events in any of the same formats, or a folder from `roadear score`."
        ),
    ],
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
    threshold: Annotated[
        float | None,
        typer.Option(
            metavar="SCORE",
            min=0,
            max=1,
            callback=_finite,
            show_default="0.5",
            help="For frame scores: detect above this.",
        ),
    ] = None,
    median_frames: Annotated[
        int | None,
        typer.Option(
            "--median",
            metavar="FRAMES",
            min=1,
            max=255,
            show_default="7",
            help="For frame scores: the median filter; 1 is none.",
        ),
    ] = None,
    plots: Annotated[
        Path | None, typer.Option(metavar="FOLDER", file_okay=False, help="Save pictures here, as SVG.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with scores as fractions.")] = False,
) -> None:
    """Score detected events, or a model's frame scores, against a reference."""
    import json
    from dataclasses import asdict

    from roadear import evaluation
    from roadear.detection.median import MEDIAN_FRAMES
    from roadear.evaluation.frame_scores import THRESHOLD
    from roadear.evaluation.inputs import load_inputs, load_scored_inputs
    from roadear.evaluation.metrics import OFFSET_FRACTION
    from roadear.evaluation.report import report
    from roadear.evaluation.score_files import holds_scores

    if plots:
        from roadear.evaluation.plots import write_plots  # Fails before the work, if a library is missing.

    tolerances: dict[str, Any] = {
        "segment_s": segment_s,
        "collar_s": collar_s,
        "offset_fraction": None if onset_only else OFFSET_FRACTION,
    }
    result: evaluation.Evaluation
    if holds_scores(estimate):
        scored = load_scored_inputs(reference, estimate)
        result = evaluation.evaluate_scores(
            scored.reference,
            scored.scores,
            THRESHOLD if threshold is None else threshold,
            median_frames=median_frames or MEDIAN_FRAMES,
            **tolerances,
        )
        notes = scored.notes
        if durations:
            notes.append("frame scores have their own durations, so --durations is unused")
    else:
        inputs = load_inputs(reference, estimate, durations)
        if threshold is not None or median_frames:
            raise RoadearError(
                f"{estimate}: holds events; --threshold and --median need `roadear score`'s frame scores"
            )
        result = evaluation.evaluate(inputs.reference, inputs.estimate, inputs.durations, **tolerances)
        notes = inputs.notes
    typer.echo(json.dumps(asdict(result), indent=2, allow_nan=False) if as_json else report(result))
    for note in notes:
        say(f"note: {note}")
    if plots:
        write_plots(plots, result)
