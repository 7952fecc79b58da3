import sqlite3
import time
from contextlib import closing, contextmanager

import numpy as np
import pytest

from roadear.errors import RoadearError
from roadear.monitoring.alarms import journal, outbox
from roadear.monitoring.alarms.desk import Desk
from roadear.monitoring.records import CameraStatus, Detection, Health
from roadear.monitoring.settings import Camera, WatchSettings
from roadear.monitoring.store import Filter, Store

from programs import wait_for

LABELS = {"north": ("gunshot", "scream"), "south": ("gunshot", "scream")}


@contextmanager
def running(folder, destinations=("hook",), on_alarm=lambda message: None, **settings):
    cameras = [Camera(name=name, source="-") for name in LABELS]
    with closing(Store(folder)) as store:
        site = WatchSettings(cameras=cameras, **{"incident_gap_s": 0} | settings)
        with closing(Desk(site, LABELS, store, destinations, on_alarm)) as desk:
            desk.resume()
            yield desk, store


def hear(desk, id, label="gunshot", camera="north", ends=True):
    detection = Detection(id, camera, label, time.time(), time.time() + 0.5, 0.9)
    desk.started(detection)
    if ends:
        desk.ended(detection)
    return detection


def take(desk, count, destination="hook"):
    """The next messages of a destination, which are then delivered."""
    taken = []
    while len(taken) < count:
        for message in wait_for(lambda: desk.journal.outbox.pending(destination, 1))[: count - len(taken)]:
            desk.journal.outbox.delivered(destination, message)
            taken.append(message)
    return taken


def ids(messages):
    return [message.id for message in messages]


def both(*names):
    return [f"{name}_{end}" for name in names for end in ("started", "ended")]


def outbox_rows(store):
    with store.database.reading() as db:
        return db.execute("SELECT count(*) FROM outbox").fetchone()[0]


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(journal, "PATIENCE_S", 60)
    monkeypatch.setattr(journal, "RETRY_S", 0.05)


def test_an_alarm_is_stored_before_it_is_announced(tmp_path):
    seen = []

    def on_alarm(message):
        seen.append((store.event(message.data["alarm_id"]).label, outbox_rows(store)))

    with running(tmp_path, on_alarm=on_alarm) as (desk, store):
        hear(desk, "a", ends=False)
        assert wait_for(lambda: seen) == [("gunshot", 1)]


