"""Large jobs on one machine: files that hang or crash, and runs that are killed."""

import json
import os
import subprocess
import sys
from collections import Counter

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadear import Event
from roadear.audio import write_wav
from roadear.detection.jobs import Report
from roadear.detection.jobs.reports import in_order

import programs
from checks import roadear_cli
from running_jobs import has_ended, journalled, running

# No file is known to do these things to FFmpeg, so they are done for it, once the first events are out.
FAULTY = """
import os, re, signal
from roadear.cli import main
from roadear.detection.detector import Detector

listen = Detector.listen

def listen_badly(self, recording):
    for block in listen(self, recording):
        yield block
        if recording.name == "loop.wav":
            re.match("(a+)+b", "a" * 99)
        if recording.name == "memory.wav":
            bytearray(1 << 60)
        if recording.name == "bug.wav":
            1 / 0
        if recording.name == "crash.wav" or (recording.name == "once.wav" and not os.path.exists("crashed")):
            open("crashed" if recording.name == "once.wav" else os.devnull, "w").close()
            os.kill(os.getpid(), signal.SIGKILL)

Detector.listen = listen_badly
main()
"""


@pytest.fixture(scope="module")
def minute_wav(street, tmp_path_factory):
    path = tmp_path_factory.mktemp("jobs") / "minute.wav"
    write_wav(path, np.tile(street.samples, 2))
    return path


def faulty(*arguments, **options):
    line = [sys.executable, "-c", FAULTY, "detect", "--format", "jsonl", *map(str, arguments)]
    return subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def test_only_the_bad_files_fail_and_they_keep_their_events(minute_wav, detector, tmp_path):
    bad = ["loop.wav", "crash.wav", "memory.wav", "bug.wav"]
    for name in [*bad, "once.wav", "good.wav"]:
        os.link(minute_wav, tmp_path / name)
    os.mkfifo(tmp_path / "pipe")
    with faulty("pipe", *bad, "once.wav", "good.wav", "--timeout", 2, cwd=tmp_path) as job:
        printed, messages = job.communicate(timeout=400)
    hung = "no progress in 2 s; if it is only slow to read, raise --timeout"
    assert messages.splitlines() == [
        f"error: pipe: {hung}",
        f"error: loop.wav: {hung}",
        "error: crash.wav: the process that read it died (Killed)",
        "error: memory.wav: ran out of memory while reading it",
        "error: bug.wav: ZeroDivisionError: division by zero",
        "5 of 7 recordings could not be read in full",
    ]
    onsets = [event.onset for event in detector.detect(minute_wav)]
    found = [(row["filename"], row["onset"]) for row in map(json.loads, printed.splitlines())]
    kept = Counter(name for name, _ in found)["loop.wav"]
    assert 0 < kept < len(onsets)
    expected = [(name, onset) for name in bad for onset in onsets[:kept]]
    assert found == expected + [(name, onset) for name in ("once.wav", "good.wav") for onset in onsets]


def test_a_worker_in_a_loop_dies_with_its_parent(minute_wav, tmp_path):
    os.link(minute_wav, tmp_path / "loop.wav")
    with faulty("loop.wav", "--timeout", 1000, cwd=tmp_path) as job:
        job.stdout.readline()
        (worker,) = psutil.Process(job.pid).children()
        job.kill()
        assert programs.wait_for(lambda: has_ended(worker))


def test_streams_among_files_are_read_by_the_workers(street_wav):
    with (
        subprocess.Popen(["cat", street_wav], stdout=subprocess.PIPE) as first,
        subprocess.Popen(["cat", street_wav], stdout=subprocess.PIPE) as second,
    ):
        descriptor = second.stdout.fileno()
        names = ["-", f"/dev/fd/{descriptor}", str(street_wav)]
        result = roadear_cli("detect", *names, "-j", 2, stdin=first.stdout, pass_fds=[descriptor])
    crashes = [line for line in result.stdout.splitlines() if "car_crash" in line]
    assert [line.split()[-1] for line in crashes] == ["<stdin>", *names[1:]]


def test_a_run_that_is_killed_resumes_to_the_same_output(street_wav, tmp_path):
    names = [f"{index}.wav" for index in range(5)]
    for name in names[1:]:
        os.link(street_wav, tmp_path / name)
    os.mkfifo(tmp_path / names[0])
    output = tmp_path / "found.csv"
    output.write_text("earlier results")
    arguments = [*names, "-o", output.name, "--jobs", 2, "--timeout", 0]

    with running(*arguments, cwd=tmp_path) as job:
        programs.wait_for(lambda: len(journalled(output)) == 4)  # The first file holds up none of the rest.
        rival = roadear_cli("detect", *arguments, cwd=tmp_path)
        job.kill()
        assert job.communicate(timeout=60)[1].strip() == ""
    assert "another run is writing this" in rival.stderr
    assert output.read_text() == "earlier results"
    assert [record["filename"] for record in journalled(output)] == names[1:]

    (tmp_path / names[0]).unlink()
    os.link(street_wav, tmp_path / names[0])
    resumed = roadear_cli("detect", *arguments, cwd=tmp_path)
    assert (resumed.returncode, resumed.stderr) == (
        0,
        "resuming: 4 of 5 recordings are in found.csv.journal\n",
    )
    assert output.read_text() == roadear_cli("detect", *names, "--format", "csv", cwd=tmp_path).stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == [*names, output.name]


@given(st.permutations([index for index in range(5) for _ in range(3)]))
def test_reports_come_out_in_order_however_they_arrive(arrivals):
    seen = Counter()
    news = []
    for index in arrivals:
        seen[index] += 1
        news.append((index, Report(str(index), [Event("scream", seen[index], 9)], done=seen[index] == 3)))
    reports = list(in_order(news))
    found = [(report.name, event.onset) for report in reports for event in report.events]
    assert found == [(str(index), onset) for index in range(5) for onset in (1, 2, 3)]
    assert [report.name for report in reports if report.done] == list("01234")
