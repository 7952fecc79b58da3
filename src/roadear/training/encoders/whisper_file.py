"""Whisper's encoder from Hugging Face, or from a copy of its files."""

from functools import partial
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from roadear.errors import ModelError
from roadear.training.encoders.base import Encoder
from roadear.training.encoders.transformer import filled
from roadear.training.encoders.whisper import Whisper

DEFAULT_WHISPER = "openai/whisper-base"

_FILE = "model.safetensors"
_RENAMED = {
    "layers.": "blocks.",
    "self_attn_layer_norm.": "norm1.",
    "final_layer_norm.": "norm2.",
    "layer_norm.": "norm.",
    "self_attn.out_proj.": "attn.proj.",
    "self_attn.": "attn.",
    ".fc": ".mlp.fc",
}


def load_whisper(source: str) -> Encoder:
    tensors = _read(_locate(source))
    for published, ours in _RENAMED.items():
        tensors = {name.replace(published, ours): tensor for name, tensor in tensors.items()}
    try:
        bands = tensors["conv1.weight"].shape[1]
        tensors["positions"] = tensors.pop("embed_positions.weight")[: Whisper.frames]
        for attention in [name.removesuffix("q_proj.bias") for name in tensors if "q_proj.bias" in name]:
            tensors[f"{attention}k_proj.bias"] = torch.zeros_like(tensors[f"{attention}q_proj.bias"])
            for kind in ("weight", "bias"):
                parts = [tensors.pop(f"{attention}{part}_proj.{kind}") for part in "qkv"]
                tensors[f"{attention}qkv.{kind}"] = torch.cat(parts)
    except (LookupError, RuntimeError):
        raise ModelError(f"{source}: holds no whole Whisper encoder; try {DEFAULT_WHISPER}") from None
    return filled(partial(Whisper, bands=bands), tensors, source)


def _locate(source: str) -> Path:
    path = Path(source).expanduser()
    if path.is_dir():
        return path / _FILE
    if path.exists() or path.is_absolute() or source.startswith(".") or path.suffix == ".safetensors":
        return path
    from huggingface_hub import hf_hub_download  # Slow to import, and only a download needs it.

    try:
        return Path(hf_hub_download(source, _FILE))
    except Exception as error:  # The hub's errors and its HTTP client's have no common base.
        raise ModelError(
            f"{source}: not a folder, and Hugging Face gave no {_FILE} for it ({type(error).__name__})"
        ) from None


def _read(path: Path) -> dict[str, Tensor]:
    if not path.is_file():
        raise ModelError(f"{path}: no such file")
    try:
        with safe_open(path, "pt") as file:
            names = {name: name.removeprefix("model.").partition(".") for name in file.keys()}  # noqa: SIM118
            return {
                rest: file.get_tensor(name) for name, (part, _, rest) in names.items() if part == "encoder"
            }
    except (OSError, SafetensorError) as error:
        raise ModelError(f"{path}: cannot be read as a safetensors file ({error})") from None
