"""Settings that cannot work are refused at once, and no refusal quotes a password."""

from dataclasses import replace
from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadear.detection.model import Model
from roadear.errors import RoadearError
from roadear.monitoring.cameras import Cameras, watching
from roadear.monitoring.cameras.addresses import source_of
from roadear.monitoring.settings import Camera

import live
import media

URL = "rtsp://127.0.0.1/never-opened"


@given(st.text(min_size=1, max_size=8), st.text("@#%/:[]?&+ {}é\n41", min_size=1))
def test_a_login_is_encoded_once(username, password):
    source = source_of(Camera(name="a", source="http://[::1]:81/a?b", username=username, password=password))
    parts = urlsplit(source.address)
    assert (unquote(parts.username), unquote(parts.password)) == (username, password)
    assert (parts.hostname, parts.port, parts.path, parts.query) == ("::1", 81, "/a", "b")
    assert "://" not in repr(source)


@pytest.mark.parametrize(
    ("url", "login", "address"),
    [
        ("RTSP://u:p%40@host/a", {}, "rtsp://u:p%40@host/a"),
        ("rtsp://u:p@ss@host/a", {}, "rtsp://u:p@ss@host/a"),
        ("rtsp://u@host/a", {"password": "%"}, "rtsp://u:%25@host/a"),
        ("rtsp://u:old@host/a", {"username": "v", "password": "new"}, "rtsp://v:new@host/a"),
        (
            "http://host/a?u={username}&p={password}",
            {"username": "u", "password": "&"},
            "http://host/a?u=u&p=%26",
        ),
    ],
)
def test_where_the_login_goes(url, login, address):
    assert source_of(Camera(name="a", source=url, **login)).address == address


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"source": "rtsp://admin:hunter2#x@host/a"}, "separate setting"),
        ({"source": "rtsp://admin:hunter2/[@host/a"}, "separate setting"),
        ({"source": "rtsp://host/a?hunter2\r\nHeader: x"}, "no valid host"),
        ({"source": "rtsp://"}, "no valid host"),
        ({"source": "rtsp:/admin:hunter2@host/a"}, "neither a file nor a URL"),
        ({"source": "missing.wav"}, "missing.wav is neither"),
        ({"source": "ftp://admin:hunter2@host/a"}, "ftp:// is not supported"),
        ({"source": "http://host/a?p={password}"}, "none is set"),
        ({"password": "hunter2" + "#" * 50}, "over 127 characters"),
        ({"source": "https://host/a", "ca_file": __file__}, "cannot be read as PEM"),
        ({"source": "-", "pcm_format": "mp3"}, "pcm_format must be one of"),
        ({"classes": ["meteor"]}, "no class 'meteor'"),
        ({"model": __file__}, "not a roadear model"),
    ],
)
def test_refusals(fields, cause):
    with pytest.raises(RoadearError, match=f"^camera 'north': .*{cause}") as refusal:
        Cameras([Camera(**{"name": "north", "source": URL} | fields)], live.Heard())
    assert "hunter2" not in str(refusal.value)


def test_a_file_without_audio_and_a_second_standard_input_are_refused(tmp_path):
    silent_film = media.write(tmp_path / "film.mp4", None, video="libx264")
    with pytest.raises(RoadearError, match="has no audio track"):
        Cameras([Camera(name="a", source=str(silent_film))], live.Heard())
    with pytest.raises(RoadearError, match="reads standard input already"):
        Cameras([Camera(name=name, source="-") for name in "ab"], live.Heard())


def test_a_model_that_takes_windows_is_refused(monkeypatch):
    model = Model()
    model.description = replace(model.description, kind="windows", delay_steps=0)
    monkeypatch.setattr(watching, "Model", lambda _: model)
    with pytest.raises(RoadearError, match="use a model that streams"):
        Cameras([Camera(name="a", source=URL)], live.Heard())


def test_classes_get_the_spelling_of_the_model(detector):
    settings = [Camera(name="a", source=URL, classes=["Glass break"]), Camera(name="b", source=URL)]
    assert Cameras(settings, live.Heard()).labels() == {"a": ("glass_break",), "b": detector.labels}
