"""Good, broken and hostile cameras side by side, over real RTSP and HTTP."""

import base64
import logging
import socket
from contextlib import ExitStack
from itertools import chain, repeat
from logging.handlers import BufferingHandler
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs, quote, urlsplit

import numpy as np
import pytest

from roadear import detect
from roadear.monitoring.settings import Camera

import broker
import live
import media
import rtsp
from programs import wait_for

PASSWORD = "hunter2@#%41/:[]&+ é"
ON_RTSP = ("aac", "g711", "udp", "audio only")
SKID_AND_CRASH = slice(5 * 16_000, 12 * 16_000)


@pytest.fixture(scope="module")
def site(street, tmp_path_factory):
    folder, samples = tmp_path_factory.mktemp("site"), street.samples[SKID_AND_CRASH]
    wav, certificates = media.write(folder / "street.wav", samples), broker.Certificates(folder)
    with ExitStack() as stack:
        server = stack.enter_context(rtsp.Server(folder, udp=True))
        server.publish_all(
            {
                "aac": rtsp.recording(folder / "aac.nut", samples),
                "locked": rtsp.recording(folder / "g711.nut", samples, "g711"),
                "gap": media.write(
                    folder / "gap.nut", samples, codec="aac", video="libx264", retime=_without_middle
                ),
                "film": rtsp.recording(folder / "film.nut", None),
            }
        )
        digest = stack.enter_context(rtsp.Server(folder, digest=True)).publish("locked", folder / "aac.nut")
        http = stack.enter_context(live.HttpCameras())
        https = stack.enter_context(live.HttpCameras(certificates.server)).add("a", http.microphone)
        bait = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        login = {"username": "operator", "password": PASSWORD}
        cameras = {
            "aac": {"source": server.url("aac"), "deaf_s": 3},
            "g711": {"source": server.url("locked"), "username": rtsp.LOGIN[0], "password": rtsp.LOGIN[1]},
            "digest": {"source": digest, "username": rtsp.DIGEST_LOGIN[0], "password": rtsp.DIGEST_LOGIN[1]},
            "udp": {"source": server.url("aac"), "transport": "udp"},
            "audio only": {"source": server.url("aac"), "audio_only": True},
            "film": {"source": server.url("film"), "deaf_s": 1},
            "audio stops": {"source": server.url("gap"), "stall_s": 2},
            "wrong login": {"source": server.url("locked"), **login},
            "wrong path": {"source": server.url("nothing?password={password}"), **login},
            "file": {"source": str(wav), "sensitivity": "high"},
            "trusted": {"source": https, "ca_file": certificates.ca},
            "unchecked": {"source": https, "verify_tls": False},
            "untrusted": {"source": https},
        }
        cameras |= _http_cameras(http, wav, media.write(folder / "street.ts", samples), bait, login)
        log = BufferingHandler(1000)
        logging.getLogger("roadear").addHandler(log)
        stack.callback(logging.getLogger("roadear").removeHandler, log)
        settings = [Camera(name=name, **{"deaf_s": 600} | fields) for name, fields in cameras.items()]
        heard, status = stack.enter_context(live.listening(settings))
        yield SimpleNamespace(
            heard=heard,
            status=status,
            server=server,
            http=http,
            wav=wav,
            bait=bait,
            log=log,
            names=list(cameras),
        )


def _without_middle(time):
    return None if 1 < time < 6.5 else time


def _http_cameras(http, wav, segment, bait, login):
    def basic(request):
        expected = f"Basic {base64.b64encode(f'operator:{PASSWORD}'.encode()).decode()}"
        return http.microphone() if request.headers["Authorization"] == expected else 401

    def query(request):
        return http.microphone() if parse_qs(urlsplit(request.path).query) == {"p": [PASSWORD]} else 403

    def half_open(_):
        yield next(http.microphone())
        http.hang()

    def replay(_):
        data = wav.read_bytes()[:80_000]
        for at in range(0, len(data), 3200):
            http.closing.wait(0.1)
            yield data[at : at + 3200]

    def playlist(entry):
        text = f"#EXTM3U\n#EXT-X-TARGETDURATION:7\n#EXTINF:7,\n{entry}\n#EXT-X-ENDLIST\n"
        return lambda _: [text.encode()]

    http.add("part.ts", lambda _: [segment.read_bytes()])
    answers = {
        "recording": lambda _: [wav.read_bytes()],
        "replay": replay,
        "flood": lambda _: chain([live.wav_head()], repeat(bytes(1 << 16))),
        "garbage": lambda _: [np.random.default_rng(0).bytes(1 << 21)],
        "absurd": lambda _: [live.wav_head(768_000, 64), bytes(1 << 21)],
        "hls.m3u8": playlist("part.ts"),
        "local.m3u8": playlist(segment.as_uri()),
        "ftp.m3u8": playlist(f"ftp://127.0.0.1:{bait.getsockname()[1]}/a.ts"),
    }
    return {name: {"source": http.add(name, answer)} for name, answer in answers.items()} | {
        "basic": {"source": http.add("basic", basic), **login},
        "query": {"source": http.add("query", query) + "?p={password}", **login},
        "hangs": {"source": http.add("hangs", http.hang), "stall_s": 1, "deaf_s": 2},
        "half open": {"source": http.add("half", half_open), "stall_s": 1},
    }


