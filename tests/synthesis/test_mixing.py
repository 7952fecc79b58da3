import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadear.audio import SAMPLE_RATE
from roadear.events import Event
from roadear.synthesis import street
from roadear.synthesis.bank import Bank
from roadear.synthesis.corpus import read_corpus
from roadear.synthesis.effects import band_pass, filtered, starved
from roadear.synthesis.scenes import draw_scene
from roadear.synthesis.sounds import Sound, audible_span, background_gain, rms
from roadear.synthesis.trials import event_trials

SEEDS = st.integers(0, 2**32)


@pytest.fixture(scope="module")
def bank(small_corpus):
    return Bank.load(read_corpus(small_corpus))


@given(SEEDS, st.floats(-20, 20))
def test_the_ratio_is_of_whole_signals(seed, snr_db):
    random = np.random.default_rng(seed)
    event, background = random.standard_normal(500, np.float32), random.random(9000, np.float32)
    scaled = background_gain(event, background, snr_db) * background
    assert 10 * np.log10(np.sum(event**2) / np.sum(scaled**2)) == pytest.approx(snr_db, abs=1e-3)


@given(st.floats(0.7, 1.4))
def test_labels_and_pitch_follow_a_change_of_speed(speed):
    time = np.arange(2 * SAMPLE_RATE) / SAMPLE_RATE
    beep = (np.sin(2 * np.pi * 1000 * time) * ((time >= 0.5) & (time < 1.5))).astype(np.float32)
    changed = filtered(Sound(beep, (Event("beep", 0.5, 1.5),)), band_pass(20, 8000, 2), speed)
    (event,) = changed.events
    assert (event.onset, event.offset) == pytest.approx(audible_span(changed.samples), abs=0.021)
    assert np.abs(np.fft.rfft(changed.samples)).argmax() / changed.duration == pytest.approx(
        1000 * speed, 0.04
    )


@given(SEEDS)
def test_a_scene_is_finite_labelled_inside_itself_and_repeatable(bank, seed):
    scene, again = (draw_scene(bank, np.random.default_rng(seed), 131_072) for _ in range(2))
    assert (scene.samples.shape, scene.samples.dtype) == ((131_072,), np.float32)
    assert np.isfinite(scene.samples).all()
    assert all(0 <= event.onset < event.offset <= scene.duration for event in scene.events)
    assert np.array_equal(scene.samples, again.samples)
    assert scene.events == again.events


def test_scenes_show_every_class_and_skids_that_run_into_crashes(bank):
    random = np.random.default_rng(0)
    scenes = [draw_scene(bank, random, 131_072).events for _ in range(100)]
    assert {event.label for events in scenes for event in events} == set(bank.events)
    assert () in scenes
    assert any(
        (a.label, b.label) == ("tire_skid", "car_crash") and abs(a.offset - b.onset) < 0.01
        for events in scenes
        for a in events
        for b in events
    )


def test_a_trials_label_lies_where_its_sound_is(bank):
    for trial in list(event_trials(bank, np.random.default_rng(0)))[::2]:
        (event,) = trial.events
        assert event.onset <= np.abs(trial.samples).argmax() / SAMPLE_RATE <= event.offset


@pytest.mark.parametrize("seed", range(4))
def test_low_rate_aac_keeps_a_sounds_time_and_level(seed):
    random = np.random.default_rng(seed)
    samples = street.traffic(random, 3).plus(street.gunshot(random).scaled(20), 16_000).samples
    coded = starved(random, samples)
    assert coded.shape == samples.shape
    assert np.fft.irfft(np.fft.rfft(coded) * np.fft.rfft(samples).conj()).argmax() == 0
    assert rms(coded) == pytest.approx(rms(samples), rel=0.3)
    assert rms(coded - samples) > 0.01 * rms(samples)
