import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadear.audio import load_audio
from roadear.audio.channels import Downmix

import media


def mix(*channels):
    return Downmix(len(channels)).push(np.array(channels, np.float32), last=True)


def hiss(count, level=0.002):
    return np.random.default_rng(9).normal(0, level, count)


def assert_same_but_for_gain_and_dc(samples, clean, tolerance=1e-4):
    gain, dc = np.polyfit(clean, samples, 1)
    assert abs(gain) > 0.01
    assert np.abs((samples - dc) / gain - clean).max() < tolerance


LAYOUTS = {
    "equal": lambda x: [x, x],
    "left only": lambda x: [x, 0 * x],
    "right only": lambda x: [0 * x, x],
    "opposite": lambda x: [x, -x],
    "opposite and unequal": lambda x: [0.5 * x, -x],
    "opposite with DC": lambda x: [x + 0.1, 0.2 - x],
    "dead with DC": lambda x: [0 * x + 0.3, x],
    "dead with hiss": lambda x: [hiss(len(x)) + 0.1, x],
    "only the low-frequency channel of 5.1": lambda x: [0 * x] * 3 + [x] + [0 * x] * 2,
    "opposite pair among eight": lambda x: [hiss(len(x))] * 6 + [x, -x],
    "sixteen alternating": lambda x: [x, -x] * 8,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_awkward_layouts_give_the_clean_sound(tmp_path, street, layout):
    clean = street(2, [0, 1])
    path = media.write(tmp_path / "a.wav", np.array(LAYOUTS[layout](clean)), codec="pcm_f32le")
    assert_same_but_for_gain_and_dc(load_audio(path), clean)


def test_opposite_channels_through_a_lossy_codec(tmp_path, street):
    clean = street(2, [1])
    samples = load_audio(media.write(tmp_path / "a.m4a", np.array([clean, -clean]), rate=48000))
    assert abs(np.corrcoef(samples[: len(clean)], clean)[0, 1]) > 0.99


@given(start=st.integers(0, 4000), turn=st.integers(5000, 15000))
def test_the_sign_may_turn_at_any_time_without_a_click(street, start, turn):
    clean = street(1) * (np.arange(16000) >= start)
    sign = np.where(np.arange(16000) < turn, -1, 1)
    # All that may differ is the DC level, which moves smoothly.
    assert np.abs(np.diff(mix(clean, clean * sign) - clean)).max() < 0.01 * np.abs(np.diff(clean)).max()


def test_a_turn_of_sign_keeps_the_dc_level(street):
    clean = street(2)
    mixed = mix(clean, 0.4 + clean * np.repeat([1, -1], 16000))
    assert np.abs(mixed - clean - 0.2).max() < 0.003


def test_different_microphones_are_averaged_untouched(street):
    left, right = street(30, [3], seed=1), street(30, [9], seed=2)
    assert np.abs(mix(left, right) - (left + right) / 2).max() < 1e-6


def test_loud_hum_on_a_dead_channel_does_not_displace_the_sound(street):
    clean = street(2, [1])
    hum = 0.5 * np.sin(2 * np.pi * 50 * np.arange(32000) / 16000)
    assert np.abs(2 * mix(hum, clean) - hum - clean).max() < 1e-5


def test_a_channel_left_out_as_hiss_is_heard_from_its_first_sound(street):
    left, right = street(2), hiss(32000)
    right[20000:21000] *= 100
    assert np.ptp((mix(left, right) - (left + right) / 2)[20000:]) < 1e-6


@given(cuts=st.lists(st.integers(0, 16000), max_size=12), turns=st.lists(st.integers(0, 16000), max_size=4))
def test_the_mix_does_not_depend_on_how_the_input_is_cut(street, cuts, turns):
    clean = street(1)
    sign = (-1) ** np.searchsorted(sorted(turns), np.arange(16000))
    audio = np.array([clean, clean * sign + 0.1, hiss(16000) * np.repeat([1, 9], 8000)], np.float32)
    downmix = Downmix(3)
    parts = [downmix.push(part) for part in np.split(audio, sorted(cuts), axis=1)]
    parts.append(downmix.push(audio[:, :0], last=True))
    assert np.abs(np.concatenate(parts) - mix(*audio)).max() < 1e-6
