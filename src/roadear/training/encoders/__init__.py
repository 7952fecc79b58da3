"""Pretrained frame encoders behind one interface."""

from pathlib import Path

from roadear.errors import ModelError
from roadear.training.encoders.base import Encoder
from roadear.training.encoders.yamnet import load_yamnet

__all__ = ["Encoder", "load_encoder"]


def load_encoder(name: str, weights: str | None = None) -> Encoder | None:
    if name == "none":
        return None
    if name == "yamnet" and weights:
        return load_yamnet(Path(weights))
    raise ModelError(f"the {name} encoder needs a file of weights")
