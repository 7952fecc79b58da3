"""Finishing what a killed `watch` left open."""

from dataclasses import replace
from sqlite3 import Connection

from roadear.monitoring.alarms import messages
from roadear.monitoring.alarms.incidents import closing
from roadear.monitoring.alarms.journal import Entry
from roadear.monitoring.store import Filter, Status
from roadear.monitoring.store import events as event_rows
from roadear.monitoring.store.notes import Topic, read_notes


def unfinished(db: Connection) -> list[Entry]:
    """An open event ends where it began, since nothing is known of its length."""
    entries = []
    incidents = {event.incident for event in event_rows.read_open(db)} | set(read_notes(db, Topic.incident))
    for incident in sorted(incidents):
        events = event_rows.search(db, Filter(incident=incident), 10_000, None)[::-1]
        for index, event in enumerate(events):
            if event.offset is None:
                event = events[index] = replace(event, offset=event.onset)
                entries.append(Entry(event))
                if event.status == Status.alarm:
                    raises = any(earlier.status == Status.alarm for earlier in events[:index])
                    entries[-1].messages.append(messages.alarm_ended(event, raises, interrupted=True))
        entries.append(closing(incident, events))
    return entries
