"""A test alarm, followed to each destination. A running `watch` is asked for one through the store."""

import threading
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from roadear.errors import RoadearError
from roadear.monitoring.alarms.desk import TEST_LABEL, Desk
from roadear.monitoring.consistency import Labels, consistent
from roadear.monitoring.delivery import Delivery, destination_names
from roadear.monitoring.settings import WatchSettings
from roadear.monitoring.store import Store, StoreError
from roadear.monitoring.store.database import Database
from roadear.monitoring.store.notes import Topic, read_notes, write_note

ANSWER_S = 15.0
"""Beyond the time that the destinations get, for a running `watch` to notice a request and to answer."""
_POLL_S = 0.05

Outcome = dict[str, str]
"""For each destination, why the alarm did not arrive, or nothing if it did."""


def announced_labels(settings: WatchSettings, labels: Labels) -> Labels:
    """Every label that an alarm of each camera can start with."""
    return {
        camera.name: (*(camera.classes or labels[camera.name]), TEST_LABEL) for camera in settings.cameras
    }


def drill(desk: Desk, delivery: Delivery, camera: str | None, timeout_s: float) -> Outcome:
    _, number = desk.test_alarm(camera)
    names, deadline = [status.name for status in delivery.statuses()], time.monotonic() + timeout_s

    def outcome() -> Outcome:
        # A message that a destination refuses also leaves the outbox, and then there is a fault.
        late = {name: "no answer yet" for name in names if not desk.journal.outbox.has_arrived(name, number)}
        return {status.name: status.fault or late.get(status.name, "") for status in delivery.statuses()}

    while any((found := outcome()).values()) and time.monotonic() < deadline:
        time.sleep(_POLL_S)
    return found


def drill_alone(settings: WatchSettings, camera: str | None, timeout_s: float) -> Outcome:
    """With no camera opened. The caller holds the data folder's lock."""
    settings, labels = consistent(settings)
    with ExitStack() as undo:
        store = undo.enter_context(closing(Store(settings.data_dir)))
        desk = Desk(settings, labels, store, destination_names(settings), on_alarm=lambda message: None)
        undo.callback(desk.close)
        delivery = Delivery(settings, desk.journal.outbox, announced_labels(settings, labels), list)
        delivery.start()
        undo.callback(delivery.stop, 0)
        return drill(desk, delivery, camera, timeout_s)


def request_drill(data_dir: Path, camera: str | None, timeout_s: float) -> Outcome:
    id, until = uuid4().hex, time.time() + timeout_s + ANSWER_S
    with closing(Store(data_dir)) as store:
        with store.database.writing() as db:
            write_note(db, Topic.drill, id, {"camera": camera, "timeout_s": timeout_s, "until": until})
        try:
            while time.time() < until:
                with store.database.reading() as db:
                    answer = read_notes(db, Topic.drill_result).get(id)
                if answer and "error" in answer:
                    raise RoadearError(answer["error"])
                if answer:
                    return dict(answer["outcome"])
                time.sleep(_POLL_S)
        finally:
            with store.database.writing() as db:
                write_note(db, Topic.drill, id, None)
                write_note(db, Topic.drill_result, id, None)
    raise RoadearError(f"{data_dir}: the watch that runs here does not answer; see its log")


def answer_requests(database: Database, desk: Desk, delivery: Delivery) -> None:
    """Start a drill for each request whose sender still waits."""

    def answer(id: str, request: dict[str, Any]) -> None:
        result: dict[str, Any]
        try:
            result = {"outcome": drill(desk, delivery, request["camera"], request["timeout_s"])}
        except RoadearError as error:
            result = {"error": str(error)}
        with suppress(StoreError), database.writing() as db:
            write_note(db, Topic.drill_result, id, result)

    with database.reading() as db:
        requests = read_notes(db, Topic.drill)
    for id, request in requests.items():
        with database.writing() as db:
            write_note(db, Topic.drill, id, None)
        if time.time() < request["until"]:
            threading.Thread(target=answer, args=(id, request), name="drill", daemon=True).start()
