from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadear.monitoring.alarms.incidents import LONGEST_S, Incidents
from roadear.monitoring.alarms.mutes import scheduled_until
from roadear.monitoring.records import Detection
from roadear.monitoring.settings import Camera, Schedule, WatchSettings


def play(script, gap_s=5, classes=None, muted=()):
    """A line of the script is an onset and a label, or "first>final". Events last half a second."""
    cameras = [Camera(name=name, source="-", classes=classes) for name in ("a", "b")]
    incidents = Incidents(
        WatchSettings(cameras=cameras, incident_gap_s=gap_s), lambda _, label: label in muted
    )
    entries = []
    for number, (onset, labels, *camera) in enumerate(script):
        first, final = (
            Detection(str(number), (*camera, "a")[0], labels.split(">")[index], onset, onset + 0.5, 0.9)
            for index in (0, -1)
        )
        entries += [
            *incidents.close(onset + 0.4),
            incidents.started(first),
            incidents.ended(final, onset + 1),
        ]
    entries = [entry for entry in (*entries, *incidents.close(1e9)) if entry]
    stored = {entry.event.id: entry.event for entry in entries if entry.event}
    return list(stored.values()), [message.body() for entry in entries for message in entry.messages]


def of_type(messages, type, *fields):
    return [tuple(message[field] for field in fields) for message in messages if message["type"] == type]


def test_a_volley_is_one_alarm_and_a_crash_after_a_skid_raises_it():
    stored, messages = play(
        [(0, "gunshot"), (4, "gunshot"), (8, "gunshot"), (20, "tire_skid"), (21, "car_crash")]
    )
    assert [event.status for event in stored] == ["alarm", "grouped", "grouped", "alarm", "alarm"]
    alarms = [("gunshot", False), ("tire_skid", False), ("car_crash", True)]
    assert of_type(messages, "alarm.started", "event_label", "raises") == alarms
    assert of_type(messages, "alarm.ended", "event_label", "raises") == alarms
    closed = of_type(messages, "incident.closed", "events")
    assert [[event["id"] for event in events] for (events,) in closed] == [["0", "1", "2"], ["3", "4"]]


def test_cameras_are_apart_and_endless_events_alarm_again():
    assert len(of_type(play([(0, "gunshot", "a"), (1, "gunshot", "b")])[1], "alarm.started")) == 2
    stored, _ = play([(onset, "gunshot") for onset in range(300)])
    assert [event.onset for event in stored if event.status == "alarm"] == [0, LONGEST_S, 2 * LONGEST_S]


@pytest.mark.parametrize(
    "options",
    [{}, {"muted": ["explosion"]}, {"classes": ["car_crash"]}],
    ids=["repeat", "muted", "unwatched"],
)
def test_a_crash_that_was_first_taken_for_something_quiet_is_announced(options):
    stored, messages = play([(0, "explosion"), (1, "explosion>car_crash")], **options)
    assert (stored[-1].label, stored[-1].status) == ("car_crash", "alarm")
    assert of_type(messages, "alarm.started", "alarm_id", "event_label", "offset")[-1] == (
        "1",
        "car_crash",
        None,
    )
    assert of_type(messages, "alarm.ended", "alarm_id")[-1] == ("1",)


def test_an_alarm_that_changed_its_class_covers_neither():
    script = enumerate(["explosion>car_crash", "car_crash", "explosion", "car_crash", "explosion"])
    stored, messages = play(script)
    assert [event.status for event in stored] == ["alarm"] * 3 + ["grouped"] * 2
    assert of_type(messages, "alarm.started", "event_label")[1:] == [("car_crash",), ("explosion",)]


def test_a_volley_whose_shots_all_start_as_something_else_is_no_flood():
    _, messages = play([(onset, "explosion>gunshot") for onset in range(20)])
    assert of_type(messages, "alarm.started", "event_label") == [("explosion",), ("gunshot",)]


def test_muted_events_do_not_join_two_crashes():
    fireworks = [(onset, "explosion") for onset in range(2, 60, 2)]
    _, messages = play([(0, "car_crash"), *fireworks, (60, "car_crash")], muted=["explosion"])
    assert of_type(messages, "alarm.started", "event_label", "raises") == [("car_crash", False)] * 2


def test_muted_events_are_stored_and_unwatched_ones_are_not():
    script = [(0, "scream"), (1, "scream"), (2, "gunshot")]
    stored, messages = play(script, muted=["scream"], classes=["scream"])
    assert ([event.status for event in stored], messages) == (["muted", "muted"], [])


@given(
    steps=st.lists(
        st.tuples(st.sampled_from([0.5, 3, 30]), st.sampled_from(["x", "y", "x>y", "y>z", "z>x"]))
    ),
    gap_s=st.sampled_from([0, 5]),
)
def test_every_class_of_an_incident_is_told_and_every_alarm_ends(steps, gap_s):
    script = [(sum(pause for pause, _ in steps[:number]), labels) for number, (_, labels) in enumerate(steps)]
    stored, messages = play(script, gap_s)
    alarms = [(event.id,) for event in stored if event.status == "alarm" or not gap_s]
    assert len(stored) == len(script)
    assert (
        of_type(messages, "alarm.started", "alarm_id")
        == of_type(messages, "alarm.ended", "alarm_id")
        == alarms
    )
    told = set(of_type(messages, "alarm.ended", "incident_id", "event_label"))
    assert told == {(event.incident, event.label) for event in stored}
    assert len({message["id"] for message in messages}) == len(messages)


@pytest.mark.parametrize(
    ("now", "until"),
    [
        ("2027-03-20T21:59+01:00", None),
        ("2027-03-20T22:00+01:00", "2027-03-21T06:00+01:00"),
        ("2027-03-21T05:59+01:00", "2027-03-21T06:00+01:00"),
        ("2027-03-21T06:00+01:00", None),
        ("2027-03-21T23:00+01:00", None),
        ("2027-03-20T03:00+01:00", None),
        ("2027-03-27T23:00+01:00", "2027-03-28T06:00+02:00"),
    ],
)
def test_a_saturday_night_runs_over_midnight_and_a_change_of_the_clocks(now, until):
    schedule = Schedule(days="Sat", start="10:00 pm", end="6:00", time_zone="europe/oslo")
    found = scheduled_until(schedule, datetime.fromisoformat(now).timestamp())
    assert found == (until and datetime.fromisoformat(until).timestamp())
