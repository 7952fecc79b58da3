import sys

import numpy as np
import pytest
import torch

from roadear.audio import Recording
from roadear.errors import ModelError
from roadear.training.encoders import load_encoder


@pytest.fixture
def path(shared):
    return shared / "peers" / "yamnet.tflite"


@pytest.fixture
def yamnet(path):
    return load_encoder("yamnet", str(path))


def street(seed=0):
    time = np.arange(160_000) / 16_000
    noise = np.convolve(np.random.default_rng(seed).standard_normal(160_000), 0.8 ** np.arange(30), "same")
    return torch.tensor(0.01 * noise + 0.05 * np.sin(5000 * time + 90 * np.sin(9 * time))).float()[None]


@pytest.mark.filterwarnings("ignore:.*experimental_preserve_all_tensors")
def test_it_matches_litert_within_int8_rounding(yamnet, path):
    from ai_edge_litert.interpreter import Interpreter

    audio = street()
    interpreter = Interpreter(str(path), experimental_preserve_all_tensors=True)
    interpreter.allocate_tensors()
    # Our frames are centred on multiples of the hop, and the file's start on them.
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], audio[0, 1400:17_000].numpy())
    interpreter.invoke()

    def last_of(*shape):
        details = [d for d in interpreter.get_tensor_details() if tuple(d["shape"]) == shape][-1]
        scale, zero = details["quantization"]
        return (interpreter.get_tensor(details["index"]).astype(np.float32) - zero) * (scale or 1)

    with torch.no_grad():
        features = yamnet.features(audio)[:, :, 10:106]
        maps = [tapped.flip(2, 3).permute(0, 2, 3, 1).numpy() for tapped in yamnet.maps(features)]

    np.testing.assert_allclose(features[0].T, last_of(96, 64), atol=1e-3)
    for ours in maps:
        theirs = last_of(*ours.shape)
        assert np.linalg.norm(ours - theirs) < 0.2 * np.linalg.norm(theirs)


def test_frames_change_when_the_sound_does(yamnet):
    centres = []
    for step in range(60, 65):  # Covers each place within the coarsest stride.
        audio = street().repeat(2, 1)
        audio[1, step * 1024 : (step + 1) * 1024] += 0.5 * street(1)[0, :1024].sign()
        with torch.no_grad():
            change = yamnet(yamnet.features(audio)).diff(dim=0)[0, :, :256].square().sum(dim=1)
        centres.append((change @ torch.arange(156.0) / change.sum()).item() - step)
    assert np.abs(centres).max() < 1


def test_one_adam_rate_moves_every_block_about_as_much(yamnet, shared):
    with Recording(min((shared / "corpus" / "backgrounds").glob("*.opus"))) as recording:
        traffic = np.resize(np.concatenate(list(recording.blocks())), (2, 160_000))
    features = yamnet.features(torch.from_numpy(traffic))
    before = yamnet(features)
    (before * torch.randn(before.shape, generator=torch.Generator().manual_seed(0))).sum().backward()
    moves = []
    for group in yamnet.groups():
        torch.optim.Adam(group, 2e-4).step()
        with torch.no_grad():
            after = yamnet(features)
            moves.append(((after - before).norm() / before.norm()).item())
        before = after
    assert len(moves) == 14
    assert max(moves) < min(0.15, 6 * min(moves)), moves


def test_a_cut_file_is_refused(path, tmp_path):
    (tmp_path / "cut.tflite").write_bytes(path.read_bytes()[:2_000_000])
    with pytest.raises(ModelError, match="damaged"):
        load_encoder("yamnet", str(tmp_path / "cut.tflite"))


def test_without_litert_the_remedy_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ai_edge_litert", None)
    with pytest.raises(ModelError, match="pip install ai-edge-litert"):
        load_encoder("yamnet", "yamnet.tflite")
