"""The clips that every system in `accuracy.py` is scored on, mixed afresh from one split of a corpus."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from roadear.detection.features import CLIP_SAMPLES
from roadear.events import LABELS
from roadear.synthesis.bank import Bank, load_clips
from roadear.synthesis.codecs import Codec
from roadear.synthesis.corpus import read_corpus
from roadear.synthesis.sounds import Sound, mixed
from roadear.synthesis.trials import weak_trials

PER_CLASS = 60
SCALES = {"Near": 1.0, "Amplitude x 0.5": 0.5, "Amplitude x 0.25": 0.25, "Amplitude x 0.125": 0.125}
CODECS = {
    "Near, through G.711 at 8 kHz": Codec("wav", "pcm_mulaw", 8000, 64_000),
    "Near, through AAC at 16 kb/s": Codec("mp4", "aac", 16_000, 16_000),
}
DISTRACTORS, STREETS = "Distractors that alarm", "False alarms an hour"
FILMED, FILMED_NONE = "Filmed incidents caught", "Filmed alarms and water that alarm"


@dataclass(frozen=True)
class Trial:
    kind: str
    source: str
    """The recording that it was cut from, which is the unit of resampling."""
    sound: Sound


def trials(corpus: Path, split: str) -> Iterator[Trial]:
    clips = [clip for clip in read_corpus(corpus) if clip.split == split]
    bank = Bank.load(clip for clip in clips if clip.role == "background")
    random = np.random.default_rng(0)

    def mix(sound: Sound) -> Callable[[float], Sound]:
        traffic, snr_db = bank.traffic(random, CLIP_SAMPLES), float(random.choice([0, 5]))
        start = int(random.integers(CLIP_SAMPLES - len(sound.samples) + 1))
        return lambda scale: _levelled(mixed(sound, traffic, start, snr_db, scale))

    for label in LABELS:
        pool = list(load_clips([clip for clip in clips if (clip.role, clip.label) == ("event", label)]))
        for number in range(PER_CLASS):
            clip, sound = pool[number * len(pool) // PER_CLASS]
            at = mix(sound.cut(0, CLIP_SAMPLES))
            yield from (Trial(kind, clip.group, at(scale)) for kind, scale in SCALES.items())
            for kind, codec in CODECS.items():
                yield Trial(kind, clip.group, Sound(codec.round_trip(at(1).samples), at(1).events))
    for clip, sound in load_clips([clip for clip in clips if clip.role in ("distractor", "background")]):
        kind = STREETS if clip.role == "background" else FILMED_NONE if clip.label == "none" else DISTRACTORS
        sound = mix(sound.cut(0, CLIP_SAMPLES))(1) if kind == DISTRACTORS else _levelled(sound)
        yield Trial(kind, clip.group, sound)
    yield from (Trial(FILMED, str(n), _levelled(sound)) for n, sound in enumerate(weak_trials(clips)))


def _levelled(sound: Sound) -> Sound:
    return sound.scaled(0.5 / float(np.abs(sound.samples).max()))
