"""`roadear score`: save a model's frame scores, to evaluate it over all thresholds."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from roadear.cli.messages import say
from roadear.cli.progress import ProgressBar
from roadear.errors import AudioError, RoadearError


def score(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH", readable=False, help="Media files, folders, or - for standard input."),
    ],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="FOLDER", file_okay=False, help="Gets one TSV a recording."),
    ],
    model: Annotated[
        Path | None, typer.Option(help="A model file to use in place of the shipped one.")
    ] = None,
) -> None:
    """Save a model's score for each class and frame, for `roadear evaluate`."""
    from roadear.audio import Recording, find_recordings
    from roadear.detection.model import Model
    from roadear.evaluation.model_scores import score_recording
    from roadear.evaluation.score_files import holds_scores, score_paths, write_scores

    targets = score_paths(output, [str(path) for path in find_recordings(paths)])
    for target in targets.values():
        # Annotations are often named after their recording too.
        if target.exists() and not holds_scores(target):
            raise RoadearError(
                f"{target}: is not frame scores, and would be overwritten; name another folder"
            )
    network = Model(model)
    if earlier := sum(target.exists() for target in targets.values()):
        say(f"replacing {earlier} earlier score files of the same names")
    failed = 0
    with ProgressBar(len(targets)) as bar:
        for done, (name, target) in enumerate(targets.items()):

            def show(share: float, done: int = done) -> None:
                bar.update(done + share, f"{done} of {len(targets)} files")

            try:
                with Recording(sys.stdin.buffer if name == "-" else Path(name)) as recording:
                    scores = score_recording(network, recording, show)
            except AudioError as error:
                failed += 1
                target.unlink(missing_ok=True)  # Earlier scores would pass for those of this run.
                messages = [f"error: {error}"]
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                write_scores(target, scores)
                messages = [f"warning: {recording.name}: {warning}" for warning in recording.warnings]
            with bar.cleared(bool(messages)):
                for message in messages:
                    say(message)
    say(f"saved the scores of {len(targets) - failed} of {len(targets)} recordings in {output}")
    if failed:
        raise typer.Exit(1)
