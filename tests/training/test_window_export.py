import numpy as np
import pytest
import torch

from roadear.detection.model import Model
from roadear.detection.scoring import score_all
from roadear.detection.sensitivity import Sensitivity
from roadear.detection.thresholds import Thresholds
from roadear.errors import ModelError
from roadear.training.encoders import load_encoder
from roadear.training.export import load_student, write_model
from roadear.training.method.export import to_onnx, window_description
from roadear.training.method.network import AtstSed

from encoder_files import write_atst, write_whisper


@pytest.mark.parametrize("name", ["atst", "yamnet", "whisper"])
def test_the_model_file_scores_as_the_network_does(name, request, tmp_path):
    if name == "yamnet":
        weights = str(request.getfixturevalue("shared") / "peers" / "yamnet.tflite")
    else:
        weights = {"atst": write_atst, "whisper": write_whisper}[name](tmp_path / "weights", depth=1)
    torch.manual_seed(0)
    network = AtstSed(2, load_encoder(name, weights), (4, 4, 4, 4, 4, 4, 8))
    time = torch.arange(160_000) / 16_000
    traffic = 0.02 * torch.randn(160_000) + 0.3 * torch.sin(900 * time**2) * (time % 3 > 2)
    clips = torch.stack([traffic, traffic * (time > 4), torch.zeros(160_000)])
    with torch.no_grad():  # A fresh network barely responds to its input, and would hide a fault.
        network.classifier.weight *= 10
        network.classifier.bias.zero_()
        for block in network.cnn.blocks:
            block.norm.momentum = 1
        network(clips)
    description = window_description(["a", "b"], dict.fromkeys(Sensitivity, Thresholds(0.5)), {"stage": 2})

    write_model(to_onnx(network), description, tmp_path / "model.onnx")

    assert all(part.training for part in network.modules())
    assert all(parameter.requires_grad for parameter in network.parameters())
    model = Model(tmp_path / "model.onnx")
    assert model.description == description
    with torch.no_grad():
        expected = network.eval()(clips)[0].numpy()
    assert expected[0].std(axis=0).min() > 0.005
    found = [score_all(model, clip, filtered=False)[:156, :-1] for clip in clips.numpy()]
    np.testing.assert_allclose(found, expected, atol=1e-4)
    assert b"network.py" not in (tmp_path / "model.onnx").read_bytes()
    with pytest.raises(ModelError, match="takes 10 s windows"):
        load_student(tmp_path / "model.onnx")
