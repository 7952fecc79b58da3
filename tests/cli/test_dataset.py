import json
import subprocess
import sys
import time

import numpy as np
import pytest
from typer.main import get_command
from typer.testing import CliRunner

from roadear.audio import write_wav
from roadear.cli import app
from roadear.errors import RoadearError
from roadear.synthesis.dataset import Dataset, DatasetSettings

SMALL = ["--train", "5", "--val", "2", "--test", "10", "--distance", "2"]


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("site")
    random = np.random.default_rng(0)
    for folder, samples in (("backgrounds", 160_000), ("events/Glass break", 12_000)):
        (root / folder).mkdir(parents=True)
        for number in range(5):
            write_wav(root / folder / f"{number}.wav", random.normal(0, 0.1, samples))
    return root


def test_site_recordings_give_tables_that_evaluate_accepts(site, tmp_path):
    inputs = "--backgrounds", site / "backgrounds", "--events", site / "events"
    result = run("dataset", *inputs, "-o", tmp_path, *SMALL, "--shares", 1, 0, 0, "--snr", -5, "--jobs", 1)
    assert result.stdout.splitlines()[1].split() == ["glass_break", "3", "1", "1"]
    assert "21 clips" in result.stderr
    assert len(Dataset.open(tmp_path).parts["strong"]) == 5
    assert json.loads((tmp_path / "dataset.json").read_text())["settings"]["snrs_db"] == [-5]
    for part in ("strong", "val", "test", "near", "far"):
        table, durations = (tmp_path / f"metadata/{part}{end}.tsv" for end in ("", "_durations"))
        result = run("evaluate", table, table, "--durations", durations, "--json")
        assert json.loads(result.stdout)["event"]["f1"] == 1
        assert not result.stderr


def test_audacity_tracks_cut_the_events(site, tmp_path):
    (tmp_path / "labels").mkdir()
    for number in range(3):
        (tmp_path / f"labels/{number}.txt").write_text("0.1\t0.6\tScreaming\n")
    inputs = "--backgrounds", site / "backgrounds", "--events", site / "events"
    run("dataset", *inputs, "--annotations", tmp_path / "labels", "-o", tmp_path / "out", *SMALL, "--jobs", 1)
    events = [event for item in Dataset.open(tmp_path / "out").parts["test"] for event in item.events]
    assert [(event.label, round(event.duration, 2)) for event in events] == [("scream", 0.5)] * 9


def test_a_killed_parallel_build_ends_in_the_same_bytes(site, tmp_path):
    arguments = ["dataset", str(site), *SMALL, "--train", "200", "--jobs"]
    killed, whole = tmp_path / "killed", tmp_path / "whole"
    command = [sys.executable, "-m", "roadear", *arguments, "2", "-o", str(killed)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not any(killed.glob("audio/*/*_*.wav")):
            time.sleep(0.01)
        process.kill()
        process.communicate(timeout=60)  # The workers hold the pipes, so this shows that they end too.
    assert any(killed.glob("audio/*/*_*.wav"))
    for folder in (killed, whole):
        run(*arguments, 1, "-o", folder)
    names = [{p.relative_to(top) for p in top.rglob("*") if p.is_file()} for top in (killed, whole)]
    assert names[0] == names[1]
    assert all((killed / name).read_bytes() == (whole / name).read_bytes() for name in names[0])


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        ("--backgrounds backgrounds", "either a corpus, or both"),
        (". --events events", "either a corpus, or both"),
        ("--backgrounds nowhere --events events", "nowhere: no such file"),
        ("--backgrounds backgrounds --events backgrounds", "folder named after its class"),
        ("--backgrounds backgrounds --events backgrounds/0.wav", "give annotations"),
        ("--backgrounds . --events events", "is inside"),
    ],
)
def test_bad_inputs_are_named(site, monkeypatch, arguments, fault):
    monkeypatch.chdir(site)
    with pytest.raises(RoadearError, match=fault):
        run("dataset", *arguments.split(), "-o", "out")
    assert not (site / "out").exists()


def test_the_help_shows_the_real_defaults():
    shown = {
        option.name: getattr(option, "show_default", "")
        for option in get_command(app).commands["dataset"].params
    }
    settings = DatasetSettings()
    for name in ("train", "val", "test", "distance", "seed"):
        assert shown[name] == str(getattr(settings, name))
    assert shown["shares"] == f"{settings.strong_share} {settings.weak_share} {settings.unlabelled_share}"
    assert shown["event_free"] == str(settings.event_free_share)
    assert settings.train + settings.val + settings.test == 34_716
