"""What `train` and `reproduce` have in common."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from roadear.cli.messages import say
from roadear.cli.progress import ProgressBar
from roadear.errors import RoadearError

METHOD_PANEL = "The published method"
HARDWARE_PANEL = "Hardware"


class Device(StrEnum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"


class EncoderName(StrEnum):
    atst = "atst"
    yamnet = "yamnet"
    whisper = "whisper"
    none = "none"


class Precision(StrEnum):
    full = "32"
    bfloat16 = "bf16-mixed"
    float16 = "16-mixed"


Weights = Annotated[
    str | None,
    typer.Option(
        help="The encoder's file; for Whisper, a Hugging Face name or a folder.", rich_help_panel=METHOD_PANEL
    ),
]
SettingsFile = Annotated[
    Path | None,
    typer.Option(help="TOML with the values that differ from the paper's.", rich_help_panel=METHOD_PANEL),
]
DeviceOption = Annotated[
    Device,
    typer.Option(case_sensitive=False, help="auto is CUDA where present.", rich_help_panel=HARDWARE_PANEL),
]
Devices = Annotated[
    int, typer.Option(min=1, help="GPUs, or CPU processes, on each machine.", rich_help_panel=HARDWARE_PANEL)
]
PrecisionOption = Annotated[
    Precision, typer.Option(help="Mixed is faster where the hardware has it.", rich_help_panel=HARDWARE_PANEL)
]
Workers = Annotated[
    int | None,
    typer.Option(
        min=0,
        show_default="by core count",
        help="Processes that make batches.",
        rich_help_panel=HARDWARE_PANEL,
    ),
]


@contextmanager
def train_extra() -> Iterator[None]:
    """Wraps imports that need the `train` extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise RoadearError(f"training needs {error.name}; install roadear with its 'train' extra") from None


class Terminal(ProgressBar):
    """Shows a run's messages and progress. Of a machine's processes, only the first speaks."""

    def __init__(self) -> None:
        super().__init__(1)
        self._speaks = os.environ.get("LOCAL_RANK", "0") == "0"

    def message(self, text: str) -> None:
        if self._speaks:
            with self.cleared():
                say(text)

    def progress(self, task: str, done: int, total: int) -> None:
        if self._speaks:
            self.update(done / total, f"{task}: {done} of {total}")
