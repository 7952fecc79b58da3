"""A small corpus of generated sounds, laid out as a user's own folders."""

import numpy as np

from roadear.audio import write_wav
from roadear.synthesis import nuisances, street


def save(path, samples):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_wav(path, samples * (0.5 / np.abs(samples).max()))


def write_folders(root):
    random = np.random.default_rng(1)
    makers = {
        "events/Tyre skid": street.skid,
        "events/Car crash": street.crash,
        "events/pop": street.gunshot,
        "distractors/horn": nuisances.horn,
    }
    for folder, make in makers.items():
        for index in range(5):
            save(root / folder / f"{index}.wav", np.pad(make(random).samples, (4000, 2000)))
    for index in range(3):
        save(root / "backgrounds" / f"{index}.wav", street.traffic(random, 15).samples)
    return root
