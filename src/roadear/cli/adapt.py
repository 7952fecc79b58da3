"""`roadear adapt`: a site's own model."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from roadear.cli import training_options as options
from roadear.cli.messages import say
from roadear.cli.site_options import existing_store
from roadear.errors import RoadearError
from roadear.files import atomic_path

if TYPE_CHECKING:
    from roadear.synthesis.sounds import Sound
    from roadear.training.adaptation.recipe import Adaptation


def adapt(
    audio: Annotated[
        list[Path],
        typer.Argument(metavar="AUDIO", help="Files or folders of the site's audio, without incidents."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", dir_okay=False, help="The model file.")] = Path(
        "site.onnx"
    ),
    model: Annotated[Path | None, typer.Option(help="The model to adapt, if not the shipped one.")] = None,
    data_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Learn from the reviews in this folder of `watch`.")
    ] = None,
    camera: Annotated[
        list[str] | None, typer.Option(help="Only this camera's reviews. Repeat for more.")
    ] = None,
    events: Annotated[
        Path | None,
        typer.Option(
            exists=True, file_okay=False, help="Event clips, in a folder for each class, old or new."
        ),
    ] = None,
    steps: Annotated[int, typer.Option(min=1, max=20_000, help="Batches to train on.")] = 400,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1, help="Fixes every random choice.")] = 0,
    force: Annotated[bool, typer.Option("--force", help="Write the model even if it is not better.")] = False,
) -> None:
    """Teach a model one site's ordinary sounds, and test whether that made it better."""
    with options.train_extra():
        from roadear.detection.model import Model, read_model_bytes
        from roadear.training.adaptation import recipe
        from roadear.training.adaptation.reviews import reviewed_incidents

    base = Model(model)
    if camera and not data_dir:
        raise RoadearError("--camera chooses among reviews, and needs --data-dir")
    if output.exists() and (output.suffix.lower() != ".onnx" or output.samefile(base.path)):
        raise RoadearError(f"{output}: is the base model, or no model at all; name another file")
    reviewed: Sequence[Sequence[Sound]] = ()
    if data_dir:
        with closing(existing_store(None, data_dir)) as store:
            reviewed = list(reviewed_incidents(store, camera or ()))
    output.parent.mkdir(parents=True, exist_ok=True)
    with options.Terminal() as terminal:
        result = recipe.adapt(base, audio, reviewed, events, output, steps, seed, force, terminal)
    _print_comparison(result)
    if not result.objection:
        say(f"the adapted model is better; wrote {output}")
    elif force:
        say(f"the adapted model is not better: {result.objection}; wrote {output} all the same")
    elif output.exists():
        say(f"the adapted model is not better: {result.objection}; {output} is left as it was")
    else:
        with atomic_path(output) as scratch:
            scratch.write_bytes(read_model_bytes(base.path))
        say(f"the adapted model is not better: {result.objection}; {output} is a copy of the base model")


def _print_comparison(result: "Adaptation") -> None:
    print(f"Held out: {result.held_out_s / 60:.1f} minutes of the site. Each pair is before and after.")
    print("sensitivity  false alarms  by threshold alone    events caught  distractors alarmed  new class")
    for name, row in result.comparisons.items():
        old, new = row.before, row.after
        added = "-" if new.new_caught is None else f"{new.new_caught:.1%}"
        print(
            f"{name:<11}  {old.false_alarms:6} {new.false_alarms:5}  {row.by_threshold:18}  "
            f"{old.caught:8.1%} {new.caught:6.1%}  "
            f"{old.distractors_alarmed:12.1%} {new.distractors_alarmed:6.1%}  {added:>9}"
        )
