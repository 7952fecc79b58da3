"""The files that `roadear detect` and `roadear events` write their results to."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, TextIO

import typer

from roadear.errors import RoadearError
from roadear.files import MEDIA_SUFFIXES, atomic_path

Output = Annotated[
    Path | None, typer.Option("--output", "-o", dir_okay=False, help="Write here, not to standard output.")
]
_FORMAT_OF_SUFFIX = {".tsv": "tsv", ".csv": "csv", ".jsonl": "jsonl", ".json": "jsonl"}


def implied_format(output: Path | None) -> str:
    return _FORMAT_OF_SUFFIX.get(output.suffix.lower() if output else "", "table")


def checked_output(output: Path | None, inputs: Iterable[Path | None]) -> Path | None:
    """The path, or None if it means standard output. Refuses one that cannot or must not be written."""
    if output is None or output == Path("-") or _is_open_as(output, sys.stdout):
        return None
    if output.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise RoadearError(
            f"{output}: roadear writes no workbooks; name a .csv file, which spreadsheets open"
        )
    if output.is_file():
        # Path.exists raises for a path that may not be looked at, and one such must not stop the job.
        is_input = any(output.samefile(path) for path in inputs if path and os.path.exists(path))  # noqa: PTH110
        if is_input or _is_open_as(output, sys.stdin) or output.suffix.lower() in MEDIA_SUFFIXES:
            raise RoadearError(
                f"{output}: the results would overwrite a recording or a model; name another file"
            )
    return output


@contextmanager
def opened_output(output: Path | None) -> Iterator[TextIO]:
    """A stream whose text replaces `output` if the block ends without an error."""
    if output is None:
        yield sys.stdout
    elif output.exists() and not output.is_file():  # A pipe or a device.
        with output.open("w", encoding="utf-8", newline="") as stream:
            yield stream
    else:
        with _nameless_file_beside(output) as draft:
            yield draft
            draft.seek(0)
            with atomic_path(output) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
                shutil.copyfileobj(draft, stream)


def _nameless_file_beside(output: Path) -> TextIO:
    """Having no name, it is not left behind by a run that is killed."""
    try:
        return tempfile.TemporaryFile("w+", encoding="utf-8", newline="", dir=output.resolve().parent)
    except OSError as error:
        raise RoadearError(f"{output}: {error.strerror}") from None


def _is_open_as(path: Path, stream: TextIO) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(stream.fileno()))
    except OSError:  # The path does not exist yet, or the stream is not a file.
        return False
