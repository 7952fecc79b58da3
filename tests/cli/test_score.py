import json

import numpy as np
import pytest
from typer.testing import CliRunner

from roadear.audio import load_audio, write_wav
from roadear.cli import app
from roadear.detection.model import Model
from roadear.detection.scoring import score_all
from roadear.errors import RoadearError
from roadear.evaluation.score_files import read_score_folder, read_scores


def run(*arguments, **options):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False, **options)


@pytest.fixture
def site(tmp_path):
    for camera, samples in {"cam1": 48_001, "cam2": 4_800}.items():
        (tmp_path / "site" / camera).mkdir(parents=True)
        noise = np.random.default_rng(samples).normal(0, 0.05, samples).astype(np.float32)
        write_wav(tmp_path / "site" / camera / "a [1].wav", noise)
    return tmp_path / "site"


def test_saves_the_models_scores_for_evaluate(site, tmp_path):
    result = run("score", site, "-o", tmp_path / "scores")
    assert (result.exit_code, result.stdout) == (0, "")
    saved, model = read_score_folder(tmp_path / "scores"), Model()
    assert list(saved) == ["cam1/a [1]", "cam2/a [1]"]
    for name, scores in saved.items():
        samples = load_audio(site / f"{name}.wav")
        assert scores.labels == model.description.labels
        assert scores.duration_s == pytest.approx(len(samples) / 16000, abs=1e-6)
        np.testing.assert_allclose(scores.values, score_all(model, samples)[:, :-1], atol=1e-6)
    (tmp_path / "reference.csv").write_text("file,start,end,label\nsite/cam1/a [1].wav,1,2,gunshot\n")
    found = json.loads(run("evaluate", tmp_path / "reference.csv", tmp_path / "scores", "--json").stdout)
    assert (found["files"], found["event"]["false_negatives"]) == (2, 1)


def test_a_file_that_fails_is_named_and_the_rest_are_saved(site, tmp_path):
    (site / "cam1" / "0.wav").write_text("not audio")
    result = run("score", site, "-o", tmp_path / "scores")
    assert result.exit_code == 1
    assert result.stderr.startswith(f"error: {site / 'cam1' / '0.wav'}: ")
    assert len(read_score_folder(tmp_path / "scores")) == 2


def test_replaces_scores_but_never_annotations(site):
    assert [run("score", site, "-o", site).exit_code for _ in range(2)] == [0, 0]
    labels = site / "cam2" / "a [1].tsv"
    labels.write_text("onset\toffset\tevent_label\n0\t0.2\tscream\n")
    with pytest.raises(RoadearError, match="would be overwritten"):
        run("score", site, "-o", site)
    assert "scream" in labels.read_text()


def test_standard_input(site, tmp_path):
    run("score", "-", "-o", tmp_path, input=(site / "cam2" / "a [1].wav").read_bytes())
    assert read_scores(tmp_path / "-.tsv").duration_s == 0.3
