"""A roadear model and YAMNet behind one interface: score a clip once, then decode it at any setting."""

import hashlib
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from roadear.audio import Samples, to_seconds
from roadear.detection.decoding import Decoder
from roadear.detection.model import Model
from roadear.detection.scoring import score_all
from roadear.detection.thresholds import Thresholds, sigmoid
from roadear.events import Event


class Roadear:
    def __init__(self, name: str, path: Path | None, settings: tuple[str, ...]) -> None:
        self.name, self._model = name, Model(path)
        self.digest = _digest(self._model.path)
        thresholds = self._model.description.thresholds
        self.settings = {f"`{setting}`": thresholds[setting] for setting in settings}
        self.sweep = [replace(thresholds["normal"], sure=sigmoid(x)) for x in np.arange(-0.5, 6, 0.25)]

    def score(self, samples: Samples) -> np.ndarray:
        return score_all(self._model, samples)

    def decode(self, rows: np.ndarray, thresholds: Thresholds) -> list[Event]:
        about = self._model.description
        end = to_seconds(len(rows) * about.step_samples)
        return Decoder(about.labels, thresholds, about.step_samples).finish(rows, end)


class Yamnet:
    """On back-to-back windows, as Frigate runs it. A class takes the best of its AudioSet outputs."""

    name = "YAMNet"
    _WINDOW = 15_600
    _OUTPUTS = (
        ("car_crash", [463]),
        ("tire_skid", [306, 307]),
        ("gunshot", [421, 422, 423, 425]),
        ("explosion", [420, 424, 430]),
        ("glass_break", [435, 437, 464]),
        ("scream", [6, 9, 11]),
    )

    def __init__(self, path: Path) -> None:
        self.digest, self.settings = _digest(path), {"0.8": 0.8, "0.3": 0.3}
        self.sweep = list(np.geomspace(0.02, 0.95, 24))
        self._model = Interpreter(str(path), num_threads=1)
        self._model.allocate_tensors()
        self._input = self._model.get_input_details()[0]["index"]
        self._output = self._model.get_output_details()[0]["index"]

    def score(self, samples: Samples) -> np.ndarray:
        rows = []
        for window in np.pad(samples, (0, -len(samples) % self._WINDOW)).reshape(-1, self._WINDOW):
            self._model.set_tensor(self._input, window)
            self._model.invoke()
            tags = self._model.get_tensor(self._output)[0]
            rows.append([tags[outputs].max() for _, outputs in self._OUTPUTS])
        return np.array(rows)

    def decode(self, rows: np.ndarray, threshold: float) -> list[Event]:
        events, at = [], 0
        for best, run in groupby(np.where(rows.max(axis=1) >= threshold, rows.argmax(axis=1), -1)):
            start, at = at, at + self._WINDOW * len(list(run))
            if best >= 0:
                events.append(Event(self._OUTPUTS[best][0], to_seconds(start), to_seconds(at)))
        return events


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:12]
