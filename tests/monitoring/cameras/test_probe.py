import re

import numpy as np

import checks
import live


def test_it_shows_the_format_the_level_the_scores_and_the_alarms(street, detector, tmp_path):
    (tmp_path / "raw").write_bytes(live.pcm(street.samples))
    with (tmp_path / "raw").open("rb") as raw:
        result = checks.roadear_cli("probe", "-", "--seconds", "0", stdin=raw)
    assert (result.returncode, result.stderr) == (0, "")
    format, heading, *lines = result.stdout.splitlines()
    assert format == "audio: pcm_s16le, 16000 Hz, mono"
    assert heading.split() == ["second", "dBFS", *detector.labels]
    rows = np.array([line.split() for line in lines if not line.startswith("alarm")], float)
    assert -60 < np.median(rows[:, 1]) < -10
    assert rows[:, 2:].max() > 0.5
    assert len(re.findall("^alarm: ", result.stdout, re.M)) == len(checks.events_in(detector, street.samples))


def test_a_fault_is_one_line_without_the_password():
    with live.HttpCameras() as http:
        url = http.add("a", lambda _: 401).replace("//", "//admin:hunter2@")
        result = checks.roadear_cli("probe", url)
    assert (result.returncode, result.stdout) == (1, "")
    assert (
        result.stderr == "error: 127.0.0.1: the camera refuses the login; check the username and password\n"
    )


def test_a_muted_camera_of_a_settings_file_is_named(tmp_path):
    def muted(_):
        yield live.wav_head() + bytes(10 * 32_000)
        http.hang()

    with live.HttpCameras() as http:
        (tmp_path / "site.toml").write_text(
            f'[[camera]]\nname = "North"\nsource = "{http.add("a", muted)}"\n'
        )
        result = checks.roadear_cli("probe", "north", "--config", tmp_path / "site.toml", "--seconds", "2")
    assert result.returncode == 1
    assert "North: sends only silence" in result.stderr
