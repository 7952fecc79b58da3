from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadear.detection.decoding import Decoder
from roadear.detection.thresholds import Thresholds
from roadear.events import Event

LABELS = ("skid", "crash")
THRESHOLDS = Thresholds(sure=0.8, edge=0.4, start=0.4, gap_steps=3, sure_steps=2)
QUIET, SKID, CRASH, FAINT = (0, 0, 0), (0.9, 0, 0), (0, 0.9, 0), (0.5, 0, 0)
SKID_STARTS, CRASH_STARTS = (0.9, 0, 0.9), (0, 0.9, 0.9)


def decoder(alarms=None):
    return Decoder(LABELS, THRESHOLDS, 1600, None if alarms is None else alarms.append)


def spans(rows, end=99.0):
    events = decoder().finish(np.array(rows, np.float32), end)
    return [(event.label, round(event.onset * 10), round(event.offset * 10)) for event in events]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([QUIET, FAINT, SKID, SKID, FAINT, QUIET], [("skid", 1, 5)]),
        ([FAINT] * 20, []),
        ([QUIET, SKID, QUIET], []),
        ([SKID] * 2 + [QUIET] * 3 + [FAINT], [("skid", 0, 6)]),
        ([SKID] * 2 + [QUIET] * 4 + [SKID] * 2, [("skid", 0, 2), ("skid", 6, 8)]),
        ([SKID] * 5 + [CRASH_STARTS] + [CRASH] * 3, [("skid", 0, 5), ("crash", 5, 9)]),
        ([SKID] * 3 + [CRASH] * 6, [("crash", 0, 9)]),
        ([SKID] * 5 + [CRASH] * 4, [("crash", 0, 9)]),
        ([SKID] * 9 + [CRASH] * 2, [("skid", 0, 11)]),
        ([SKID] * 5 + [SKID_STARTS] + [SKID] * 3, [("skid", 0, 9)]),
        ([FAINT] * 5 + [CRASH_STARTS, CRASH], [("crash", 5, 7)]),
        ([FAINT] * 5 + [SKID_STARTS, SKID], [("skid", 0, 7)]),
    ],
    ids=[
        "faint edges belong to a sure event",
        "never sure",
        "one step is not enough",
        "a short gap is bridged",
        "a long gap is not",
        "a skid runs into a crash",
        "a change of mind is one event",
        "later steps weigh more",
        "but the tail alone does not rename it",
        "a volley is one event",
        "a doubtful sound before a crash is dropped",
        "a doubtful beginning is kept",
    ],
)
def test_decodes(rows, expected):
    assert spans(rows) == expected


def test_each_class_has_its_own_threshold():
    shifted = replace(THRESHOLDS, shifts={"skid": 1.5, "crash": -1.5})
    rows = np.array([SKID] * 3 + [QUIET] * 9 + [(0, 0.5, 0)] * 3, np.float32)
    assert [event.label for event in Decoder(LABELS, shifted, 1600).finish(rows, 9)] == ["crash"]


def test_confidence_falls_where_the_class_is_in_doubt():
    def confidence(row):
        calibrated = replace(THRESHOLDS, confidence_weights=(-2, 1, 1))
        return Decoder(LABELS, calibrated, 1600).finish(np.array([row] * 3, np.float32), 9)[0].confidence

    assert confidence((0.45, 0.45, 0)) == pytest.approx(9 / (9 + np.e**2), abs=1e-4)
    assert confidence((0.85, 0.05, 0)) > 0.9


def test_an_event_ends_with_the_audio():
    assert decoder().finish(np.array([SKID] * 3, np.float32), 0.25) == [Event("skid", 0.0, 0.25, 0.9)]


def test_a_failing_callback_loses_no_event():
    failing = Decoder(LABELS, THRESHOLDS, 1600, lambda event: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        failing.push(np.array([SKID] * 3 + [QUIET] * 9, np.float32))
    assert [event.label for event in failing.push(np.zeros((0, 3), np.float32))] == ["skid"]


@given(
    st.lists(st.sampled_from([QUIET, QUIET, SKID, CRASH, FAINT, SKID_STARTS, CRASH_STARTS]), min_size=30),
    st.integers(1, 9),
)
def test_events_are_the_alarms_one_at_a_time_in_any_blocks(rows, size):
    scores = np.array(rows, np.float32)
    whole_alarms, alarms = [], []
    whole = decoder(whole_alarms).finish(scores, 1e3)
    blockwise = decoder(alarms)
    events = [e for at in range(0, len(scores), size) for e in blockwise.push(scores[at : at + size])]
    events += blockwise.finish(scores[:0], 1e3)
    assert (events, alarms) == (whole, whole_alarms)
    assert [alarm.onset for alarm in alarms] == [event.onset for event in events]
    assert all(event.confidence >= THRESHOLDS.sure and event.duration > 0 for event in events + alarms)
    assert all(first.offset <= second.onset for first, second in pairwise(events))
