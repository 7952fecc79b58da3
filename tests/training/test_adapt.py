import numpy as np
import pytest

import roadear
from roadear.detection.model import SHIPPED_MODEL, Model
from roadear.errors import RoadearError
from roadear.monitoring.store import Store, StoredEvent
from roadear.synthesis import street as sounds
from roadear.synthesis.sounds import Sound
from roadear.training.adaptation.judging import Comparison, Outcome, objection
from roadear.training.adaptation.material import gather
from roadear.training.adaptation.reviews import reviewed_incidents
from roadear.training.export import load_student

import corpora
from checks import assert_same_events, events_in, roadear_cli


def whistle(random):
    time = np.arange(12_000) / 16_000
    return Sound(np.sin(2 * np.pi * random.uniform(2800, 3200) * time).astype(np.float32))


def test_a_model_is_judged_and_the_base_handed_back_when_it_is_no_better(tmp_path):
    corpora.save(tmp_path / "quiet.wav", sounds.traffic(np.random.default_rng(0), 70).samples)
    result = roadear_cli("adapt", "quiet.wav", "--steps", 2, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert "not better" in result.stderr
    assert [line.split()[0] for line in result.stdout.splitlines()[2:]] == [
        "high",
        "normal",
        "low",
        "lenient",
    ]
    assert (tmp_path / "site.onnx").read_bytes() == SHIPPED_MODEL.read_bytes()


def test_adds_a_class_and_keeps_the_old_ones(tmp_path, street):
    random = np.random.default_rng(0)
    corpora.save(tmp_path / "site.wav", sounds.traffic(random, 90).samples)
    for number in range(5):
        corpora.save(tmp_path / f"clips/whistle/{number}.wav", whistle(random).samples)
    result = roadear_cli("adapt", "site.wav", "--events", "clips", "--steps", 120, cwd=tmp_path)
    assert "is better" in result.stderr, result.stdout + result.stderr
    detector = roadear.Detector(tmp_path / "site.onnx", "high")
    assert detector.labels == (*Model().description.labels, "whistle")
    assert_same_events(events_in(detector, street.samples), street.events)
    blown = sounds.traffic(random, 10).plus(whistle(random).scaled(5), 80_000)
    assert [event.label for event in events_in(detector, blown.samples)] == ["whistle"]
    assert load_student(tmp_path / "site.onnx")[1].classes[..., -1].any()


def outcome(false_alarms, caught=0.8, distractors=0.02, new=None):
    return Outcome(false_alarms, caught, distractors, new)


@pytest.mark.parametrize(
    ("after", "by_threshold", "cause"),
    [
        (outcome(2), 10, None),
        (outcome(2, caught=0.7), 10, "catches fewer"),
        (outcome(2, distractors=0.2), 10, "more distractors"),
        (outcome(11, caught=0.9), 30, "more false alarms"),
        (outcome(6, caught=0.78), 5, "no better than moving the threshold"),
        (outcome(6), 30, "could be chance"),
        (outcome(10, caught=0.9), 10, None),
        (outcome(10, new=0.9), 10, None),
        (outcome(2, new=0.1), 10, "seldom catches the new class"),
    ],
)
def test_only_a_better_model_is_called_better(after, by_threshold, cause):
    found = objection({"normal": Comparison(outcome(10), after, by_threshold)})
    assert found is None if cause is None else cause in found


def test_held_out_audio_is_never_learned_from(tmp_path):
    samples = np.random.default_rng(0).normal(size=16_000 * 80).astype(np.float32)
    corpora.save(tmp_path / "site.wav", samples)
    learned, held = gather([tmp_path], [], None, [])
    assert [sum(sound.duration for sound in part.ordinary) for part in (learned, held)] == [60, 20]
    assert not any(np.array_equal(a.samples, b.samples) for a in learned.ordinary for b in held.ordinary)
    corpora.save(tmp_path / "site.wav", samples[:160_000])
    with pytest.raises(RoadearError, match="10 s of sound"):
        gather([tmp_path], [], None, [])


def test_reviews_become_sounds_that_leave_out_real_neighbours(tmp_path, street):
    store = Store(tmp_path)
    heard = {"a": ("tire_skid", 8, 9.5), "b": ("car_crash", 9.5, 11), "c": ("glass_break", 20, 21)}
    for id, (label, onset, offset) in heard.items():
        store.add([StoredEvent(id, "north", label, 1e9 + onset, 1e9 + offset, 0.9, "ab" if id < "c" else id)])
        store.clips.add(id, street.samples, 1e9)
    store.review("a", "relabelled", "scream")
    store.review("b", "rejected")
    (incident,) = reviewed_incidents(store, ["north"])
    rejected, relabelled = sorted(incident, key=lambda sound: len(sound.events))
    assert (rejected.duration, rejected.events) == (2, ())
    assert (relabelled.duration, relabelled.events) == (6, (roadear.Event("scream", 4, 5.5),))
    with pytest.raises(RoadearError, match="no camera south"):
        list(reviewed_incidents(store, ["south"]))
