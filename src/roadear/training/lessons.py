"""Putting a corpus's weakly labelled and unlabelled recordings to use."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from roadear.synthesis.bank import Bank, Pool, load_clips
from roadear.synthesis.corpus import Clip
from roadear.training.batches import Lessons
from roadear.training.fitting import Observer
from roadear.training.teachers import Teachers
from roadear.training.weak_labels import cuts, timed


def prepare_lessons(
    bank: Bank,
    clips: Sequence[Clip],
    labels: Sequence[str],
    start: Path | None,
    teachers: Sequence[Path],
    taught_share: float,
    observer: Observer,
) -> tuple[Bank, Lessons]:
    """Events found in the weakly labelled clips join the bank. The starting model helps to find them."""
    clips = [clip for clip in clips if clip.split == "train"]
    weak = [clip for clip in clips if clip.role == "wild" and clip.label in labels]
    if strange := sorted({clip.label for clip in clips if clip.role == "wild"} - set(labels)):
        observer.message(f"wild clips of {', '.join(strange)} are left out; no event clip has that class")
    unlabelled = [clip for clip in clips if clip.role == "unlabelled"]
    lessons = Lessons()
    if teachers:
        sounds = [sound for _, sound in load_clips(unlabelled)]
        lessons = Lessons(
            Teachers(teachers, labels), taught_share, None, Pool(sounds, (s.duration for s in sounds))
        )
    elif unlabelled:
        observer.message(f"{len(unlabelled)} unlabelled recordings are left out; they need --teacher")
    listeners = [*teachers, start] if start else teachers
    if not listeners:
        if weak:
            observer.message(f"{len(weak)} wild clips are left out; they need --start-from or --teacher")
        return bank, lessons

    ears = Teachers(listeners, labels)
    found = [s for clip, sound in load_clips(weak) if (s := timed(sound, clip.label, ears)).events]
    events = dict(bank.events)
    for cut, siblings in cuts(found):
        events[cut.events[0].label] += Pool([cut], [siblings**-0.5])
    if weak:
        observer.message(
            f"timed {sum(len(s.events) for s in found)} events in {len(found)} of {len(weak)} wild clips"
        )
    return replace(bank, events=events), replace(lessons, weak=Pool(found))
