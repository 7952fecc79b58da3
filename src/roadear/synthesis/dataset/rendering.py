"""From a recipe to its samples."""

from pathlib import Path

import numpy as np

from roadear.audio import Recording, Samples
from roadear.synthesis.dataset.layout import CLIP_SAMPLES, DatasetError, Description
from roadear.synthesis.dataset.pieces import Piece, excerpts
from roadear.synthesis.dataset.recipes import Recipe, read_recipes
from roadear.synthesis.dataset.store import pack, unpack
from roadear.synthesis.sounds import Sound, mirrored, mixed

_HIGHEST_PEAK = 0.99
_LOWEST_PEAK = 0.03
"""Below this, 16 bits would leave too little of a far event."""


def render(recipe: Recipe, event: Samples, background: Samples) -> Samples:
    """The mixture at the event's own level, unless that would clip or drown in rounding."""
    background = mirrored(background, CLIP_SAMPLES)
    mixes = {
        scale: mixed(Sound(event), background, recipe.start, recipe.snr_db, scale).samples
        for scale in {0.0, 1.0, recipe.event_scale}
    }
    # The peak at any scale is at most that at 0 or at 1, so both clips of a pair get the same gain.
    peak = max(float(np.abs(mixes[scale]).max()) for scale in (0.0, 1.0))
    gain = min(max(peak, _LOWEST_PEAK), _HIGHEST_PEAK) / peak if peak else 1.0
    return mixes[recipe.event_scale] * np.float32(gain)


def render_again(folder: Path, part: str, filename: str, root: Path | None = None) -> Samples:
    """A clip from its recipe and the source recordings. `root` is where they are, if they have moved."""
    root = root or Path(Description.read(folder).root)
    for recipe in read_recipes(folder):
        if (recipe.part, recipe.filename) == (part, filename):
            return render(recipe, _decode(root, recipe.event), _decode(root, recipe.background))
    raise DatasetError(f"{folder}: has no recipe for {filename} in {part}")


def _decode(root: Path, piece: Piece) -> Samples:
    with Recording(root / piece.file) as recording:
        (samples,) = excerpts(recording, [(piece.start, piece.start + piece.length)])
    if len(samples) != piece.length:
        raise DatasetError(f"{root / piece.file}: is shorter than when the dataset was built")
    return unpack(pack(samples))
