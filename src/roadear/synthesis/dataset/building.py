"""Building a dataset: decode, split, draw the recipes, mix, and write the tables."""

import hashlib
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np

from roadear.audio import Recording, to_samples, write_wav
from roadear.processes import usable_cores
from roadear.synthesis.corpus import Clip
from roadear.synthesis.dataset.layout import FORMAT, PARTS, WAV_BYTES, Description, audio_folder
from roadear.synthesis.dataset.pieces import Piece
from roadear.synthesis.dataset.recipes import Recipe, draw_recipes, write_recipes
from roadear.synthesis.dataset.rendering import render
from roadear.synthesis.dataset.settings import DatasetSettings
from roadear.synthesis.dataset.sources import SourceFile, source_files
from roadear.synthesis.dataset.splitting import split_pieces, tally
from roadear.synthesis.dataset.store import Stored, index_path, store
from roadear.synthesis.dataset.tables import write_tables
from roadear.synthesis.dataset.workers import Map, workers
from roadear.synthesis.dataset.workspace import commit, finished, require_space, workspace

_CLIPS_PER_JOB = 64
_CLIP_BYTES = WAV_BYTES + 5000
"""With its recipe, its rows, and the unused end of its last disk block."""


def build_dataset(
    clips: list[Clip],
    folder: Path,
    settings: DatasetSettings,
    jobs: int | None = 1,
    progress: Callable[[int], None] | None = None,
) -> Description:
    """Make the dataset in `folder`, or finish it, or find it already there.

    With `jobs` as None, it uses the cores that there are, up to eight.
    `progress` is told how many of `settings.total` clips exist: 0 for as long as recordings are decoded.
    """
    report = progress or (lambda _: None)
    root, files = source_files(clips)
    fingerprint = _fingerprint(settings, files)
    if description := finished(folder, fingerprint):
        report(settings.total)
        return description
    with workspace(folder, fingerprint) as work, workers(jobs or min(usable_cores(), 8)) as run:
        clip_bytes = (settings.total - len(list(folder.glob("audio/*/*.wav")))) * _CLIP_BYTES
        require_space(folder, clip_bytes + sum(_decoded_bytes(work, root, file) for file in files))
        stored: dict[Piece, Stored] = {}
        notes: list[str] = []
        for pieces, warnings in run(partial(store, work, root), files):
            stored |= {one.piece: one for one in pieces}
            notes += warnings
            report(0)
        require_space(folder, clip_bytes)  # Some containers declare no length, or a wrong one.

        levels = {piece: one.level for piece, one in stored.items()}
        shares = split_pieces(levels, files, np.random.default_rng([settings.seed, 0]), notes)
        recipes = draw_recipes(shares, settings)
        commit(work, fingerprint)
        _mix_all(folder, recipes, stored, run, report)
        write_recipes(folder, recipes)
        write_tables(folder, recipes)
        labels = sorted({piece.label for piece in stored} - {""})
        Description(labels, asdict(settings), fingerprint, str(root), tally(shares), notes).write(folder)
    return Description.read(folder)


def is_made_from(folder: Path, clips: list[Clip]) -> bool:
    """Whether the dataset in `folder` came from just these recordings, with just these splits."""
    description = Description.read(folder)
    return description.fingerprint == _fingerprint(
        DatasetSettings(**description.settings), source_files(clips)[1]
    )


def _fingerprint(settings: DatasetSettings, files: list[SourceFile]) -> str:
    return hashlib.sha256(ascii((FORMAT, settings, files)).encode()).hexdigest()


def _decoded_bytes(work: Path, root: Path, file: SourceFile) -> int:
    if not file.is_background or index_path(work, file).exists():
        return 0
    with Recording(root / file.name) as recording:
        return 2 * to_samples(recording.duration_s or 0)


def _mix_all(
    folder: Path, recipes: list[Recipe], stored: dict[Piece, Stored], run: Map, report: Callable[[int], None]
) -> None:
    present: dict[str, set[str]] = {}
    for part in PARTS:
        audio_folder(folder, part).mkdir(parents=True, exist_ok=True)
        present[part] = {path.name for path in audio_folder(folder, part).iterdir()}
    # In the order of the stored backgrounds, which are then read from disk once, and straight through.
    missing = sorted(
        (recipe for recipe in recipes if recipe.filename not in present[recipe.part]),
        key=lambda recipe: (recipe.background.file, recipe.background.start),
    )
    mixes = [(recipe, stored[recipe.event], stored[recipe.background]) for recipe in missing]
    batches = (mixes[start : start + _CLIPS_PER_JOB] for start in range(0, len(mixes), _CLIPS_PER_JOB))
    done = len(recipes) - len(missing)
    report(done)
    for count in run(partial(_mix, folder), batches):
        done += count
        report(done)


def _mix(folder: Path, mixes: list[tuple[Recipe, Stored, Stored]]) -> int:
    for recipe, event, background in mixes:
        samples = render(recipe, event.load(), background.load())
        write_wav(audio_folder(folder, recipe.part) / recipe.filename, samples)
    return len(mixes)
