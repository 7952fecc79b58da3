"""`roadear evaluate`."""

from pathlib import Path
from typing import Annotated

import typer


def evaluate(
    reference: Annotated[Path, typer.Argument(help="The true events.")],
    estimate: Annotated[Path, typer.Argument(help="The detected events.")],
) -> None:
    """Score detected events against a reference."""
    raise NotImplementedError
