"""Detected events, written out as each recording finishes."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import TextIO

from roadear.annotations.cells import delimited_cell, encodable, printable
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

    def __init__(self, stream: TextIO, timed: bool) -> None:
        self._stream = stream
        self._timed = timed

    def write(self, filename: str, events: Sequence[Event], started: datetime | None = None) -> None:
        """Write events of one recording, which began at the clock time `started`, and flush."""
        self._stream.writelines(f"{line}\n" for line in self._lines(encodable(filename), events, started))
        self._stream.flush()

    def close(self) -> None:
        """Finish the output. The stream stays open."""
        self._stream.flush()

    @abstractmethod
    def _lines(self, filename: str, events: Sequence[Event], started: datetime | None) -> Iterator[str]: ...


def event_writer(format: Format, stream: TextIO, timed: bool = False) -> EventWriter:
    """`timed` asks for a column of clock times. Programs rely on the five of TSV and CSV otherwise."""
    match Format(format):
        case Format.table:
            return _Table(stream, timed)
        case Format.tsv:
            return _Delimited(stream, timed, "\t")
        case Format.csv:
            return _Delimited(stream, timed, ",")
        case Format.jsonl:
            return _JsonLines(stream, timed)
        case Format.audacity:
            return _Audacity(stream, timed)


def clock(time: Seconds) -> str:
    """A position in a recording as h:mm:ss.mmm."""
    # Rounded as the other formats round, before the split, so that 59.9996 carries into the minutes.
    minutes, milliseconds = divmod(round(round(time, 3) * 1000), 60_000)
    return f"{minutes // 60}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def clock_time(started: datetime, position: Seconds, separator: str = "T") -> str:
    """The clock time at a position in a recording, in ISO 8601. Without an offset it is the camera's own."""
    elapsed = timedelta(seconds=round(float(position), 3))
    # Adding to a local time would miss a change to summer time.
    moment = (
        (started.astimezone(UTC) + elapsed).astimezone(started.tzinfo)
        if started.tzinfo
        else started + elapsed
    )
    return moment.isoformat(separator, "milliseconds")


class _Table(EventWriter):
    """The file name comes last, so that the columns line up before all the names are known."""

    _has_header = False

    def _lines(self, filename: str, events: Sequence[Event], started: datetime | None) -> Iterator[str]:
        if not self._has_header:
            self._has_header = True
            self._timed = self._timed or started is not None
            yield self._line("Onset", "Offset", "Event", "Confidence", "Time", "File")
        name = printable(filename)
        for event in events:
            times = clock(event.onset), clock(event.offset)
            time = clock_time(started, event.onset, " ") if started else "-"
            yield self._line(*times, printable(event.label), f"{event.confidence:.2f}", time, name)
            if started and not self._timed:  # Too late for a column. The table's reader skips this remark.
                yield f"{'':28}#{clock_time(started, event.onset)}"
        if not events:
            yield self._line("-", "-", "no events", "-", "-", name)

    def _line(self, onset: str, offset: str, label: str, confidence: str, time: str, name: str) -> str:
        rest = f"{time:<29}  {name}" if self._timed else name
        return f"{onset:>12}  {offset:>12}  {label:<{24 - len(confidence)}}  {confidence}  {rest}"


class _Delimited(EventWriter):
    def __init__(self, stream: TextIO, timed: bool, separator: str) -> None:
        super().__init__(stream, timed)
        self._separator = separator
        self._columns = (*COLUMNS, "time") if timed else COLUMNS
        stream.write(separator.join(self._columns) + "\n")

    def _lines(self, filename: str, events: Sequence[Event], started: datetime | None) -> Iterator[str]:
        name = delimited_cell(filename, self._separator)
        for event in events:
            times = f"{event.onset:.3f}", f"{event.offset:.3f}"
            cells = [name, *times, delimited_cell(event.label, self._separator), f"{event.confidence:.3f}"]
            if self._timed:
                cells.append(clock_time(started, event.onset) if started else "")
            yield self._separator.join(cells)
        if not events:
            yield name + self._separator * (len(self._columns) - 1)


class _JsonLines(EventWriter):
    def _lines(self, filename: str, events: Sequence[Event], started: datetime | None) -> Iterator[str]:
        for event in events:
            onset, offset, confidence = (
                round(float(value), 3) for value in (event.onset, event.offset, event.confidence)
            )
            record = dict(zip(COLUMNS, (filename, onset, offset, event.label, confidence), strict=True))
            if started:
                record["time"] = clock_time(started, event.onset)
            yield json.dumps(record)


class _Audacity(EventWriter):
    """A label track has no place for a file name, so it holds one recording."""

    def _lines(self, filename: str, events: Sequence[Event], started: datetime | None) -> Iterator[str]:
        for event in events:
            yield f"{event.onset:.3f}\t{event.offset:.3f}\t{printable(event.label)}"
