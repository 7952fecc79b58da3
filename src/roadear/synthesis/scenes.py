"""Fresh, heavily varied street scenes to train on.

A corpus has a few dozen recordings of each class, so no sound is used twice in the same form.
Distractors get the same treatment and the same loudness as events: neither may give a class away.
"""

import numpy as np
from numpy.random import Generator

from roadear.audio.timebase import Samples, to_samples
from roadear.events import Event
from roadear.synthesis import effects
from roadear.synthesis.bank import Bank
from roadear.synthesis.effects import band_pass, equaliser, faded, filtered, log_uniform
from roadear.synthesis.nuisances import NUISANCES
from roadear.synthesis.sounds import CLIP_S, Sound, amplitude, energy, rms

_EVENT_SHARE = 0.45
_SPEED_SPREAD = 0.16
_EQUALISER_DB = 3.5
_LAYERED_SHARE = 0.3
_MERGE_GAP_S = 0.3
"""Events of one class that lie closer than this are labelled as one."""


def draw_scene(bank: Bank, random: Generator, length: int) -> Sound:
    """`length` samples of traffic with a few events and distractors, as a camera might record it."""
    return _Composer(bank, random).scene(length)


def vary_recording(bank: Bank, random: Generator, recording: Sound, length: int) -> Sound:
    """`length` samples of a real recording, as another camera in another street might have heard it."""
    return _Composer(bank, random).recorded(recording, length)


