import json
import shutil

import numpy as np
import pytest
import torch

import roadear
from roadear.detection.model import Model
from roadear.detection.scoring import open_scorer
from roadear.synthesis.bank import Bank
from roadear.synthesis.corpus import read_corpus
from roadear.training.batches import FreshBatches, Lessons, to_batch
from roadear.training.checkpoints import SafeCheckpoints
from roadear.training.export import load_student
from roadear.training.fitting import fit
from roadear.training.hardware import Hardware
from roadear.training.module import StudentModule
from roadear.training.settings import Settings
from roadear.training.student import DELAY_STEPS, Student, probabilities
from roadear.training.targets import STEP

from checks import Killed, Killer, assert_same_events, events_in, roadear_cli

OPTIONS = ("--steps", 300, "--batch-size", 4)


@pytest.fixture(scope="module")
def trained(small_corpus, tmp_path_factory):
    path = tmp_path_factory.mktemp("trained") / "site.onnx"
    result = roadear_cli("train", small_corpus, "-o", path, *OPTIONS)
    assert result.returncode == 0, result.stderr
    assert [line.split()[0] for line in result.stdout.splitlines()[1:]] == ["high", "normal", "low"]
    return path


def test_learns_a_users_own_classes_from_plain_folders(trained, street):
    detector = roadear.Detector(trained, "high")
    assert detector.labels == ("car_crash", "pop", "tire_skid")
    assert_same_events(events_in(detector, street.samples[80_000:220_000]), street.events[:2], shift_s=-5)
    curve = (trained.parent / "site.onnx.run/curve.jsonl").read_text().splitlines()
    assert [json.loads(line)["step"] for line in curve] == [250, 300]


@torch.no_grad()
def test_the_exported_stream_equals_the_trained_network(trained, street):
    weights = SafeCheckpoints().load_checkpoint(trained.parent / "site.onnx.run/checkpoint.safetensors")
    student = Student(3).eval()
    student.load_state_dict({n[8:]: w for n, w in weights["state_dict"].items() if n.startswith("student.")})
    scene = street.cut(0, 100 * STEP).plus(street, 130 * STEP).cut(0, 400 * STEP)  # With a dropout.
    logits, _ = student(to_batch([scene], [e.label for e in scene.events]).mel, student.initial_state(1))
    scorer = open_scorer(Model(trained))
    streamed = np.concatenate([scorer.push(block) for block in np.array_split(scene.samples, 333)])
    assert streamed == pytest.approx(probabilities(logits)[0, DELAY_STEPS:].numpy(), abs=1e-4)


def test_keeping_all_of_the_start_undoes_what_two_processes_trained(trained, small_corpus, tmp_path):
    further = ("train", small_corpus, "--steps", 2, "--batch-size", 2, "--keep", 1, "-o", tmp_path / "m.onnx")
    assert "--keep needs --start-from" in roadear_cli(*further).stderr
    spread = ("--device", "cpu", "--devices", 2, "--repeats", 2, "--precision", "bf16-mixed")
    result = roadear_cli(*further, "--start-from", trained, "--tutor", trained, *spread)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("sensitivity") == 1
    assert not list(tmp_path.glob("m.onnx.run/*/"))
    before, after = (load_student(path)[0].state_dict() for path in (trained, tmp_path / "m.onnx"))
    torch.testing.assert_close(after, before)


def test_another_run_never_takes_over_a_checkpoint(trained, small_corpus, tmp_path):
    folder = shutil.copytree(trained.parent / "site.onnx.run", tmp_path / "run")
    result = roadear_cli("train", small_corpus, "--run-dir", folder, "--seed", 1, *OPTIONS, cwd=tmp_path)
    assert result.returncode == 1
    assert "another seed (0)" in result.stderr
    record = json.loads((folder / "run.json").read_text())
    del record["optimiser"]  # As roadear 0.3 wrote it.
    (folder / "run.json").write_text(json.dumps(record))
    result = roadear_cli("train", small_corpus, "--run-dir", folder, *OPTIONS, cwd=tmp_path)
    assert "another optimiser (Muon)" in result.stderr


def test_a_resumed_run_ends_with_the_same_weights_and_a_seed_changes_them(small_corpus, tmp_path):
    bank = Bank.load(read_corpus(small_corpus))

    def run(name, observer, seed=0, workers=0):
        settings = Settings(steps=8, seed=seed, batch_size=2, round_steps=3)
        labels = list(bank.events)
        module = StudentModule(FreshBatches(bank, Lessons(), labels, 2, seed), labels, bank, settings)
        (tmp_path / name).mkdir(exist_ok=True)
        fit(module, tmp_path / name, Hardware("cpu", workers), observer, "Student")
        return torch.cat([weight.flatten() for weight in module.state_dict().values()])

    with pytest.raises(Killed):
        run("killed", Killer(at=5))
    resumed, again = Killer(), Killer()
    weights = run("whole", Killer(), workers=1)
    assert torch.equal(run("killed", resumed), weights)
    assert torch.equal(run("killed", again), weights)
    assert (resumed.steps, again.steps) == ([4, 5, 6, 7, 8], [])
    assert not torch.equal(run("other", Killer(), seed=1), weights)
