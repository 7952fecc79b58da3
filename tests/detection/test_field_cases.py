"""Recordings as cameras really make them, from the file to the events."""

import numpy as np
import pytest

import roadear
from roadear.audio import to_samples
from roadear.synthesis import nuisances
from roadear.synthesis.sounds import Sound, amplitude, rms
from roadear.synthesis.street import glass, gunshot, traffic

import media
from checks import assert_same_events, events_in


@pytest.fixture(scope="module")
def clean(detector, street):
    return events_in(detector, street.samples)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("24bit.wav", {"codec": "pcm_s24le", "rate": 44100}),
        ("a.flac", {"rate": 48000}),
        ("a.mp3", {"rate": 44100}),
        ("a.ogg", {"rate": 48000}),
        ("a.aac", {}),
        ("a.mp4", {"rate": 48000, "video": "libx264"}),
        ("a.mkv", {"video": "libx264"}),
        ("a.avi", {"video": "mpeg4"}),
        ("a.ts", {"rate": 48000, "video": "libx264"}),
    ],
)
def test_every_format_gives_the_same_events(detector, street, clean, tmp_path, name, options):
    path = media.write(tmp_path / name, street.samples, **options)
    assert_same_events(list(detector.detect(path)), clean, offset_s=0.3)


def test_a_dahua_file_with_a_dahua_name(street, clean, tmp_path):
    path = media.write_dav(tmp_path / "19.53.47-19.54.00[M][0@0][0].dav", street.samples)
    assert_same_events(list(roadear.detect(str(path))), clean, offset_s=0.3)


@pytest.mark.parametrize("codec", ["pcm_alaw", "pcm_mulaw"])
def test_g711_at_8_khz(detector, street, clean, tmp_path, codec):
    found = list(detector.detect(media.write(tmp_path / "a.wav", street.samples, rate=8000, codec=codec)))
    # The generated glass lies almost wholly above 4 kHz, where this codec has nothing.
    assert_same_events(*([e for e in events if not 19 < e.onset < 22] for events in (found, clean)))


@pytest.mark.parametrize("gains", [(0, 1), (1, -1)], ids=["one channel", "opposite signs"])
def test_awkward_stereo(detector, street, clean, tmp_path, gains):
    path = media.write(tmp_path / "a.wav", np.outer(gains, street.samples))
    assert_same_events(list(detector.detect(path)), clean, onset_s=0.07, offset_s=0.07)


def test_a_dc_offset(detector, street, clean):
    assert_same_events(events_in(detector, 0.1 * street.samples + 0.6), clean, onset_s=0, offset_s=0)


def test_times_after_a_gap_match_a_player(detector, street, clean, tmp_path):
    path = media.write(tmp_path / "a.mkv", street.samples, retime=lambda t: t + 60 * (t > 5))
    with pytest.warns(roadear.DamageWarning, match="no audio from"):
        assert_same_events(list(detector.detect(path)), clean, shift_s=60)


def test_hears_at_once_after_a_dropout(detector, street):
    samples = street.samples.copy()
    samples[to_samples(2) : to_samples(7.5)] = samples[to_samples(19) : to_samples(19.5)] = 0
    assert_same_events(events_in(detector, samples), street.events)


def test_a_cut_off_recording_gives_its_events_and_a_warning(detector, street_wav, clean, tmp_path):
    path = tmp_path / "cut.wav"
    path.write_bytes(street_wav.read_bytes()[: 2 * to_samples(14)])
    with pytest.warns(roadear.DamageWarning, match="cut.wav"):
        assert_same_events(list(detector.detect(path)), clean[:2])


def over(background, sound, level_db, at_s):
    return background.plus(sound.scaled(amplitude(level_db) / rms(sound.samples)), to_samples(at_s))


def after_silence(random, road):
    return Sound(np.zeros(1, np.float32)).plus(road, to_samples(random.uniform(0.1, 9)))


def dropouts(random, road):
    for at in random.integers(len(road.samples), size=6):
        road.samples[at : at + to_samples(random.uniform(0.02, 1.5))] = 0
    return road


def gain_step(random, road):
    road.samples[to_samples(6) :] *= amplitude(random.choice([-20, -10, 10, 20]))
    return road


def wind(random, road):
    return over(road, nuisances.gust(random), 15, 5)


def air_brake(random, road):
    return over(road, nuisances.air_brake(random), 12, 5)


def fragment(random, road):
    return road.cut(0, to_samples(0.3))


@pytest.mark.parametrize("trouble", [after_silence, dropouts, gain_step, wind, air_brake, fragment])
def test_no_alarm(detector, trouble):
    random = np.random.default_rng(5)
    scenes = [trouble(random, traffic(random, 12)).scaled(0.01) for _ in range(12)]
    assert [event for scene in scenes for event in events_in(detector, scene.samples)] == []


@pytest.mark.parametrize("level", [0.0, 0.3])
def test_no_alarm_on_a_dead_microphone(detector, level):
    assert events_in(detector, np.full(to_samples(20), level)) == []


@pytest.mark.parametrize(
    ("seconds", "at_s"), [(5, 0.0), (5, 0.2), (5, 4.6), (0.3, 0.02)], ids=["0", "first", "last", "0.3 s"]
)
@pytest.mark.parametrize("make", [gunshot, glass])
def test_events_at_the_edges_are_found_inside_the_file(detector, make, seconds, at_s):
    random = np.random.default_rng(2)
    scene = over(traffic(random, seconds), make(random), 18, at_s).cut(0, to_samples(seconds))
    (event,) = events_in(detector, scene.samples)
    assert event.label == scene.events[0].label
    assert event.onset == pytest.approx(at_s, abs=0.13)
    assert 0 <= event.onset < event.offset <= seconds
