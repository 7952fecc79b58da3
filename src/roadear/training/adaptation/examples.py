"""What the later layers learn from: the site is no incident, and all else is what it was before."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from roadear.audio.timebase import to_samples
from roadear.synthesis import street
from roadear.synthesis.bank import Bank, Pool
from roadear.synthesis.scenes import draw_scene, vary_recording
from roadear.synthesis.sounds import Sound
from roadear.training.adaptation import hearing
from roadear.training.adaptation.material import Material
from roadear.training.batches import SCENE_STEPS
from roadear.training.rehearsal import Rehearsal
from roadear.training.student import DELAY_STEPS, Student
from roadear.training.targets import STEP, step_targets

_LENGTH = SCENE_STEPS * STEP
_GENERATED = {
    "tire_skid": street.skid,
    "car_crash": street.crash,
    "glass_break": street.glass,
    "gunshot": street.gunshot,
    "explosion": street.explosion,
    "scream": street.scream,
}
_MOST_FOR_NOTHING = 0.2
"""Far below any threshold. Teaching the site as a score of zero would silence faint events too."""


class Example(NamedTuple):
    heard: Tensor  # steps x width
    targets: Tensor  # steps x [classes, start]


def site_bank(material: Material) -> Bank:
    """The site's traffic, with its own event clips where it has any."""
    events: dict[str, list[Sound]] = {}
    for clip in material.clips:
        events.setdefault(clip.events[0].label, []).append(clip)
    streets = Pool(material.ordinary, (sound.duration for sound in material.ordinary))
    return Bank({label: Pool(sounds) for label, sounds in events.items()}, streets, Pool([]))


class Examples:
    """Each public method draws one kind. `labels` are the base model's, and then any new ones."""

    def __init__(
        self,
        base: Student,
        material: Material,
        rehearsal: Rehearsal,
        labels: Sequence[str],
        random: Generator,
    ) -> None:
        self._base, self._rehearsal, self._labels, self._random = base, rehearsal, labels, random
        self._bank, self._confirmed = site_bank(material), Pool(material.confirmed)
        generated = {label: Pool([make(random) for _ in range(8)]) for label, make in _GENERATED.items()}
        self._generated = replace(self._bank, events=generated)
        heard = [hearing.activations(base, sound) for sound in material.ordinary]
        self._site = torch.cat([rows[:-DELAY_STEPS] for rows in heard])
        self._moments = self._doubtful(material.ordinary, heard) + Pool(material.rejected)

    def costly(self) -> dict[Callable[[], Example], float]:
        """The kinds that are mixed as audio, each with its share."""
        kinds = {self.ordinary: 2.0, self.generated: 1.0}
        kinds |= {self.own_events: 3.0} if self._bank.events else {}
        return kinds | ({self.confirmed: min(len(self._confirmed) / 20, 1)} if self._confirmed else {})

    def ordinary(self) -> Example:
        """Most often a moment that the base model half takes for an incident, varied as events are."""
        moment = self._moments.draw(self._random)
        if self._random.random() < 0.75:
            return self._labelled(vary_recording(self._bank, self._random, moment, _LENGTH))
        return self._labelled(Sound(np.pad(moment.samples, (0, _LENGTH))[:_LENGTH]))

    def generated(self) -> Example:
        """The only incidents that every site can mix into its audio. The base model rates them."""
        scene = draw_scene(self._generated, self._random, _LENGTH)
        heard = hearing.activations(self._base, scene)[:SCENE_STEPS]
        sounding = step_targets([scene.events], list(_GENERATED), SCENE_STEPS)[0].sum(dim=2)
        targets = self._as_before(heard[None])[0]
        return Example(heard, _capped(targets).lerp(targets, _near(sounding)))

    def own_events(self) -> Example:
        return self._labelled(draw_scene(self._bank, self._random, _LENGTH))

    def confirmed(self) -> Example:
        sound = self._confirmed.draw(self._random)
        return self._labelled(vary_recording(self._bank, self._random, sound, _LENGTH))

    def rehearsed(self, count: int) -> Example:
        """A batch of stored excerpts. They are few, so each is blended and the base model rates it anew."""
        picks = self._random.integers(len(self._rehearsal.activations), size=count)
        heard = torch.stack([hearing.set_into(self._site, self._rehearsal, n, self._random) for n in picks])
        stored = slice(hearing.LEAD_STEPS, hearing.LEAD_STEPS + self._rehearsal.activations.shape[1])
        excerpts = heard[:, stored]
        site = heard[:, : excerpts.shape[1]].roll(1, dims=0)
        others = torch.where(torch.rand(count, 1, 1) < 0.7, site, excerpts.roll(1, dims=0))
        blended = excerpts.lerp(others, 0.7 * torch.rand(count, 1, 1))
        heard[:, stored] = blended * (0.15 * torch.randn(count, 1, heard.shape[2])).exp()
        targets = self._as_before(heard)
        targets[:, : stored.start] = _capped(targets[:, : stored.start])
        return Example(heard, targets)

    def _labelled(self, scene: Sound) -> Example:
        classes, starts = step_targets([scene.events], self._labels, SCENE_STEPS)
        heard = hearing.activations(self._base, scene)[:SCENE_STEPS]
        labels, near = torch.cat([classes[0], starts.T], dim=1), _near(classes.sum(dim=2))
        return Example(heard, _capped(self._as_before(heard[None])[0]).lerp(labels, near))

    def _as_before(self, heard: Tensor) -> Tensor:
        rows = functional.pad(hearing.scores(self._base, heard), (0, 0, 0, DELAY_STEPS))
        new_classes = len(self._labels) + 1 - rows.shape[2]
        return torch.cat([functional.pad(rows[..., :-1], (0, new_classes)), rows[..., -1:]], dim=2)

    def _doubtful(self, sounds: Sequence[Sound], heard: Sequence[Tensor]) -> Pool:
        """Each second of the site with what leads up to it, weighted by the base model's score there."""
        moments, weights, stride = [], [], 16
        for sound, rows in zip(sounds, hearing.scores_of_each(self._base, heard), strict=True):
            for number, second in enumerate(torch.split(rows[:, :-1].sum(dim=1), stride)):
                at = number * stride * STEP
                moments.append(sound.cut(max(at - to_samples(4), 0), at + to_samples(4)))
                weights.append(0.002 + float(second.max()) ** 2)
        return Pool(moments, weights)


def _capped(targets: Tensor) -> Tensor:
    return targets * (_MOST_FOR_NOTHING / targets[..., :-1].sum(dim=-1, keepdim=True)).clamp(max=1)


def _near(sounding: Tensor) -> Tensor:
    """1 x steps to steps x 1, with 1 at the steps of an event and the four on either side."""
    return (functional.max_pool1d(sounding, 9, 1, 4).T > 0).float()
