"""`roadear reproduce`: the published study, from a corpus to a report."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from roadear.cli import training_options as options
from roadear.cli.messages import say
from roadear.cli.training_options import METHOD_PANEL, EncoderName
from roadear.errors import RoadearError


def reproduce(
    corpus: Annotated[
        Path, typer.Argument(help="A manifest, or a folder with events/LABEL/ and backgrounds/.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", file_okay=False, help="The folder for everything that it makes.")
    ] = Path("reproduction"),
    encoder: Annotated[
        EncoderName,
        typer.Option(case_sensitive=False, help="The pretrained encoder.", rich_help_panel=METHOD_PANEL),
    ] = EncoderName.atst,
    weights: options.Weights = None,
    settings: options.SettingsFile = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Tiny settings, to check a set-up.", rich_help_panel=METHOD_PANEL)
    ] = False,
    device: options.DeviceOption = options.Device.auto,
    devices: options.Devices = 1,
    precision: options.PrecisionOption = options.Precision.full,
    workers: options.Workers = None,
) -> None:
    """Build the dataset, train the CRNN and both stages, and write the paper's tables. Repeat to resume."""
    if quick and settings:
        raise RoadearError("give --quick or --settings, not both")
    with options.train_extra():
        from roadear.training.hardware import Hardware
        from roadear.training.method import reproduction
        from roadear.training.method.settings import QUICK, read_settings

    chosen = read_settings(QUICK if quick else settings)
    hardware = Hardware(device.value, workers, devices, precision=precision.value)
    command = shlex.join(["roadear", *sys.argv[1:]])
    with options.Terminal() as terminal:
        figures = reproduction.reproduce(
            corpus, output, encoder.value, weights, chosen, hardware, terminal, command
        )
    if figures:
        print(f"{'system':<26}  segment F1  event F1")
        for name, result in figures.results.items():
            print(f"{name:<26}  {result.segment.f1:10.1%}  {result.event.f1:8.1%}")
        say(f"wrote {output / 'report.html'}, figures.json and model.onnx")