def test_each_destination_gets_its_messages_in_order_across_restarts(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(outbox, "IN_MEMORY", 3)
    names = [f"e{number}" for number in range(30)]
    with running(tmp_path, ["hook", "slow", "away"]) as (desk, _):
        for name in names:
            hear(desk, name)
        desk.finish()
        sent = take(desk, 60)
        assert ids(sent) == both(*names)
        assert take(desk, 25, "slow") == sent[:25]
    with running(tmp_path, ["hook", "slow", "new"]) as (desk, _):
        assert [desk.journal.outbox.backlog(name) for name in ("hook", "slow", "new")] == [0, 35, 0]
        assert "60 messages wait for away" in caplog.text
        hear(desk, "last")
        assert ids(take(desk, 37, "slow")) == ids(sent[25:]) + both("last")
        assert ids(take(desk, 2, "new")) == ids(take(desk, 2)) == both("last")
    with running(tmp_path, ["away"]) as (desk, _):
        assert take(desk, 59, "away") == sent[:59]
    monkeypatch.setattr(outbox, "KEEP_UNCLAIMED_DAYS", 0)
    with running(tmp_path) as (_, store):
        assert outbox_rows(store) == 0


def test_messages_for_a_destination_that_left_are_kept_by_their_own_age(tmp_path):
    with running(tmp_path, ["away"]) as (desk, store):
        hear(desk, "a")
        desk.finish()
        with store.database.writing() as db:  # As when the run had begun a month ago.
            db.execute("UPDATE outbox SET number = number - 30 * 86400000000")
    with running(tmp_path) as (_, store):
        assert outbox_rows(store) == 2


def test_a_store_that_does_not_answer_holds_no_alarm_back(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "PATIENCE_S", 0.2)
    with running(tmp_path) as (desk, store):
        with closing(sqlite3.connect(store.database.path, timeout=60)) as other:
            other.execute("BEGIN IMMEDIATE")
            hear(desk, "a")
            hear(desk, "b")
            assert ids(take(desk, 4)) == both("a", "b")
            assert any("not being stored" in fault for fault in desk.faults())
        wait_for(lambda: not desk.journal.fault and store.event("b") and not outbox_rows(store))
        assert desk.journal.outbox.pending("hook", 0) == []


def test_the_next_run_closes_what_was_left_open(tmp_path):
    with running(tmp_path, incident_gap_s=5) as (desk, _):
        hear(desk, "a")
        hear(desk, "b", "scream", ends=False)
        take(desk, 3)
    with running(tmp_path) as (desk, store):
        ended, closed = take(desk, 2)
        assert (ended.id, ended.data["interrupted"], ended.data["raises"]) == ("b_ended", True, True)
        assert [event["id"] for event in closed.data["events"]] == ["a", "b"]
        assert store.event("b").offset == store.event("b").onset
    with running(tmp_path) as (desk, _):
        desk.finish()
        assert desk.journal.outbox.backlog("hook") == 0


def test_listening_is_told_only_after_deafness_and_no_mute_hides_that(tmp_path):
    def become(desk, *healths):
        for health in healths:
            desk.health_changed(CameraStatus("north", health, time.time(), "why"))

    with running(tmp_path) as (desk, _):
        desk.mutes.add(None, None, 600)
        become(desk, Health.listening, Health.deaf)
    with running(tmp_path) as (desk, _):
        become(desk, Health.deaf, Health.listening, Health.listening)
        desk.finish()
        types = [message.type for message in take(desk, desk.journal.outbox.backlog("hook"))]
        assert types == ["camera.deaf", "camera.listening"]


def test_a_microphone_whose_pipe_ends_among_other_cameras_is_deaf(tmp_path):
    with running(tmp_path) as (desk, _):
        desk.health_changed(CameraStatus("north", Health.ended, time.time()))
        (message,) = take(desk, 1)
        assert (message.type, message.data["reason"]) == ("camera.deaf", "standard input has ended")


def test_mutes_outlast_a_restart_and_spare_test_alarms(tmp_path, caplog):
    with running(tmp_path) as (desk, _):
        mute = desk.mutes.add("North", "Gun shot", 600)
        desk.mutes.add(None, None, 1e-6)
        for wrong in (("west", None, 1), (None, "horn", 1), (None, None, 0), (None, None, float("nan"))):
            with pytest.raises(RoadearError):
                desk.mutes.add(*wrong)
    always = {"camera": "south", "label": "scream", "start": "0:00", "end": "24:00"}
    with running(tmp_path, mutes=[always]) as (desk, store):
        for id, label, camera in zip("abcd", LABELS["north"] * 2, ["north"] * 2 + ["south"] * 2, strict=True):
            hear(desk, id, label, camera)
        assert "mutes from earlier are in force: 1;" in caplog.text
        test, _ = desk.test_alarm("north")
        desk.mutes.lift(mute.id)
        hear(desk, "e")
        assert ids(take(desk, 8)) == both("b", "c", test.id, "e")
        assert {event.id for event in store.events(Filter(status="muted"), 9)} == {"a", "d"}
        assert desk.counts()["north", "gunshot", "muted"] == 1


def test_listeners_follow_an_event_and_a_review_outlasts_its_end(tmp_path):
    seen = []
    with running(tmp_path) as (desk, store):
        desk.subscribe(lambda event: 1 / 0)
        unsubscribe = desk.subscribe(seen.append)
        detection = hear(desk, "a", ends=False)
        wait_for(lambda: seen)
        store.review("a", "confirmed")
        desk.ended(detection)
        desk.finish()
        desk.clip(detection, np.zeros(100, np.float32), detection.onset)
        wait_for(lambda: len(seen) == 3)
        unsubscribe()
        hear(desk, "b")
    assert [(bool(event.offset), bool(event.clip_start), event.verdict) for event in seen] == [
        (False, False, None),
        (True, False, "confirmed"),
        (True, True, "confirmed"),
    ]
