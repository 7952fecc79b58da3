"""ATST-Frame from its published checkpoints, without running any code that they hold."""

import argparse
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from roadear.errors import ModelError
from roadear.training.encoders.atst import AtstFrame
from roadear.training.encoders.base import Encoder
from roadear.training.encoders.transformer import filled, under

_PREFIXES = ("model.atst.", "encoder.encoder.frame_encoder.", "encoder.encoder.", "model.teacher.encoder.")
_RENAMED = {"norm_frame.": "norm.", "patch_embed.patch_embed.": "patch_embed."}
_UNUSED = ("mask_embed", "cls_token", "teacher_module")

_SCALAR = np.float64().__reduce__()[0]
_PLAIN_DATA: list[Any] = [
    argparse.Namespace,
    _SCALAR,
    (_SCALAR, "numpy.core.multiarray.scalar"),  # Its name before NumPy 2.
    np.dtype,
    *{type(np.dtype(code)) for code in "?bhilqBHILQefd"},
]
"""What Lightning stores beside the tensors, as hyperparameters and best scores."""


def load_atst(path: Path) -> Encoder:
    tensors = _read(path)
    found = next(filter(None, (under(prefix, tensors) for prefix in _PREFIXES)), None)
    if found is None:
        raise ModelError(f"{path}: holds no ATST-Frame encoder; use ATST-F_strong_1.pt or atst_as2M.ckpt")
    used = {name: tensor for name, tensor in found.items() if not any(part in name for part in _UNUSED)}
    for published, ours in _RENAMED.items():
        used = {name.replace(published, ours): tensor for name, tensor in used.items()}
    return filled(AtstFrame, used, str(path))


def _read(path: Path) -> dict[str, Tensor]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from None
    try:
        with file, torch.serialization.safe_globals(_PLAIN_DATA), warnings.catch_warnings(action="ignore"):
            content = torch.load(file, map_location="cpu", weights_only=True)
        state = content.get("state_dict", content)
        return {str(name): value for name, value in state.items() if isinstance(value, Tensor)}
    except Exception:  # A damaged archive or pickle can raise anything.
        raise ModelError(f"{path}: damaged, or not a PyTorch checkpoint of tensors and plain data") from None
