import tracemalloc
from itertools import cycle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import roadear
from roadear.audio import SAMPLE_RATE
from roadear.detection.model import Model
from roadear.detection.scoring import open_scorer

from checks import assert_same_events, events_in


def blocks(samples, sizes):
    at = 0
    for size in cycle(sizes):
        if at >= len(samples):
            return
        yield samples[at : at + size]
        at += size


def scores_of(model, parts):
    scorer = open_scorer(model)
    return np.concatenate([*map(scorer.push, parts), scorer.finish()])


def test_finds_each_incident_and_neither_the_horn_nor_the_air_brake(detector, street):
    assert_same_events(events_in(detector, street.samples), street.events)


@settings(max_examples=20)
@given(st.lists(st.integers(0, 3000) | st.integers(0, 400_000), max_size=6), st.integers(150, 5000))
def test_block_size_never_changes_the_events(detector, street, sizes, last):
    stream = detector.stream()
    events = [event for block in blocks(street.samples, [*sizes, last]) for event in stream.push(block)]
    assert events + stream.finish() == events_in(detector, street.samples)


@pytest.mark.parametrize("size", [1, 320, 1024, 5000])
def test_block_size_does_not_change_one_bit_of_the_scores(street, size):
    model, samples = Model(), street.samples[7 * SAMPLE_RATE : 11 * SAMPLE_RATE]
    assert np.array_equal(scores_of(model, blocks(samples, [size])), scores_of(model, [samples]))


def test_scores_wait_for_at_most_400_ms_of_later_audio(street):
    model = Model()
    step = model.description.step_samples
    rows = open_scorer(model).push(street.samples[: 100 * step + int(0.4 * SAMPLE_RATE)])
    assert len(rows) >= 100


def test_an_event_is_announced_once_before_it_ends(detector, street):
    heard, alarms, events = 0, [], []
    stream = detector.stream(on_alarm=lambda event: alarms.append((event, heard / SAMPLE_RATE)))
    for block in blocks(street.samples, [320]):
        heard += len(block)
        events += stream.push(block)
    assert [(alarm.label, alarm.onset) for alarm, _ in alarms] == [(e.label, e.onset) for e in events]
    assert all(at - alarm.onset < 0.9 for alarm, at in alarms)
    assert alarms[0][1] < street.events[0].offset


@pytest.mark.parametrize("gain", [1e-3, 32767])
def test_the_level_does_not_matter(detector, street, gain):
    found = events_in(detector, street.samples * gain)
    assert_same_events(found, events_in(detector, street.samples), onset_s=0, offset_s=0)


def test_takes_integers_and_a_microphones_single_column(detector, street):
    column = (street.samples * 32767).astype(np.int16)[:, None]
    assert_same_events(events_in(detector, column), street.events)


def test_a_long_stream_neither_drifts_nor_grows(detector, street):
    scene = street.samples[: len(street.samples) // 1024 * 1024]
    stream = detector.stream()
    stream.push(scene)
    second = stream.push(scene)
    tracemalloc.start()
    for _ in range(60):
        last = stream.push(scene)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert_same_events(last, second, 60 * len(scene) / SAMPLE_RATE, onset_s=1e-6, offset_s=1e-6)
    assert len(last) == len(street.events)
    assert held < 2_000_000


def test_streams_of_one_detector_are_independent(detector, street):
    first, second, events = detector.stream(), detector.stream(), []
    for block in blocks(street.samples, [16000]):
        events += first.push(block)
        second.push(block[::-1])
    assert events + first.finish() == events_in(detector, street.samples)


@pytest.mark.parametrize(
    ("samples", "cause"),
    [([0.0, np.nan], "NaN"), ([np.inf], "infinite"), (np.zeros((100, 2)), "mono"), (b"\0\0", "frombuffer")],
)
def test_refuses_bad_samples_and_carries_on(detector, street, samples, cause):
    stream = detector.stream()
    with pytest.raises(roadear.AudioError, match=cause):
        stream.push(samples)
    assert stream.push(street.samples) + stream.finish() == events_in(detector, street.samples)


def test_a_finished_stream_takes_no_more(detector):
    stream = detector.stream()
    assert stream.push([]) == stream.finish() == stream.finish() == []
    with pytest.raises(roadear.AudioError, match="finished"):
        stream.push([0.0])


def test_names_the_sensitivities():
    with pytest.raises(ValueError, match="low, normal, high"):
        roadear.Detector(sensitivity="loud")
