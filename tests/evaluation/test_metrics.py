import math
import random
import tracemalloc
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roadear.errors import RoadearError
from roadear.evaluation import Confusion, evaluate
from roadear.evaluation.matching import maximum_matching
from roadear.events import Event

FILES = ("a", "b")
events = st.builds(
    lambda label, onset, length: Event(label, onset / 10, (onset + length) / 10),
    st.sampled_from("xyz"),
    st.integers(0, 15),
    st.integers(1, 15),
)
tables = st.fixed_dictionaries({name: st.lists(events, max_size=8) for name in FILES})


def largest_matching(pairs):
    owners = {}

    def place(one, seen):
        for other in (other for left, other in pairs if left == one and other not in seen):
            seen.add(other)
            if other not in owners or place(owners[other], seen):
                owners[other] = one
                return True
        return False

    return sum(place(one, set()) for one in {one for one, _ in pairs})


@given(tables, tables, st.sampled_from([0.064, 0.1, 1.0]))
def test_segments_equal_a_count_of_each_one(reference, estimate, segment_s):
    durations = {"a": 2.0, "b": 3.3}

    def active(found, at):
        return {
            e.label for e in found if math.floor(e.onset / segment_s) <= at < math.ceil(e.offset / segment_s)
        }

    cells = [
        (active(reference[name], at), active(estimate[name], at))
        for name in FILES
        for at in range(math.ceil(durations[name] / segment_s))
    ]
    result = evaluate(reference, estimate, durations, segment_s=segment_s).segment
    for label, scores in result.classes.items():
        counts = Counter((label in wanted, label in given) for wanted, given in cells)
        assert scores.true_positives == counts[True, True]
        assert scores.false_positives == counts[False, True]
        assert scores.false_negatives == counts[True, False]
        assert scores.accuracy == pytest.approx((counts[True, True] + counts[False, False]) / len(cells))
    errors = sum(max(len(wanted - given), len(given - wanted)) for wanted, given in cells)
    positives = sum(len(wanted) for wanted, _ in cells)
    assert result.error_rate == (pytest.approx(errors / positives) if positives else None)


@given(tables, tables, st.sampled_from([0, 0.2, 0.5]), st.sampled_from([None, 0.2, 0.5]))
def test_events_equal_a_search_of_every_pair(reference, estimate, collar_s, fraction):
    pairs = [
        ((name, i), (name, j))
        for name in FILES
        for i, wanted in enumerate(reference[name])
        for j, given in enumerate(estimate[name])
        if wanted.label == given.label
        and abs(wanted.onset - given.onset) <= collar_s
        and (
            fraction is None or abs(wanted.offset - given.offset) <= max(collar_s, fraction * wanted.duration)
        )
    ]
    result = evaluate(reference, estimate, collar_s=collar_s, offset_fraction=fraction).event
    assert result.true_positives == largest_matching(pairs)
    assert result.true_positives + result.false_negatives == sum(map(len, reference.values()))
    assert result.true_positives + result.false_positives == sum(map(len, estimate.values()))


@settings(max_examples=150)
@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), max_size=25, unique=True))
def test_matching_is_one_to_one_and_largest(pairs):
    left, right = maximum_matching(*np.array(pairs, np.intp).reshape(-1, 2).T)
    assert set(zip(left, right, strict=True)) <= set(pairs)
    assert len(set(left)) == len(set(right)) == len(left) == largest_matching(pairs)


@given(tables, tables)
def test_overlaps_equal_a_count_of_tenths(reference, estimate):
    def tenths(found, label=None):
        chosen = [event for event in found if label in (None, event.label)]
        return {at for event in chosen for at in range(round(event.onset * 10), round(event.offset * 10))}

    expected, false = Counter(), 0
    for name in FILES:
        false += sum(not tenths([event]) & tenths(reference[name]) for event in estimate[name])
        for event in reference[name]:
            cover = {None: set(), event.label: tenths(estimate[name], event.label)}
            for other in sorted(set("xyz") - {event.label}):
                cover[other] = tenths(estimate[name], other) - tenths(reference[name], other)
            expected[event.label, max(cover, key=lambda label: len(cover[label] & tenths([event])))] += 1
    result = evaluate(reference, estimate)
    assert result.false_alarms.count == false
    found = Counter()
    for label, confusion in result.confusions.items():
        found.update({(label, other): n for other, n in {**confusion.named, None: confusion.missed}.items()})
    assert found == expected


