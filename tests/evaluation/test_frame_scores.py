import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadear.evaluation.frame_scores import FrameScores, median_filtered, to_events
from roadear.events import Event


def scores_of(*columns):
    return FrameScores("ab"[: len(columns)], np.array(columns).T, 0.5, len(columns[0]) / 2 - 0.1)


def test_classes_are_decoded_apart_and_end_with_the_recording():
    scores = scores_of([0.75, 1, 0.5, 0.75], [0, 0.625, 0.75, 0])
    assert to_events(scores) == [Event("a", 0, 1, 1), Event("b", 0.5, 1.5, 0.75), Event("a", 1.5, 1.9, 0.75)]
    assert to_events(scores, 1) == []


@given(st.lists(st.integers(0, 9), min_size=1, max_size=20), st.integers(1, 12))
def test_median_filter_is_scipys(values, length):
    ndimage = pytest.importorskip("scipy.ndimage")
    length = min(length, 2 * len(values))
    expected = ndimage.median_filter(values, length)
    assert median_filtered(scores_of(values), length).values[:, 0].tolist() == expected.tolist()


def test_a_median_length_for_each_class():
    blip = [0, 0, 1, 0, 0]
    assert median_filtered(scores_of(blip, blip), {"b": 1, "a": 3}).values.T.tolist() == [[0] * 5, blip]
    with pytest.raises(ValueError, match="no length for 'b'"):
        median_filtered(scores_of(blip, blip), {"a": 3})


@pytest.mark.parametrize(
    ("labels", "values", "duration_s", "fault"),
    [
        ("ab", np.zeros((2, 10)), 10, "not frames x 2 classes"),
        ("aa", np.zeros((10, 2)), 10, "same label"),
        ("a", np.full((10, 1), np.nan), 10, "NaN"),
        ("a", np.zeros((10, 1)), 9, "do not fill"),
        ("a", np.zeros((10, 1)), 20, "do not fill"),
    ],
)
def test_misuse(labels, values, duration_s, fault):
    with pytest.raises(ValueError, match=fault):
        FrameScores(labels, values, 1, duration_s)
