from pathlib import Path

import numpy as np
import pytest
import torch

from roadear.detection.features import lead_in, power_spectrum
from roadear.detection.model import SHIPPED_MODEL, Model
from roadear.errors import ModelError
from roadear.events import Event
from roadear.synthesis.sounds import Sound
from roadear.training.batches import student_input, to_batch
from roadear.training.checkpoints import SafeCheckpoints
from roadear.training.export import load_student
from roadear.training.student import DELAY_STEPS, probabilities
from roadear.training.targets import STEP


def test_targets_follow_the_events():
    events = (Event("a", 0.096, 0.256), Event("b", 0.192, 0.320))
    batch = to_batch([Sound(np.ones(6 * STEP, np.float32), events)], ["a", "b"])
    assert batch.classes[0].T.numpy() == pytest.approx(np.array([[0, 0.5, 1, 0, 0, 0], [0, 0, 0, 1, 1, 0]]))
    assert batch.starts[0].tolist() == pytest.approx([0, 1, 1, 1, 0.5, 0])


@pytest.mark.parametrize("path", [SHIPPED_MODEL, Path(__file__).with_name("student-0.3.onnx")])
@torch.no_grad()
def test_a_model_file_loads_back_into_training(path, street):
    student, _ = load_student(path)
    samples, model = street.samples[: 300 * STEP], Model(path)
    expected, _ = model.run(power_spectrum(np.r_[lead_in(samples), samples])[None], model.initial_state())
    logits, _ = student(student_input(samples)[None], student.initial_state(1))
    assert probabilities(logits).numpy() == pytest.approx(expected, abs=1e-4)


@torch.no_grad()
def test_the_stored_activations_rehearse_every_class():
    student, rehearsal = load_student(SHIPPED_MODEL)
    activations = rehearsal.activations * rehearsal.scale
    logits, _ = student.classify(activations, student.initial_state(len(activations)))
    named = probabilities(logits)[:, DELAY_STEPS:, :-1].argmax(dim=-1)
    for label, sounding in enumerate((rehearsal.classes[:, :-DELAY_STEPS] == 255).unbind(dim=-1)):
        assert sounding.any(dim=1).sum() >= 20
        assert (named[sounding] == label).float().mean() > 0.6


def test_a_checkpoint_keeps_its_tree_and_refuses_a_pickle(tmp_path):
    path, store = tmp_path / "checkpoint", SafeCheckpoints()
    tree = {"state": {0: [1.5, None]}, "betas": (0.9, 0.98), "tensor": "text"}
    store.save_checkpoint(tree | {"weight": torch.eye(2)}, path)
    loaded = store.load_checkpoint(path)
    assert torch.equal(loaded.pop("weight"), torch.eye(2))
    assert loaded == tree
    torch.save(tree, path)
    with pytest.raises(ModelError, match="damaged checkpoint"):
        store.load_checkpoint(path)
