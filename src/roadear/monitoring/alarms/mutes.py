"""Mutes for a while, which the store keeps, and by the week, which the settings do."""

import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from uuid import uuid4

from roadear.annotations.cells import quoted
from roadear.errors import RoadearError
from roadear.monitoring.names import known_camera, known_label
from roadear.monitoring.records import Mute, Timestamp
from roadear.monitoring.settings import Schedule
from roadear.monitoring.store.database import Database
from roadear.monitoring.store.notes import Topic, read_notes, write_note
from roadear.monitoring.values import DAYS

LONGEST_DAYS = 31
MAX_MUTES = 1000


def scheduled_until(schedule: Schedule, now: Timestamp) -> Timestamp | None:
    """The end of the scheduled span that `now` lies in. A span belongs to the day on which it starts."""
    today = datetime.fromtimestamp(now, schedule.time_zone).date()
    for day in (today, today - timedelta(1)):
        last_day = day + timedelta(schedule.end <= schedule.start)
        start = datetime.combine(day, schedule.start, schedule.time_zone).timestamp()
        end = datetime.combine(last_day, schedule.end, schedule.time_zone).timestamp()
        if DAYS[day.weekday()] in schedule.days and start <= now < end:
            return end
    return None


class Mutes:
    """`active` and `covers` answer from memory. `refresh` picks up what other processes have changed."""

    def __init__(
        self, database: Database, schedules: Sequence[Schedule], labels: Mapping[str, Sequence[str]]
    ) -> None:
        self._database = database
        self._schedules = schedules
        self._labels = labels
        self._stored: list[Mute] = []
        self._reading = threading.Lock()

    def refresh(self) -> None:
        with self._reading, self._database.reading() as db:
            self._stored = [Mute(**note) for note in read_notes(db, Topic.mute).values()]

    def active(self) -> list[Mute]:
        now = time.time()
        mutes = [mute for mute in self._stored if mute.until > now]
        for number, schedule in enumerate(self._schedules, 1):
            if until := scheduled_until(schedule, now):
                mutes.append(Mute(f"schedule-{number}", schedule.camera, schedule.label, until, True))
        return sorted(mutes, key=lambda mute: mute.until)

    def covers(self, camera: str, label: str) -> bool:
        return any(mute.camera in (None, camera) and mute.label in (None, label) for mute in self.active())

    def add(self, camera: str | None, label: str | None, seconds: float) -> Mute:
        if not 0 < seconds <= LONGEST_DAYS * 86_400:
            raise RoadearError(f"a mute must last more than 0 s, and at most {LONGEST_DAYS} days")
        camera = None if camera is None else known_camera(camera, self._labels)
        label = None if label is None else known_label(label, camera, self._labels)
        now = time.time()
        mute = Mute(uuid4().hex[:8], camera, label, now + seconds)
        with self._database.writing() as db:
            notes = read_notes(db, Topic.mute)
            expired = [id for id, note in notes.items() if note["until"] <= now]
            if len(notes) - len(expired) >= MAX_MUTES:
                raise RoadearError(f"the limit of {MAX_MUTES} mutes is reached; lift some")
            for id in expired:
                write_note(db, Topic.mute, id, None)
            write_note(db, Topic.mute, mute.id, asdict(mute))
        self.refresh()
        return mute

    def lift(self, id: str) -> None:
        if id.startswith("schedule-"):
            raise RoadearError("a scheduled mute is lifted by taking it out of the settings")
        with self._database.writing() as db:
            if id not in read_notes(db, Topic.mute):
                raise RoadearError(f"no mute has the id {quoted(id)}")
            write_note(db, Topic.mute, id, None)
        self.refresh()
