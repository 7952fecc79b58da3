"""Events as arrays, and the sweep over their boundaries that several metrics share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from roadear.events import Event

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class Spans:
    """Stretches of time, one for each element of these arrays. Files and labels are numbered."""

    file: Indices
    label: Indices
    start: Floats
    stop: Floats

    @classmethod
    def of(
        cls, events: Mapping[str, Sequence[Event]], files: Sequence[str], labels: Sequence[str]
    ) -> "Spans":
        """Sorted by file and then onset, so that no result depends on the order of a table's rows."""
        numbers = {label: number for number, label in enumerate(labels)}
        lists = [events.get(name, ()) for name in files]
        flat = [event for found in lists for event in found]
        spans = cls(
            np.repeat(np.arange(len(files)), [len(found) for found in lists]),
            np.array([numbers[event.label] for event in flat], np.intp),
            np.array([event.onset for event in flat], np.float64),
            np.array([event.offset for event in flat], np.float64),
        )
        return spans[np.lexsort((spans.label, spans.stop, spans.start, spans.file))]

    def __len__(self) -> int:
        return len(self.file)

    def __getitem__(self, which: Indices | Mask) -> "Spans":
        return Spans(self.file[which], self.label[which], self.start[which], self.stop[which])

    @property
    def length(self) -> Floats:
        return self.stop - self.start

    def unlabelled(self) -> "Spans":
        return Spans(self.file, np.zeros_like(self.label), self.start, self.stop)


def positions(file: Indices, time: Floats) -> NDArray[np.complex128]:
    """Keys that order by file and then time, as NumPy orders complex numbers, with no rounding."""
    return file + 1j * time


def ranges(first: Indices, counts: Indices) -> Indices:
    """The `counts[i]` numbers from each `first[i]` on, end to end."""
    shifts: Indices = np.repeat(first - (np.cumsum(counts) - counts), counts)
    return shifts + np.arange(len(shifts))


def sweep(*layers: Spans) -> tuple[Spans, list[Indices]]:
    """Cut each label's time at every boundary.

    Returns the pieces that any span covers, by label, file and time, and for each layer the number of its
    spans that cover each piece.
    """
    file = np.tile(np.concatenate([layer.file for layer in layers]), 2)
    label = np.tile(np.concatenate([layer.label for layer in layers]), 2)
    time = np.concatenate([layer.start for layer in layers] + [layer.stop for layer in layers])
    source = np.tile(np.repeat(np.arange(len(layers)), [len(layer) for layer in layers]), 2)
    step = np.repeat([1, -1], len(time) // 2)
    order = np.argsort(positions(label * (file.max(initial=0) + 1) + file, time), kind="stable")
    time, source, step = time[order], source[order], step[order]
    # The depth returns to zero at the end of each file and label, so no piece crosses into the next.
    covered = np.flatnonzero((np.cumsum(step)[:-1] > 0) & (time[1:] > time[:-1]))
    pieces = Spans(file[order[covered]], label[order[covered]], time[covered], time[covered + 1])
    return pieces, [np.cumsum(step * (source == layer))[covered] for layer in range(len(layers))]
