"""TOML files, read into typed and frozen settings."""

import tomllib
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from roadear.annotations.text import read_text
from roadear.errors import RoadearError


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


S = TypeVar("S", bound=Section)


def read_toml(path: Path, kind: type[S]) -> S:
    try:
        return kind.model_validate(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise RoadearError(f"{path}: not valid TOML: {error}") from None
    except ValidationError as error:
        fault = error.errors()[0]
        unknown = fault["type"] in ("extra_forbidden", "unexpected_keyword_argument")
        cause = "there is no such setting" if unknown else fault["msg"]
        raise RoadearError(f"{path}: {'.'.join(map(str, fault['loc']))}: {cause}") from None
