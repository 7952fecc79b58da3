"""A finished dataset, as its tables now stand."""

import os
import struct
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from roadear.annotations.cells import quoted
from roadear.annotations.event_tables import read_events
from roadear.annotations.filenames import match_filenames
from roadear.annotations.labels import Vocabulary
from roadear.annotations.tables import BLANKS, read_table
from roadear.annotations.text import table_error
from roadear.audio import SAMPLE_RATE, Samples, load_audio, to_samples, to_seconds
from roadear.events import Event
from roadear.synthesis.dataset.layout import (
    CLIP_SAMPLES,
    PARTS,
    WAV_BYTES,
    WAV_HEADER_BYTES,
    DatasetError,
    Description,
    audio_folder,
    table_path,
)
from roadear.synthesis.sounds import CLIP_S

_HEADER = struct.pack(
    "<4sI8sIHHIIHH4sI",
    *(b"RIFF", WAV_BYTES - 8, b"WAVEfmt ", 16, 1, 1, SAMPLE_RATE, 2 * SAMPLE_RATE, 2, 16),
    *(b"data", 2 * CLIP_SAMPLES),
)
_LENGTH_SLACK = to_samples(0.25)
"""What a codec's padding can add or take."""
_ALIASES = {"file": "filename"} | dict.fromkeys(("event_label", "labels", "label", "tags"), "event_labels")


@dataclass(frozen=True, slots=True)
class Item:
    path: Path
    events: tuple[Event, ...] = ()
    """Empty in the weak and unlabelled parts."""
    tags: tuple[str, ...] = ()
    """The classes that occur in the clip. Empty in the unlabelled part."""

    def load(self) -> Samples:
        """Ten seconds. A file as the builder wrote it needs no decoder."""
        with self.path.open("rb", buffering=0) as file:
            data = file.read(WAV_BYTES)
        if len(data) == WAV_BYTES and data.startswith(_HEADER):
            samples = np.frombuffer(data, "<i2", offset=WAV_HEADER_BYTES).astype(np.float32)
            samples *= np.float32(1 / 32768)
            return samples
        samples = load_audio(self.path)
        if abs(len(samples) - CLIP_SAMPLES) > _LENGTH_SLACK:
            raise DatasetError(
                f"{self.path}: lasts {to_seconds(len(samples)):.2f} s; a clip needs {CLIP_S:g} s"
            )
        return np.pad(samples, (0, _LENGTH_SLACK))[:CLIP_SAMPLES]


@dataclass(frozen=True)
class Dataset:
    folder: Path
    labels: tuple[str, ...]
    parts: dict[str, list[Item]]
    """Each in the order of its file names, so `near` and `far` pair up."""

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> "Dataset":
        folder = Path(folder)
        labels = tuple(Description.read(folder).labels)
        parts = {part: _read_part(folder, part, labels) for part in PARTS}
        near, far = ({item.path.name for item in parts[part]} for part in ("near", "far"))
        if near != far:
            fault = f"{quoted(min(near ^ far))} must be in both near.tsv and far.tsv, or in neither"
            raise table_error(table_path(folder, "near").parent, None, fault)
        return cls(folder, labels, parts)


def _read_part(folder: Path, part: str, labels: tuple[str, ...]) -> list[Item]:
    table, audio = table_path(folder, part), audio_folder(folder, part)
    vocabulary = Vocabulary()
    known = {vocabulary.label(label): label for label in labels}

    def spelled(name: str, label: str) -> str:
        if found := known.get(vocabulary.label(label)):
            return found
        fault = f"{quoted(name)} has the label {quoted(label)}; this dataset's are {', '.join(labels)}"
        raise table_error(table, None, fault)

    events: dict[str, tuple[Event, ...]] = {}
    if part in ("weak", "unlabelled"):
        tags = _read_tags(table, part == "weak", lambda text: vocabulary.label(text) in known)
    else:
        for name, listed in read_events(table, vocabulary).events.items():
            events[name] = tuple(
                replace(e, label=spelled(name, e.label)) for e in _inside(table, name, listed)
            )
        tags = {name: [event.label for event in listed] for name, listed in events.items()}
    files = match_filenames(tags, {entry.name for entry in os.scandir(audio)})
    if missing := tags.keys() - files.keys():
        fault = f"lists {quoted(min(missing))}, which is not in {audio}; restore the file or delete its rows"
        raise table_error(table, None, fault)
    return [
        Item(audio / files[name], events.get(name, ()), tuple(sorted({spelled(name, t) for t in tags[name]})))
        for name in sorted(tags, key=files.__getitem__)
    ]


def _read_tags(table: Path, labelled: bool, is_label: Callable[[str], bool]) -> dict[str, list[str]]:
    tags: dict[str, list[str]] = {}
    for row in read_table(table, ("filename", "event_labels") if labelled else ("filename",), (), _ALIASES):
        cell = row.text("event_labels")
        texts = [cell] if is_label(cell) else cell.replace(";", ",").split(",")  # A name may hold a comma.
        tags.setdefault(row.text("filename"), []).extend(
            t for t in texts if t.strip().casefold() not in BLANKS
        )
    return tags


def _inside(table: Path, name: str, events: list[Event]) -> Iterable[Event]:
    for event in sorted(events, key=lambda event: event.onset):
        if event.onset >= CLIP_S:
            fault = f"{quoted(name)} has an event at {event.onset:g} s, but a clip ends at {CLIP_S:g} s"
            raise table_error(table, None, fault)
        yield replace(event, offset=CLIP_S) if event.offset > CLIP_S else event
