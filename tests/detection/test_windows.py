"""Window models, through one whose two scores for a step are two of the step's own samples."""

import json
import tracemalloc
from dataclasses import replace

import numpy as np
import onnx.parser
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadear.detection.description import METADATA_KEY, Description
from roadear.detection.detector import Detector
from roadear.detection.model import Model, seal
from roadear.detection.scoring import open_scorer, score_all
from roadear.detection.sensitivity import Sensitivity
from roadear.detection.thresholds import Thresholds
from roadear.errors import AudioError, ModelError

STEP, WINDOW, HOP = 1024, 160_000, 78 * 1024
ECHO = """
<ir_version: 10, opset_import: ["" : 20]>
echo (float[1, 160000] audio) => (float[1, 156, 2] scores)
<int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] end = {159744},
 int64[3] steps = {1, 156, 1024}>
{
    whole = Slice(audio, zero, end, one)
    rows = Reshape(whole, steps)
    scores = Slice(rows, zero, two, two)
}
"""
THRESHOLDS = dict.fromkeys(Sensitivity, Thresholds(0.6))
DESCRIPTION = Description(("tire_skid", "car_crash"), STEP, 0, THRESHOLDS, kind="windows")


def write_echo(path, description):
    graph = onnx.parser.parse_model(ECHO)
    onnx.helper.set_model_props(graph, {METADATA_KEY: description})
    path.write_bytes(graph.SerializeToString() + seal(graph.SerializeToString()))
    return path


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return Model(write_echo(tmp_path_factory.mktemp("windows") / "echo.onnx", DESCRIPTION.to_json()))


@pytest.fixture
def windows(model, monkeypatch):
    """The windows that the model has been given."""
    seen, run = [], model.run_window
    monkeypatch.setattr(model, "run_window", lambda samples: seen.append(samples.copy()) or run(samples))
    return seen


def noise(length):
    return np.random.default_rng(length).random(length, np.float32)


def saying(steps, *spans):
    """Audio that scores (skid, crash) from each first step to each stop."""
    audio = np.zeros((steps, STEP), np.float32)
    for first, stop, scores in spans:
        audio[first:stop, :2] = scores
    return audio.ravel()


def heard(model, audio):
    stream = Detector(model.path).stream()
    events = stream.push(audio) + stream.finish()
    return [(event.label, round(event.onset / 0.064), round(event.offset / 0.064)) for event in events]


