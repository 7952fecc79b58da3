"""What a site brings, split into a part to learn from and a part to be judged on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from roadear.annotations.labels import Vocabulary
from roadear.audio import Recording, find_recordings
from roadear.audio.timebase import to_samples
from roadear.errors import RoadearError
from roadear.synthesis.bank import load_clips
from roadear.synthesis.corpus import folder_clips
from roadear.synthesis.sounds import SILENCE_RMS, Sound

LEAST_S = 60
MOST_HOURS = 24
_BLOCK_S = 120
_HELD_OUT_EVERY = 4


@dataclass
class Material:
    ordinary: list[Sound] = field(default_factory=list)
    """Stretches without an incident."""
    rejected: list[Sound] = field(default_factory=list)
    """False alarms, each with the seconds that led up to it."""
    confirmed: list[Sound] = field(default_factory=list)
    """Real events, likewise."""
    clips: list[Sound] = field(default_factory=list)
    """Event clips, each from its onset."""


def is_held_out(number: int) -> bool:
    """Every fourth, from the second on, so that even two of a kind are shared out."""
    return number % _HELD_OUT_EVERY == 1


def gather(
    audio: Sequence[Path], reviewed: Iterable[Sequence[Sound]], events: Path | None, labels: Sequence[str]
) -> tuple[Material, Material]:
    """To learn from, and held out. The sounds of one incident, or of one recording, stay together."""
    parts = Material(), Material()
    for number, block in enumerate(_blocks(audio)):
        parts[is_held_out(number)].ordinary.append(block)
    for number, incident in enumerate(reviewed):
        part = parts[is_held_out(number)]
        for sound in incident:
            (part.confirmed if sound.events else part.rejected).append(sound)
    for groups in _event_clips(events, labels).values() if events else ():
        for number, sounds in enumerate(groups.values()):
            parts[is_held_out(number)].clips += sounds
    return parts


def _blocks(audio: Sequence[Path]) -> list[Sound]:
    """Long enough that a held-out block is not just the rest of a sound that was learned."""
    pieces, heard = [], 0
    for path in find_recordings(audio):
        with Recording(path).warning_of_damage() as recording:
            blocks = [np.empty(0, np.float32)]
            for block in recording.blocks():
                blocks.append(block)
                heard += len(block)
                if max(heard, to_samples(recording.duration_s or 0)) > to_samples(MOST_HOURS * 3600):
                    raise RoadearError(f"more than {MOST_HOURS} hours of site audio; an hour or so will do")
        pieces.append(np.concatenate(blocks))
    size = max(min(to_samples(_BLOCK_S), heard // (2 * _HELD_OUT_EVERY)), 1)
    cut = (block for piece in pieces for block in np.array_split(piece, max(round(len(piece) / size), 1)))
    sounds = [Sound(b - b.mean()) for b in cut if len(b) >= to_samples(1) and b.std() > SILENCE_RMS]
    if (seconds := sum(sound.duration for sound in sounds)) < LEAST_S:
        raise RoadearError(
            f"the site's audio has {seconds:.0f} s of sound; give a minute at least, or an hour"
        )
    return sounds


def _event_clips(folder: Path, labels: Sequence[str]) -> dict[str, dict[str, list[Sound]]]:
    """By class, and then by recording."""
    vocabulary = Vocabulary()
    for label in labels:  # A folder is then matched to a class of the model, however it is spelled.
        vocabulary.label(label)
    classes: dict[str, dict[str, list[Sound]]] = {}
    for clip, sound in load_clips(list(folder_clips(folder, "event", vocabulary))):
        classes.setdefault(clip.label, {}).setdefault(clip.group, []).append(sound)
    if not classes:
        raise RoadearError(f"{folder}: holds no event clips; it needs a folder for each class")
    if lone := [label for label, groups in classes.items() if label not in labels and len(groups) < 2]:
        raise RoadearError(
            f"{folder}: the new class {lone[0]} needs two recordings or more; dozens are better"
        )
    return classes
