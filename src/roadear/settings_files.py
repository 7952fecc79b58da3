"""TOML files, read into typed and frozen settings."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from roadear.errors import RoadearError

MAX_BYTES = 2_000_000

Location = tuple[int | str, ...]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


S = TypeVar("S", bound=Section)


def read_toml(path: Path, kind: type[S]) -> S:
    return validated(load_toml(path), kind, lambda location: f"{path}: {'.'.join(map(str, location))}")


def load_toml(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise RoadearError(f"{path}: is larger than the limit of {MAX_BYTES // 10**6} MB for settings")
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise RoadearError(f"{path}: not UTF-8 text: save it in UTF-8") from None
    except (ValueError, RecursionError) as error:  # The parser's messages give a place, and never a value.
        raise RoadearError(f"{path}: not valid TOML: {error}") from None


def validated(table: dict[str, Any], kind: type[S], place: Callable[[Location], str]) -> S:
    """A fault is named by its place, and never by its value, which may be a secret."""
    try:
        return kind.model_validate(table)
    except ValidationError as error:
        faults = error.errors()
    for fault in faults:  # A misspelt key also leaves the right one missing, and is the better clue.
        if fault["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
            raise RoadearError(f"{place(fault['loc'])}: there is no such setting")
    raise RoadearError(f"{place(faults[0]['loc'])}: {faults[0]['msg'].removeprefix('Value error, ')}")
