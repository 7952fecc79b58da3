"""Every random choice in a dataset, drawn from the seed and written down."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from roadear.annotations.cells import quoted
from roadear.audio import to_seconds
from roadear.errors import CorpusError
from roadear.events import Event
from roadear.files import atomic_path
from roadear.synthesis.dataset.apportioning import SHARES
from roadear.synthesis.dataset.layout import CLIP_SAMPLES, PARTS, RECIPES, SPLIT_OF, DatasetError
from roadear.synthesis.dataset.pieces import Piece
from roadear.synthesis.dataset.settings import DatasetSettings
from roadear.synthesis.dataset.splitting import Share
from roadear.synthesis.sounds import FAR_SCALE, Decibels

_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Recipe:
    part: str
    filename: str
    background: Piece
    band: str
    event: Piece
    start: int
    """The sample of the clip at which the event begins."""
    snr_db: Decibels
    event_scale: float
    """0 in a clip without an event. There the event only sets the level, which so gives nothing away."""

    @property
    def events(self) -> tuple[Event, ...]:
        onset, offset = to_seconds(self.start), to_seconds(self.start + self.event.labelled)
        return (Event(self.event.label, onset, offset),) if self.event_scale else ()


def draw_recipes(shares: list[Share], settings: DatasetSettings) -> list[Recipe]:
    recipes: list[Recipe] = []
    for part, size in settings.sizes.items():
        if part == "far":
            near = [recipe for recipe in recipes if recipe.part == "near"]
            recipes += [replace(one, part=part, event_scale=one.event_scale * FAR_SCALE) for one in near]
        elif size:
            recipes += _draw_part(part, size, shares, settings)
    return recipes


def _draw_part(part: str, size: int, shares: list[Share], settings: DatasetSettings) -> Iterator[Recipe]:
    # A generator to each part, so that resizing one leaves the others as they were.
    random = np.random.default_rng([settings.seed, 1 + PARTS.index(part)])
    pools = _pools(shares, SPLIT_OF[part])
    backgrounds = _in_turn(pools.pop(""), random)
    events = {label: _in_turn(pool, random) for label, pool in pools.items()}
    labels = {scale: _in_turn(list(pools), random) for scale in (0.0, 1.0)}
    snrs_db = _in_turn((0.0,) if part == "near" else settings.snrs_db, random)
    free = max(round(settings.event_free_share * size), settings.event_free_share > 0 and size > 1)
    for number, rank in enumerate(random.permutation(size), 1):
        scale = float(rank >= free)
        background, event = next(backgrounds), next(events[next(labels[scale])]).piece
        start = int(random.integers(CLIP_SAMPLES - event.length + 1))
        name = f"{'pair' if part == 'near' else part}_{number:06}.wav"
        yield Recipe(part, name, background.piece, background.stratum, event, start, next(snrs_db), scale)


def _pools(shares: list[Share], split: str) -> dict[str, list[Share]]:
    """The split's pieces by label, with the backgrounds under an empty one."""
    pools: dict[str, list[Share]] = {label: [] for label in sorted({share.piece.label for share in shares})}
    for share in shares:
        if share.split == split:
            pools[share.piece.label].append(share)
    if lacking := [label for label, pool in pools.items() if not pool]:
        sources = {label: {s.source for s in shares if s.piece.label == label} for label in lacking}
        label = min(lacking, key=lambda label: len(sources[label]))  # A misspelt class is the rarest.
        name, count = quoted(label) if label else "background", len(sources[label])
        if count >= len(SHARES):
            remedy = f"put one of its {count} recordings in {split}, in a manifest's split column"
        elif label:
            remedy = f"a class needs three different recordings, and it has {count}"
        else:
            remedy = "it takes three recordings, or one of a minute or more"
        raise CorpusError(f"the corpus has no {name} for its {split} split; {remedy}")
    return pools


def _in_turn(choices: Sequence[_T], random: Generator) -> Iterator[_T]:
    """Without end, in random order, and none again before all have been used."""
    while True:
        yield from (choices[index] for index in random.permutation(len(choices)))


def write_recipes(folder: Path, recipes: Iterable[Recipe]) -> None:
    with atomic_path(folder / RECIPES) as scratch, scratch.open("wb") as file:
        file.writelines(json.dumps(asdict(recipe)).encode() + b"\n" for recipe in recipes)


def read_recipes(folder: Path) -> Iterator[Recipe]:
    with (folder / RECIPES).open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                fields = json.loads(line)
                yield Recipe(**fields | {key: Piece(**fields[key]) for key in ("background", "event")})
            except (ValueError, KeyError, TypeError):
                raise DatasetError(f"{folder / RECIPES}: line {number} is not a recipe") from None
