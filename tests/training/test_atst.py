from pathlib import Path

import pytest
import torch

from roadear.errors import ModelError
from roadear.training.encoders import load_encoder

from encoder_files import ATST_LAYOUTS, atst_tensors, write_atst


@pytest.mark.parametrize("layout", ATST_LAYOUTS)
def test_each_published_layout_gives_the_files_tensors(layout, tmp_path):
    encoder = load_encoder("atst", write_atst(tmp_path / "atst", layout, width=128, depth=3))

    written = atst_tensors(128, 3)
    del written["mask_embed"]
    assert (encoder.width, len(encoder.groups())) == (128, 5)
    assert sorted(t.sum() for t in encoder.parameters()) == sorted(t.sum() for t in written.values())
    assert encoder.norm.bias.equal(written["norm_frame.bias"])


def test_scalars_pickled_by_numpy_1_are_read(tmp_path):
    path = Path(write_atst(tmp_path / "atst", "encoder"))
    torch.save(torch.load(path, weights_only=False), path, _use_new_zipfile_serialization=False)
    assert b"numpy._core.multiarray" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"numpy._core.", b"numpy.core."))
    assert load_encoder("atst", str(path)).width == 32


@pytest.mark.parametrize(
    ("name", "tensor", "message"),
    [
        ("blocks.1.mlp.fc2.bias", None, "lacks the tensor blocks.1.mlp.fc2.bias"),
        ("norm_frame.weight", None, "lacks its blocks or its final norm"),
        ("blocks.0.attn.qkv.bias", torch.zeros(96), "unknown tensor, blocks.0.attn.qkv.bias"),
        ("pos_embed", torch.zeros(1, 151, 32), r"pos_embed has shape \[1, 151, 32\], not \[1, 251, 32\]"),
        ("blocks.0.norm1.bias", torch.full((32,), torch.nan), "holds NaN"),
    ],
)
def test_loading_is_strict(name, tensor, message, tmp_path):
    tensors = {key: value for key, value in (atst_tensors() | {name: tensor}).items() if value is not None}
    with pytest.raises(ModelError, match=message):
        load_encoder("atst", write_atst(tmp_path / "atst", tensors=tensors))


def test_another_networks_checkpoint_is_refused(tmp_path):
    torch.save({"fc.weight": torch.ones(2)}, tmp_path / "other.pt")
    with pytest.raises(ModelError, match="holds no ATST-Frame encoder"):
        load_encoder("atst", str(tmp_path / "other.pt"))


def test_code_in_a_checkpoint_never_runs(tmp_path):
    class Marker:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    torch.save({"state_dict": {}, "callback": Marker()}, tmp_path / "atst")
    with pytest.raises(ModelError, match="tensors and plain data"):
        load_encoder("atst", str(tmp_path / "atst"))
    assert not (tmp_path / "ran").exists()


def test_features_are_floored_80_db_below_each_peak_and_limited(tmp_path):
    encoder = load_encoder("atst", write_atst(tmp_path / "atst"))
    tone = torch.sin(0.4 * torch.arange(160_000)) * (torch.arange(160_000) > 80_000)

    features = encoder.features(tone * torch.tensor([[1], [0.001], [100]]))

    decibels = (features + 1) / 2 * (50.6842 + 79.6482) - 79.6482
    peak = decibels[0].max().item()
    assert decibels.amax(dim=(1, 2)).tolist() == pytest.approx([peak, peak - 60, 80], abs=0.01)
    assert decibels.amin(dim=(1, 2)).tolist() == pytest.approx([peak - 80, -50, peak - 40], abs=0.01)
