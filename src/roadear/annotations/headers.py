"""Finding a table's header, and with it the separator and the columns."""

import csv
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from roadear.annotations.cells import quoted
from roadear.annotations.filenames import without_media_suffix
from roadear.annotations.numbers import looks_numeric
from roadear.annotations.text import lines, table_error

SPACES = " "
SEPARATORS = ("\t", ",", ";", "|", SPACES)
MAX_TITLE_LINES = 100
MAX_HEADER_CHARACTERS = 20_000

_PUNCTUATION = re.compile(r"[\W_]+")
# Only seconds are dropped: a column such as "onset (ms)" must not pass for "onset".
_UNIT = re.compile(r"(?<=[^\W_])[\W_]+(in[\W_]+)?(s|secs?|seconds)\W*$")
_GAP = re.compile(r"\s{2,}|\t")
_WORD = re.compile(r'"(?:[^"]|"")*"(?!\S)|\S+')


@dataclass(frozen=True, slots=True)
class Layout:
    """Where the columns of a table are."""

    separator: str
    columns: Mapping[str, int]
    header: Sequence[str]
    header_line: int = 0
    """Counted from 1; 0 in a table that has no header."""


class Columns:
    """The columns that a caller wants, recognised whatever their case and punctuation."""

    def __init__(
        self, required: Sequence[str], optional: Sequence[str] = (), aliases: Mapping[str, str] | None = None
    ) -> None:
        self.required = required
        self._names = {_key(column): column for column in (*required, *optional)}
        self._aliases = {
            _key(alias): column for alias, column in (aliases or {}).items() if column in self._names.values()
        }
        self._any_name = re.compile("|".join({*self._names, *self._aliases}))

    def are_mentioned(self, line: str) -> bool:
        """Far quicker than `locate`, which a table without a header would need for each way to cut a row."""
        return self._any_name.search(_key(line)) is not None

    def locate(self, header: Sequence[str]) -> dict[str, list[int]]:
        """A column's own name wins over an alias, as in a table with both "label" and "class"."""
        return _places(header, self._aliases) | _places(header, self._names)

    def layout(self, path: Path, line: int, header: Sequence[str], separator: str) -> Layout:
        places = self.locate(header)
        for column in self.required:
            if column not in places:
                fault = f"no column {column!r} among {quoted(', '.join(header))}"
                raise table_error(path, line, f"{fault}: {self.expected()}")
        for column, found in places.items():
            if len(found) > 1:
                names = " and ".join(quoted(header[place]) for place in found[:2])
                raise table_error(path, line, f"both {names} could be the column {column!r}: rename one")
        return Layout(separator, {column: found[0] for column, found in places.items()}, header, line)

    def expected(self) -> str:
        return f"the table needs columns named {', '.join(self.required)}"


def find_header(path: Path, text: str, columns: Columns) -> Layout:
    """The first line that, split at some separator, names every required column."""
    head = [line[:MAX_HEADER_CHARACTERS] for line in islice(lines(text), MAX_TITLE_LINES + 1)]
    closest, most = None, 0
    for number, line in enumerate(head, 1):
        for separator, cells in splits(line) if columns.are_mentioned(line) else ():
            places = columns.locate(cells)
            if separator == SPACES and len(cells) > len(places) + 1 and not _GAP.search(line.strip()):
                continue  # A title such as "The onset and offset of each label" names the columns too.
            if places and all(column in places for column in columns.required):
                layout = columns.layout(path, number, cells, separator)
                if any(_is_data(above, layout, columns.required) for above in head[: number - 1]):
                    raise table_error(path, number, "the header is below rows of data: move it to the top")
                return layout
            if len(places) > most:
                closest, most = (number, cells, separator), len(places)
    if closest:
        return columns.layout(path, *closest)  # Raises, naming the column that the likeliest line lacks.
    fault = "no header in its first lines" if text.strip() else "the file is empty"
    raise table_error(path, None, f"{fault}: {columns.expected()}")


def splits(line: str) -> list[tuple[str, list[str]]]:
    """Each way to cut a line into cells, with its separator."""
    aligned = len(_GAP.split(line.strip()))
    ways = [(separator, split_line(line, separator)) for separator in SEPARATORS]
    return [*ways, (SPACES, split_line(line, SPACES, aligned))]


def split_line(line: str, separator: str, width: int | None = None) -> list[str]:
    if separator == SPACES:
        line, separator = with_tabs(line, width), "\t"
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]


def with_tabs(line: str, width: int | None, name_place: int = 0) -> str:
    """Cut a line at its wide gaps if that gives `width` cells, and otherwise between words.

    A file name in the last place, where `detect` prints it, keeps its own gaps.
    """
    cells = _GAP.split(line.strip(), name_place if name_place + 1 == width else 0)
    if len(cells) != width:
        cells = _WORD.findall(line)
        if width and len(cells) > width and all(map(str.isalpha, cells[width - 1 :])):
            cells[width - 1 :] = [" ".join(cells[width - 1 :])]  # A typed label, such as glass break.
    return "\t".join(cells)


def _is_data(line: str, layout: Layout, required: Sequence[str]) -> bool:
    """Sorting a spreadsheet can move its header down, and the rows above must not pass for a title."""
    cells = split_line(line, layout.separator, len(layout.header))
    values = {column: cells[place] for column, place in layout.columns.items() if place < len(cells)}
    if all(map(values.get, required)) and (name := values[required[0]]) != without_media_suffix(name):
        return True  # A manifest has no numbers.
    return sum(map(bool, cells)) == len(layout.header) and any(map(looks_numeric, values.values()))


def _places(cells: Sequence[str], names: Mapping[str, str]) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for place, cell in enumerate(cells):
        if column := names.get(_key(cell)) or names.get(_key(_UNIT.sub("", cell[:100].casefold()))):
            places.setdefault(column, []).append(place)
    return places


def _key(name: str) -> str:
    return _PUNCTUATION.sub("", name.casefold())
