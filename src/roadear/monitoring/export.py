"""Stored events as tables, and their clips as files that can be handed on."""

import json
import re
import shutil
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from roadear.annotations.cells import delimited_cell, encodable, printable
from roadear.files import atomic_path
from roadear.monitoring.records import iso
from roadear.monitoring.store import Filter, Store, StoredEvent

COLUMNS = (*StoredEvent("", "", "", 0, 0, 0, "").record(), "clip")
_IN_TABLE = {
    "onset": "Onset (UTC)",
    "camera": "Camera",
    "event_label": "Event",
    "confidence": "Confidence",
    "status": "Status",
    "verdict": "Review",
    "id": "Id",
}
_PAGE = 2000

Record = dict[str, Any]


def matching(store: Store, filter: Filter) -> Iterator[StoredEvent]:
    """Page by page, so that a slow reader holds neither memory nor a transaction."""
    before = None
    while page := store.events(filter, _PAGE, before):
        yield from page
        before = page[-1].cursor


def record(store: Store, event: StoredEvent, clips_to: Path | None) -> Record:
    """With the path of the event's clip, or of its copy in `clips_to`."""
    clip = None if event.clip_start is None else store.clips.path(event.id, event.clip_start).absolute()
    if clip and clips_to:
        parts = re.sub("[-:]", "", iso(event.onset)[:19]) + "Z", event.camera, event.label, event.id
        name = "_".join(re.sub(r"[^\w-]+", "-", part).encode()[:64].decode(errors="ignore") for part in parts)
        clip = _copied(clip, clips_to / f"{name}.wav")
    return event.record() | {"clip": clip and encodable(str(clip))}


def json_lines(records: Iterable[Record]) -> Iterator[str]:
    return map(json.dumps, records)


def delimited_lines(records: Iterable[Record], separator: str) -> Iterator[str]:
    yield separator.join(COLUMNS)
    for record in records:
        texts = ("" if value is None else printable(str(value)) for value in record.values())
        yield separator.join(delimited_cell(text, separator) for text in texts)


def table_lines(records: Iterable[Record]) -> Iterator[str]:
    """The first rows set the widths of the columns."""
    rows = chain([list(_IN_TABLE.values())], map(_row, records))
    first = list(islice(rows, _PAGE))
    widths = [max(map(len, column)) for column in zip(*first, strict=True)]
    for row in chain(first, rows):
        yield "  ".join(map(str.ljust, row, widths)).rstrip()


def _row(record: Record) -> list[str]:
    shown = record | {
        "confidence": f"{record['confidence']:.2f}",
        "verdict": record["reviewed_label"] or record["verdict"] or "-",
    }
    return [printable(shown[name]) for name in _IN_TABLE]


def _copied(clip: Path, copy: Path) -> Path | None:
    try:
        source = clip.open("rb")
    except FileNotFoundError:  # It has just expired.
        return None
    with source, atomic_path(copy, 0o600) as scratch, scratch.open("wb") as target:
        shutil.copyfileobj(source, target)
    return copy
