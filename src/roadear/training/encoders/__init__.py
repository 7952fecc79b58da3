"""Pretrained frame encoders behind one interface."""

from pathlib import Path

from roadear.errors import ModelError
from roadear.training.encoders.atst_file import load_atst
from roadear.training.encoders.base import Encoder
from roadear.training.encoders.whisper_file import DEFAULT_WHISPER, load_whisper
from roadear.training.encoders.yamnet import load_yamnet

__all__ = ["Encoder", "load_encoder"]

_FROM_FILES = {
    "atst": (load_atst, "ATST-F_strong_1.pt or atst_as2M.ckpt"),
    "yamnet": (load_yamnet, "yamnet.tflite"),
}


def load_encoder(name: str, weights: str | None = None) -> Encoder | None:
    """`weights` names a file or, for Whisper, a Hugging Face model or a folder. They are never random."""
    if name == "none":
        return None
    if name == "whisper":
        return load_whisper(weights or DEFAULT_WHISPER)
    if name not in _FROM_FILES:
        raise ModelError(f"there is no encoder {name!r}; use none, atst, yamnet or whisper")
    load, usual_files = _FROM_FILES[name]
    if not weights:
        raise ModelError(
            f"the {name} encoder needs its pretrained weights; name a file such as {usual_files}"
        )
    return load(Path(weights).expanduser())