class _Composer:
    def __init__(self, bank: Bank, random: Generator) -> None:
        self.bank = bank
        self.random = random

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def samples(self, low_s: float, high_s: float) -> int:
        return to_samples(self.random.uniform(low_s, high_s))

    def gain(self, low_db: float, high_db: float) -> float:
        return amplitude(self.random.uniform(low_db, high_db))

    def scene(self, length: int) -> Sound:
        scene = self.street(length)
        if self.chance(0.3):  # Everyday sounds, hardly above the traffic.
            scene = scene.plus(self.distractor().scaled(self.gain(-8, 4)), self.samples(0, 6))
        close_cut = self.chance(0.1)  # A file that begins with its sound.
        quiet = self.chance(0.5 if close_cut else 0.1)
        start = max(self.samples(-0.05, 0.08), 0) if close_cut else self.samples(0, 3.5)
        while start < length - to_samples(0.5):
            sound = self.levelled(self.incident() if self.chance(_EVENT_SHARE) else self.distractor())
            loud = self.gain(10, 35) if quiet else self.gain(0, 12) if close_cut else 1
            scene = scene.plus(sound.scaled(loud), start)
            start += len(sound.samples) + self.samples(*((0, 0.3) if self.chance(0.2) else (0.3, 3)))
        scene = Sound(self.camera(scene.samples[:length]), scene.cut(0, length).events)
        if self.chance(0.5 if close_cut else 0.08):
            scene = scene.cut(0, to_samples(log_uniform(self.random, 0.25, 2 if close_cut else 12)))
        scene = self.after_silence(scene, length)
        return Sound(scene.samples / np.float32(20 * rms(scene.samples)), _merged(scene.events))

    def recorded(self, recording: Sound, length: int) -> Sound:
        start = int(self.random.integers(max(len(recording.samples) - length // 2, 1)))
        sound = self.varied(recording.cut(start, start + length), overload=0)
        traffic = Sound(self.bank.traffic(self.random, length)).scaled(self.gain(-50, -3))
        scene = traffic.plus(sound, self.samples(0, 1)).cut(0, length)
        return Sound(self.camera(scene.samples), scene.events)

    def after_silence(self, scene: Sound, length: int) -> Sound:
        silence, lead = Sound(np.zeros(length, np.float32)), 0
        if self.chance(0.2):
            lead = to_samples(log_uniform(self.random, 0.02, 3))
            scene = faded(scene, log_uniform(self.random, 0.001, 0.03), 0)
            if self.chance(0.6):  # Codecs and muted microphones leave a faint noise, not zeros.
                floor = rms(scene.samples[:4000]) * self.gain(-65, -20)
                silence.samples[:lead] = effects.white_noise(self.random, lead) * floor
        return silence.plus(scene, lead).cut(0, length)

    def street(self, length: int) -> Sound:
        if self.chance(0.35):
            speed = log_uniform(self.random, 0.8, 1.3)
            traffic = Sound(self.bank.traffic(self.random, int(length * speed * 1.05)))
            samples = filtered(traffic, equaliser(self.random, 4), speed).samples[:length]
        else:
            samples = self.bank.traffic(self.random, length)
        if self.chance(0.08) and self.bank.distractors.sounds:  # Birds, rain or machines, all the time.
            din = np.resize(self.varied(self.bank.distractors.draw(self.random)).samples, length)
            samples = samples + din * np.float32(rms(samples) * self.gain(-6, 15))
        elif self.chance(0.25):
            samples = samples + self.bank.traffic(self.random, length) * np.float32(
                rms(samples) * self.gain(-12, 0)
            )
        samples = samples / np.float32(rms(samples))
        if self.chance(0.08):  # A cut to another scene.
            at = int(self.random.integers(1, length - 1))
            samples[at:] = self.bank.traffic(self.random, length - at) * self.gain(-10, 10)
        if self.chance(0.05):  # A microphone's own hiss.
            samples += effects.white_noise(self.random, length) * np.float32(self.gain(-25, 12))
        return Sound(samples)

    def levelled(self, sound: Sound) -> Sound:
        """Set against traffic of level 1: by the method's ratio, but never buried beyond hearing."""
        by_method = self.gain(-15, 9) * np.sqrt(to_samples(CLIP_S) / energy(sound.samples))
        return sound.scaled(max(by_method, self.gain(-8, -2) / rms(sound.samples)))

    def varied(self, sound: Sound, overload: float = 0.04) -> Sound:
        """The same kind of thing, of another size, in another place, at a level of 1."""
        if self.chance(0.9):
            curve = equaliser(self.random, _EQUALISER_DB * self.random.uniform(0.3, 1.5))
            if self.chance(0.25):
                edges = log_uniform(self.random, 20, 300), log_uniform(self.random, 3000, 8000)
                curve *= band_pass(*edges, order=log_uniform(self.random, 1, 30))
            speed = float(np.exp(np.clip(self.random.normal(0, _SPEED_SPREAD), -0.4, 0.4)))
            sound = filtered(sound, curve, speed, effects.room(self.random) if self.chance(0.3) else None)
        if self.chance(0.3):
            sound = effects.wavering(self.random, sound, 2.5, log_uniform(self.random, 0.05, 0.6))
        if self.chance(overload):
            sound = effects.overdriven(self.random, sound)
        elif self.chance(0.08):
            sound = Sound(effects.clipped(self.random, sound.samples), sound.events)
        return sound.scaled(1 / rms(sound.samples))

    def take(self, label: str) -> Sound:
        sound = self.bank.events[label].draw(self.random)
        seconds = sound.events[0].offset
        if label in ("tire_skid", "scream") and seconds > 0.8 and self.chance(0.35):
            start = self.samples(0, seconds - 0.6)  # Any stretch of a held sound is still that sound.
            sound = faded(
                sound.cut(start, start + self.samples(0.5, 3)), log_uniform(self.random, 0.005, 0.1), 0.05
            )
        elif seconds > 1.2 and self.chance(0.5 if seconds > 4 else 0.12):
            sound = faded(
                sound.cut(0, self.samples(1, min(seconds, 4))), 0, log_uniform(self.random, 0.02, 0.4)
            )
        return self.varied(sound, overload=0.15) if label == "gunshot" else self.varied(sound)

    def event(self, label: str) -> Sound:
        sound = self.take(label)
        end = sound.events[0].offset
        if label == "gunshot" and end < 1 and self.chance(0.25):
            shot, interval = sound, log_uniform(self.random, 0.07, 0.9)
            for index in range(1, self.random.integers(2, 3 + int(1.8 / interval))):
                sound = sound.plus(
                    shot.scaled(self.gain(-3, 2)),
                    to_samples(index * interval) + self.samples(0, interval / 8),
                )
        elif self.chance(_LAYERED_SHARE * (1.7 if label == "car_crash" else 1)):
            late = 0 if label == "gunshot" else self.samples(0, end * (0.8 if self.chance(0.5) else 0.05))
            sound = sound.plus(self.take(label).scaled(self.gain(-9, 0)), late)
        if label == "car_crash" and "glass_break" in self.bank.events and self.chance(0.2):
            glass = self.take("glass_break").scaled(self.gain(-16, -4))
            sound = sound.plus(Sound(glass.samples), self.samples(0, min(end / 2, 0.3)))
        return sound

    def incident(self) -> Sound:
        """One event, or two that adjoin."""
        labels = list(self.bank.events)
        if {"tire_skid", "car_crash"} <= set(labels) and self.chance(0.12):
            return self.followed(self.event("tire_skid"), self.event("car_crash"))
        sound = self.event(labels[self.random.integers(len(labels))])
        if self.chance(0.04):
            return self.followed(sound, self.event(labels[self.random.integers(len(labels))]))
        return self.followed(self.distractor(), sound) if self.chance(0.04) else sound

    def followed(self, first: Sound, second: Sound) -> Sound:
        end_s = first.events[-1].offset if first.events else first.duration
        end = min(to_samples(end_s), self.samples(1.5, 3.5))
        first = faded(first.cut(0, end), 0, log_uniform(self.random, 0.002, 0.05))
        gap = self.samples(-0.05, 0.25) if self.chance(0.3) else 0
        return first.plus(second.scaled(self.gain(-10, 10)), max(end + gap, 0))

    def distractor(self) -> Sound:
        if self.chance(0.08):  # Event clips carry their own traffic, which must not be what gives them away.
            passing = Sound(self.bank.traffic(self.random, self.samples(0.3, 4)))
            edge_s = log_uniform(self.random, 0.005, 2)
            return self.varied(faded(passing, edge_s, edge_s))
        if self.chance(0.13) or not self.bank.distractors.sounds:
            return self.varied(NUISANCES[self.random.integers(len(NUISANCES))](self.random))
        sound = self.bank.distractors.draw(self.random)
        if sound.duration > 5.5 or (sound.duration > 1.5 and self.chance(0.6)):
            start = 0 if self.chance(0.4) else self.samples(0, sound.duration - 1)
            piece = sound.cut(start, start + self.samples(0.5, 3))
            if rms(piece.samples) > 0.1 * rms(sound.samples):
                sound = faded(piece, 0.005, log_uniform(self.random, 0.005, 0.5))
        return self.varied(sound)

    def camera(self, samples: Samples) -> Samples:
        """The microphone, its amplifier, the codec and the network."""
        length = len(samples)
        if self.chance(0.1):  # A step in gain.
            at = self.random.integers(length)
            samples = np.r_[samples[:at], samples[at:] * np.float32(self.gain(-25, 30))]
        if self.chance(0.15):
            samples = effects.automatic_gain(self.random, samples)
        if self.chance(0.12):
            samples = effects.clipped(self.random, samples)
        if self.chance(0.15):
            if self.chance(0.7):
                samples = effects.companded(self.random, samples)
            curve = band_pass(log_uniform(self.random, 20, 300), self.random.uniform(3400, 3950), 30)
            samples = filtered(Sound(samples), curve).samples
        elif self.chance(0.12):
            curve = band_pass(log_uniform(self.random, 20, 400), self.random.uniform(5000, 8000), 30)
            samples = filtered(Sound(samples), curve * equaliser(self.random, 3)).samples
        if self.chance(0.09):
            samples = effects.starved(self.random, samples)
        if self.chance(0.1):  # Dropouts.
            for at in self.random.integers(length, size=self.random.integers(1, 5)):
                samples[at : at + to_samples(log_uniform(self.random, 0.02, 1))] = 0
        return samples


def _merged(events: tuple[Event, ...]) -> tuple[Event, ...]:
    merged: list[Event] = []
    for event in sorted(events, key=lambda event: event.onset):
        if merged and merged[-1].label == event.label and event.onset - merged[-1].offset < _MERGE_GAP_S:
            last = merged.pop()
            merged.append(Event(event.label, last.onset, max(last.offset, event.offset)))
        else:
            merged.append(event)
    return tuple(merged)
