"""`roadear train`: a new model from a corpus."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from roadear.cli.messages import say
from roadear.cli.progress import ProgressBar
from roadear.errors import RoadearError
from roadear.training.settings import Settings


class Device(StrEnum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"


def train(
    corpus: Annotated[
        Path,
        typer.Argument(help="A manifest, or a folder with events/LABEL/, backgrounds/ and distractors/."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", dir_okay=False, help="The model file.")] = Path(
        "model.onnx"
    ),
    steps: Annotated[int, typer.Option(min=1, help="Batches to train on.")] = Settings.steps,
    batch_size: Annotated[
        int, typer.Option(min=2, max=1024, help="Scenes of 8 s in a batch.")
    ] = Settings.batch_size,
    seed: Annotated[
        int, typer.Option(min=0, max=2**31 - 1, help="Fixes every random choice.")
    ] = Settings.seed,
    device: Annotated[
        Device, typer.Option(case_sensitive=False, help="auto is CUDA where present.")
    ] = Device.auto,
    workers: Annotated[
        int | None, typer.Option(min=0, show_default="by core count", help="Processes that mix audio.")
    ] = None,
    run_dir: Annotated[
        Path | None,
        typer.Option(file_okay=False, show_default="OUTPUT.run", help="Where the checkpoint goes."),
    ] = None,
) -> None:
    """Train a streaming model from a random start. Repeat the command to resume."""
    try:
        from roadear.training.recipe import train_student
    except ModuleNotFoundError as error:
        raise RoadearError(f"training needs {error.name}; install roadear with its 'train' extra") from None

    settings = Settings(steps=steps, batch_size=batch_size, seed=seed)
    folder = run_dir or output.with_name(f"{output.name}.run")
    with ProgressBar(steps) as bar:
        description = train_student(corpus, output, folder, settings, _Terminal(bar), device.value, workers)
    print("sensitivity  threshold  segment F1  event F1  caught  distractors alarmed  false alarms/h")
    for name, figures in description.provenance["validation"].items():
        print(
            f"{name:<11}  {description.thresholds[name].sure:9.3f}  {figures['segment_f1']:10.1%}  "
            f"{figures['event_f1']:8.1%}  {figures['caught']:6.1%}  {figures['confusers_alarmed']:19.1%}  "
            f"{figures['false_alarms_per_hour']:14.1f}"
        )
    say(f"wrote {output}; the figures are for near and far mixtures of the val split")


class _Terminal:
    def __init__(self, bar: ProgressBar) -> None:
        self._bar = bar

    def message(self, text: str) -> None:
        with self._bar.cleared():
            say(text)

    def step(self, done: int) -> None:
        self._bar.update(done, f"step {done}")
