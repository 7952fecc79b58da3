import csv
import math
import zlib

import numpy as np
import pytest
import torch
from torch import nn

from roadear.training.encoders import load_encoder
from roadear.training.method.cnn import Block
from roadear.training.method.network import AtstSed
from roadear.training.method.spectra import CrnnFeatures

from encoder_files import write_atst, write_whisper

SMALL = (4, 4, 4, 4, 4, 4, 8)
TIME = np.arange(160_000) / 16_000


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def formula_tensor(name, shape):
    z = np.random.RandomState(zlib.crc32(name.encode())).standard_normal(shape)
    if name.endswith("running_var"):
        values = 1 + 0.1 * abs(z)
    elif len(shape) == 1 and name.endswith("weight"):
        values = 1 + 0.1 * z
    elif len(shape) == 1 or name.endswith("_embed"):
        values = 0.1 * z
    else:
        values = (0.5 if "blocks." in name else 2) * z / math.sqrt(math.prod(shape[1:]))
    return torch.tensor(values, dtype=torch.float32)


def our_name(name):
    for index in range(7):
        for theirs, ours in (("conv{}", "conv"), ("batchnorm{}", "norm"), ("cg{}.linear", "gate")):
            name = name.replace(f"cnn.cnn.{theirs.format(index)}", f"cnn.blocks.{index}.{ours}")
    heads = {"rnn.rnn": "rnn", "dense": "classifier", "dense_softmax": "attention", "cat_tf": "merge"}
    layer, _, kind = name.rpartition(".")
    return f"{heads.get(layer, layer)}.{kind}"


def test_the_full_size_network_matches_its_authors(shared, tmp_path):
    folder = shared / "reference" / "atst_sed"
    with (folder / "tensors.tsv").open() as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["shape"]]
    tensors = {r["name"]: formula_tensor(r["name"], tuple(map(int, r["shape"].split("x")))) for r in rows}
    atst = {n.removeprefix("atst_frame.atst."): tensors.pop(n) for n in list(tensors) if "atst_frame" in n}
    encoder = load_encoder("atst", write_atst(tmp_path / "full.pt", tensors=atst))
    (tmp_path / "full.pt").unlink()
    network = AtstSed(10, encoder).eval()
    ours = {our_name(name): tensor for name, tensor in tensors.items()}
    network.load_state_dict(ours | encoder.state_dict(prefix="encoder."))
    chirp = 0.3 * np.sin(2 * np.pi * (200 + 150 * TIME) * TIME) * ((TIME > 2) & (TIME < 6))
    audio = torch.tensor(0.02 * np.random.RandomState(0).standard_normal(160_000) + chirp).float()[None]

    with torch.no_grad():
        crnn_features, atst_features = network.features(audio)
        strong, weak = network(audio)
        found = {
            "crnn_features": crnn_features[0, :, ::8],
            "atst_features": atst_features[0, :, ::8],
            "atst_frames": encoder(atst_features)[0, :, ::8],
            "strong": strong[0],
            "weak": weak[0],
        }

    for name, expected in np.load(folder / "expected.npz").items():
        np.testing.assert_allclose(found[name], expected, rtol=0, atol=1e-4, err_msg=name)
    assert len(encoder.groups()) == 14


@pytest.mark.parametrize(("amplitude", "highest_db"), [(0.01, None), (1000, 80)])
def test_crnn_features_span_from_the_floor_to_the_peak_or_the_ceiling(amplitude, highest_db):
    features = CrnnFeatures()
    audio = amplitude * torch.randn(1, 160_000) * torch.tensor(TIME > 5)
    decibels = 20 * features.mel(audio)[0].log10()

    scaled = features(audio)[0]

    assert not scaled[:, :300].any()
    highest_db = highest_db or decibels.max()
    expected = (decibels.clamp(-50, highest_db) + 50) / (highest_db + 50)
    torch.testing.assert_close(scaled, expected)


def test_each_clip_is_scaled_alone_and_silence_stays_finite():
    audio = torch.randn(3, 160_000) * torch.tensor([[0.01], [1], [0]])
    features = CrnnFeatures()(audio)
    assert features.amax(dim=(1, 2)).tolist() == pytest.approx([1, 1, 0])
    assert not features.amin(dim=(1, 2)).any()


@pytest.mark.parametrize("pooling", [(1, 2), (2, 2)])
def test_dropout_by_shut_gates_is_dropout(pooling, monkeypatch):
    block, maps = Block(2, 5, pooling, 0.5), torch.randn(1, 2, 7, 6, requires_grad=True)
    kept = torch.rand(1, 7, 6, 5) < 0.5
    monkeypatch.setattr("roadear.training.method.cnn._coin_logits", lambda shape: -1e4 * ~kept.view(shape))
    normalised = block.norm(block.conv(maps)).permute(0, 2, 3, 1)
    dropped = normalised * block.gate(normalised).sigmoid() * kept * 2
    expected = nn.functional.avg_pool2d(dropped.permute(0, 3, 1, 2), pooling)

    found = block(maps)

    torch.testing.assert_close(found, expected)
    inputs = [maps, block.gate.weight, block.gate.bias, block.conv.weight]
    torch.testing.assert_close(
        *(torch.autograd.grad(out.square().sum(), inputs) for out in (found, expected))
    )


@pytest.mark.parametrize("dropout", [0.5, 0.2])
def test_dropout_is_even_over_channels_fresh_for_each_clip_and_seeded(dropout):
    block, maps = Block(1, 64, (1, 2), dropout), torch.randn(1, 1, 101, 50).expand(2, -1, -1, -1)

    def both_dropped(seed):
        torch.manual_seed(seed)
        return block(maps) == 0

    dropped = both_dropped(1)
    assert dropped.float().mean(dim=(0, 2, 3)).tolist() == pytest.approx([dropout**2] * 64, abs=0.03)
    assert not dropped[0].equal(dropped[1])
    assert dropped.equal(both_dropped(1))
    assert block.eval()(maps).all()


@pytest.fixture(params=["none", "atst", "whisper"])
def network(request, tmp_path):
    weights = {"atst": write_atst(tmp_path / "atst.pt"), "whisper": write_whisper(tmp_path / "whisper")}
    return AtstSed(3, load_encoder(request.param, weights.get(request.param)), SMALL)


def test_the_head_trains_everything_but_the_encoder(network):
    crnn_features, encoder_features = network.features(0.1 * torch.randn(2, 160_000))
    with torch.no_grad():
        embedding = network.embed(encoder_features)

    strong, weak = network.head(crnn_features, embedding)
    (strong.mean() + weak.mean()).backward()

    assert (strong.shape, weak.shape) == ((2, 156, 3), (2, 3))
    for name, parameter in network.named_parameters():
        assert (parameter.grad is None) == name.startswith("encoder."), name


def test_mixed_precision_gives_float32_probabilities_and_exact_features(network):
    audio = 0.1 * torch.randn(1, 160_000)
    with torch.autocast("cpu", torch.bfloat16):
        features = network.features(audio)
        network(audio)[1].sum().backward()
        mixed = network.eval()(audio)
    torch.testing.assert_close(features, network.features(audio), rtol=0, atol=0)
    torch.testing.assert_close(mixed, network(audio), rtol=0, atol=0.03)
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())


def test_frame_embeddings_come_from_the_encoder_or_else_the_cnn(network):
    width = network.encoder.width if network.encoder else SMALL[-1]
    assert network.eval().frame_embeddings(torch.randn(2, 160_000)).shape == (2, 156, width)
