"""One split of a corpus, decoded and ready to draw from."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import numpy as np
from numpy.random import Generator

from roadear.audio import Recording, load_audio
from roadear.audio.timebase import Samples, to_samples
from roadear.errors import CorpusError
from roadear.events import Event
from roadear.synthesis.corpus import Clip
from roadear.synthesis.sounds import DECAY_S, SILENCE_RMS, Sound, event_span, mirrored, rms

MAX_HOURS = 50
"""A split is held in memory, at 230 MB an hour."""


class Pool:
    """Sounds to draw at random, each with a weight. By default all weigh the same."""

    def __init__(self, sounds: list[Sound], weights: Iterable[float] | None = None) -> None:
        self.sounds = sounds
        self._weights = [1.0] * len(sounds) if weights is None else list(weights)
        self._limits = np.cumsum(self._weights)

    def __add__(self, other: "Pool") -> "Pool":
        return Pool(self.sounds + other.sounds, self._weights + other._weights)

    def __len__(self) -> int:
        return len(self.sounds)

    def draw(self, random: Generator) -> Sound:
        return self.sounds[int(np.searchsorted(self._limits, random.random() * self._limits[-1]))]


@dataclass(frozen=True)
class Bank:
    events: dict[str, Pool]
    backgrounds: Pool
    distractors: Pool

    @classmethod
    def load(cls, clips: Iterable[Clip]) -> "Bank":
        """Clips without times, which have a role other than these three, are left out."""
        used = [clip for clip in clips if clip.role in ("event", "background", "distractor")]
        loaded: defaultdict[tuple[str, str], list[tuple[Clip, Sound]]] = defaultdict(list)
        for clip, sound in load_clips(used):
            loaded[clip.role, clip.label if clip.role == "event" else ""].append((clip, sound))
        streets = [sound for _, sound in loaded.pop(("background", ""), [])]
        distractors = loaded.pop(("distractor", ""), [])
        return cls(
            events={label: _pool(pairs, "group") for (_, label), pairs in sorted(loaded.items())},
            # The root lets long recordings count for more without drowning out the short ones.
            backgrounds=Pool(streets, (sound.duration**0.5 for sound in streets)),
            distractors=_pool(distractors, "label"),
        )

    def traffic(self, random: Generator, length: int) -> Samples:
        """A random stretch of a background, at a level of 1 unless it is silent."""
        whole = self.backgrounds.draw(random).samples
        start = random.integers(max(len(whole) - length, 0) + 1)
        piece = mirrored(whole[start : start + length], length)
        return piece / np.float32(rms(piece))


def load_clips(clips: Sequence[Clip]) -> Iterator[tuple[Clip, Sound]]:
    """In the order of their files, each of which is decoded once."""
    _check_length(dict.fromkeys(clip.path for clip in clips))
    for path, cuts in groupby(sorted(clips, key=attrgetter("path")), attrgetter("path")):
        samples = load_audio(path)
        yield from ((clip, _cut(clip, samples)) for clip in cuts)


def _pool(pairs: list[tuple[Clip, Sound]], family: str) -> Pool:
    """Weigh clips so that a family of n counts as the root of n: its members are much alike."""
    sizes = Counter(getattr(clip, family) for clip, _ in pairs)
    return Pool([sound for _, sound in pairs], (sizes[getattr(clip, family)] ** -0.5 for clip, _ in pairs))


def _check_length(paths: Iterable[Path]) -> None:
    seconds = 0.0
    for path in paths:
        with Recording(path) as recording:
            seconds += recording.duration_s or 0
        if seconds > MAX_HOURS * 3600:
            raise CorpusError(f"a split of the corpus is over {MAX_HOURS} hours; use fewer backgrounds")


def _cut(clip: Clip, samples: Samples) -> Sound:
    first, last = (round(share * len(samples)) for share in clip.part)
    sound = Sound(samples[first:last] - samples.mean())
    if rms(sound.samples) < SILENCE_RMS:
        raise CorpusError(f"{clip.path}: holds only silence; take it out of the corpus")
    if clip.role != "event":
        return sound
    onset, offset = event_span(sound.samples, clip.onset, clip.offset)
    if onset >= min(offset, sound.duration):
        raise CorpusError(f"{clip.path}: the event's onset, {onset:g} s, is past the end of the sound")
    labelled = Sound(sound.samples, (Event(clip.label, onset, offset),))
    event = labelled.cut(to_samples(onset), to_samples(offset + DECAY_S))
    return Sound(event.samples.copy(), event.events)
