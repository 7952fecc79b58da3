import re
from pathlib import Path

import pytest

from roadear.cli.sources import camera_names
from roadear.errors import RoadearError
from roadear.monitoring.links import render_link
from roadear.monitoring.service import check
from roadear.monitoring.settings import Camera, Clips, Console, Mqtt, Schedule, WatchSettings, Webhook
from roadear.monitoring.settings_file import read_data_dir, read_settings

import broker

ROOT = Path(__file__).parents[2]
NORTH = '[[camera]]\nname = "north"\nsource = "rtsp://u:hunter2@127.0.0.1/a"\n'


def load(folder, text):
    (folder / "site.toml").write_text(text)
    return read_settings(folder / "site.toml")


def test_the_example_is_valid_and_the_manual_names_every_setting(monkeypatch):
    for name in ("CAMERA_PASSWORD", "MQTT_PASSWORD", "DISPATCH_SECRET"):
        monkeypatch.setenv(name, broker.SECRET)
    settings = read_settings(ROOT / "deploy/roadear.toml")
    check(settings)
    assert [camera.sensitivity for camera in settings.cameras] == ["normal", "high"]
    manual = (ROOT / "docs/watching.md").read_text()
    kinds = (Camera, Clips, Console, Mqtt, Schedule, Webhook)
    keys = {"node", "data_dir", "incident_gap_s", *(key for kind in kinds for key in kind.model_fields)}
    assert {key for key in keys if f"`{key}`" not in manual} == set()


def test_defaults_secrets_paths_and_spellings(tmp_path, monkeypatch):
    monkeypatch.setenv("OTHER", "from the environment")
    (tmp_path / "secret").write_bytes(b"\xef\xbb\xbf p@ss \r\n")
    text = """\ufeffData-Dir = "store"
        [Defaults]
        password_file = "secret"
        SENSITIVITY = "High"
        classes = "Glass break, tyre skid"
        [[Cameras]]
        Name = " उत्तर "
        source = "clips/a:b.wav"
        [[Cameras]]
        name = "b"
        source = "rtsp://127.0.0.1/b"
        password_env = "OTHER"
        transport = "UDP"
    """
    first, second = load(tmp_path, text).cameras
    assert (first.name, first.source.get_secret_value()) == ("उत्तर", f"{tmp_path}/clips/a:b.wav")
    assert [camera.password.get_secret_value() for camera in (first, second)] == [
        " p@ss ",
        "from the environment",
    ]
    assert (second.sensitivity, second.transport, second.classes) == (
        "high",
        "udp",
        ("glass_break", "tire_skid"),
    )
    typed = '[mqtt]\nhost = "b"\nprotocol = 5\n[console]\nallowed_hosts = "https://A.example/, [::1]:90"'
    site = load(tmp_path, text + typed)
    assert (site.mqtt.protocol, site.console.allowed_hosts) == ("5", ("a.example", "[::1]:90"))
    monkeypatch.delenv("OTHER")
    assert read_data_dir(tmp_path / "site.toml") == tmp_path / "store"
    assert load(tmp_path, NORTH).data_dir == tmp_path / WatchSettings().data_dir


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "there is no camera"),
        ("version = 2\nnew = 1", "version: this roadear reads"),
        ("camera = 3", "camera 1: must be a table"),
        ('[[camera]]\nname = "north"\nurl = "hunter2"', "camera 'north': url: there is no such setting"),
        ('[[camera]]\nname = "north"\nsource = "u:hunter2@host/a"', "neither a file nor a URL"),
        ('[[camera]]\nname = "a\\nb"\nsource = "-"', "name: must be one line"),
        (NORTH + "password = hunter2", "not valid TOML.*line 4"),
        (NORTH + 'password = "hunter2', "not valid TOML"),
        (NORTH + 'password = ["hunter2"]', "camera 'north': password: "),
        (NORTH + 'password_env = "hunter2"', "password_env: that environment variable is not set"),
        (NORTH + 'password_file = "hunter2"', "password_file: No such file"),
        (NORTH + 'password_file = "/dev/zero"', "password_file: the file must be one line"),
        (NORTH + 'password = "hunter2"\npassword_env = "X"', "set only one of"),
        (NORTH + 'Name = "x"', "name: is set twice"),
        (NORTH + NORTH.replace("north", "North"), "camera 'North': name: another camera"),
        (NORTH + NORTH.replace("[camera]", "[cameras]"), "throughout"),
        (NORTH + "deaf_s = nan", "camera 'north': deaf_s: "),
        (NORTH + "classes = []", "classes: "),
        (NORTH + 'classes = ["horn"]', "classes: there is no class 'horn'; there are car_crash"),
        (NORTH + 'model = "none.onnx"', "model: .*none.onnx"),
        (NORTH + 'link = "javascript:alert(1)"', "link: must be an http"),
        (NORTH + 'link = "https://v/{camera.__class__}"', "link: its fields"),
        (NORTH + 'link = "https://v/{time"', "link: has a brace"),
        (NORTH + 'link = "rtsp://u:hunter2@v/"', "link: must not hold a login"),
        (NORTH + "[defaults]\nstall_s = 0", "defaults: stall_s: "),
        (NORTH + '[[mute]]\nstart = 22\nend = "6:00"', "mute 1: start: must be a time of day"),
        (NORTH + '[[mute]]\nstart = "1:00"\nend = "2:00"\ncamera = "west"', "mute 1: there is no camera"),
        (NORTH + '[[mute]]\nstart = "1:00"\nend = "2:00"\ndays = ["mon-fri"]', "days: must list"),
        (NORTH + '[[mute]]\nstart = "1:00"\nend = "2:00"\ntime_zone = "../x"', "time_zone: must be"),
        (NORTH + '[console]\nhost = "0.0.0.0"', "needs a token"),
        (NORTH + '[console]\nallowed_hosts = ["*"]', "allowed_hosts: must list names in full"),
        (NORTH + '[[webhook]]\nname = "w"\nurl = "hunter2"\nsecret = "hunter2"', "webhook:w: "),
    ],
)
def test_a_fault_is_named_in_one_line_without_the_secret(tmp_path, text, cause):
    with pytest.raises(RoadearError, match=cause) as raised:
        check(load(tmp_path, text))
    assert not re.search("hunter2|\n", str(raised.value))
    assert [path.name for path in tmp_path.iterdir()] == ["site.toml"]


def test_a_link_has_its_fields_filled_and_quoted():
    link = render_link(
        "https://v/{camera}?t={time}&s={start:%Y%m%d %H%M%S}&e={end_epoch_ms}", "a/b &{time}", 65.5
    )
    assert link == "https://v/a%2Fb%20%26%7Btime%7D?t=1970-01-01T00:01:05Z&s=19700101%20000100&e=80500"


def test_cameras_on_the_command_line_get_distinct_names_without_secrets():
    names = {
        "rtsp://u:p@ss@gate:554/live": "gate",
        "rtsp://nvr/site/north": "nvr-north",
        "rtsp://nvr/aVeryLongSecretKey": "nvr",
        "rtsp://nvr/x?password=secret": "nvr-2",
        "rtsp://user:12/34@host/a": "camera",
        "http://host/a?pwd=se@cret": "camera-2",
        "user:secret@host/a": "camera-3",
        "recordings/Gate.mp4": "Gate-2",
        "-": "stdin",
    }
    assert camera_names(list(names)) == list(names.values())
