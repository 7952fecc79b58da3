import random
import sqlite3
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadear.audio import Recording
from roadear.errors import RoadearError
from roadear.monitoring.alarms.mutes import Mutes
from roadear.monitoring.alarms.outbox import StoredOutbox
from roadear.monitoring.alarms.recovery import unfinished
from roadear.monitoring.records import Mute
from roadear.monitoring.store import Filter, Review, Store, StoredEvent
from roadear.monitoring.store.notes import Topic, read_notes

DAY_S = 86_400
CHOICES = {
    "camera": ["a", "b", "'; DROP TABLE events; --"],
    "label": ["gunshot", "scream"],
    "status": ["alarm", "muted"],
    "incident": ["i", "j"],
}


def event(id, onset=1.0):
    return StoredEvent(id, "a", "gunshot", onset, onset + 1, 0.9, "i")


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "data")) as store:
        yield store


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    draw = random.Random(0)
    events = [
        replace(
            event(str(number), float(draw.randrange(20))),
            confidence=draw.choice([0.5, 0.7, 0.9]),
            **{name: draw.choice(values) for name, values in CHOICES.items()},
        )
        for number in range(200)
    ]
    with closing(Store(tmp_path_factory.mktemp("filled"))) as store:
        store.add(events)
        events[:10] = [store.review(each.id, "rejected") for each in events[:10]]
        events[10:20] = [store.review(each.id, "relabelled", "scream") for each in events[10:20]]
        yield store, events


@given(
    filter=st.builds(
        Filter,
        verdict=st.sampled_from([None, None, "unreviewed", "rejected", "confirmed"]),
        since=st.none() | st.integers(0, 10),
        until=st.none() | st.integers(10, 20),
        min_confidence=st.sampled_from([None, 0.7, 1.0]),
        **{name: st.none() | st.sampled_from(values) for name, values in CHOICES.items()},
    ),
    size=st.integers(1, 30),
)
def test_pages_hold_each_match_once_newest_first(filled, filter, size):
    store, events = filled
    expected = [
        each
        for each in reversed(events)
        if all(
            getattr(filter, name) in (None, getattr(each, name)) for name in ("camera", "status", "incident")
        )
        and filter.label in (None, each.label, each.reviewed_label)
        and filter.verdict in (None, each.verdict or "unreviewed")
        and (filter.since or 0) <= each.onset < (filter.until or 99)
        and each.confidence >= (filter.min_confidence or 0)
    ]
    found = []
    while page := store.events(filter, size, found[-1].cursor if found else None):
        found += page
    assert found == sorted(expected, key=lambda each: -each.onset)


def test_every_review_is_kept_and_the_last_one_stands(store):
    store.add([event("x")])
    store.review("x", "relabelled", "car_crash")
    assert store.labels() == {"a": ["gunshot", "car_crash"]}
    store.review("x", "confirmed")
    assert [(review.verdict, review.label) for review in store.reviews("x")] == [
        ("relabelled", "car_crash"),
        ("confirmed", None),
    ]
    assert store.event("x") == replace(event("x"), verdict="confirmed")
    for arguments in (("y", "confirmed"), ("x", "maybe"), ("x", "relabelled"), ("x", "rejected", "scream")):
        with pytest.raises(RoadearError):
            store.review(*arguments)
    with pytest.raises(RoadearError, match="cursor"):
        store.events(Filter(), 5, "y")


def test_clips_are_private_and_read_back(store, tmp_path):
    samples = np.linspace(-1, 1, 4000, dtype=np.float32)
    store.add([event("x"), event("y")])
    store.clips.add("x", samples, 0.5)
    with Recording(store.clip_path("x")) as recording:
        assert np.concatenate(list(recording.blocks())) == pytest.approx(samples, abs=1e-4)
    assert (store.event("x").clip_start, store.clip_path("y"), store.clip_path("../x")) == (0.5, None, None)
    assert {path.stat().st_mode & 0o777 for path in tmp_path.rglob("*")} == {0o700, 0o600}


def test_clips_expire_by_age_and_by_budget_unless_reviewed(store, tmp_path):
    ages = {"kept": 50, "old": 40, "third": 3, "second": 2, "first": 1}
    store.add(map(event, ages))
    for id, days in ages.items():
        store.clips.add(id, np.zeros(500, np.float32), time.time() - days * DAY_S)
    store.review("kept", "rejected")

    def left():
        on_disk = {path.stem for path in tmp_path.rglob("*.wav")}
        assert on_disk == {each.id for each in store.events(Filter(), 9) if each.clip_start}
        return on_disk

    store.clips.expire(30 * DAY_S, 1e9)
    assert left() == set(ages) - {"old"}
    store.clips.expire(30 * DAY_S, 2500)
    assert left() == {"kept", "second", "first"}
    assert len(store.events(Filter(), 9)) == 5


def test_what_a_kill_leaves_among_the_clips_is_swept(store):
    store.add([event("x"), event("unlisted")])
    store.clips.add("x", np.zeros(500, np.float32), 0)
    folder = store.clip_path("x").parent
    for name in (".0a1b.partial.wav", "unlisted.wav", "of-a-lost-store.wav"):
        (folder / name).touch()
    store.clips.sweep()
    assert {path.stem for path in folder.iterdir()} == {"x", "of-a-lost-store"}


def test_a_store_of_version_1_is_read(tmp_path):
    with closing(sqlite3.connect(tmp_path / "events.sqlite")) as db:
        db.executescript(Path(__file__).with_name("store-version-1.sql").read_text())
    skid = StoredEvent("skid", "north", "tire_skid", 1.8e9, 1.8e9 + 1, 0.75, "i", "alarm", "Mill Lane", "")
    crash = replace(skid, id="crash", label="car_crash", onset=1.8e9 + 2, offset=None)
    skid = replace(skid, clip_start=1.8e9 - 5, verdict="relabelled", reviewed_label="scream")
    with closing(Store(tmp_path)) as store:
        assert store.events(Filter(), 9) == [crash, skid]
        assert store.events(Filter(label="scream"), 9) == [skid]
        assert store.reviews("skid") == [Review("relabelled", "scream", 1.8e9 + 3)]
        assert store.clips.path("skid", skid.clip_start) == tmp_path / "clips/2027-01-15/skid.wav"
        assert store.labels()["south"] == ["gunshot"]
        mutes = Mutes(store.database, (), {})
        mutes.refresh()
        assert mutes.active() == [Mute("m", "south", None, 9e9)]
        (waiting,) = StoredOutbox(store.database, ["mqtt"], print).pending("mqtt", 0)
        assert waiting.body()["id"] == f"{waiting.body()['alarm_id']}_started" == "crash_started"
        with store.database.reading() as db:
            assert [entry.messages[0].id for entry in unfinished(db)] == ["crash_ended", "i_closed"]
            assert list(read_notes(db, Topic.deaf)) == ["south"]
        assert store.review("crash", "confirmed") == store.event("crash")


def test_a_newer_store_and_a_file_that_is_none_are_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "events.sqlite")) as db:
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(RoadearError, match="version 2"):
        Store(tmp_path)
    (tmp_path / "events.sqlite").write_text("not a store" * 100)
    with pytest.raises(RoadearError, match="not a database"):
        Store(tmp_path)
