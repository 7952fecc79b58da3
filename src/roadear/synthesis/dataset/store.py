"""Decoded pieces, parked on disk so that each recording is decoded once and memory stays flat."""

import hashlib
import json
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np

from roadear.audio import Samples
from roadear.files import atomic_path
from roadear.synthesis.dataset.layout import FORMAT
from roadear.synthesis.dataset.pieces import Piece, cut_pieces
from roadear.synthesis.dataset.sources import SourceFile
from roadear.synthesis.sounds import SILENCE_RMS

_SCALE_BYTES = 4


@dataclass(frozen=True, slots=True)
class Stored:
    piece: Piece
    level: float
    """The RMS in the recording."""
    path: Path
    position: int

    def load(self) -> Samples:
        with self.path.open("rb") as file:
            file.seek(self.position)
            return unpack(file.read(_SCALE_BYTES + 2 * self.piece.length))


def pack(samples: Samples) -> bytes:
    """Without its DC offset, as a scale and 16-bit numbers. The scale spares quiet audio from rounding."""
    centred = samples - np.float32(samples.mean(dtype=np.float64))
    scale = np.float32(max(centred.max(), -centred.min(), SILENCE_RMS) / 32767)
    return scale.tobytes() + np.rint(centred / scale).astype(np.int16).tobytes()


def unpack(data: bytes) -> Samples:
    scale = np.frombuffer(data, np.float32, 1)
    return np.multiply(np.frombuffer(data, np.int16, offset=_SCALE_BYTES), scale, dtype=np.float32)


def index_path(work: Path, file: SourceFile) -> Path:
    """Exists once the file is stored."""
    key = FORMAT, file.name, file.digest, file.is_background, file.cuts
    return work / f"{hashlib.sha256(ascii(key).encode()).hexdigest()[:32]}.json"


def store(work: Path, root: Path, file: SourceFile) -> tuple[list[Stored], list[str]]:
    """The file's pieces, and notes on damage. It is decoded unless an earlier run did that."""
    index = index_path(work, file)
    data = index.with_suffix(".pcm")
    if not index.exists():
        rows = []
        notes: list[str] = []
        with atomic_path(data) as scratch, scratch.open("wb") as output:
            for piece, samples in cut_pieces(root, file, notes):
                rows.append((astuple(piece), float(samples.std()), output.tell()))
                output.write(pack(samples))
        with atomic_path(index) as scratch:
            scratch.write_bytes(json.dumps([rows, notes]).encode())
    rows, notes = json.loads(index.read_bytes())
    return [Stored(Piece(*piece), level, data, position) for piece, level, position in rows], notes
