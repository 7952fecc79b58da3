"""From a model file and a site's audio to the site's own model file."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import torch

from roadear.detection.description import Description
from roadear.detection.model import Model
from roadear.detection.sensitivity import Sensitivity
from roadear.detection.thresholds import Thresholds
from roadear.synthesis.sounds import Sound
from roadear.training.adaptation.examples import Examples, site_bank
from roadear.training.adaptation.judging import Comparison, Hearing, compare, make_trials, objection
from roadear.training.adaptation.material import Material, gather, is_held_out
from roadear.training.adaptation.tuning import tuned
from roadear.training.export import load_student, to_onnx, write_model
from roadear.training.fitting import Observer
from roadear.training.rehearsal import Rehearsal, collect_rehearsal, joined

LENIENT = "lenient"
"""No sensitivity, but a threshold low enough that even a few minutes hold false alarms to count."""
_LENIENT_SURE = 0.3
_EXCERPTS_PER_NEW_CLASS = 48


@dataclass(frozen=True)
class Adaptation:
    held_out_s: float
    comparisons: dict[str, Comparison]
    objection: str | None
    """Why no model was written."""


def adapt(
    model: Model,
    audio: Sequence[Path],
    reviewed: Iterable[Sequence[Sound]],
    events: Path | None,
    output: Path,
    steps: int,
    seed: int,
    observer: Observer,
) -> Adaptation:
    """Writes `output` only if the adapted model proves better on what was held out."""
    base, rehearsal = load_student(model.path)
    about, random = model.description, np.random.default_rng(seed)
    torch.manual_seed(seed)
    torch.set_num_threads(1)  # Its matrices are too small to gain from more.
    observer.message("reading the site's audio")
    learned, held = gather(audio, reviewed, events, about.labels)
    labels = tuple(dict.fromkeys([*about.labels, *(clip.events[0].label for clip in learned.clips)]))
    for part in (learned, held):
        part.confirmed = [sound for sound in part.confirmed if sound.events[0].label in labels]
    observer.message(f"learning from {_summary(learned)}; holding out {_summary(held)}")
    hidden = torch.tensor([is_held_out(number) for number in range(len(rehearsal.classes))])
    rehearsed = rehearsal.only(~hidden)
    examples = Examples(base, learned, rehearsed, labels, random)
    student = tuned(base, examples, len(labels), steps, random, observer)

    def hearings(material: Material, stored: Rehearsal, placings: int) -> tuple[Hearing, Hearing]:
        trials = make_trials(base, material, stored, about.labels, placings, random)
        return Hearing(base, about.labels, about.labels, trials), Hearing(
            student, labels, about.labels, trials
        )

    observer.message("choosing thresholds that catch as much as before, and judging on what was held out")
    lenient = replace(about.thresholds[Sensitivity.high], sure=_LENIENT_SURE, edge=_LENIENT_SURE / 2)
    before: dict[str, Thresholds] = {
        **{name.value: t for name, t in about.thresholds.items()},
        LENIENT: lenient,
    }
    # The site's own events are left out here: having just learned them, it would set its thresholds too high.
    old, new = hearings(Material(learned.ordinary), rehearsed, 1)
    after = {name: _matched(old, new, thresholds) for name, thresholds in before.items()}
    old, new = hearings(held, rehearsal.only(hidden), 4)
    comparisons = {name: compare(old, before[name], new, after[name]) for name in before}
    result = Adaptation(sum(s.duration for s in held.ordinary), comparisons, objection(comparisons))
    if not result.objection:
        if added := len(labels) - len(about.labels):
            more = collect_rehearsal(
                student, site_bank(learned), labels, seed, added * _EXCERPTS_PER_NEW_CLASS
            )
            rehearsal = joined(rehearsal, more)
        write_model(to_onnx(student, rehearsal), _described(about, labels, after, result), output)
    return result


def _matched(old: Hearing, new: Hearing, thresholds: Thresholds) -> Thresholds:
    """Lowered until it catches what the base model does. Never raised: a site's events are the unknown."""
    found = new.matching(thresholds, old.caught(thresholds))
    return found if found.sure < thresholds.sure else thresholds


def _described(
    base: Description, labels: tuple[str, ...], thresholds: dict[str, Thresholds], result: Adaptation
) -> Description:
    provenance = {"adapted_from": base.provenance, "adaptation": asdict(result)}
    chosen = {name: thresholds[name] for name in Sensitivity}
    return replace(base, labels=labels, thresholds=chosen, provenance=provenance)


def _summary(material: Material) -> str:
    reviews, minutes = (
        len(material.rejected + material.confirmed),
        sum(s.duration for s in material.ordinary) / 60,
    )
    return f"{minutes:.1f} minutes, {reviews} reviews and {len(material.clips)} event clips"
