"""Events, their reviews and their clips, in one folder that only its owner can read."""

import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from roadear.annotations.cells import quoted
from roadear.errors import RoadearError
from roadear.monitoring.store import events as event_rows
from roadear.monitoring.store.clips import ClipFolder
from roadear.monitoring.store.database import Database, DiskError, StoreError
from roadear.monitoring.store.notes import Topic, read_notes
from roadear.monitoring.store.rows import UNREVIEWED, Filter, Review, Status, StoredEvent, Verdict

__all__ = ["UNREVIEWED", "Filter", "Review", "Status", "Store", "StoreError", "StoredEvent", "Verdict"]

FILE_NAME = "events.sqlite"


class Store:
    """Any thread may call it, and several processes may have it open. Faults are `StoreError`s."""

    def __init__(self, data_dir: Path) -> None:
        data_dir.mkdir(0o700, parents=True, exist_ok=True)
        self.database = Database(data_dir / FILE_NAME)
        self.clips = ClipFolder(data_dir / "clips", self.database)
        # A file that is no store is refused now. A full disk must not keep `watch` from starting.
        with suppress(DiskError), self.database.reading():
            pass

    def close(self) -> None:
        self.database.close()

    def add(self, events: Iterable[StoredEvent]) -> None:
        """Write events in one transaction, announcing nothing. Their clips go to `clips.add`."""
        with self.database.writing() as db:
            for event in events:
                event_rows.write(db, event)

    def events(self, filter: Filter, limit: int, before: str | None = None) -> list[StoredEvent]:
        """The newest first. `before` is the cursor of the last event of the page before."""
        with self.database.reading() as db:
            return event_rows.search(db, filter, limit, before)

    def labels(self) -> dict[str, list[str]]:
        """Every camera that has been watched, with the classes that it has heard or can hear."""
        with self.database.reading() as db:
            labels: dict[str, list[str]] = read_notes(db, Topic.labels)
            for camera, *heard in db.execute("SELECT DISTINCT camera, label, reviewed_label FROM kinds"):
                known = labels.setdefault(camera, [])
                known += [label for label in dict.fromkeys(heard) if label and label not in known]
        return labels

    def event(self, id: str) -> StoredEvent | None:
        with self.database.reading() as db:
            return event_rows.read(db, id)

    def reviews(self, id: str) -> list[Review]:
        """The oldest first."""
        with self.database.reading() as db:
            rows = db.execute("SELECT verdict, label, time FROM reviews WHERE id = ? ORDER BY rowid", (id,))
            return [Review(*row) for row in rows]

    def review(self, id: str, verdict: str, label: str | None = None) -> StoredEvent:
        """Keep a review, and return the event as it then stands. The latest review is its verdict."""
        if verdict not in list(Verdict):
            raise RoadearError(f"{quoted(verdict)} is no verdict; use {', '.join(Verdict)}")
        if (verdict == Verdict.relabelled) != bool(label):
            raise RoadearError("a review has a label when its verdict is relabelled, and only then")
        with self.database.writing() as db:
            event = event_rows.read(db, id)
            if event is None:
                raise RoadearError(f"no event has the id {quoted(id)}")
            event = replace(event, verdict=verdict, reviewed_label=label or None)
            event_rows.write(db, event)
            db.execute("INSERT INTO reviews VALUES (?, ?, ?, ?)", (id, verdict, label or None, time.time()))
        return event

    def clip_path(self, id: str) -> Path | None:
        """A WAV file of 16 kHz, mono, 16 bits."""
        event = self.event(id)
        if event is None or event.clip_start is None:
            return None
        path = self.clips.path(id, event.clip_start)
        return path if path.exists() else None
