import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roadear.audio import Recording, load_audio
from roadear.errors import AudioError

import media

SUFFIXES = [".wav", ".flac", ".mp3", ".ogg", ".aac", ".mp4", ".mkv", ".avi", ".ts", ".dav"]
OTHERS = {
    "g711.wav": {"codec": "pcm_alaw", "rate": 8000},
    "adpcm.wav": {"codec": "adpcm_ima_wav"},
    "24-bit.wav": {"codec": "pcm_s24le", "rate": 48000},
    "rf64.wav": {"codec": "pcm_f32le", "options": {"rf64": "always"}},
    "pcm.aiff": {"codec": "pcm_s16be"},
    "raw.ac3": {"codec": "ac3", "rate": 48000},
    "index-last.mp4": {"video": "libx264"},
    "fragments.mp4": {"video": "libx264", "options": {"movflags": "frag_keyframe+empty_moov"}},
    "video.mov": {"codec": "pcm_mulaw", "rate": 8000, "video": "libx264"},
    "video.mkv": {"codec": "aac", "video": "libx264"},
    "opus.webm": {"codec": "libopus"},
    "video.avi": {"video": "mpeg4"},
    "video.flv": {"codec": "aac", "video": "libx264"},
    "wma.asf": {"codec": "wmav2"},
    "video.ts": {"video": "libx264"},
    "program.mpg": {"codec": "mp2", "rate": 32000},
}


class Pipe(io.BytesIO):
    def seekable(self):
        return False


@pytest.fixture(scope="module")
def originals(tmp_path_factory, street):
    folder = tmp_path_factory.mktemp("originals")
    sound = street(8, [1, 7])
    special = {
        ".mp4": {"options": {"movflags": "faststart"}},
        ".mkv": {"options": {"cluster_time_limit": "500"}},
    }
    others = {name: media.write(folder / name, sound[:24_000], **how) for name, how in OTHERS.items()}
    return others | {
        suffix: media.write_dav(folder / "a.dav", sound)
        if suffix == ".dav"
        else media.write(folder / f"a{suffix}", sound, **special.get(suffix, {}))
        for suffix in SUFFIXES
    }


def copy_with(original, content):
    path = original.with_stem("damaged")
    path.write_bytes(content)
    return path


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_recording_cut_off_is_read_up_to_the_cut(originals, read, onsets, suffix):
    content = originals[suffix].read_bytes()
    samples, warnings = read(copy_with(originals[suffix], content[: len(content) * 6 // 10]))
    assert onsets(samples) == pytest.approx([1], abs=0.08)
    assert 3.5 < len(samples) / 16000 < 5.5
    assert warnings


@pytest.mark.parametrize("suffix", [".flac", ".mp3", ".ogg", ".aac", ".mp4", ".mkv", ".ts"])
def test_damage_in_the_middle_is_skipped_and_reported(originals, read, onsets, suffix):
    content = bytearray(originals[suffix].read_bytes())
    middle = len(content) // 2
    content[middle : middle + 3000] = bytes(3000)
    samples, warnings = read(copy_with(originals[suffix], content))
    # Without timestamps there is no telling how much time the lost bytes held.
    assert onsets(samples)[-1] == pytest.approx(7, abs=0.6 if suffix in (".mp3", ".aac") else 0.1)
    assert warnings


@pytest.mark.parametrize("kind", [*SUFFIXES, *OTHERS])
@settings(max_examples=15)
@given(
    seed=st.integers(0, 2**32),
    reach=st.sampled_from([100, 1000, 10**6]),
    kept=st.floats(0, 2),
    piped=st.booleans(),
)
def test_any_damage_gives_samples_or_one_line(originals, kind, seed, reach, kept, piped):
    content = np.fromfile(originals[kind], np.uint8)
    random = np.random.default_rng(seed)
    count = reach // 10_000 + 3
    content[random.integers(0, min(reach, len(content)), count)] = random.integers(0, 256, count)
    path = copy_with(originals[kind], content[: round(kept * len(content))].tobytes())
    message = name = "<stream>: " if piped else f"{path}: "
    try:
        with Recording(Pipe(path.read_bytes()) if piped else path) as recording:
            assert all(np.isfinite(block).all() for block in recording.blocks())
    except AudioError as error:
        message = str(error)
    assert message.startswith(name)
    assert "\n" not in message


@pytest.mark.parametrize("declared", [0, 3200])
def test_a_wav_whose_header_was_never_finished_is_read_to_the_end(originals, read, declared):
    content = bytearray(originals[".wav"].read_bytes())
    data = content.index(b"data")
    content[4:8] = (data + declared).to_bytes(4, "little")
    content[data + 4 : data + 8] = declared.to_bytes(4, "little")
    samples, warnings = read(copy_with(originals[".wav"], content))
    assert np.array_equal(samples, load_audio(originals[".wav"]))
    assert "longer than its header says" in warnings[0]


def test_audio_that_moves_to_a_new_track_midway_is_reported(tmp_path, street, read):
    first = media.write(tmp_path / "a.ts", street(8))
    second = media.write(tmp_path / "b.ts", street(20), options={"mpegts_start_pid": "300"})
    _, warnings = read(copy_with(first, first.read_bytes() + second.read_bytes()))
    assert "of the file left" in warnings[-1]


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e30])
@pytest.mark.parametrize(("rate", "channels"), [(16000, 1), (48000, 2)])
def test_samples_that_are_not_numbers(tmp_path, street, rate, channels, value):
    path = media.write(tmp_path / "a.wav", np.tile(street(2), (channels, 1)), rate=rate, codec="pcm_f32le")
    content = bytearray(path.read_bytes())
    at = len(content) - 2 * rate * channels
    content[at : at + 4] = np.float32(value).tobytes()
    with pytest.raises(AudioError, match=r"damaged.wav: has NaN, .* at 0:00:01.5$"):
        load_audio(copy_with(path, content))


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.wav", lambda path: None, "No such file or directory"),
        ("a.wav", lambda path: path.touch(), "is empty"),
        ("a.wav", lambda path: path.write_text("Not a sound.\n" * 99), "is not audio or video"),
        ("a.mp3", lambda path: path.write_text("Not a sound.\n" * 99), "is not audio or video"),
        ("a.mp4", lambda path: media.write(path, None, video="libx264"), "has no audio track"),
        (
            "a.mp4",
            lambda path: path.write_bytes(media.write(path, np.zeros(9999)).read_bytes()[:60]),
            "index is missing",
        ),
    ],
)
def test_unreadable_files_are_named_with_the_cause(tmp_path, name, make, cause):
    make(tmp_path / name)
    with pytest.raises(AudioError, match=f"{name}: .*{cause}"):
        load_audio(tmp_path / name)