def test_a_file_played_in_real_time_gives_exactly_the_events_of_detect(site):
    wait_for(lambda: site.status("file").health == "ended")
    expected, clips = list(detect(site.wav, sensitivity="high")), site.heard.of("clip", "file")
    assert len(clips) == len(expected) > 0
    zero = clips[0][0].onset - expected[0].onset
    for event, (found, _, start) in zip(expected, clips, strict=True):
        assert (found.label, found.confidence) == (event.label, event.confidence)
        times = np.array([found.onset, found.offset, start]) - zero
        assert times == pytest.approx([event.onset, event.offset, max(event.onset - 5, 0)], abs=1e-3)
    assert site.status("file").since >= zero + 6.99


@pytest.mark.parametrize("name", [*ON_RTSP, "digest"])
def test_rtsp_cameras_hear_the_skid(site, name):
    wait_for(lambda: "tire_skid" in [event.label for event in site.heard.of("ended", name)])
    status = site.status(name)
    assert status.format == ("pcm_mulaw, 8000 Hz, mono" if name == "g711" else "aac, 16000 Hz, mono")
    assert status.dropped_s == 0
    assert -70 < wait_for(lambda: site.status(name).level_db) < 0


@pytest.mark.parametrize("name", ["basic", "query", "trusted", "unchecked", "hls.m3u8"])
def test_http_cameras_are_heard(site, name):
    assert wait_for(lambda: site.status(name).heard_s > 1)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("film", "has no audio track, only video (h264)"),
        ("wrong login", "refuses the login"),
        ("wrong path", "404"),
        ("untrusted", "set ca_file"),
        ("hangs", "no answer within 2 s"),
        ("garbage", "not audio or video"),
        ("absurd", "the limits are"),
        ("local.m3u8", "not audio or video"),
        ("ftp.m3u8", "not audio or video"),
    ],
)
def test_a_camera_that_cannot_be_heard_says_why(site, name, cause):
    wait_for(lambda: cause in site.status(name).reason)
    assert site.status(name).heard_s == 0


def test_a_camera_that_was_never_heard_is_deaf(site):
    assert wait_for(lambda: site.heard.healths("film") == site.heard.healths("hangs") == ["deaf"])


def test_a_playlist_reaches_no_other_protocol(site):
    wait_for(lambda: site.http.requests.count("/ftp.m3u8") > 1)
    site.bait.setblocking(False)
    with pytest.raises(BlockingIOError):
        site.bait.accept()


def test_a_connection_that_falls_silent_is_made_again_without_an_alarm(site):
    wait_for(lambda: site.status("half open").connections > 1)
    assert site.heard.healths("half open") == ["listening"]


def test_video_without_its_audio_is_given_up(site):
    assert wait_for(lambda: site.status("audio stops").reason == "sent no usable audio for 2 s")


def test_a_recording_on_a_web_server_is_heard_once(site, detector):
    wait_for(lambda: "same audio on every connection" in site.status("recording").reason)
    labels = [event.label for event in site.heard.of("ended", "recording")]
    assert labels == [event.label for event in detector.detect(site.wav)]


def test_a_stream_in_real_time_is_heard_again_even_if_it_starts_alike(site):
    assert wait_for(lambda: site.status("replay").connections > 1)


def test_a_flood_is_named(site):
    assert wait_for(lambda: site.status("flood").heard_s > 30 and "silence" in site.status("flood").reason)


def test_cameras_return_after_their_server_does(site):
    wait_for(lambda: all(site.status(name).heard_s for name in ON_RTSP))
    site.server.kill()
    wait_for(lambda: site.status("aac").health == "deaf" and site.status("g711").reason)
    assert site.status("aac").level_db is None
    assert len(site.heard.of("started", "aac")) == len(site.heard.of("clip", "aac"))
    before = {name: site.status(name).connections for name in ON_RTSP}
    site.server.start()
    wait_for(lambda: all(site.status(name).connections > before[name] for name in ON_RTSP))
    wait_for(lambda: site.status("aac").health == "listening")
    assert site.heard.healths("g711") == ["listening"]


def test_passwords_reach_no_log_status_or_process_list(site):
    wait_for(lambda: site.status("wrong login").reason and site.status("wrong path").reason)
    shown = [record.getMessage() for record in site.log.buffer] + [site.status(name) for name in site.names]
    shown += [(reader.cmdline(), reader.environ()) for reader in live.reader_processes()]
    assert "roadear.monitoring.cameras.reader" in str(shown)
    for secret in ("hunter2", rtsp.LOGIN[1], quote(rtsp.LOGIN[1], "")):
        assert secret not in str(shown)


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs /proc")
def test_readers_load_neither_the_model_runtime_nor_pydantic(site):
    wait_for(lambda: site.status("aac").heard_s)
    loaded = " ".join(part.path for reader in live.reader_processes() for part in reader.memory_maps())
    assert "libavformat" in loaded
    assert "onnxruntime" not in loaded
    assert "pydantic" not in loaded
