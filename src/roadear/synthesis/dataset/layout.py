"""What a dataset's folder holds, and the file that describes it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from roadear.audio import to_samples
from roadear.errors import RoadearError
from roadear.files import atomic_path
from roadear.synthesis.sounds import CLIP_S

FORMAT = 1
"""Rises when the folder's layout changes, or when the same inputs would give other clips."""

CLIP_SAMPLES = to_samples(CLIP_S)
WAV_HEADER_BYTES = 44
WAV_BYTES = WAV_HEADER_BYTES + 2 * CLIP_SAMPLES

SPLIT_OF = {
    "strong": "train",
    "weak": "train",
    "unlabelled": "train",
    "val": "val",
    "test": "test",
    "near": "test",
    "far": "test",
}
PARTS = tuple(SPLIT_OF)

DESCRIPTION = "dataset.json"
"""Written last, so that a folder which has it is complete."""
RECIPES = "recipes.jsonl"


class DatasetError(RoadearError):
    """A dataset cannot be built or read."""


def audio_folder(folder: Path, part: str) -> Path:
    return folder / "audio" / part


def table_path(folder: Path, part: str) -> Path:
    return folder / "metadata" / f"{part}.tsv"


def durations_path(folder: Path, part: str) -> Path:
    return folder / "metadata" / f"{part}_durations.tsv"


@dataclass(frozen=True)
class Description:
    labels: list[str]
    settings: dict[str, Any]
    fingerprint: str
    """Equal for equal recordings and settings, wherever the files lie."""
    root: str
    """The folder that the recipes' file names start from."""
    pieces: dict[str, dict[str, int]]
    """How many events of each class, and backgrounds of each band, each split had to draw from."""
    notes: list[str]

    def write(self, folder: Path) -> None:
        with atomic_path(folder / DESCRIPTION) as scratch:
            scratch.write_bytes(json.dumps({"format": FORMAT, **asdict(self)}, indent=2).encode() + b"\n")

    @classmethod
    def read(cls, folder: Path) -> "Description":
        path = folder / DESCRIPTION
        if not path.is_file():
            raise DatasetError(f"{folder}: is not a finished dataset; run `roadear dataset` to make one")
        try:
            fields = json.loads(path.read_bytes())
            if (version := fields.pop("format")) != FORMAT:
                raise DatasetError(f"{path}: has format {version}, and this roadear reads {FORMAT}")
            return cls(**fields)
        except (ValueError, KeyError, TypeError, AttributeError):
            raise DatasetError(f"{path}: is damaged, or was not written by roadear") from None
