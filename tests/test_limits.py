"""Input at and past each documented limit, given to the commands under a cap on memory."""

import json
import os
import struct
import subprocess
import sys

import numpy as np
import pytest

from roadear import settings_files
from roadear.annotations import text
from roadear.detection import model

import media

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_DATA")

CAP_BYTES = 300 * 2**20
HEADER = "filename\tonset\toffset\tevent_label\n"

CAPPED = f"""
import resource
resource.setrlimit(resource.RLIMIT_DATA, ({CAP_BYTES}, {CAP_BYTES}))
"""
COMMAND = "from roadear.cli import main; main()"
READ = """
import sys
from roadear.audio import Recording
with Recording(sys.argv[1]) as recording:
    print(sum(map(len, recording.blocks())) / 16_000, *recording.warnings, sep="\\n")
"""


def capped(*arguments, program=COMMAND, **options):
    return subprocess.run(
        [sys.executable, "-c", CAPPED + program, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=300,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # Each thread's buffer would count.
        **options,
    )


def refusal(*arguments, **options):
    result = capped(*arguments, **options)
    assert result.returncode == 1, result.stderr
    (line,) = result.stderr.splitlines()
    return line


def sparse(path, size, head=b""):
    with path.open("wb") as file:
        file.write(head)
        file.truncate(size)
    return path


def silent_wav(path, seconds, rate=16_000, channels=1):
    size = round(seconds * rate) * channels * 2
    format = struct.pack("<IHHIIHH", 16, 1, channels, rate, rate * channels * 2, channels * 2, 16)
    head = b"RIFF" + struct.pack("<I", size + 36) + b"WAVEfmt " + format + b"data" + struct.pack("<I", size)
    return sparse(path, len(head) + size, head)


def test_the_cap_holds():
    assert "MemoryError" in capped(program=f"bytearray({CAP_BYTES})").stderr


@pytest.mark.parametrize(
    ("size", "cause"), [(text.MAX_BYTES + 1, "limit of 500 MB"), (text.MAX_BYTES, "not UTF-8 text")]
)
def test_a_recording_given_as_a_table(tmp_path, size, cause):
    path = sparse(tmp_path / "a.mp4", size)
    assert cause in refusal("evaluate", path, path)


def test_a_line_without_an_end(tmp_path):
    (estimate := tmp_path / "a.tsv").write_text(HEADER)
    endless = "import os\nwhile True: os.write(1, b'a,' * 9999)"
    with subprocess.Popen(
        [sys.executable, "-c", endless], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as writer:
        line = refusal("evaluate", "/dev/stdin", estimate, stdin=writer.stdout)
    assert "line 1: is longer than the limit of 1 MB" in line


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        pytest.param(lambda: "".join(f"a\t0\t1\tx{n}\n" for n in range(1001)), "1000 different", id="labels"),
        pytest.param(lambda: "a\t0\t1000000001\tdog\n", "is too large", id="time"),
        pytest.param(lambda: "a\t0\t1\tdog\n" * 4473, "more than 20,000,000 pairs", id="pairs"),
    ],
)
def test_tables_past_a_limit(tmp_path, rows, cause):
    (path := tmp_path / "a.tsv").write_text(HEADER + rows())
    assert cause in refusal("evaluate", path, path)


def test_the_most_labels_at_the_longest_times_are_scored(tmp_path):
    rows = "".join(f"a\t{n}\t1000000000\tx{n}\n" for n in range(1000))
    (path := tmp_path / "a.tsv").write_text(HEADER + rows)
    result = capped("evaluate", path, path, "--segment", 0.001, "--json")
    assert json.loads(result.stdout)["segment"]["f1"] == 1


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        pytest.param(lambda path: sparse(path, 10 * CAP_BYTES), "limit of 2 MB", id="size"),
        pytest.param(
            lambda path: path.write_text("a = " + "[" * (settings_files.MAX_BYTES - 4)),
            "not valid TOML",
            id="nesting",
        ),
    ],
)
def test_settings_past_a_limit(tmp_path, write, cause):
    write(path := tmp_path / "site.toml")
    assert cause in refusal("watch", "--config", path, "--check")


def test_a_model_past_the_limit(tmp_path, street_wav):
    path = sparse(tmp_path / "m.onnx", model.MAX_BYTES + 1)
    assert "larger than 1 GiB" in refusal("detect", street_wav, "--model", path)


def test_rates_and_channels_at_and_past_the_limits(tmp_path):
    kinds = {"low": (1000, 1), "high": (768_000, 64), "lower": (999, 1), "higher": (768_001, 1)}
    for name, (rate, channels) in (kinds | {"wider": (16_000, 65)}).items():
        silent_wav(tmp_path / f"{name}.wav", 0.5, rate, channels)
    result = capped("detect", tmp_path, "--format", "tsv")
    assert [row.split("\t")[0] for row in result.stdout.splitlines()[1:]] == [
        str(tmp_path / name) for name in ("high.wav", "low.wav")
    ]
    for cause in ("999 Hz is outside", "768001 Hz is outside", "has 65 channels"):
        assert cause in result.stderr


def test_headers_that_declare_gigabytes(tmp_path):
    huge, sound = b"\x7f\xff\xff\xf0", np.sin(np.arange(16_000) / 9) / 9
    # Each count or size is this many bytes after the name of its box or chunk.
    places = {
        "a.wav": {b"LIST": 4, b"ISFT": 4},
        "b.wav": {b"fmt ": 4},
        "a.avi": {b"strf": 4, b"idx1": 4},
        "a.mp4": {b"stsz": 12},
        "b.mp4": {b"stts": 8, b"stco": 8},
    }
    for name, fields in places.items():
        content = bytearray(media.write(tmp_path / name, sound).read_bytes())
        for mark, offset in fields.items():
            at = content.rindex(mark) + offset
            content[at : at + 4] = huge if name.endswith(".mp4") else huge[::-1]
        (tmp_path / name).write_bytes(content)
    result = capped("detect", tmp_path, "--format", "tsv")
    assert "Traceback" not in result.stderr
    for name in places:
        assert f"{tmp_path / name}\t" in result.stdout or f"error: {tmp_path / name}: " in result.stderr


def test_gaps_are_filled_up_to_six_hours_each_and_a_day_in_all(tmp_path):
    gaps_s = [21_700, *[21_500] * 5]  # The first is too long, and the last is one too many.
    path = media.write(
        tmp_path / "a.mkv",
        np.sin(np.arange(21 * 16_000) / 9) / 9,
        retime=lambda t: t + sum(gaps_s[: int(t / 3)]),
    )
    seconds, *warnings = capped(path, program=READ).stdout.splitlines()
    assert float(seconds) == pytest.approx(4 * 21_500 + 21, abs=0.1)
    assert ["clock jumps" in line for line in warnings[:6]] == [True, False, False, False, False, True]


def test_detection_in_a_recording_larger_than_the_cap(tmp_path, street):
    seconds = CAP_BYTES // (4 * 16_000) + 1  # As the floats that the model hears.
    path = silent_wav(tmp_path / "long.wav", seconds)
    pcm = np.rint(street.samples * 32767).astype("<i2")
    with path.open("r+b") as file:
        file.seek(-pcm.nbytes, os.SEEK_END)
        file.write(pcm)
    result = capped("detect", path, "--format", "jsonl")
    assert result.returncode == 0, result.stderr
    onsets = [json.loads(line)["onset"] for line in result.stdout.splitlines()]
    assert onsets[-1] == pytest.approx(seconds - street.duration + street.events[-1].onset, abs=0.3)