@pytest.mark.parametrize(
    ("length", "count"),
    [
        *[(length, 1) for length in (1, 4800, WINDOW - 256, WINDOW - 1, WINDOW)],
        *[(WINDOW + more, 2) for more in (1, STEP, STEP + 1, HOP - 1, HOP)],
        (WINDOW + HOP + 1, 3),
        (600 * 16_000, 120),
    ],
)
def test_each_step_gets_its_own_row_from_the_fewest_windows(model, windows, length, count):
    audio = noise(length)

    scores = score_all(model, audio, filtered=False)

    assert scores.shape == (-(-length // STEP), 3)
    assert scores.dtype == np.float32
    np.testing.assert_array_equal(scores[: length // STEP, 0], audio[::STEP][: length // STEP])
    assert len(windows) == count


def test_no_audio_gives_no_rows(model, windows):
    assert score_all(model, np.empty(0, np.float32)).shape == (0, 3)
    assert not windows


def test_the_last_window_is_full_of_real_audio_and_a_short_one_is_mirrored(model, windows):
    audio = 1 + noise(WINDOW + 3 * STEP)
    score_all(model, audio)
    score_all(model, audio[:4800])
    np.testing.assert_array_equal(windows[1], audio[3 * STEP :])
    np.testing.assert_array_equal(windows[2][:9599], [*audio[:4800], *audio[4798::-1]])


def test_windows_that_disagree_fade_into_each_other(model, monkeypatch):
    levels = iter([0, 1, 0])
    monkeypatch.setattr(model, "run_window", lambda _: np.full((156, 2), next(levels), np.float32))
    scores = score_all(model, noise(WINDOW + 2 * HOP), filtered=False)[:, 0]
    np.testing.assert_allclose(scores, np.interp(np.arange(313) + 0.5, [78, 156, 234], [0, 1, 0]), atol=1e-6)


@given(st.integers(1, 500_000), st.lists(st.integers(0, 500_000), max_size=12))
def test_blocks_never_change_the_scores_and_the_median_is_of_seven(model, length, cuts):
    audio, scorer = noise(length) / 2, open_scorer(model)

    scores = np.concatenate([*map(scorer.push, np.split(audio, sorted(cuts))), scorer.finish()])

    assert scorer.samples_heard == length
    np.testing.assert_array_equal(scores, score_all(model, audio))
    padded = np.pad(score_all(model, audio, filtered=False)[:, 0], 3, "symmetric")
    np.testing.assert_array_equal(scores[:, 0], [sorted(padded[n : n + 7])[3] for n in range(len(scores))])


def test_memory_does_not_grow(model):
    scorer, minute = open_scorer(model), noise(960_000)
    tracemalloc.start()
    try:
        held = []
        for _ in range(100):
            scorer.push(minute)
            held.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert held[-1] - held[70] < 100_000  # Python's free lists have filled by then. Scores would be 300,000.


@pytest.mark.parametrize("gap", [0, 2])
@pytest.mark.parametrize("change", [40, 67, 78, 150, 156, 234])
def test_a_crash_is_split_from_the_skid_before_it(model, change, gap):
    audio = saying(300, (change - 20, change - gap, (0.9, 0.1)), (change, change + 15, (0.1, 0.9)))
    (skid, skid_onset, skid_offset), crash = heard(model, audio)
    assert (skid, skid_onset) == ("tire_skid", change - 20)
    assert change - gap <= skid_offset <= change
    assert crash[::2] == ("car_crash", change + 15)
    assert abs(crash[1] - change) <= gap


def test_a_gradual_change_splits_where_the_lead_passes(model):
    fade = np.linspace((0.9, 0.1), (0.1, 0.9), 10)
    audio = saying(100, (20, 40, (0.9, 0.1)), (40, 50, fade), (50, 70, (0.1, 0.9)))
    assert heard(model, audio) == [("tire_skid", 20, 45), ("car_crash", 45, 70)]


def test_wavering_between_classes_is_one_event_and_a_blip_is_none(model):
    audio = saying(100, (10, 50, (0.55, 0.45)), (25, 35, (0.45, 0.55)), (80, 83, (1, 0)))
    assert heard(model, audio) == [("tire_skid", 10, 50)]


def test_two_sure_classes_never_make_a_confidence_above_one(model):
    audio = saying(50, (10, 30, (0.8, 0.9)))
    stream = Detector(model.path).stream()
    assert [(e.label, e.confidence) for e in stream.push(audio) + stream.finish()] == [("car_crash", 1)]
    assert score_all(model, audio, filtered=False)[20, :2].tolist() == pytest.approx([0.8, 0.9])


def test_events_at_both_ends_are_found(model):
    audio = saying(200, (0, 5, (0.9, 0)), (195, 200, (0, 0.9)))
    assert heard(model, audio) == [("tire_skid", 0, 5), ("car_crash", 195, 200)]


def test_int16_is_brought_to_full_scale_and_other_integers_are_refused(model):
    audio = saying(60, (10, 20, (0.9, 0)), (40, 50, (0.1, 0))) * 32768
    assert heard(model, audio.astype(np.int16)) == [("tire_skid", 10, 20)]
    with pytest.raises(AudioError, match="int16 samples or floats"):
        heard(model, audio.astype(np.int32))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"labels": ["one"]}, "outputs do not match its labels"),
        ({"kind": "clips"}, "needs kind clips"),
        ({"kind": "stream"}, "needs features"),
        ({"step_samples": 512}, "timing"),
    ],
)
def test_a_description_that_does_not_fit_is_refused(change, message, tmp_path):
    path = write_echo(tmp_path / "echo.onnx", json.dumps(json.loads(DESCRIPTION.to_json()) | change))
    with pytest.raises(ModelError, match=message):
        Model(path)


def test_a_description_streams_unless_it_says_otherwise():
    streaming = Description(DESCRIPTION.labels, STEP, 0, THRESHOLDS)
    assert Description.from_json(streaming.to_json()) == replace(DESCRIPTION, kind="stream")
