"""Small things that outlast a process or pass between processes, as JSON under a topic and a name."""

import json
from enum import StrEnum
from sqlite3 import Connection
from typing import Any


class Topic(StrEnum):
    deaf = "deaf"
    incident = "incident"
    labels = "labels"
    mute = "mute"
    drill = "drill"
    drill_result = "drill_result"


def read_notes(db: Connection, topic: Topic) -> dict[str, Any]:
    rows = db.execute("SELECT name, value FROM notes WHERE topic = ?", (topic,))
    return {name: json.loads(value) for name, value in rows}


def write_note(db: Connection, topic: Topic, name: str, value: Any) -> None:
    """A value of None removes the note."""
    if value is None:
        db.execute("DELETE FROM notes WHERE topic = ? AND name = ?", (topic, name))
    else:
        db.execute("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", (topic, name, json.dumps(value)))
