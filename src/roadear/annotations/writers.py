"""Detected events, written out as each recording finishes."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import TextIO

from roadear.annotations.cells import encodable, guard, printable
from roadear.events import Event, Seconds

COLUMNS = ("filename", "onset", "offset", "event_label", "confidence")


class Format(StrEnum):
    table = "table"
    tsv = "tsv"
    csv = "csv"
    jsonl = "jsonl"
    audacity = "audacity"


class EventWriter(ABC):
    """Writes one format to a stream that the caller opens and closes."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, filename: str, events: Sequence[Event]) -> None:
        """Write all the events of one recording, and flush."""
        self._stream.writelines(f"{line}\n" for line in self._lines(encodable(filename), events))
        self._stream.flush()

    def close(self) -> None:
        """Finish the output. The stream stays open."""
        self._stream.flush()

    @abstractmethod
    def _lines(self, filename: str, events: Sequence[Event]) -> Iterator[str]: ...


def event_writer(format: Format, stream: TextIO) -> EventWriter:
    match Format(format):
        case Format.table:
            return _Table(stream)
        case Format.tsv:
            return _Delimited(stream, "\t")
        case Format.csv:
            return _Delimited(stream, ",")
        case Format.jsonl:
            return _JsonLines(stream)
        case Format.audacity:
            return _Audacity(stream)


def clock(time: Seconds) -> str:
    """A position in a recording as h:mm:ss.mmm."""
    # Rounded as the other formats round, before the split, so that 59.9996 carries into the minutes.
    minutes, milliseconds = divmod(round(round(time, 3) * 1000), 60_000)
    return f"{minutes // 60}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


class _Table(EventWriter):
    """The file name comes last, so that the columns line up before all the names are known."""

    _started = False

    def _lines(self, filename: str, events: Sequence[Event]) -> Iterator[str]:
        if not self._started:
            self._started = True
            yield self._line("Onset", "Offset", "Event", "Confidence", "File")
        name = printable(filename)
        for event in events:
            times = clock(event.onset), clock(event.offset)
            yield self._line(*times, printable(event.label), f"{event.confidence:.2f}", name)
        if not events:
            yield self._line("-", "-", "no events", "-", name)

    @staticmethod
    def _line(onset: str, offset: str, label: str, confidence: str, name: str) -> str:
        return f"{onset:>12}  {offset:>12}  {label:<{24 - len(confidence)}}  {confidence}  {name}"


class _Delimited(EventWriter):
    def __init__(self, stream: TextIO, separator: str) -> None:
        super().__init__(stream)
        self._separator = separator
        stream.write(separator.join(COLUMNS) + "\n")

    def _lines(self, filename: str, events: Sequence[Event]) -> Iterator[str]:
        name = self._cell(filename)
        for event in events:
            times = f"{event.onset:.3f}", f"{event.offset:.3f}"
            yield self._separator.join((name, *times, self._cell(event.label), f"{event.confidence:.3f}"))
        if not events:
            yield name + self._separator * (len(COLUMNS) - 1)

    def _cell(self, text: str) -> str:
        # The csv module leaves a carriage return unquoted when lines end in a line feed.
        cell = guard(text)
        if any(mark in cell for mark in (self._separator, *'\t;"\r\n')):
            return '"' + cell.replace('"', '""') + '"'
        return cell


class _JsonLines(EventWriter):
    def _lines(self, filename: str, events: Sequence[Event]) -> Iterator[str]:
        for event in events:
            onset, offset, confidence = (
                round(float(value), 3) for value in (event.onset, event.offset, event.confidence)
            )
            yield json.dumps(
                dict(zip(COLUMNS, (filename, onset, offset, event.label, confidence), strict=True))
            )


class _Audacity(EventWriter):
    """A label track has no place for a file name, so it holds one recording."""

    def _lines(self, filename: str, events: Sequence[Event]) -> Iterator[str]:
        for event in events:
            yield f"{event.onset:.3f}\t{event.offset:.3f}\t{printable(event.label)}"
