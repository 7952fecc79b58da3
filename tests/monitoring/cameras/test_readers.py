"""Reader processes that hang, die or lose their parent, and raw PCM on standard input."""

import os
import socket
import subprocess
import threading
from contextlib import contextmanager

import numpy as np
import psutil
import pytest

from roadear.monitoring.cameras import Cameras, processes, supervision
from roadear.monitoring.settings import Camera

import checks
import live
import media
from programs import wait_for


@pytest.fixture
def http(monkeypatch):
    monkeypatch.setattr(supervision, "_RESTART_S", 0)
    with live.HttpCameras() as cameras:
        yield cameras


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_stuck_reader_is_isolated_and_its_neighbour_stays_on_air(http, monkeypatch):
    """The stuck one's own timeout is an hour away, so only the parent's deadline can end it."""
    patiences = iter([60, 2])
    monkeypatch.setattr(processes, "patience_s", lambda _: next(patiences, 60))
    monkeypatch.setattr(supervision, "_HANDOVER_S", 60)
    streams, overlapped = [], threading.Event()

    def good(_):
        streams.append(threading.current_thread())
        if len(streams) == 2 and streams[0].is_alive():
            overlapped.set()
        return http.microphone()

    def stuck_once(_):
        return http.hang() if http.requests.count("/stuck") == 1 else http.microphone()

    settings = [
        Camera(name="good", source=http.add("good", good), deaf_s=600),
        Camera(name="stuck", source=http.add("stuck", stuck_once), stall_s=3600, deaf_s=600),
    ]
    with live.listening(settings) as (heard, status):
        first = min(wait_for(live.reader_processes), key=psutil.Process.create_time)
        wait_for(lambda: status("stuck").heard_s and status("good").heard_s and gone(first))
        assert overlapped.is_set()
        assert len(live.reader_processes()) >= 2
        assert heard.healths("good") == ["listening"]
    assert not live.reader_processes()


def test_a_reader_that_dies_is_replaced(http):
    with live.listening([Camera(name="a", source=http.add("a", http.microphone))]) as (_, status):
        wait_for(lambda: status("a").heard_s)
        live.reader_processes()[0].kill()
        assert wait_for(lambda: status("a").connections == 2)


def test_a_proxy_of_the_host_gets_no_camera(http, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.delenv("no_proxy", raising=False)
        with live.listening([Camera(name="a", source=http.add("a", http.microphone))]) as (_, status):
            assert wait_for(lambda: status("a").heard_s)


def test_readers_do_not_outlive_a_killed_parent(http):
    command = checks.command("probe", http.add("a", http.hang), "--seconds", "0")
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as parent:
        try:
            wait_for(lambda: http.requests)
            (reader,) = live.reader_processes(parent.pid)
        finally:
            parent.kill()
    assert wait_for(lambda: gone(reader))


@contextmanager
def standard_input(file):
    saved = os.dup(0)
    os.dup2(file.fileno(), 0)
    try:
        yield
    finally:
        os.dup2(saved, 0)
        os.close(saved)


def heard_from(path, **fields):
    heard = live.Heard()
    with path.open("rb") as file, standard_input(file):
        cameras = Cameras([Camera(name="in", source="-", **fields)], heard)
        cameras.run(threading.Event())
    return heard, cameras.statuses()[0]


def test_pcm_at_full_speed_loses_nothing_and_keeps_its_spacing(street, detector, tmp_path):
    stereo = np.tile(media.resample(street.samples, 16_000, 22_050), (2, 2)).T
    raw = tmp_path / "raw"
    raw.write_bytes(live.pcm(stereo))
    (tmp_path / "same.wav").write_bytes(live.wav_head(22_050, 2) + raw.read_bytes())
    heard, status = heard_from(raw, pcm_rate=22_050, pcm_channels=2)
    assert (status.health, status.reason, status.heard_s, status.dropped_s) == ("ended", "", 60, 0)
    found, expected = heard.of("ended", "in"), list(detector.detect(tmp_path / "same.wav"))
    assert [(e.label, e.confidence) for e in found] == [(e.label, e.confidence) for e in expected]
    onsets = [event.onset for event in expected]
    assert np.diff([event.onset for event in found]) == pytest.approx(np.diff(onsets), abs=0.01)


def test_a_wav_header_on_standard_input_is_heeded(street, detector, tmp_path):
    wav = media.write(tmp_path / "a.wav", street.samples[: 12 * 16_000], rate=44_100, codec="pcm_s24le")
    expected = [(event.label, event.confidence) for event in detector.detect(wav)]
    wav.write_bytes(wav.read_bytes() + b"LIST" + bytes(range(256)))
    heard, status = heard_from(wav)
    assert (status.format, status.reason, status.heard_s) == ("pcm_s24le, 44100 Hz, mono", "", 12)
    assert [(event.label, event.confidence) for event in heard.of("ended", "in")] == expected


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (np.full(16_000, np.nan, "<f4").tobytes(), "NaN"),
        (live.wav_head()[:30], "damaged"),
        (b"OggS" + bytes(100), "not PCM"),
    ],
    ids=["NaN", "cut WAV", "Ogg"],
)
def test_pcm_that_is_not_sound_ends_with_the_cause(tmp_path, data, cause):
    (tmp_path / "raw").write_bytes(data)
    _, status = heard_from(tmp_path / "raw", pcm_format="f32le")
    assert status.health == "ended"
    assert cause in status.reason


def test_stopping_ends_the_open_event_and_hands_over_its_clip(street):
    up_to_mid_skid = live.pcm(street.samples[4 * 16_000 : 152_000])
    read, write = os.pipe()
    with (
        os.fdopen(read, "rb") as near,
        os.fdopen(write, "wb") as far,
        standard_input(near),
        live.listening([Camera(name="in", source="-", deaf_s=600)]) as (heard, status),
    ):
        far.write(up_to_mid_skid)
        far.flush()
        wait_for(lambda: heard.of("started", "in") and status("in").heard_s == 5.5)
        assert not heard.of("ended", "in")
    ((event, clip, _),) = heard.of("clip", "in")
    assert heard.of("ended", "in") == [event]
    assert live.pcm(clip) == up_to_mid_skid
