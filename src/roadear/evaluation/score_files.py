"""Frame scores on disk, as sed_scores_eval lays them out: a TSV a recording, with a column a class."""

import csv
import os
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np

from roadear.annotations.cells import quoted
from roadear.annotations.filenames import without_media_suffix
from roadear.annotations.text import lines, read_text, table_error, tables_below
from roadear.evaluation.frame_scores import FrameScores
from roadear.evaluation.spans import Floats
from roadear.files import atomic_path

_TIMES = ["onset", "offset"]
_LABEL_COLUMNS = {"event_label", "label", "class", "category"}
_TOLERANCE_S = 2e-3
"""Other tools round times to the millisecond."""


def write_scores(path: Path, scores: FrameScores) -> None:
    edges = scores.edges_s
    row = "%.6f\t%.6f" + "\t%.9g" * len(scores.labels) + "\n"  # Nine digits restore any float32.
    table = np.column_stack([edges[:-1], edges[1:], scores.values])
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, "excel-tab", lineterminator="\n").writerow([*_TIMES, *scores.labels])
        for block in np.array_split(table, len(table) // 4096 + 1):
            stream.write(row * len(block) % tuple(block.ravel().tolist()))


def read_scores(path: Path) -> FrameScores:
    rows = lines(read_text(path))
    header = _cells(next(rows, ""))
    if header[:2] != _TIMES or len(header) < 3:
        raise table_error(
            path, 1, "frame scores need the columns onset, offset and one a class, between tabs"
        )
    table = _numbers(path, list(rows), len(header))
    onsets, offsets = table[:, 0], table[:, 1]
    step_s = float(onsets[-1] / (len(table) - 1) if len(table) > 1 else offsets[0])
    grid = np.arange(len(table)) * step_s
    drift = np.maximum(abs(onsets - grid), np.append(abs(offsets[:-1] - grid[1:]), 0))
    if drift.max() > _TOLERANCE_S:
        raise table_error(path, None, "its frames must start at 0, adjoin, and be of one length")
    try:
        return FrameScores(tuple(header[2:]), table[:, 2:].astype(np.float32), step_s, float(offsets[-1]))
    except ValueError as error:
        raise table_error(path, None, str(error)) from None


def score_paths(folder: Path, names: Collection[str]) -> dict[str, Path]:
    """Each recording's path below the folder that all share, with .tsv in place of its extension.

    Recordings that differ only in their extension keep it.
    """
    if not names:
        return {}
    whole = {name: Path(os.path.normpath(Path(name).absolute())) for name in names}
    shared = os.path.commonpath([path.parent for path in whole.values()])
    bare = {name: Path(without_media_suffix(str(path))) for name, path in whole.items()}
    users = Counter(str(path).casefold() for path in bare.values())
    return {
        name: folder
        / f"{(path if users[str(path).casefold()] == 1 else whole[name]).relative_to(shared)}.tsv"
        for name, path in bare.items()
    }


def write_score_folder(folder: Path, scores: Mapping[str, FrameScores]) -> None:
    for name, path in score_paths(folder, scores).items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_scores(path, scores[name])


def read_score_folder(folder: Path, names: Collection[str] | None = None) -> dict[str, FrameScores]:
    """The scores that were written under `names`, or else all there are, named by their path without .tsv."""
    if names is not None:
        return {name: read_scores(path) for name, path in score_paths(folder, names).items()}
    tables = dict(tables_below(folder, [".tsv"]))
    if not tables:
        raise table_error(folder, None, "no frame scores here; save them with `roadear score`")
    return {name: read_scores(path) for name, path in tables.items()}


def holds_scores(path: Path) -> bool:
    """Whether a file, or any table in a folder, has frame scores and not events."""
    if path.is_dir():
        return any(holds_scores(table) for _, table in tables_below(path, [".tsv"]))
    if not path.is_file():  # A pipe can be read only once.
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        header, row = (_cells(stream.readline(100_000)) for _ in range(2))
    if header[:2] != _TIMES or not 2 < len(header) == len(row) or _LABEL_COLUMNS & set(header):
        return False
    return all(map(_is_number, row)) and float(row[0]) == 0


def _cells(line: str) -> list[str]:
    try:
        return next(csv.reader([line], "excel-tab"), [])
    except csv.Error:
        return []


def _numbers(path: Path, rows: list[str], width: int) -> Floats:
    if not any(map(str.strip, rows)):
        raise table_error(path, None, "it has no frames")
    try:
        table = np.loadtxt(rows, delimiter="\t", comments=None, ndmin=2)
        if table.shape[1] == width and abs(table).max() <= np.finfo(np.float32).max:
            return table
    except ValueError:
        pass
    for line, row in enumerate(rows, 2):
        cells = row.rstrip("\r\n").split("\t")
        if cells == [""]:
            continue
        if len(cells) != width:
            raise table_error(path, line, f"{len(cells)} columns, where the header has {width}")
        if faulty := [cell for cell in cells if not _is_number(cell)]:
            raise table_error(path, line, f"{quoted(faulty[0])} is not a finite number")
    raise table_error(path, None, "write its numbers with plain digits and a decimal point")


def _is_number(cell: str) -> bool:
    try:
        return abs(float(cell)) <= float(np.finfo(np.float32).max)
    except ValueError:
        return False
