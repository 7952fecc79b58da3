"""The detector that files, live audio and evaluation all use."""

import os
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from roadear.audio import Recording, Samples, Source, to_seconds
from roadear.detection.decoding import Decoder
from roadear.detection.model import Model
from roadear.detection.scoring import open_scorer
from roadear.detection.sensitivity import Sensitivity
from roadear.detection.thresholds import Thresholds
from roadear.errors import AudioError
from roadear.events import Event

_MAX_AMPLITUDE = 2.0**32
"""Any scale of integer samples fits under this, and their squares fit in float32."""


class Stream:
    """Listens to one source of 16 kHz mono samples. The size of the blocks never changes the events."""

    def __init__(
        self, model: Model, thresholds: Thresholds, on_alarm: Callable[[Event], object] | None
    ) -> None:
        description = model.description
        self._scorer = open_scorer(model)
        self._hears_level = description.kind == "windows"
        self._decoder = Decoder(description.labels, thresholds, description.step_samples, on_alarm)
        self._finished = False

    def push(self, samples: ArrayLike) -> list[Event]:
        """Add samples, and return the events that have now ended.

        A model that streams takes floats or integers at any scale. One that takes windows hears the level,
        and needs floats with full scale at 1, or int16.
        """
        if self._finished:
            raise AudioError("this stream is finished; start another with Detector.stream()")
        scores = self._scorer.push(_checked(samples, self._hears_level))
        return self._decoder.push(scores) if len(scores) else []  # Most live packets complete no step.

    def finish(self) -> list[Event]:
        """End the audio, and return the events that were still open."""
        scores = self._scorer.push(np.empty(0, np.float32)) if self._finished else self._scorer.finish()
        self._finished = True
        return self._decoder.finish(scores, to_seconds(self._scorer.samples_heard))


class Detector:
    """A loaded model at one sensitivity. Build it once, and use it for any number of recordings."""

    def __init__(self, model: str | os.PathLike[str] | None = None, sensitivity: str = "normal") -> None:
        if sensitivity not in list(Sensitivity):
            raise ValueError(f"sensitivity is {sensitivity!r}; use one of {', '.join(Sensitivity)}")
        self._model = Model(model)
        self._thresholds = self._model.description.thresholds[Sensitivity(sensitivity)]

    @property
    def labels(self) -> tuple[str, ...]:
        return self._model.description.labels

    def stream(self, on_alarm: Callable[[Event], object] | None = None) -> Stream:
        """`on_alarm` gets each event once, as soon as it is sure, with its onset and its state so far."""
        return Stream(self._model, self._thresholds, on_alarm)

    def detect(self, source: Source) -> Iterator[Event]:
        """The events in a media file or a binary stream, in order, each as soon as it has ended."""
        with Recording(source).warning_of_damage() as recording:
            for events, _ in self.listen(recording):
                yield from events

    def listen(self, recording: Recording) -> Iterator[tuple[list[Event], int]]:
        """For each block of an open recording, the events that ended in it and its length in samples."""
        stream = self.stream()
        try:
            for block in recording.blocks():
                try:
                    events = stream.push(block)
                except AudioError as error:
                    raise AudioError(f"{recording.name}: {error}") from None
                yield events, len(block)
        except AudioError:
            yield stream.finish(), 0  # What was heard just before the fault still counts.
            raise
        yield stream.finish(), 0


def detect(
    source: Source, *, sensitivity: str = "normal", model: str | os.PathLike[str] | None = None
) -> Iterator[Event]:
    """The events in a media file or a binary stream, in order."""
    return Detector(model, sensitivity).detect(source)


def _checked(samples: ArrayLike, hears_level: bool) -> Samples:
    array = np.asarray(samples)
    if array.dtype.kind not in "fiu":
        raise AudioError(f"samples must be numbers, not {array.dtype}; read raw PCM with numpy.frombuffer")
    if array.ndim == 2 and 1 in array.shape and array.shape != (1, 2):
        array = array.ravel()
    if array.ndim != 1:
        raise AudioError(f"samples must be mono, with one axis, but have shape {array.shape}")
    if array.size and not -_MAX_AMPLITUDE <= float(array.min()) <= float(array.max()) <= _MAX_AMPLITUDE:
        raise AudioError("samples are NaN, infinite or too large to be sound")
    if hears_level and array.dtype.kind != "f":
        if (array.dtype.kind, array.dtype.itemsize) != ("i", 2):
            raise AudioError(f"this model needs int16 samples or floats from -1 to 1, not {array.dtype}")
        array = array / np.float32(2**15)
    return array.astype(np.float32, copy=False)
