"""From a user's tables to mappings that agree on file names and labels."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TypeVar

from roadear.annotations.cells import printable, quoted
from roadear.annotations.event_tables import EventTable, read_durations, read_events
from roadear.annotations.filenames import match_filenames
from roadear.annotations.labels import Vocabulary
from roadear.annotations.text import table_error
from roadear.errors import TableError
from roadear.evaluation.frame_scores import FrameScores
from roadear.evaluation.score_files import read_score_folder, read_scores
from roadear.events import Event, Seconds

Events = dict[str, list[Event]]
_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Inputs:
    """The arguments of `evaluate`, with what was assumed to get them."""

    reference: Events
    estimate: Events
    durations: dict[str, Seconds] | None
    notes: list[str]


@dataclass(frozen=True, slots=True)
class ScoredInputs:
    """The arguments of `evaluate_scores`, with what was assumed to get them."""

    reference: Events
    scores: dict[str, FrameScores]
    notes: list[str]


def load_inputs(reference: Path, estimate: Path, durations: Path | None = None) -> Inputs:
    vocabulary = Vocabulary()
    wanted, given = read_events(reference, vocabulary), read_events(estimate, vocabulary)
    is_track = wanted.is_track or given.is_track
    notes: list[str] = []

    if is_track and len(wanted.events) == len(given.events) == 1:
        (one, actual), (other, found) = *wanted.events.items(), *given.events.items()
        name = other if wanted.is_track and not given.is_track else one
        truth, claims = {name: actual}, {name: found}
    else:
        truth, claims = wanted.events, _renamed(estimate, given.events, wanted.events, notes)
    # Durations that list the files of both tables show that their names do not merely differ in form.
    if truth and claims and truth.keys().isdisjoint(claims) and durations is None:
        raise table_error(estimate, None, _nothing_shared(given, wanted))
    if is_track:
        (name,) = truth if wanted.is_track else claims
        truth, claims = ({name: table[name]} if name in table else {} for table in (truth, claims))
        notes.append(_one_recording(name))
    lengths = None if durations is None else _durations(durations, {**truth, **claims}, is_track, notes)
    if not (truth or claims or lengths):
        raise table_error(reference, None, "no files in it or in the estimate, so there is nothing to score")
    notes += _gaps(truth, claims, _labels(claims))
    notes += _duration_gaps(truth, claims, lengths)
    return Inputs(truth, claims, lengths, notes)


def load_scored_inputs(reference: Path, scores: Path) -> ScoredInputs:
    """`scores` is one recording's table of frame scores, or a folder of them."""
    vocabulary = Vocabulary()
    wanted = read_events(reference, vocabulary)
    given = read_score_folder(scores) if scores.is_dir() else {scores.stem: read_scores(scores)}
    notes: list[str] = []
    truth = wanted.events
    if wanted.is_track and len(given) == 1:
        truth = dict(zip(given, truth.values(), strict=True))
    given = _renamed(scores, given, truth, notes)
    # Without scores a file has no duration, and leaving it out would hide its misses.
    if missing := [name for name in truth if name not in given]:
        raise table_error(scores, None, f"no scores for {_count(missing)} of the reference: {_some(missing)}")
    if wanted.is_track:
        given = {name: given[name] for name in truth}
        notes.append(_one_recording(*truth))
    for name, found in given.items():
        try:
            given[name] = replace(found, labels=tuple(map(vocabulary.label, found.labels)))
        except ValueError:
            raise table_error(scores, None, f"two columns of {quoted(name)} name the same class") from None
    claimed = {label for found in given.values() for label in found.labels}
    notes += _gaps(truth, given, claimed)
    notes += _late(truth.items(), {name: found.duration_s for name, found in given.items()})
    return ScoredInputs(truth, given, notes)


def _renamed(path: Path, table: Mapping[str, _T], known: Collection[str], notes: list[str]) -> dict[str, _T]:
    try:
        names = match_filenames(table, known)
    except TableError as error:
        raise table_error(path, None, str(error)) from None
    if loose := [name for name, other in names.items() if name != other]:
        example = f"{quoted(loose[0])} as {quoted(names[loose[0]])}"
        notes.append(f"{printable(str(path))}: matched {_count(loose)} by a similar name, such as {example}")
    return {names.get(name, name): value for name, value in table.items()}


def _durations(path: Path, files: Collection[str], is_track: bool, notes: list[str]) -> dict[str, Seconds]:
    listed = read_durations(path)
    if is_track and len(listed) == len(files) == 1:
        return dict(zip(files, listed.values(), strict=True))
    lengths = _renamed(path, listed, files, notes)
    if missing := [name for name in files if name not in lengths]:
        cause = "; add a filename column to the table that has none" if is_track else ""
        raise table_error(path, None, f"no duration for {_count(missing)}: {_some(missing)}{cause}")
    return {name: lengths[name] for name in files} if is_track else lengths


def _nothing_shared(estimate: EventTable, reference: EventTable) -> str:
    fault = f"none of its files ({_some(estimate.events)}) is in the reference ({_some(reference.events)})"
    if estimate.is_track or reference.is_track:
        return f"{fault}: add a filename column, or name the label track after its recording"
    return f"{fault}: use the same names, and list files without events in the reference too"


def _one_recording(name: str) -> str:
    return f"a table without file names holds one recording, so only {quoted(name)} is scored"


def _labels(table: Events) -> set[str]:
    return {event.label for events in table.values() for event in events}


def _gaps(reference: Events, estimate: Collection[str], claimed: set[str]) -> Iterator[str]:
    """Whatever lowers a score or changes its meaning, and may be a slip in the tables."""
    if extra := [name for name in estimate if name not in reference]:
        yield f"{_count(extra)} not in the reference, where any event is a false alarm: {_some(extra)}"
    if absent := [name for name, events in reference.items() if events and name not in estimate]:
        yield f"{_count(absent)} not in the estimate, where every event is a miss: {_some(absent)}"
    actual = _labels(reference)
    if not actual:
        yield "the reference has no events, so only the false alarms mean anything"
    elif claimed - actual:
        yield f"labels that only the estimate has, which are always wrong: {_some(sorted(claimed - actual))}"
    if actual - claimed:
        yield f"labels that only the reference has, which score 0: {_some(sorted(actual - claimed))}"


def _duration_gaps(
    reference: Events, estimate: Events, durations: Mapping[str, Seconds] | None
) -> Iterator[str]:
    if durations is None:
        yield "accuracy and false alarms per hour need --durations; the other figures do not"
        return
    if quiet := [name for name in durations if name not in reference and name not in estimate]:
        yield f"{_count(quiet)} only in the durations, scored as having no events: {_some(quiet)}"
    yield from _late((*reference.items(), *estimate.items()), durations)


def _late(tables: Iterable[tuple[str, list[Event]]], durations: Mapping[str, Seconds]) -> Iterator[str]:
    if late := {name: None for name, events in tables if any(e.onset > durations[name] for e in events)}:
        yield f"{_count(late)} with events after the end (are all times in seconds?): {_some(late)}"


def _count(files: Collection[str]) -> str:
    return "1 file" if len(files) == 1 else f"{len(files):,} files"


def _some(names: Collection[str]) -> str:
    return ", ".join(map(quoted, islice(names, 3))) + (
        f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    )
