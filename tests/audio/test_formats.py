import tracemalloc
import wave

import av
import numpy as np
import pytest

from roadear.audio import Recording, load_audio, write_wav
from roadear.errors import AudioError

import media

PCM = ["pcm_u8", "pcm_s16le", "pcm_s24le", "pcm_s32le", "pcm_s64le", "pcm_f32le", "pcm_f64le"]


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *(("a.wav", {"codec": codec}) for codec in PCM),
        *(("a.wav", {"rate": rate}) for rate in (8000, 11025, 44100, 192000)),
        ("a.wav", {"codec": "pcm_alaw", "rate": 8000}),
        ("a.wav", {"codec": "pcm_mulaw", "rate": 8000}),
        ("a.wav", {"codec": "adpcm_ima_wav"}),
        ("a.wav", {"options": {"rf64": "always"}}),
        ("a.aiff", {"codec": "pcm_s16be"}),
        ("a.flac", {"rate": 48000}),
        ("a.mp3", {"rate": 44100}),
        ("a.ogg", {"rate": 48000}),
        ("a.ogg", {"codec": "flac"}),
        ("a.aac", {}),
        ("a.m4a", {"codec": "alac"}),
        ("a.mp4", {"rate": 48000, "video": "libx264"}),
        ("a.mov", {"codec": "pcm_mulaw", "rate": 8000, "video": "libx264"}),
        ("a.mkv", {"codec": "aac", "video": "libx264"}),
        ("a.webm", {"codec": "libopus"}),
        ("a.avi", {"video": "mpeg4"}),
        ("a.flv", {"codec": "aac", "video": "libx264"}),
        ("a.ts", {"video": "libx264"}),
        ("a.ts", {"codec": "ac3", "rate": 48000}),
        ("a.mpg", {"codec": "mp2", "rate": 32000}),
    ],
    ids=str,
)
def test_every_format_gives_the_same_sound(tmp_path, street, read, name, settings):
    clean = street(2, [0.5])
    samples, warnings = read(media.write(tmp_path / name, clean, **settings))
    assert warnings == []
    assert len(samples) == pytest.approx(len(clean), abs=2400)
    # Formats that cannot declare their encoder's delay are late by it, in a player too.
    delay = np.correlate(samples[8000:12400], clean[8000:11200]).argmax()
    assert delay <= 1024
    assert samples[delay:][:30000] == pytest.approx(clean[:30000], abs=0.2)
    assert np.corrcoef(samples[delay:][:30000], clean[:30000])[0, 1] > 0.97


def test_a_written_wav_reads_back_exactly_and_clips(tmp_path):
    samples = np.arange(-32768, 32768, dtype=np.float32) / 32768
    write_wav(tmp_path / "a.wav", np.append(samples, [-3, 3]))
    assert np.array_equal(load_audio(tmp_path / "a.wav"), np.append(samples, samples[[0, -1]]))
    assert [path.name for path in tmp_path.iterdir()] == ["a.wav"]


@pytest.mark.parametrize(("rate", "channels"), [(16000, 1), (44100, 2)])
@pytest.mark.parametrize("count", [160, 4800])
def test_a_very_short_file_keeps_its_length(tmp_path, street, rate, channels, count):
    audio = np.tile(street(1)[:count], (channels, 1))
    assert len(load_audio(media.write(tmp_path / "a.wav", audio, rate=rate))) == count


def test_latin_1_tags(tmp_path, street):
    path = media.write(tmp_path / "a.wav", street(1))
    expected = load_audio(path)
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", "Café".encode("latin-1")))
    assert np.array_equal(load_audio(path), expected)


@pytest.mark.parametrize("suffix", [".aac", ".ts", ".mp3"])
def test_rate_and_layout_change_midway(tmp_path, street, onsets, suffix):
    sound = street(3, [1])
    parts = [(sound, 16000), (np.stack([sound, sound]), 48000), (sound, 32000)]
    untagged = {"id3v2_version": "0", "write_xing": "0"} if suffix == ".mp3" else None
    paths = [
        media.write(tmp_path / f"{n}{suffix}", audio, rate=rate, options=untagged)
        for n, (audio, rate) in enumerate(parts)
    ]
    joined = tmp_path / f"joined{suffix}"
    joined.write_bytes(b"".join(path.read_bytes() for path in paths))
    alone = np.concatenate([load_audio(path) for path in paths])
    assert onsets(load_audio(joined)) == pytest.approx(onsets(alone), abs=0.06)


def test_packet_size_does_not_change_the_samples(tmp_path, street):
    audio = np.stack([street(2), street(2) * np.repeat([1, -1], 16000)])
    small, large = (
        load_audio(media.write(tmp_path / "a.mkv", audio, rate=44100, codec="pcm_s16le", packet_samples=size))
        for size in (100, 30000)
    )
    assert np.array_equal(small, large)


def test_a_long_file_has_no_drift_and_takes_constant_memory(tmp_path):
    path = tmp_path / "long.wav"
    with wave.open(str(path), "wb") as wav:
        wav.setparams((1, 1, 11025, 0, "NONE", ""))
        for _ in range(20):
            wav.writeframes(b"\x80" * (11025 * 60))
        wav.writeframes(b"\xff" + b"\x80" * 11024)
    tracemalloc.start()
    count = 0
    with Recording(path) as recording:
        for block in recording.blocks():
            if block.max() > 0.5:
                click = count + block.argmax()
            count += len(block)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (click, count, recording.duration_s) == (1200 * 16000, 1201 * 16000, 1201)
    assert peak < 12e6


def test_a_second_audio_track_is_reported(tmp_path, street, read):
    with av.open(media.write(tmp_path / "a.mkv", street(1))) as one, av.open(tmp_path / "b.mkv", "w") as two:
        tracks = [two.add_stream_from_template(one.streams.audio[0]) for _ in range(2)]
        for packet in one.demux():
            if packet.size:
                packet.stream = tracks[0]
                two.mux(packet)
    assert read(tmp_path / "b.mkv")[1] == ["has 2 audio tracks, and only number 1 is read"]


def test_silence_is_reported(tmp_path, read):
    assert read(media.write(tmp_path / "a.wav", np.zeros(8000)))[1] == ["the audio is silent throughout"]


@pytest.mark.parametrize(("rate", "channels", "cause"), [(1, 1, "1 Hz"), (16000, 65, "65 channels")])
def test_limits(tmp_path, rate, channels, cause):
    with wave.open(str(tmp_path / "a.wav"), "wb") as wav:
        wav.setparams((channels, 2, rate, 0, "NONE", ""))
        wav.writeframes(bytes(13000))
    with pytest.raises(AudioError, match=cause):
        load_audio(tmp_path / "a.wav")
