import json
import os
import subprocess
import sys

import numpy as np
import onnx
import pytest

import roadear
from roadear.detection.model import SHIPPED_MODEL, Model, seal
from roadear.events import LABELS


def with_description(path, **changes):
    model = onnx.load(SHIPPED_MODEL)
    description = json.loads({entry.key: entry.value for entry in model.metadata_props}["roadear"])
    onnx.helper.set_model_props(model, {"roadear": json.dumps(description | changes)})
    data = model.SerializeToString()
    path.write_bytes(data + seal(data))
    return path


def test_the_shipped_model_describes_itself():
    about = Model().description
    assert sorted(about.labels) == sorted(LABELS)
    assert about.thresholds["high"].sure < about.thresholds["normal"].sure < about.thresholds["low"].sure
    assert about.provenance["validation"].keys() == about.thresholds.keys()
    assert SHIPPED_MODEL.stat().st_size < 5_000_000
    assert b"site-packages" not in SHIPPED_MODEL.read_bytes()
    onnx.checker.check_model(SHIPPED_MODEL)


def test_labels_come_from_the_file(tmp_path, street_wav):
    labels = [label.upper() for label in Model().description.labels]
    events = roadear.detect(street_wav, model=with_description(tmp_path / "m.onnx", labels=labels))
    assert next(events).label == "TIRE_SKID"


def test_a_file_of_format_1_has_one_threshold_and_its_peak_as_confidence(tmp_path, street_wav):
    old = {"sure": 0.9, "edge": 0.5, "start": 0.4, "gap_steps": 6, "sure_steps": 2}
    thresholds = dict.fromkeys(("low", "normal", "high"), old)
    path = with_description(tmp_path / "m.onnx", format_version=1, thresholds=thresholds)
    events = list(roadear.detect(street_wav, model=path))
    assert [event.label for event in events[:2]] == ["tire_skid", "car_crash"]
    assert all(event.confidence >= 0.9 for event in events)


def test_any_damage_is_refused(tmp_path):
    data, random, path = SHIPPED_MODEL.read_bytes(), np.random.default_rng(0), tmp_path / "m.onnx"
    flipped = (
        data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :] for at in random.integers(len(data), size=9)
    )
    for damaged in (b"", b"text", data[:-1], data[:100_000], *flipped):
        path.write_bytes(damaged)
        with pytest.raises(roadear.ModelError, match=r"m\.onnx: not a roadear model, or damaged"):
            Model(path)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format_version": 3}, "upgrade roadear"),
        ({"features": {"hop": 160}}, "needs features"),
        ({"labels": ["one"]}, "do not match its labels"),
        ({"thresholds": {"normal": {"sure": 0.5}}}, "lacks the thresholds"),
        ({"thresholds": {"normal": {"sure": 7}}}, "at most 1"),
        ({"step_samples": 0}, "timing"),
        ({"labels": None}, "damaged"),
    ],
)
def test_a_description_that_does_not_fit_is_refused(tmp_path, changes, cause):
    with pytest.raises(roadear.ModelError, match=cause):
        Model(with_description(tmp_path / "m.onnx", **changes))


def test_a_model_that_gives_nan_is_an_error_and_not_silence():
    model = Model()
    with pytest.raises(roadear.ModelError, match="NaN"):
        model.run(np.ones((1, 4, 257), np.float32), model.initial_state() * np.nan)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(roadear.ModelError, match=r"gone\.onnx: No such file"):
        Model(tmp_path / "gone.onnx")


def test_detection_is_quiet_needs_no_torch_and_turns_telemetry_off(street_wav):
    program = (
        "import os, sys, roadear; list(roadear.detect(sys.argv[1]));"
        "assert not {'torch', 'lightning', 'onnx'} & set(sys.modules);"
        "assert os.environ['ORT_DISABLE_TELEMETRY'] == '1'"
    )
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    result = subprocess.run([sys.executable, "-c", program, street_wav], capture_output=True, env=environment)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
