"""A model file: one ONNX graph that describes itself."""

import hashlib
import os
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from roadear.detection.description import METADATA_KEY, Description
from roadear.detection.features import BINS, CLIP_SAMPLES, CLIP_STEPS, HOP
from roadear.detection.runtime import open_session
from roadear.errors import ModelError

Array = NDArray[np.float32]

SHIPPED_MODEL = Path(__file__).with_name("student.onnx")
MAX_BYTES = 2**30

# Damaged weights still load, and leave a detector deaf without a word. So the file ends with one more
# ONNX metadata entry, which holds the CRC-32 of every byte before it: this prefix, then 8 hex digits.
_SEAL = b"\x72\x11\x0a\x05crc32\x12\x08"
_SEAL_BYTES = len(_SEAL) + 8


def seal(serialised: bytes | memoryview) -> bytes:
    """The checksum to append to a serialised ONNX model."""
    return _SEAL + b"%08x" % zlib.crc32(serialised)


def digest(model: bytes) -> str:
    """A short name for exactly this model file."""
    return hashlib.sha256(model).hexdigest()[:16]


def read_model_bytes(path: Path) -> bytes:
    try:
        if (size := path.stat().st_size) > MAX_BYTES:
            raise ModelError(f"{path}: larger than 1 GiB, so not a roadear model")
        data = b""
        if size > _SEAL_BYTES:  # A pipe or a device has no size, and may have no end.
            with path.open("rb") as file:
                file.seek(-_SEAL_BYTES, os.SEEK_END)
                if file.read().startswith(_SEAL):
                    data = path.read_bytes()
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from None
    if seal(memoryview(data)[:-_SEAL_BYTES]) != data[-_SEAL_BYTES:]:
        raise ModelError(f"{path}: not a roadear model, or damaged; copy it again from where it was trained")
    return data


class Model:
    """Scores audio with `run` if it streams, and with `run_window` otherwise. Threads may share one."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = SHIPPED_MODEL if path is None else Path(path)
        data = read_model_bytes(self.path)
        try:
            self._session = open_session(data)
            metadata = self._session.get_modelmeta().custom_metadata_map
            self.description = Description.from_json(metadata.get(METADATA_KEY, "{}"))
            if not self._fits_description():
                raise ValueError("its outputs do not match its labels")
        except ModelError:
            raise
        except Exception as error:  # ONNX Runtime's errors have no base class of their own.
            reason = str(error).partition("\n")[0]
            raise ModelError(f"{self.path}: cannot use this model: {reason}") from None

    def _fits_description(self) -> bool:
        classes = len(self.description.labels)
        if self.description.kind == "windows":  # Its shapes are fixed, and a trial run may take a second.
            ends = [(end.name, end.shape) for end in self._session.get_inputs() + self._session.get_outputs()]
            return ends == [("audio", [1, CLIP_SAMPLES]), ("scores", [1, CLIP_STEPS, classes])]
        silence = np.zeros((1, self.description.step_samples // HOP, BINS), np.float32)
        return self.run(silence, self.initial_state())[0].shape == (1, 1, classes + 1)

    def initial_state(self, batch: int = 1) -> Array:
        return np.zeros((batch, self._session.get_inputs()[1].shape[1]), np.float32)

    def run(self, power: Array, state: Array) -> tuple[Array, Array]:
        """Batch x frames x bins to batch x steps x [a score for each label, then for an event's start]."""
        scores, next_state = self._session.run(None, {"power": power, "state": state})
        return self._checked(scores), next_state

    def run_window(self, samples: Array) -> Array:
        """10 s of samples to steps x labels."""
        return self._checked(self._session.run(None, {"audio": samples[None]})[0][0])

    def _checked(self, scores: Array) -> Array:
        if np.isnan(scores).any():  # No threshold is ever passed by NaN, so this would be silent deafness.
            raise ModelError(f"{self.path}: the model gives NaN scores; train it again")
        return scores
