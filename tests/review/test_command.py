import csv
import json
import os
import re
import shutil
import sys

import pytest

from roadear.cli import main
from roadear.review.page import Page

import media
from checks import roadear_cli


def recordings_in(page):
    return json.loads(re.search(r'id="recordings-data">(.*?)</script>', page.read_text(), re.DOTALL)[1])


def test_a_search_gives_a_page_clips_and_times_and_can_be_repeated(detector, street_wav, tmp_path):
    for camera in ("north", "south"):
        (tmp_path / camera).mkdir()
        shutil.copy(street_wav, tmp_path / camera / "20240305_143000.wav")
    (tmp_path / "south/broken.mp4").write_text("not a video")
    arguments = ["detect", ".", "--report", "r.html", "--clips", "clips", "--format", "csv"]
    arguments += ["--time-pattern", "%Y%m%d_%H%M%S", "--timezone", "Europe/Oslo"]
    events = list(detector.detect(street_wav))

    first = roadear_cli(*arguments, cwd=tmp_path)
    assert first.returncode == 1
    assert "warning: south/broken.mp4: clock time: unknown" in first.stderr
    times = [f"2024-03-05T14:30:{event.onset:06.3f}+01:00" for event in events] * 2
    assert [row["time"] for row in csv.DictReader(first.stdout.splitlines())] == times
    north, south, broken = recordings = recordings_in(tmp_path / "r.html")
    assert "supported format" in broken["error"]
    assert [event["time"] for event in north["events"] + south["events"]] == times
    clips = {path.name: path.stat().st_ino for path in (tmp_path / "clips").iterdir()}
    assert sorted(clips) == [event["clip"] for event in north["events"] + south["events"]]

    second = roadear_cli(*arguments, "--jobs", 2, cwd=tmp_path)
    assert (second.stdout, recordings_in(tmp_path / "r.html")) == (first.stdout, recordings)
    assert (tmp_path / "r.html").read_text().count('id="sound-') == len(times)
    assert {path.name: path.stat().st_ino for path in (tmp_path / "clips").iterdir()} == clips
    assert sorted(path.name for path in tmp_path.iterdir()) == ["clips", "north", "r.html", "south"]


@pytest.fixture
def detect(tmp_path, monkeypatch, capsys):
    """Runs the command in this process, and returns its status and what it printed."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["roadear", "detect", *arguments])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("warnings.showwarning", None)  # The command replaces it.
    return run


def test_a_containers_time_reaches_tsv_only_on_request(detect, street, tmp_path):
    media.write_dav(tmp_path / "a.dav", street.samples[:200_000], video=False)
    assert "2020-12-28T03:02:0" in detect("a.dav", "--format", "jsonl")[1].out
    assert "2020-12-28T03:02:0" in detect("a.dav", "--format", "tsv", "--clock")[1].out
    assert {line.count("\t") for line in detect("a.dav", "--format", "tsv")[1].out.splitlines()} == {4}


def test_a_path_that_cannot_be_looked_at_does_not_stop_a_repeated_search(detect, street_wav, tmp_path):
    (tmp_path / "r.html").write_text("from an earlier run")
    status, _ = detect("x" * 300, str(street_wav), "--report", "r.html")
    assert (status, ["error" in each for each in recordings_in(tmp_path / "r.html")]) == (1, [True, False])


def test_a_resumed_search_gives_the_whole_report(detect, street_wav, tmp_path, monkeypatch):
    def interrupt(page):
        raise KeyboardInterrupt

    for name in ("a.wav", "b.wav"):
        shutil.copy(street_wav, tmp_path / name)
    with monkeypatch.context() as patch:
        patch.setattr(Page, "finish", interrupt)
        _, interrupted = detect(".", "--report", "r.html")
    assert not (tmp_path / "r.html").exists()
    status, resumed = detect(".", "--report", "r.html")
    assert (status, resumed.out, "resuming: 2 of 2" in resumed.err) == (0, interrupted.out, True)
    assert (tmp_path / "r.html").read_text().count('id="sound-') == len(resumed.out.splitlines()) - 1


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        ("- --report r.html", "a pipe cannot be read again"),
        ("pipe --clips clips", "a pipe cannot be read again"),
        ("a.html --report a.html", "would overwrite"),
        ("a.html --report b.wav", "must end in .html"),
        ("a.html --report r.html -o r.html", "goes there too"),
        ("a.html --report nowhere/r.html", "No such file"),
        ("missing.wav --report a.html", "No such file"),
    ],
)
def test_refusals_take_one_line_and_change_nothing(detect, arguments, fault, street_wav, tmp_path):
    shutil.copy(street_wav, tmp_path / "a.html")
    os.mkfifo(tmp_path / "pipe")
    status, printed = detect(*arguments.split())
    (line,) = printed.err.splitlines()
    assert (status, fault in line) == (1, True), line
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.html", "pipe"]
    assert (tmp_path / "a.html").read_bytes() == street_wav.read_bytes()
