"""Events as rows: written, read and searched, inside a transaction of the caller's."""

from dataclasses import asdict
from sqlite3 import Connection
from typing import Any

from roadear.errors import RoadearError
from roadear.monitoring.store.rows import UNREVIEWED, Filter, StoredEvent

_SELECT = f"""
SELECT id, camera, label, onset, offset, confidence, incident, status, location, link, start,
    nullif(verdict, '{UNREVIEWED}'), nullif(reviewed_label, '')
FROM events JOIN kinds USING (kind) LEFT JOIN clips USING (id)
"""
_OF_KIND = {
    "camera": "camera = :camera",
    "label": ":label IN (label, reviewed_label)",
    "status": "status = :status",
    "verdict": "verdict = :verdict",
    # A filter goes by the confidence as it is shown, to three places.
    "min_confidence": "top_confidence >= :min_confidence - 0.0005",
}
_OF_EVENT = {
    "since": "onset >= :since",
    "until": "onset < :until",
    "min_confidence": "confidence >= :min_confidence - 0.0005",
    "incident": "incident = :incident",
    "last_onset": "onset <= :last_onset AND (onset < :last_onset OR number < :last_number)",
}


def read(db: Connection, id: str) -> StoredEvent | None:
    row = db.execute(f"{_SELECT} WHERE id = ?", (id,)).fetchone()
    return StoredEvent(*row) if row else None


def read_open(db: Connection) -> list[StoredEvent]:
    numbers = "SELECT number FROM events INDEXED BY events_open WHERE offset IS NULL"
    return [StoredEvent(*row) for row in db.execute(f"{_SELECT} WHERE number IN ({numbers})")]


def search(db: Connection, filter: Filter, limit: int, before: str | None) -> list[StoredEvent]:
    given: dict[str, Any] = {name: value for name, value in asdict(filter).items() if value is not None}
    if before is not None:
        last = db.execute("SELECT onset, number FROM events WHERE id = ?", (before,)).fetchone()
        if last is None:
            raise RoadearError("the cursor names no stored event")
        given["last_onset"], given["last_number"] = last
        if given.get("until", last[0]) > last[0]:  # Of two upper bounds, SQLite might seek the looser.
            del given["until"]
    conditions = [condition for name, condition in _OF_EVENT.items() if name in given]
    of_kind = [condition for name, condition in _OF_KIND.items() if name in given]
    if of_kind:
        conditions.append(f"kind IN (SELECT kind FROM kinds WHERE {' AND '.join(of_kind)})")
    # SQLite leaves each kind's run as soon as it is older than the page found so far.
    index = "incident" if "incident" in given else "kind" if of_kind else "time"
    order = "ORDER BY onset DESC, number DESC"
    page = f"""SELECT number FROM events INDEXED BY events_by_{index}
        WHERE {" AND ".join(conditions) or "true"} {order} LIMIT :limit"""
    rows = db.execute(f"{_SELECT} WHERE number IN ({page}) {order}", given | {"limit": limit})
    return [StoredEvent(*row) for row in rows]


def write(db: Connection, event: StoredEvent) -> None:
    """Add the event, or replace the one with its id."""
    (kind,) = db.execute(
        """INSERT INTO kinds (camera, label, status, verdict, reviewed_label, top_confidence)
        VALUES (?, ?, ?, ?, ?, ?)
        ON CONFLICT (camera, label, status, verdict, reviewed_label)
        DO UPDATE SET top_confidence = max(top_confidence, excluded.top_confidence) RETURNING kind""",
        (
            event.camera,
            event.label,
            event.status,
            event.verdict or UNREVIEWED,
            event.reviewed_label or "",
            event.confidence,
        ),
    ).fetchone()
    db.execute(
        """INSERT INTO events (id, kind, onset, offset, confidence, incident, location, link)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?)
        ON CONFLICT (id) DO UPDATE SET kind = excluded.kind, onset = excluded.onset,
            offset = excluded.offset, confidence = excluded.confidence""",
        (
            event.id,
            kind,
            event.onset,
            event.offset,
            event.confidence,
            event.incident,
            event.location,
            event.link,
        ),
    )
