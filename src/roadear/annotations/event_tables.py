"""Reading events and durations from every format that users bring."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from roadear.annotations.cells import guard, quoted
from roadear.annotations.headers import MAX_HEADER_CHARACTERS, Columns, Layout, find_header, splits
from roadear.annotations.labels import Vocabulary
from roadear.annotations.numbers import looks_numeric
from roadear.annotations.tables import BLANKS, Row, Table
from roadear.annotations.text import lines, read_text, table_error, tables_below
from roadear.errors import TableError
from roadear.events import Event, Seconds

MAX_CLASSES = 1000
MAX_SECONDS = 1e9
SUFFIXES = (".tsv", ".csv", ".txt", ".jsonl")

ALIASES = {
    alias: column
    for column, aliases in {
        "filename": "file, file_path, path, fname, audio, audio_file, audio_filename, audio_path, wav, "
        "wav_file, sound_file, recording, clip, clip_name, video, segment_id",
        "onset": "start, start_time, begin, begin_time, from, onset_time, event_onset, t_start",
        "offset": "end, end_time, stop, stop_time, to, offset_time, event_offset, t_end",
        "event_label": "label, event, class, event_class, class_name, event_type, sound, category, "
        "annotation",
        "duration": "length, seconds, dur, audio_duration, file_duration",
    }.items()
    for alias in aliases.split(", ")
}
_EVENT_COLUMNS = Columns(("onset", "offset", "event_label"), ("filename", "confidence"), ALIASES)
_DURATION_COLUMNS = Columns(("filename", "duration"), (), ALIASES)
_TRACK = ("onset", "offset", "event_label")
NO_EVENT = BLANKS | {"no event", "no events", "no_event", "nothing", "background", "silence"}
_TWO_TIMES = re.compile(
    r"[\s,;|]\d[\d.:]{0,20}[\s,;|]{1,80}\d[\d.:]{0,20}[\s,;|](?!.{0,200}\.[a-zA-Z]\w{1,4}$)"
)


@dataclass(frozen=True, slots=True)
class EventTable:
    """Events by file name. A file without events has an empty list."""

    events: dict[str, list[Event]]
    is_track: bool = False
    """The table names no files, so it holds one recording, which is called after the table."""


def read_events(path: Path, vocabulary: Vocabulary | None = None) -> EventTable:
    """Read a TSV or CSV table, JSON lines, an Audacity label track, or a folder of these.

    Tables that share a `vocabulary` spell each label in the same way.
    """
    if vocabulary is None:
        vocabulary = Vocabulary()
    if not path.is_dir():
        text = read_text(path)
        return _collect(_event_rows(path, text), path.stem, vocabulary)
    events: dict[str, list[Event]] = {}
    for track, table in tables_below(path, SUFFIXES):
        found = _collect(_event_rows(table, read_text(table)), track, vocabulary).events or {track: []}
        if repeated := found.keys() & events.keys():
            raise table_error(table, None, f"another table in the folder also lists {quoted(min(repeated))}")
        events |= found
    if not events:
        raise table_error(path, None, f"no tables in this folder ({', '.join(SUFFIXES)})")
    return EventTable(events)


def read_durations(path: Path) -> dict[str, Seconds]:
    """Read a table with the columns filename and duration."""
    text = read_text(path)
    durations: dict[str, Seconds] = {}
    for row in Table(path, text, _layout(path, text, _DURATION_COLUMNS, [("filename", "duration")])):
        name, duration = _filename(row), _time(row, "duration")
        if duration is None:
            raise row.error(f"{quoted(name)} has no duration")
        if durations.setdefault(name, duration) != duration:
            raise row.error(f"{quoted(name)} is listed earlier with another duration, {durations[name]:g} s")
    return durations


def _collect(rows: Iterable[Row], track: str, vocabulary: Vocabulary) -> EventTable:
    events: dict[str, list[Event]] = {}
    named: bool | None = None
    for row in rows:
        if named is None:
            named = row.has("filename")
        if not named and row.has("filename"):
            raise row.error("this event has a file name, but the earlier ones have none")
        found = events.setdefault(_filename(row) if named else track, [])
        if event := _event(row, vocabulary):
            found.append(event)
    return EventTable(events, is_track=named is False)


def _event(row: Row, vocabulary: Vocabulary) -> Event | None:
    onset, offset, label = _time(row, "onset"), _time(row, "offset"), row.text("event_label")
    if onset is None and offset is None:
        if label.casefold() not in NO_EVENT:
            raise row.error(
                f"{quoted(label)} has no onset or offset; for a file without events, omit the label"
            )
        if _TWO_TIMES.search(row.text("filename")) and row.width == 1:
            raise row.error("this row does not use the header's separator")
        return None
    if onset is None or offset is None:
        raise row.error(f"the event has no {'onset' if onset is None else 'offset'}")
    if not label:
        raise row.error("the event has no label")
    if offset < onset:
        raise row.error(f"offset {quoted(row.text('offset'))} is before onset {quoted(row.text('onset'))}")
    label = vocabulary.label(label)
    if len(vocabulary) > MAX_CLASSES:
        raise row.error(f"more than {MAX_CLASSES} different labels: is this the right column?")
    confidence = row.number("confidence")
    return Event(label, onset, offset, 1.0 if confidence is None else confidence)


def _filename(row: Row) -> str:
    if name := row.text("filename"):
        return name.replace("\xa0", " ")  # Pasting from a web page leaves these.
    raise row.error("no file name: every row needs one")


def _time(row: Row, column: str) -> Seconds | None:
    time = row.seconds(column)
    if time is not None and not 0 <= time <= MAX_SECONDS:
        fault = "is negative" if time < 0 else "is too large"
        raise row.error(
            f"{column} {quoted(row.text(column))} {fault}: count seconds from the recording's start"
        )
    return time


def _event_rows(path: Path, text: str) -> Iterable[Row]:
    if not text or text.isspace():  # What JSON lines and label tracks look like when nothing was found.
        return ()
    if re.match(r'[\s\[]*\{\s*["}]', text):
        return _json_rows(path, text)
    layout = _layout(path, text, _EVENT_COLUMNS, [("filename", *_TRACK, "confidence"), _TRACK])
    if layout.header != _TRACK or layout.header_line:
        return Table(path, text, layout)
    # Audacity quotes nothing, unlike a spreadsheet, and puts frequency ranges on lines after a backslash.
    rows = Table(path, text, layout, quotes=layout.separator != "\t" or text.startswith('"'))
    return (row for row in rows if row.text("onset") != "\\")


def _layout(path: Path, text: str, columns: Columns, orders: Iterable[tuple[str, ...]]) -> Layout:
    """By the header or, in a table that has none, by the first of `orders` that fits the first row."""
    first = next((line for line in lines(text) if line.strip() and not line.startswith("#")), "")
    ways = splits(first[:MAX_HEADER_CHARACTERS])
    fitting = [
        Layout(separator, {column: place for place, column in enumerate(order)}, order)
        for separator, cells in ways
        for order in orders
        if _fits(cells, order)
    ]
    try:
        return find_header(path, text, columns)
    except TableError:
        named = (columns.locate(cells) for _, cells in ways if columns.are_mentioned(first))
        if not fitting or any(places.keys() >= set(columns.required) for places in named):
            raise
        return fitting[0]


def _fits(cells: list[str], order: tuple[str, ...]) -> bool:
    needed = [column for column in order if column != "confidence"]
    if not len(needed) <= len(cells) <= len(order):
        return False
    times = [
        cell for cell, column in zip(cells, order, strict=False) if column in ("onset", "offset", "duration")
    ]
    return all(map(looks_numeric, times)) or (order[0] == "filename" and not any(cells[1:]))


def _json_rows(path: Path, text: str) -> Iterator[Row]:
    # Numbers stay text, so that a JSON value passes the same checks as a table's cell.
    decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode
    table: Table | None = None
    for number, line in enumerate(lines(text), 1):
        if line.isspace():
            continue
        try:
            record = decode(line.lstrip("\ufeff"))
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise table_error(path, number, "not a whole JSON object: write one event on each line")
        if table is None or table.layout.header != list(record):
            table = Table(path, "", _EVENT_COLUMNS.layout(path, number, list(record), "\t"))
        yield Row(table, number, ["" if value is None else guard(str(value)) for value in record.values()])
