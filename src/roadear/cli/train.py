"""`roadear train`: a new model, either the streaming student or the method's network."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from roadear.cli import training_options as options
from roadear.cli.messages import say
from roadear.cli.training_options import HARDWARE_PANEL, METHOD_PANEL, EncoderName
from roadear.errors import RoadearError
from roadear.training.settings import Settings

if TYPE_CHECKING:
    from roadear.detection.description import Description

_STUDENT_PANEL = "The streaming student"


def train(
    data: Annotated[
        Path,
        typer.Argument(
            help="A corpus: a manifest, or a folder with events/LABEL/, backgrounds/ and distractors/. "
            "With --encoder, a folder that `roadear dataset` made."
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", dir_okay=False, help="The model file.")] = Path(
        "model.onnx"
    ),
    run_dir: Annotated[
        Path | None, typer.Option(file_okay=False, show_default="OUTPUT.run", help="Where checkpoints go.")
    ] = None,
    steps: Annotated[
        int, typer.Option(min=1, help="Batches to train on.", rich_help_panel=_STUDENT_PANEL)
    ] = Settings.steps,
    batch_size: Annotated[
        int, typer.Option(min=2, max=1024, help="Scenes of 8 s in a batch.", rich_help_panel=_STUDENT_PANEL)
    ] = Settings.batch_size,
    seed: Annotated[
        int,
        typer.Option(min=0, max=2**31 - 1, help="Fixes every random choice.", rich_help_panel=_STUDENT_PANEL),
    ] = Settings.seed,
    learning_rate: Annotated[
        float, typer.Option(min=1e-6, max=0.1, help="At its peak.", rich_help_panel=_STUDENT_PANEL)
    ] = Settings.learning_rate,
    start_from: Annotated[
        Path | None,
        typer.Option(help="A streaming model to train further.", rich_help_panel=_STUDENT_PANEL),
    ] = None,
    keep: Annotated[
        float,
        typer.Option(
            min=0, max=1, help="That model's share of the final weights.", rich_help_panel=_STUDENT_PANEL
        ),
    ] = Settings.keep,
    teacher: Annotated[
        list[Path] | None,
        typer.Option(help="A model to distil. Repeat it to average several.", rich_help_panel=_STUDENT_PANEL),
    ] = None,
    tutor: Annotated[
        list[Path] | None,
        typer.Option(
            help="A streaming model to distil on warped scenes. Repeat it to average several.",
            rich_help_panel=_STUDENT_PANEL,
        ),
    ] = None,
    taught_share: Annotated[
        float,
        typer.Option(min=0, max=1, help="Mixtures that the teachers label.", rich_help_panel=_STUDENT_PANEL),
    ] = Settings.taught_share,
    repeats: Annotated[
        int,
        typer.Option(
            min=1,
            max=16,
            help="Times that each batch is learned. Above 1, batches are kept on disk.",
            rich_help_panel=_STUDENT_PANEL,
        ),
    ] = Settings.repeats,
    encoder: Annotated[
        EncoderName | None,
        typer.Option(
            case_sensitive=False,
            help="Train the method's network, with this encoder.",
            rich_help_panel=METHOD_PANEL,
        ),
    ] = None,
    weights: options.Weights = None,
    settings: options.SettingsFile = None,
    corpus: Annotated[
        Path | None,
        typer.Option(
            help="The dataset's corpus, for its distractors and for scenes.", rich_help_panel=METHOD_PANEL
        ),
    ] = None,
    device: options.DeviceOption = options.Device.auto,
    devices: options.Devices = 1,
    nodes: Annotated[int, typer.Option(min=1, help="Machines.", rich_help_panel=HARDWARE_PANEL)] = 1,
    precision: options.PrecisionOption = options.Precision.full,
    workers: options.Workers = None,
) -> None:
    """Train a model, and choose its thresholds. Repeat the command to resume."""
    student = Settings(
        steps, seed, batch_size, learning_rate, taught_share=taught_share, repeats=repeats, keep=keep
    )
    if keep and not start_from:
        raise RoadearError("--keep needs --start-from")
    if encoder and (student != Settings() or start_from or teacher or tutor):
        raise RoadearError(
            "--steps, --batch-size, --seed and the like are the student's; with --encoder use --settings"
        )
    if not encoder and (weights or settings or corpus or nodes > 1):
        raise RoadearError("--weights, --settings, --corpus and --nodes need --encoder")
    with options.train_extra():
        from roadear.training.hardware import Hardware
        from roadear.training.method.recipe import train_method
        from roadear.training.method.settings import read_settings
        from roadear.training.recipe import train_student

    folder = run_dir or output.with_name(f"{output.name}.run")
    hardware = Hardware(device.value, workers, devices, nodes, precision.value)
    with options.Terminal() as terminal:
        if encoder:
            method = read_settings(settings)
            model = train_method(
                data, corpus, output, folder, encoder.value, weights, method, hardware, terminal
            )
        else:
            model = train_student(
                data, output, folder, student, hardware, terminal, start_from, teacher or (), tutor or ()
            )
    if model:
        _print_operating_points(model)
        say(f"wrote {output}; the figures are for validation audio")


def _print_operating_points(model: "Description") -> None:
    print("sensitivity  threshold  segment F1  event F1  caught  distractors alarmed  false alarms/h")
    for name, figures in model.provenance["validation"].items():
        print(
            f"{name:<11}  {model.thresholds[name].sure:9.3f}  {figures['segment_f1']:10.1%}  "
            f"{figures['event_f1']:8.1%}  {figures['caught']:6.1%}  {figures['confusers_alarmed']:19.1%}  "
            f"{figures['false_alarms_per_hour']:14.1f}"
        )
