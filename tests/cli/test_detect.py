import csv
import json
import os
import pty
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

import media
from checks import command, roadear_cli

FOUND = ["tire_skid", "car_crash", "glass_break", "gunshot"]


def rows(text, delimiter="\t"):
    return list(csv.DictReader(text.splitlines(), delimiter=delimiter))


@pytest.fixture
def archive(tmp_path, street_wav, street):
    folder = tmp_path / "archive"
    (folder / "चौराहा 2").mkdir(parents=True)
    shutil.copy(street_wav, folder / "a 12:00.WAV")
    (folder / "b.mp4").write_text("not a video")
    media.write(folder / "c.flac", street.samples[:40_000])
    shutil.copy(street_wav, folder / "चौराहा 2" / "d.wav")
    (folder / "notes.txt").write_text("not a recording")
    return folder


def test_a_url_is_refused_without_its_password_and_so_is_a_workbook(street_wav, tmp_path):
    result = roadear_cli("detect", "rtsp://admin:hunter2@127.0.0.1:1/main")
    assert result.returncode == 1
    assert "roadear watch" in result.stderr
    assert "hunter2" not in result.stderr + result.stdout
    assert "name a .csv" in roadear_cli("detect", street_wav, "-o", tmp_path / "found.XLSX").stderr
    assert not (tmp_path / "found.XLSX").exists()


@pytest.mark.parametrize("format", ["tsv", "csv", "jsonl", "audacity", "table"])
def test_each_format_holds_the_librarys_events(detector, street_wav, format):
    result = roadear_cli("detect", street_wav, "--format", format)
    lines = result.stdout.splitlines()
    events = list(detector.detect(street_wav))
    assert (result.returncode, result.stderr) == (0, "")
    if format == "table":
        assert [line.split()[2] for line in lines[1:]] == FOUND
        return
    if format == "audacity":
        lines = ["onset\toffset\tevent_label", *lines]
    separator = "," if format == "csv" else "\t"
    records = map(json.loads, lines) if format == "jsonl" else csv.DictReader(lines, delimiter=separator)
    found = [(r["event_label"], float(r["onset"]), float(r["offset"])) for r in records]
    assert found == [(e.label, e.onset, e.offset) for e in events]


def test_a_bad_file_is_named_and_the_rest_are_read_whatever_the_jobs(archive):
    one, two = (roadear_cli("detect", archive, "gone.wav", "--format", "tsv", "--jobs", n) for n in (1, 2))
    assert (one.returncode, one.stdout, one.stderr) == (two.returncode, two.stdout, two.stderr)
    assert one.returncode == 1
    assert [row["event_label"] for row in rows(one.stdout)] == [*FOUND, "", *FOUND]
    bad, gone, summary = one.stderr.splitlines()
    assert "b.mp4" in bad
    assert "gone.wav" in gone
    assert summary == "2 of 5 recordings could not be read in full"


def test_events_before_a_fault_are_kept(street, tmp_path):
    samples = np.r_[street.samples, street.samples, street.samples[:16000], np.nan, street.samples]
    result = roadear_cli("detect", media.write(tmp_path / "a.wav", samples, codec="pcm_f32le"))
    assert result.returncode == 1
    assert "NaN" in result.stderr
    assert result.stdout.count("car_crash") == 2


def test_events_from_a_pipe_come_out_while_it_is_open(street_wav):
    arguments = command("detect", "-", "--format", "jsonl")
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(street_wav.read_bytes()[:-2])
        process.stdin.flush()
        first = json.loads(process.stdout.readline())
        process.stdin.write(b"\0\0")
        process.stdin.close()
        assert first["event_label"] == "tire_skid"
        assert process.wait(60) == 0


def test_the_output_file_takes_its_format_from_its_name(street_wav, tmp_path):
    result = roadear_cli("detect", street_wav, "-o", tmp_path / "found.CSV")
    assert (result.returncode, result.stdout) == (0, "")
    assert [row["event_label"] for row in rows((tmp_path / "found.CSV").read_text(), ",")] == FOUND
    assert [path.name for path in tmp_path.iterdir()] == ["found.CSV"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["gone.wav", "-o", "old.tsv"], "gone.wav"),
        (["a.wav", "-o", "old.tsv", "--model", "old.tsv"], "overwrite"),
        (["a.wav", "--model", "a.wav"], "not a roadear model"),
        (["-o", "a.wav", "b.wav"], "overwrite"),
        (["a.wav", "-o", "nowhere/x.tsv"], "nowhere/x.tsv"),
        ([".", "--format", "audacity"], "one recording"),
    ],
)
def test_a_mistake_gets_one_line_and_loses_nothing(street_wav, tmp_path, arguments, cause):
    for name in ("a.wav", "b.wav"):
        shutil.copy(street_wav, tmp_path / name)
    (tmp_path / "old.tsv").write_text("earlier results")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = roadear_cli("detect", *arguments, cwd=tmp_path)
    (message,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert cause in message
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_output_never_replaces_an_open_stream(street_wav, tmp_path):
    recording, log = Path(shutil.copy(street_wav, tmp_path / "camera.bin")), tmp_path / "log"
    with recording.open("rb") as stream:
        assert "overwrite" in roadear_cli("detect", "-", "-o", recording, stdin=stream).stderr
    assert recording.read_bytes() == street_wav.read_bytes()
    log.write_text("earlier\n")
    with log.open("a") as stream:
        subprocess.run(command("detect", street_wav, "-o", "/dev/stdout"), stdout=stream, check=True)
    assert log.read_text().startswith("earlier\n")
    assert "car_crash" in log.read_text()


def test_long_work_shows_a_bar_on_a_terminal(street_wav, tmp_path):
    for index in range(300):
        os.link(street_wav, tmp_path / f"{index}.wav")
    ours, theirs = pty.openpty()
    arguments = command("detect", tmp_path, "-o", tmp_path / "found.tsv")
    with subprocess.Popen(arguments, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(theirs)
        shown = b""
        while b"of 300 files" not in shown:
            shown += os.read(ours, 4096)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    os.close(ours)
    assert not [path for path in tmp_path.iterdir() if path.suffix == ".tsv"]


def test_the_demo_says_that_it_is_generated(tmp_path):
    result = roadear_cli("demo", "--save", tmp_path / "street.wav")
    assert "generated by code" in result.stderr
    assert [line.split()[2] for line in result.stdout.splitlines()[1:]] == FOUND
    assert result.stdout.count("\n") == roadear_cli("detect", tmp_path / "street.wav").stdout.count("\n")
