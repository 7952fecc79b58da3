"""A corpus from what a site has: camera files, and event clips that are whole or annotated."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from roadear.annotations.cells import quoted
from roadear.annotations.event_tables import read_events
from roadear.annotations.filenames import match_filenames
from roadear.annotations.labels import Vocabulary
from roadear.annotations.text import table_error
from roadear.audio import find_recordings
from roadear.audio.search import explain_folder
from roadear.errors import CorpusError, TableError
from roadear.synthesis.corpus import Clip, folder_clips


def read_site(
    backgrounds: Sequence[Path], events: Sequence[Path], annotations: Path | None = None
) -> list[Clip]:
    """`events` are folders with a folder for each class, or else the recordings that `annotations` names."""
    clips = [Clip(path, "background", "", str(path)) for path in _recordings(backgrounds)]
    if annotations:
        return [*clips, *_annotated(annotations, _recordings(events))]
    vocabulary = Vocabulary()
    for folder in events:
        if _recordings([folder]) == [folder]:
            raise CorpusError(f"{folder}: is a file; name a folder of classes, or give annotations for it")
        clips += folder_clips(folder, "event", vocabulary)
    return clips


def _recordings(paths: Sequence[Path]) -> list[Path]:
    found = find_recordings(paths)
    for path in found:
        if path.is_dir():
            raise CorpusError(f"{path}: {explain_folder(path)}")
        if not path.is_file():
            raise CorpusError(f"{path}: no such file or folder")
    return found


def _annotated(table: Path, recordings: list[Path]) -> Iterator[Clip]:
    listed = {name: events for name, events in read_events(table).events.items() if events}
    if not listed:
        raise table_error(table, None, "has no events")
    try:
        paths = match_filenames(listed, set(map(str, recordings)))
    except TableError as error:
        raise table_error(table, None, str(error)) from None
    for name, events in listed.items():
        if name not in paths:
            raise table_error(table, None, f"{quoted(name)} is not among the event recordings")
        for event in events:
            if not event.duration:
                fault = f"the {event.label} at {event.onset:g} s in {quoted(name)} has no length"
                raise table_error(table, None, f"{fault}; mark where it ends")
            yield Clip(Path(paths[name]), "event", event.label, paths[name], "", event.onset, event.offset)
