"""The label tables, in the columns that DESED uses."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from roadear.annotations.cells import encodable, guard
from roadear.files import atomic_path
from roadear.synthesis.dataset.layout import PARTS, durations_path, table_path
from roadear.synthesis.dataset.recipes import Recipe
from roadear.synthesis.sounds import CLIP_S


def write_tables(folder: Path, recipes: list[Recipe]) -> None:
    for part in PARTS:
        own = [recipe for recipe in recipes if recipe.part == part]
        path = table_path(folder, part)
        if part == "unlabelled":
            _write(path, ("filename",), ([recipe.filename] for recipe in own))
        elif part == "weak":
            tags = ([recipe.filename, ",".join(event.label for event in recipe.events)] for recipe in own)
            _write(path, ("filename", "event_labels"), tags)
        else:
            _write(path, ("filename", "onset", "offset", "event_label"), map(_timed_row, own))
            durations = ([recipe.filename, f"{CLIP_S:.3f}"] for recipe in own)
            _write(durations_path(folder, part), ("filename", "duration"), durations)


def _timed_row(recipe: Recipe) -> list[str]:
    for event in recipe.events:
        return [recipe.filename, f"{event.onset:.3f}", f"{event.offset:.3f}", event.label]
    return [recipe.filename, "", "", ""]


def _write(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    path.parent.mkdir(exist_ok=True)
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(header)
        writer.writerows([guard(encodable(cell)) for cell in row] for row in rows)
