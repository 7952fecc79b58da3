"""A model file: one ONNX graph that describes itself."""

import os
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from roadear.detection.description import METADATA_KEY, Description
from roadear.detection.features import BINS, HOP
from roadear.detection.runtime import open_session
from roadear.errors import ModelError

Array = NDArray[np.float32]

SHIPPED_MODEL = Path(__file__).with_name("student.onnx")
MAX_BYTES = 2**30

# Damaged weights still load, and leave a detector deaf without a word. So the file ends with one more
# ONNX metadata entry, which holds the CRC-32 of every byte before it: this prefix, then 8 hex digits.
_SEAL = b"\x72\x11\x0a\x05crc32\x12\x08"
_SEAL_BYTES = len(_SEAL) + 8


def sealed(serialised: bytes) -> bytes:
    """A serialised ONNX model with its checksum appended."""
    return serialised + _SEAL + b"%08x" % zlib.crc32(serialised)


def read_model_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ModelError(f"{path}: larger than 1 GiB, so not a roadear model")
        data = path.read_bytes()
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from None
    if sealed(data[:-_SEAL_BYTES]) != data:
        raise ModelError(f"{path}: not a roadear model, or damaged; copy it again from where it was trained")
    return data


class Model:
    """Maps power spectra and a state to scores and the next state. Threads may share one."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = SHIPPED_MODEL if path is None else Path(path)
        data = read_model_bytes(self.path)
        try:
            self._session = open_session(data)
            metadata = self._session.get_modelmeta().custom_metadata_map
            self.description = Description.from_json(metadata.get(METADATA_KEY, "{}"))
            self._state_size: int = self._session.get_inputs()[1].shape[1]
            silence = np.zeros((1, self.description.step_samples // HOP, BINS), np.float32)
            if self.run(silence, self.initial_state())[0].shape != (1, 1, len(self.description.labels) + 1):
                raise ValueError("its outputs do not match its labels")
        except Exception as error:  # ONNX Runtime's errors have no base class of their own.
            reason = str(error).partition("\n")[0]
            raise ModelError(f"{self.path}: cannot use this model: {reason}") from None

    def initial_state(self, batch: int = 1) -> Array:
        return np.zeros((batch, self._state_size), np.float32)

    def run(self, power: Array, state: Array) -> tuple[Array, Array]:
        """Batch x frames x bins to batch x steps x [a score for each label, then for an event's start]."""
        scores, next_state = self._session.run(None, {"power": power, "state": state})
        if np.isnan(scores).any():  # No threshold is ever passed by NaN, so this would be silent deafness.
            raise ModelError(f"{self.path}: the model gives NaN scores; train it again")
        return scores, next_state
