import io
import os
import socket
import threading
from pathlib import Path

import numpy as np
import pytest

from roadear.audio import Recording, find_recordings, load_audio
from roadear.errors import AudioError

import media


class Pipe(io.RawIOBase):
    """Gives its bytes a few at a time, and then ends or fails."""

    def __init__(self, content, failure=None):
        self.content, self.failure = io.BytesIO(content), failure

    def readinto(self, buffer):
        count = self.content.readinto(memoryview(buffer)[:199])
        if not count and self.failure:
            raise self.failure
        return count


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((f"a{suffix}", {}) for suffix in (".wav", ".flac", ".ogg", ".aac", ".mkv", ".avi", ".ts", ".mp4")),
        ("a.mp4", {"movflags": "faststart"}),
        ("a.mp4", {"movflags": "empty_moov", "frag_duration": "500000"}),
    ],
    ids=str,
)
def test_a_pipe_or_a_file_object_gives_what_the_path_gives(tmp_path, street, read, name, options):
    video = "mpeg4" if name in ("a.mp4", "a.mkv", "a.avi", "a.ts") else None
    path = media.write(tmp_path / name, street(6), options=options, video=video)
    for source in (Pipe(path.read_bytes()), io.BytesIO(path.read_bytes())):
        samples, warnings = read(source)
        assert np.array_equal(samples, load_audio(path))
        assert (warnings, source.closed) == ([], False)


@pytest.mark.parametrize("suffix", [".wav", ".aac"])
def test_a_pipe_delivers_before_it_ends(tmp_path, street, suffix):
    content = media.write(tmp_path / f"a{suffix}", street(3)).read_bytes()
    os.mkfifo(tmp_path / "pipe")
    heard, gave_up = threading.Event(), threading.Event()

    def feed():
        with (tmp_path / "pipe").open("wb") as pipe:
            pipe.write(content)
            pipe.flush()
            if not heard.wait(10):
                gave_up.set()

    feeder = threading.Thread(target=feed)
    feeder.start()
    with Recording(tmp_path / "pipe") as recording:
        next(recording.blocks())
        heard.set()
        feeder.join()
    assert not gave_up.is_set()


@pytest.mark.parametrize("count", [300, 200_000])
@pytest.mark.parametrize(
    ("failure", "raised"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(5, "I/O error"), AudioError)]
)
def test_a_pipe_that_fails_is_not_taken_to_have_ended(tmp_path, street, failure, raised, count):
    content = media.write(tmp_path / "a.wav", street(8)).read_bytes()
    with pytest.raises(raised):
        load_audio(Pipe(content[:count], failure))


@pytest.mark.parametrize(
    "name",
    [
        "19.53.47-19.54.00[M][0@0][0].dav",
        "cam 1 12:30:00.wav",
        "चौराहा.wav",
        "concat:a|b.wav",
        "pipe:0",
        "%03d.wav",
        "\udce9.wav",
    ],
    ids=ascii,
)
def test_a_name_is_only_a_name(tmp_path, monkeypatch, street, name):
    monkeypatch.chdir(tmp_path)
    media.write("plain.wav", street(0.5)).rename(name)
    assert find_recordings([Path(name)]) == [Path(name)]
    assert len(load_audio(name)) == 8000


def test_an_error_is_one_line_whatever_the_name():
    with pytest.raises(AudioError, match=r"^'a\\nb.wav': No such file"):
        load_audio("a\nb.wav")


@pytest.mark.parametrize("name", ["a.mp4", "a.m3u8"])
@pytest.mark.parametrize(
    "script",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile other.ts\n",
        "v=0\no=- 0 0 IN IP4 127.0.0.1\ns=x\nc=IN IP4 127.0.0.1\nt=0 0\nm=audio {port} RTP/AVP 0\n",
    ],
    ids=["remote playlist", "local playlist", "concat", "sdp"],
)
def test_nothing_opens_the_network_or_another_file(tmp_path, monkeypatch, street, script, name):
    monkeypatch.chdir(tmp_path)
    media.write("other.ts", street(0.5))
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        url = f"http://127.0.0.1:{port}/a.ts"
        Path(name).write_text(script.format(url=url, port=port))
        for source in (name, Pipe(Path(name).read_bytes()), url):
            with pytest.raises(AudioError):
                load_audio(source)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
