"""Frame scores and their reference on one time axis, with every detection that any threshold gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from roadear.evaluation.frame_scores import FrameScores, Values
from roadear.evaluation.metrics import checked
from roadear.evaluation.overlaps import widened
from roadear.evaluation.spans import Floats, Indices, Mask, Spans
from roadear.events import Event


@dataclass(frozen=True, slots=True)
class Detections:
    """Runs of frames, from `first` up to `after`. Each is one detection while low <= threshold < high."""

    first: Indices
    after: Indices
    low: Values
    high: Values

    def __getitem__(self, which: Indices | Mask) -> "Detections":
        return Detections(self.first[which], self.after[which], self.low[which], self.high[which])


class Timeline:
    """All the recordings end to end, timed in whole microseconds so that sums are exact."""

    def __init__(self, reference: Mapping[str, Sequence[Event]], scores: Mapping[str, FrameScores]) -> None:
        if missing := [name for name in reference if name not in scores]:
            raise ValueError(f"the reference lists {missing[0]!r}, which has no scores")
        if not scores:
            raise ValueError("there are no scores")
        files, self._scores = list(scores), list(scores.values())
        actual = {event.label for events in reference.values() for event in events}
        self.labels = sorted(actual.union(*(found.labels for found in self._scores)))
        events = widened(checked(Spans.of(reference, files, self.labels), files))
        ends = np.array([found.duration_s for found in self._scores], np.float64)
        self.hours = float(ends.sum() / 3600)
        np.maximum.at(ends, events.file, events.stop)
        origins = np.append(0, np.cumsum(np.ceil(ends * 1e6) + 1))
        start, stop = (origins[events.file] + np.rint(time * 1e6) for time in (events.start, events.stop))
        self.events = Spans(events.file, events.label, start, np.maximum(stop, start + 1))
        self.edges = np.concatenate(
            [origins[at] + np.rint(found.edges_s * 1e6) for at, found in enumerate(self._scores)]
        )
        """When each frame starts. After each recording comes a frame that no threshold detects."""

    def values(self, label: int) -> Values:
        """One class's score for each of `edges`."""
        name, values, at = self.labels[label], np.full(len(self.edges), -np.inf, np.float32), 0
        for found in self._scores:
            if name in found.labels:
                values[at : at + len(found.values)] = found.values[:, found.labels.index(name)]
            at += len(found.values) + 1
        return values

    def detections(self, label: int) -> Detections:
        """As the threshold falls past a frame's score, the frame joins its higher neighbours in a new run."""
        values = self.values(label)
        longest = max(len(found.values) for found in self._scores)
        minima = [values]  # Level k holds the least of the 2**k scores from each frame on.
        for level in range(longest.bit_length() - 1):
            minima.append(np.minimum(minima[-1], np.roll(minima[-1], -(1 << level))))
        # Of a run's equal lowest frames, the first stands for it.
        first = np.flatnonzero(values != np.roll(values, 1))
        first = first[values[first] > -np.inf]
        high, after = values[first], first + 1
        for level, least in reversed(list(enumerate(minima))):
            first -= (least[first - (1 << level)] > high) << level
            after += (least[after] >= high) << level
        low = np.maximum(values[first - 1], values[after])
        return Detections(first, after, low, high)[low < high]

    def occupied(self, label: int | None = None) -> tuple[Floats, Floats]:
        """The starts and stops of one class's events, or of all, with those that overlap joined."""
        events = self.events if label is None else self.events[self.events.label == label]
        reach = np.maximum.accumulate(events.stop)
        leads = events.start >= np.append(-1, reach)[:-1]
        return events.start[leads], reach[np.roll(leads, -1)]

    def time_in_events(self, label: int | None = None) -> Floats:
        """For each of `edges`, how much of the time before it is `occupied`."""
        starts, stops = self.occupied(label)
        totals = np.repeat(np.append(0, np.cumsum(stops - starts)), 2)[:-1]
        return np.asarray(np.interp(self.edges, np.append(-1, np.column_stack([starts, stops])), totals))
