import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadear.audio import Recording
from roadear.audio.timeline import MOST_SILENCE_S, Gap, Timeline

import media


def place(stamps, longest_gap_s=3600):
    """Lay out frames of 0.1 s. Return the gap before each frame that has one, and the warnings."""
    warnings, gaps, frames = [], {}, []
    timeline = Timeline(0.0, 0.1, longest_gap_s, warnings.append)
    for piece in timeline.place((index, 0.1, stamp) for index, stamp in enumerate(stamps)):
        if isinstance(piece, Gap):
            gaps[len(frames)] = piece.seconds
        else:
            frames.append(piece)
    assert frames == list(range(len(stamps)))
    return gaps, warnings


@given(st.dictionaries(st.integers(0, 99), st.floats(0.2, 100), max_size=6))
def test_every_real_gap_is_found_where_it_is(gaps):
    stamps = np.arange(100) / 10 + np.cumsum([gaps.get(index, 0) for index in range(100)])
    assert place(stamps)[0] == pytest.approx(gaps)


@given(st.dictionaries(st.integers(0, 98), st.floats(-1e12, 1e12) | st.none(), max_size=8))
def test_stray_timestamps_are_no_gaps(strays):
    assert place([strays.get(index, index / 10) for index in range(100)]) == ({}, [])


def test_frames_stamped_on_arrival_in_bursts_have_no_gaps():
    assert place([(index // 8 * 8 + 7) / 10 for index in range(96)]) == ({}, [])


@pytest.mark.parametrize("step", [-5, -95443.7, 1e5, 1e12])
def test_a_clock_step_is_no_gap_and_a_later_gap_is_still_found(step):
    gaps, warnings = place(np.arange(150) / 10 + np.repeat([0, step, step + 3], 50))
    assert gaps == pytest.approx({100: 3}, abs=1e-3)
    assert warnings == [
        f"the clock jumps by {step:+.1f} s at 0:00:05.0; ignored",
        "no audio from 0:00:10.0 to 0:00:13.0",
    ]


def test_silence_is_bounded_however_many_gaps_there_are():
    assert 0 < sum(place(np.arange(1000) * 3000.0)[0].values()) <= MOST_SILENCE_S


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mkv", "flac"), ("a.mkv", "aac"), ("a.ts", "aac"), ("a.mp4", "aac")]
)
def test_a_gap_keeps_a_players_position(tmp_path, street, read, onsets, name, codec):
    def retime(t):
        return t if t < 2 else t + 40

    samples, warnings = read(media.write(tmp_path / name, street(5, [1, 4]), codec=codec, retime=retime))
    assert onsets(samples) == pytest.approx([1, 44], abs=0.08)
    assert not samples[3 * 16000 : 41 * 16000].any()
    assert [line[:20] for line in warnings] == ["no audio from 0:00:0"]


@pytest.mark.parametrize("late_s", [0.5, 12])
@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts", ".flv"])
def test_audio_that_starts_after_the_video(tmp_path, street, read, onsets, suffix, late_s):
    path = tmp_path / f"a{suffix}"
    media.write(path, street(3, [1]), codec="aac", video="libx264", retime=lambda t: t + late_s)
    assert onsets(read(path)[0]) == pytest.approx([1 + late_s], abs=0.03)


@pytest.mark.parametrize("suffix", [".mkv", ".ts"])
def test_times_start_from_zero(tmp_path, street, read, onsets, suffix):
    path = media.write(tmp_path / f"a{suffix}", street(3, [1]), retime=lambda t: t + 1609124514)
    samples, warnings = read(path)
    assert (onsets(samples), warnings) == (pytest.approx([1], abs=0.08), [])


def test_the_33_bit_wrap_of_a_transport_stream_is_seamless(tmp_path, street, read, onsets):
    path = media.write(tmp_path / "a.ts", street(6, [5]), retime=lambda t: t + 2**33 / 90_000 - 3)
    samples, warnings = read(path)
    assert (onsets(samples), warnings) == (pytest.approx([5], abs=0.08), [])


def test_a_jump_of_years_makes_no_silence(tmp_path, street, read):
    samples, warnings = read(media.write(tmp_path / "a.mkv", street(5), retime=lambda t: t + 1e9 * (t > 2)))
    assert len(samples) == 5 * 16000
    assert "the clock jumps" in warnings[0]


@pytest.mark.parametrize("lead_s", [0, 1])
def test_gaps_rest_at_the_dc_offset(tmp_path, street, read, lead_s):
    def retime(t):
        return None if 2 < t < 3 else t + lead_s

    path = media.write(tmp_path / "a.mkv", street(6) + 0.3, rate=48000, video="mpeg4", retime=retime)
    samples, _ = read(path)
    assert len(samples) == pytest.approx((6 + lead_s) * 16000, abs=32)
    assert np.abs(samples - 0.3).max() < 0.06


def test_many_gaps_add_no_drift_and_few_warnings(tmp_path, street, read, onsets):
    def retime(t):
        return t if t > 19 or t % 0.5 < 0.25 else None

    samples, warnings = read(media.write(tmp_path / "a.mkv", street(22, [21]), rate=44100, retime=retime))
    assert onsets(samples) == pytest.approx([21], abs=0.005)
    assert len(warnings) == 20
    assert "more warnings are left out" in warnings


@pytest.mark.parametrize("phase_s", [0, 0.5, 0.99])
@pytest.mark.parametrize(("codec", "rate"), [("pcm_alaw", 8000), ("pcm_s16le", 16000), ("aac", 8000)])
def test_dahua_jitter_is_no_gap(tmp_path, street, read, onsets, codec, rate, phase_s):
    path = media.write_dav(
        tmp_path / "a.dav", street(5, [4]), codec=codec, rate=rate, start=1609124514 + phase_s
    )
    samples, warnings = read(path)
    assert (onsets(samples), warnings) == (pytest.approx([4.128 if codec == "aac" else 4], abs=0.01), [])


@pytest.mark.parametrize(
    ("retime", "onset_s"),
    [(lambda t: t + 10 * (t > 2), 14), (lambda t: t + 10, 14), (lambda t: t + 3600 * (t > 2), 4)],
    ids=["gap", "late sound", "summer time"],
)
def test_dahua_gaps_and_clock_steps(tmp_path, street, onsets, retime, onset_s):
    path = media.write_dav(tmp_path / "a.dav", street(5, [4]), retime=retime, video=onset_s > 4)
    with Recording(path) as recording:
        assert onsets(np.concatenate(list(recording.blocks()))) == pytest.approx([onset_s], abs=0.75)
