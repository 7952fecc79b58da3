"""Small encoders with seeded weights, written in the layouts that their makers publish."""

import argparse

import numpy as np
import torch
from safetensors.torch import save_file

ATST_LAYOUTS = {
    "strong": "model.atst.",
    "frame_encoder": "encoder.encoder.frame_encoder.",
    "encoder": "encoder.encoder.",
    "teacher": "model.teacher.encoder.",
}


def atst_tensors(width=32, depth=2, seed=0):
    shapes = {"mask_embed": (1, 1, width), "pos_embed": (1, 251, width)}
    shapes |= _layer("patch_embed.patch_embed", width, 256) | _layer("norm_frame", width)
    for block in (f"blocks.{index}" for index in range(depth)):
        shapes |= _layer(f"{block}.norm1", width) | _layer(f"{block}.norm2", width)
        shapes |= {f"{block}.attn.qkv.weight": (3 * width, width)} | _layer(
            f"{block}.attn.proj", width, width
        )
        shapes |= _layer(f"{block}.mlp.fc1", 4 * width, width) | _layer(f"{block}.mlp.fc2", width, 4 * width)
    return _drawn(shapes, seed)


def write_atst(path, layout="strong", width=32, depth=2, tensors=None):
    """Writes the file, with what else the published one holds, and returns its name."""
    tensors = atst_tensors(width, depth) if tensors is None else tensors
    if layout == "teacher":
        tensors = {name.replace("norm_frame", "norm"): tensor for name, tensor in tensors.items()}
        tensors["cls_token"] = torch.ones(1, 1, width)
    decoys = {
        "strong": ["strong_head.", "weak_head."],
        "frame_encoder": ["encoder.encoder.teacher_module.", "encoder.encoder.linear."],
        "encoder": ["encoder.encoder.teacher_module.", "head."],
        "teacher": ["model.student.encoder.", "model.teacher.projector."],
    }[layout]
    content = {ATST_LAYOUTS[layout] + name: tensor for name, tensor in tensors.items()}
    content |= {f"{prefix}pos_embed": torch.ones(1, 251, width) for prefix in decoys}
    if layout != "strong":
        settings = {"args": argparse.Namespace(arch="base"), "best": np.float64(0.5), "steps": np.int64(9)}
        content = {"epoch": 3, "state_dict": content, "hyper_parameters": settings}
    torch.save(content, path)
    return str(path)


def write_whisper(folder, width=32, depth=2):
    """Writes a folder as Hugging Face serves it, and returns its name."""
    shapes = _layer("conv1", width, 80, 3) | _layer("conv2", width, width, 3) | _layer("layer_norm", width)
    shapes["embed_positions.weight"] = (1500, width)
    for block in (f"layers.{index}" for index in range(depth)):
        shapes |= _layer(f"{block}.self_attn_layer_norm", width) | _layer(f"{block}.final_layer_norm", width)
        for part in ("q", "k", "v", "out"):
            shapes |= _layer(f"{block}.self_attn.{part}_proj", width, width)
        del shapes[f"{block}.self_attn.k_proj.bias"]
        shapes |= _layer(f"{block}.fc1", 4 * width, width) | _layer(f"{block}.fc2", width, 4 * width)
    tensors = {f"model.encoder.{name}": tensor for name, tensor in _drawn(shapes, 0).items()}
    folder.mkdir(parents=True, exist_ok=True)
    save_file({**tensors, "model.decoder.layer_norm.weight": torch.ones(width)}, folder / "model.safetensors")
    return str(folder)


def _layer(name, outputs, *inputs):
    return {f"{name}.weight": (outputs, *inputs), f"{name}.bias": (outputs,)}


def _drawn(shapes, seed):
    random = torch.Generator().manual_seed(seed)

    def draw(name, shape):
        values = torch.randn(shape, generator=random)
        if len(shape) > 1 and name.endswith("weight"):
            return values / values[0].numel() ** 0.5
        return 0.1 * values + name.endswith("weight")

    return {name: draw(name, shape) for name, shape in shapes.items()}
