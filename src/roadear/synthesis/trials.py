"""Plain mixtures by the method's formula, to validate a model and choose its thresholds on."""

from collections.abc import Iterator, Sequence
from itertools import cycle, islice

from numpy.random import Generator

from roadear.detection.features import CLIP_SAMPLES
from roadear.events import Event
from roadear.synthesis.bank import Bank, load_clips
from roadear.synthesis.corpus import Clip
from roadear.synthesis.nuisances import NUISANCES
from roadear.synthesis.sounds import FAR_SCALE, Sound, mixed

_MAX_PER_CLASS = 150
_MAX_CONFUSERS = 2000


def event_trials(bank: Bank, random: Generator, length: int = CLIP_SAMPLES) -> Iterator[Sound]:
    """One event a clip, near and far by turns, with the classes in rotation."""
    pools = [pool.sounds for pool in bank.events.values()]
    per_class = min(4 * max(map(len, pools)), _MAX_PER_CLASS)
    for index in range(per_class):
        for sounds in pools:
            for scale in (1.0, FAR_SCALE):
                yield _mixed(bank, random, sounds[index * len(sounds) // per_class], length, scale)


def confuser_trials(bank: Bank, random: Generator) -> Iterator[Sound]:
    """One distractor a clip, as loud as a near event."""
    sounds = bank.distractors.sounds or [make(random) for make in NUISANCES * 4]
    shuffled = (sounds[index] for index in random.permutation(len(sounds)))
    for sound in islice(cycle(shuffled), min(3 * len(sounds), _MAX_CONFUSERS)):
        yield _mixed(bank, random, sound, CLIP_SAMPLES)


def weak_trials(clips: Sequence[Clip]) -> Iterator[Sound]:
    """The clips that have a class and no times, untouched, each with one event from end to end."""
    for clip, sound in load_clips([clip for clip in clips if clip.role == "wild"]):
        yield Sound(sound.samples, (Event(clip.label, 0, sound.duration),))


def _mixed(bank: Bank, random: Generator, sound: Sound, length: int, scale: float = 1.0) -> Sound:
    sound = sound.cut(0, length)
    traffic = bank.traffic(random, length)
    snr_db = float(random.choice([0, 5]))
    start = int(random.integers(length - len(sound.samples) + 1))
    return mixed(sound, traffic, start, snr_db, scale)
