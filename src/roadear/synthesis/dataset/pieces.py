"""Cutting a recording into events and ten-second backgrounds, with little of it in memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from roadear.audio import Recording, Samples, to_samples, to_seconds
from roadear.errors import CorpusError
from roadear.events import Seconds
from roadear.synthesis.dataset.layout import CLIP_SAMPLES
from roadear.synthesis.dataset.sources import Cut, SourceFile
from roadear.synthesis.sounds import DECAY_S, SILENCE_RMS, event_span, rms

_LONGEST_UNTIMED_S = 60.0
"""How far into a clip without an offset its event is looked for."""
_SHORTEST_FILE = to_samples(1.0)
_SHORTEST_TAIL = CLIP_SAMPLES // 2


@dataclass(frozen=True, slots=True)
class Piece:
    """A stretch of a source file, in samples at 16 kHz. A background has no label."""

    file: str
    start: int
    length: int
    label: str = ""
    labelled: int = 0
    """How much of it is the event. The rest is decay."""


def cut_pieces(root: Path, file: SourceFile, notes: list[str]) -> Iterator[tuple[Piece, Samples]]:
    """Every piece of the file with its samples. What had to be skipped is added to `notes`."""
    events: list[Piece] = []
    warnings: list[str] = []
    if file.cuts:
        with Recording(root / file.name) as recording:
            for piece, samples in _events(file, recording):
                events.append(piece)
                yield piece, samples
            warnings = recording.warnings
    if file.is_background:
        with Recording(root / file.name) as recording:
            yield from _backgrounds(file, recording, events)
            warnings = recording.warnings
    notes.extend(f"{file.name}: {warning}" for warning in warnings)


def excerpts(recording: Recording, spans: Iterable[tuple[int, int]]) -> Iterator[Samples]:
    """The samples from each start to its stop, or to the end. Starts must not fall."""
    blocks = recording.blocks()
    held, first = np.empty(0, np.float32), 0
    for start, stop in spans:
        while first + len(held) < stop and (block := next(blocks, None)) is not None:
            passed = min(start - first, len(held))
            held, first = np.concatenate([held[passed:], block]), first + passed
        yield held[start - first : stop - first]


def _is_silent(samples: Samples) -> bool:
    return bool(np.ptp(samples) == 0) or rms(samples) < SILENCE_RMS


def _backgrounds(
    file: SourceFile, recording: Recording, events: list[Piece]
) -> Iterator[tuple[Piece, Samples]]:
    spans = ((start, start + CLIP_SAMPLES) for start in count(0, CLIP_SAMPLES))
    # An event's piece stops at ten seconds, but its annotation may go on.
    taken = [(event.start, event.start + event.length) for event in events]
    taken += [(to_samples(onset or 0), to_samples(offset)) for _, onset, offset in file.cuts if offset]
    for index, samples in enumerate(excerpts(recording, spans)):
        start = index * CLIP_SAMPLES
        if len(samples) < (_SHORTEST_TAIL if index else _SHORTEST_FILE):
            return
        if not _is_silent(samples) and not any(a < start + len(samples) and start < b for a, b in taken):
            yield Piece(file.name, start, len(samples)), samples


def _events(file: SourceFile, recording: Recording) -> Iterator[tuple[Piece, Samples]]:
    onsets = [onset for _, onset, _ in file.cuts if onset is not None]
    spans = [_reach(cut, onsets) for cut in file.cuts]
    found = excerpts(recording, spans)
    for (label, onset, offset), (start, _), samples in zip(file.cuts, spans, found, strict=True):
        where = f"{recording.name}: the {label}" + ("" if onset is None else f" at {onset:g} s")
        if not len(samples):
            raise CorpusError(f"{where} is past the end of the recording; give times in seconds")
        if _is_silent(samples):
            raise CorpusError(f"{where} is only silence; correct its times, or take it out")
        times = (None if time is None else time - to_seconds(start) for time in (onset, offset))
        first, last = map(to_samples, event_span(samples, *times))
        kept = samples[first : min(last + to_samples(DECAY_S), first + CLIP_SAMPLES)]
        yield Piece(file.name, start + first, len(kept), label, min(last - first, len(kept))), kept


def _reach(cut: Cut, onsets: list[Seconds]) -> tuple[int, int]:
    """The samples that can belong to an event. Its decay stops short of the next one."""
    start, offset = cut[1] or 0.0, cut[2]
    stop = start + _LONGEST_UNTIMED_S if offset is None else min(offset + DECAY_S, start + _LONGEST_UNTIMED_S)
    later = (onset for onset in onsets if onset > start and onset >= (offset or 0))
    return to_samples(start), to_samples(min(stop, min(later, default=stop)))