@given(tables, tables)
def test_the_order_of_events_does_not_matter(reference, estimate):
    backwards = ({name: table[name][::-1] for name in reversed(table)} for table in (reference, estimate))
    assert evaluate(*backwards) == evaluate(reference, estimate)


def test_a_worked_example():
    reference = {"a": [Event("skid", 0, 2), Event("crash", 2, 4), Event("scream", 8, 9)]}
    estimate = {"a": [Event("skid", 0.1, 2), Event("blast", 2, 4)], "quiet": [Event("skid", 5, 6)]}
    result = evaluate(reference, estimate, {"a": 10, "quiet": 1780, "unheard": 10}, segment_s=1)
    assert (result.files, result.duration_s) == (3, 1800)
    assert (result.segment.f1, result.segment.error_rate) == pytest.approx((0.4, 0.8))
    assert result.segment.accuracy == pytest.approx(1 - 6 / (1800 * 4))
    assert (result.event.f1, result.event.error_rate) == pytest.approx((1 / 3, 1))
    assert (result.event.substitutions, result.event.accuracy) == (1, None)
    assert result.event.classes["scream"].f1 == 0
    assert result.event.macro.f1 == pytest.approx((2 / 3 + 0 + 0) / 3)
    assert result.confusions["crash"] == Confusion({"blast": 1}, 0)
    assert result.confusions["scream"] == Confusion({}, 1)
    assert (result.false_alarms.count, result.false_alarms.per_hour) == (1, 2)


def test_without_durations_only_what_needs_them_is_missing():
    table = {"a": [Event("x", 1, 2), Event("x", 1.5, 3)]}
    result = evaluate(table, table)
    assert result.segment.f1 == result.event.f1 == 1
    assert result.segment.accuracy is result.false_alarms.per_hour is None


def test_a_point_label_is_caught_by_an_event_around_it():
    result = evaluate({"a": [Event("x", 1, 1)]}, {"a": [Event("x", 0.9, 1.1)]})
    assert (result.event.f1, result.false_alarms.count, result.confusions["x"].missed) == (1, 0, 0)


def test_memory_does_not_grow_with_duration():
    table = {"a": [Event("x", 0, 1e8)]}
    evaluate(table, table)
    tracemalloc.start()
    result = evaluate(table, {"a": [Event("x", 0, 5e7)]}, {"a": 1e9}, segment_s=0.001)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.segment.recall == pytest.approx(0.5)
    assert peak < 1_000_000


def test_a_long_chain_of_rival_events():
    draw = random.Random(0)
    reference = [Event("x", at / 10, at / 10 + 1) for at in range(20_000)]
    estimate = [Event("x", event.onset + draw.uniform(0, 0.19), event.offset) for event in reference]
    assert evaluate({"a": reference}, {"a": estimate}).event.f1 == 1


def test_a_heap_of_identical_events_is_refused():
    table = {"a": [Event("x", 0, 1)] * 5000}
    with pytest.raises(RoadearError, match="remove repeated events"):
        evaluate(table, table)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"segment_s": 0}, "segment_s"),
        ({"collar_s": math.nan}, "collar_s"),
        ({"durations": {"b": 1}}, "no valid length for 'a'"),
        ({"estimate": {"a": [Event("x", 2, 1)]}}, "'a' has an event from 2.0 to 1.0"),
        ({"estimate": {"a": [Event("x", math.nan, 1)]}}, "'a' has an event from nan"),
    ],
)
def test_misuse(arguments, message):
    with pytest.raises(ValueError, match=message):
        evaluate(**{"reference": {"a": []}, "estimate": {}, **arguments})
