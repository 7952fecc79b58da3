"""From a model file and a site's audio to the site's own model file."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import torch

from roadear.detection.model import Model
from roadear.synthesis.sounds import Sound
from roadear.training.adaptation.examples import Examples, site_bank
from roadear.training.adaptation.judging import Comparison, Hearing, compare, make_trials, objection
from roadear.training.adaptation.material import Material, gather, is_held_out
from roadear.training.adaptation.tuning import restore_sensitivity, tuned
from roadear.training.export import load_student, to_onnx, write_model
from roadear.training.fitting import Observer
from roadear.training.rehearsal import collect_rehearsal, joined

LENIENT = "lenient"
"""No sensitivity, but a threshold low enough that even a few minutes hold false alarms to count."""
_LENIENT_SURE = 0.3
_EXCERPTS_PER_NEW_CLASS = 48


@dataclass(frozen=True)
class Adaptation:
    held_out_s: float
    comparisons: dict[str, Comparison]
    objection: str | None
    """Why the adapted model is not the better one."""


def adapt(
    model: Model,
    audio: Sequence[Path],
    reviewed: Iterable[Sequence[Sound]],
    events: Path | None,
    output: Path,
    steps: int,
    seed: int,
    force: bool,
    observer: Observer,
) -> Adaptation:
    """Writes `output` if the adapted model proves better on what was held out, or with `force`."""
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
    examples = Examples(base, learned, rehearsal.only(~hidden), labels, random)
    student = tuned(base, examples, len(labels), steps, random, observer)

    observer.message("judging on what was held out")
    trials = make_trials(base, held, rehearsal.only(hidden), about.labels, random)
    known = [[t.heard for t in trials.events if t.event and t.event.label == label] for label in about.labels]
    restore_sensitivity(base, student, known)
    old, new = (
        Hearing(base, about.labels, about.labels, trials),
        Hearing(student, labels, about.labels, trials),
    )
    settings = {name.value: thresholds for name, thresholds in about.thresholds.items()}
    settings[LENIENT] = replace(settings["high"], sure=_LENIENT_SURE, edge=_LENIENT_SURE / 2)
    comparisons = {name: compare(old, new, thresholds) for name, thresholds in settings.items()}
    result = Adaptation(sum(s.duration for s in held.ordinary), comparisons, objection(comparisons))
    if force or not result.objection:
        if added := len(labels) - len(about.labels):
            more = collect_rehearsal(
                student, site_bank(learned), labels, seed, added * _EXCERPTS_PER_NEW_CLASS
            )
            rehearsal = joined(rehearsal, more)
        provenance = {"adapted_from": about.provenance, "adaptation": asdict(result)}
        write_model(to_onnx(student, rehearsal), replace(about, labels=labels, provenance=provenance), output)
    return result


def _summary(material: Material) -> str:
    reviews, minutes = (
        len(material.rejected + material.confirmed),
        sum(s.duration for s in material.ordinary) / 60,
    )
    return f"{minutes:.1f} minutes, {reviews} reviews and {len(material.clips)} event clips"
