import json
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from typer.testing import CliRunner

from roadear.annotations.writers import Format, event_writer
from roadear.cli import app
from roadear.errors import RoadearError
from roadear.evaluation import FrameScores
from roadear.evaluation.score_files import write_score_folder
from roadear.events import Event


def run(*arguments):
    return CliRunner().invoke(app, ["evaluate", *map(str, arguments)], catch_exceptions=False)


def figures(*arguments):
    return json.loads(run(*arguments, "--json").stdout, parse_constant=pytest.fail)


@pytest.fixture
def reference(tmp_path):
    path = tmp_path / "reference.csv"
    path.write_text("File;Start;End;Label\ngate.wav;1;2,5;Tyre skid\ngate.wav;2,5;4;Car crash\n")
    return path


def detections(folder, format, events):
    path = folder / f"estimate.{format}"
    with path.open("w", newline="") as stream:
        event_writer(format, stream).write("clips/gate.wav", events)
    return path


@pytest.mark.parametrize("format", Format)
def test_reads_whatever_detect_writes(reference, tmp_path, format):
    found = figures(reference, detections(tmp_path, format, [Event("tire_skid", 1, 2.5, 0.9)]))
    assert (found["event"]["precision"], found["event"]["recall"]) == (1, 0.5)
    nothing = figures(reference, detections(tmp_path, format, []))
    assert (nothing["segment"]["f1"], nothing["segment"]["error_rate"]) == (0, 1)


def test_tables_for_people(reference, tmp_path):
    events = [Event("tire_skid", 1, 2.5), Event("explosion", 2.5, 4), Event("[b]\x1b", 60, 61)]
    (tmp_path / "durations.csv").write_text("filename,duration\ngate.wav,1800\n")
    result = run(
        reference, detections(tmp_path, Format.tsv, events), "--durations", tmp_path / "durations.csv"
    )
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert lines[0] == "1 file, 0:30:00.000 of audio"
    assert "Overall 40.0% 33.3% 50.0% 1.000 2" in lines
    assert "car_crash 0 0 1 explosion 1" in lines
    assert r"[b]\x1b 1 2.00" in lines
    assert "note:" in result.stderr
    assert "note:" not in result.stdout


def test_options(reference, tmp_path):
    estimate = detections(tmp_path, Format.csv, [Event("tire_skid", 1.4, 9)])
    assert figures(reference, estimate, "--collar", 0.5)["event"]["true_positives"] == 0
    assert figures(reference, estimate, "--collar", 0.5, "--onset-only")["event"]["true_positives"] == 1
    assert figures(reference, estimate, "--segment", 1)["segment"]["true_positives"] == 2
    assert run(reference, estimate, "--segment", 0).exit_code == 2
    assert run(reference, estimate, "--collar", "nan").exit_code == 2


def test_a_fault_is_one_line_and_status_1(reference):
    process = subprocess.run(
        [sys.executable, "-m", "roadear", "evaluate", reference, "/dev/stdin"],
        input="filename,onset,offset,event_label\ngate.wav,soon,2,scream\n",
        capture_output=True,
        text=True,
    )
    assert (process.returncode, process.stdout) == (1, "")
    assert process.stderr == "error: /dev/stdin, line 2: onset 'soon' is not a number\n"


@pytest.mark.parametrize(
    ("case", "kind", "options"),
    [
        ("segment_64ms", "segment", []),
        ("segment_1s", "segment", ["--segment", 1]),
        ("event", "event", []),
        ("event_onset_500ms", "event", ["--collar", 0.5, "--onset-only"]),
    ],
)
def test_agrees_with_sed_eval_on_desed(shared, case, kind, options):
    folder = shared / "reference" / "metrics"
    expected = json.loads((folder / "expected.json").read_text())[case]
    tables = folder / "reference.tsv", folder / "estimate.tsv", "--durations", folder / "durations.tsv"
    found = figures(*tables, *options)[kind]
    class_f1 = {label: scores["f1"] for label, scores in found["classes"].items()}
    assert class_f1 == pytest.approx(expected.pop("class_f1"), abs=1e-3)
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-3)


@pytest.fixture
def scores(tmp_path):
    """Both events of the reference, and in a quiet file a false alarm of 1 s and one of a single frame."""
    gate, quiet = np.zeros((2, 18000, 2))
    gate[10:25, 0], gate[25:40, 1] = 0.9, 0.4
    quiet[100:110, 0], quiet[200, 0] = 0.6, 0.6
    named = {"GATE.wav": gate, "quiet.wav": quiet}
    labels = "Skidding", "crash"
    write_score_folder(
        tmp_path / "scores", {name: FrameScores(labels, v, 0.1, 1800) for name, v in named.items()}
    )
    return tmp_path / "scores"


def test_frame_scores(reference, scores):
    found = figures(reference, scores)
    assert (found["psds1"], found["psds2"], found["event"]["recall"]) == (1, 1, 0.5)
    assert (found["files"], found["false_alarms"]["per_hour"]) == (2, 1)
    curve = {point["threshold"]: (point["caught"], point["false_alarms"]) for point in found["curve"]}
    assert [curve[0.95], curve[0.8], curve[0.5], curve[0.3]] == [(0, 0), (0.5, 0), (0.5, 1), (1, 1)]
    loose = figures(reference, scores, "--threshold", 0, "--median", 1)
    assert (loose["event"]["recall"], loose["false_alarms"]["count"]) == (1, 2)


def test_frame_scores_for_people(reference, scores, tmp_path):
    result = run(reference, scores, "--plots", tmp_path / "new" / "plots")
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert lines[0] == "2 files, 1:00:00.000 of audio; median filter 7, threshold 0.5"
    assert {"Over all thresholds: PSDS1 1.000, PSDS2 1.000", "0.5 50.0% 1 1.00"} <= set(lines)
    assert "1 file not in the reference, where any event is a false alarm: 'quiet'" in result.stderr
    for name, text in {"caught": "False alarms per hour", "confusions": "tire_skid"}.items():
        assert text in ElementTree.parse(tmp_path / "new" / "plots" / f"{name}.svg").getroot().itertext()


@pytest.mark.parametrize(("track", "estimate"), [("gate.txt", "."), ("labels.txt", "GATE.tsv")])
def test_a_label_track_against_frame_scores(scores, tmp_path, track, estimate):
    (tmp_path / track).write_text("1\t2.5\ttyre skid\n")
    found = figures(tmp_path / track, scores / estimate)
    assert (found["files"], found["event"]["f1"], found["psds1"]) == (1, 1, 1)


def test_a_reference_file_without_scores_is_never_left_out(reference, scores):
    (scores / "GATE.tsv").unlink()
    with pytest.raises(RoadearError, match=r"no scores for 1 file of the reference: 'gate\.wav'"):
        run(reference, scores)


def test_events_take_no_threshold(reference):
    with pytest.raises(RoadearError, match="holds events"):
        run(reference, reference, "--threshold", 0.3)


def test_only_plots_need_matplotlib(reference, scores, tmp_path):
    hidden = "import sys; sys.modules.update(matplotlib=None, sklearn=None, torch=None)"
    command = [
        sys.executable,
        "-c",
        f"{hidden}; from roadear.cli import main; main()",
        "evaluate",
        reference,
        scores,
    ]
    assert "PSDS1" in subprocess.run(command, capture_output=True, text=True).stdout
    process = subprocess.run([*command, "--plots", tmp_path], capture_output=True, text=True)
    assert (process.returncode, process.stdout) == (1, "")
    assert process.stderr == "error: plots need matplotlib; install roadear with its 'train' extra\n"
