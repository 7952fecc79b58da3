import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from roadear.errors import ModelError
from roadear.training.encoders import load_encoder

from encoder_files import write_whisper


def test_it_matches_transformers_with_the_positions_cut(tmp_path):
    transformers = pytest.importorskip("transformers", reason="needs transformers as the reference")
    from transformers.models.whisper.modeling_whisper import WhisperEncoder

    ours = load_encoder("whisper", write_whisper(tmp_path, width=128, depth=2))
    sizes = {"encoder_layers": 2, "encoder_attention_heads": 2, "encoder_ffn_dim": 512}
    theirs = WhisperEncoder(transformers.WhisperConfig(d_model=128, max_source_positions=500, **sizes)).eval()
    written = load_file(tmp_path / "model.safetensors")
    tensors = {name.removeprefix("model.encoder."): t for name, t in written.items() if "encoder" in name}
    theirs.load_state_dict(tensors | {"embed_positions.weight": tensors["embed_positions.weight"][:500]})
    audio = (0.1 * np.random.default_rng(0).standard_normal(160_000)).astype(np.float32)
    audio[:40_000] = 0  # Reaches the floor.
    extractor = transformers.WhisperFeatureExtractor(chunk_length=10)
    expected = extractor(audio, sampling_rate=16_000, return_tensors="pt").input_features

    features = ours.features(torch.from_numpy(audio)[None])
    layers = ours(features)

    torch.testing.assert_close(features, expected, rtol=0, atol=1e-4)
    *inner, last = theirs(expected, output_hidden_states=True).hidden_states
    normalised = [torch.nn.functional.layer_norm(layer, (128,)) for layer in inner]
    torch.testing.assert_close(layers, torch.stack([*normalised, last], dim=1), rtol=0, atol=1e-4)


def test_a_name_is_fetched_from_hugging_face_and_base_is_the_default(tmp_path, monkeypatch):
    folder = write_whisper(tmp_path)

    def download(name, filename):
        if name != "openai/whisper-base":
            raise ConnectionError("two\nlines")
        return f"{folder}/{filename}"

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    assert load_encoder("whisper", None).layers == 3
    with pytest.raises(ModelError, match=r"^openai/wisper: not a folder, .*ConnectionError\)$"):
        load_encoder("whisper", "openai/wisper")


@pytest.mark.parametrize("lost", ["encoder", "layers.1.self_attn.v_proj.bias", "layers.0.fc1.weight"])
def test_missing_tensors_are_an_error(lost, tmp_path):
    write_whisper(tmp_path)
    tensors = load_file(tmp_path / "model.safetensors")
    save_file({name: t for name, t in tensors.items() if lost not in name}, tmp_path / "cut.safetensors")
    with pytest.raises(ModelError, match=r"no whole Whisper encoder|lacks the tensor"):
        load_encoder("whisper", str(tmp_path / "cut.safetensors"))
