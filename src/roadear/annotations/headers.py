"""Finding a table's header, and with it the separator and the columns."""

import csv
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from roadear.annotations.cells import quoted
from roadear.annotations.text import lines, table_error

SEPARATORS = "\t,;| "
MAX_TITLE_LINES = 100

_PUNCTUATION = re.compile(r"[\W_]+")
# Only seconds are dropped: a column such as "onset (ms)" must not pass for "onset".
_UNIT = re.compile(r"(?<=\w)[\W_]+(in\W+)?(s|secs?|seconds)\W*$")


@dataclass(frozen=True, slots=True)
class Layout:
    """Where the columns of a table are."""

    separator: str
    columns: Mapping[str, int]
    header: Sequence[str]
    header_line: int
    """Counted from 1; 0 in a table that has no header."""


def split_line(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]


def find_header(
    path: Path, text: str, required: Sequence[str], optional: Sequence[str], aliases: Mapping[str, str]
) -> Layout:
    """The first line that, split at some separator, names every required column."""
    wanted = {_key(column): column for column in (*required, *optional)}
    others = {_key(alias): column for alias, column in aliases.items() if column in wanted.values()}
    closest: tuple[int, int, list[str], list[str]] | None = None
    for number, line in enumerate(islice(lines(text), MAX_TITLE_LINES), 1):
        if not line.strip():
            continue
        for separator in SEPARATORS:
            cells = split_line(line, separator)
            # A column's own name wins over an alias, as in a table with both "label" and "class".
            places = _places(cells, others) | _places(cells, wanted)
            missing = [column for column in required if column not in places]
            if separator == " " and _reads_as_prose(cells, len(places)):
                continue
            if places and not missing:
                for column, found in places.items():
                    if len(found) > 1:
                        names = " and ".join(quoted(cells[place]) for place in found[:2])
                        raise table_error(path, number, f"both {names} could be {column}: rename one")
                return Layout(
                    separator, {column: found[0] for column, found in places.items()}, cells, number
                )
            if closest is None or len(places) > closest[0]:
                closest = len(places), number, cells, missing
    expected = f"the header must name the columns {', '.join(required)}"
    if closest is None:
        raise table_error(path, None, f"{'is unreadable' if text.strip() else 'is empty'}: {expected}")
    count, number, cells, missing = closest
    if not count:
        raise table_error(path, number, f"no header found: {expected}")
    raise table_error(path, number, f"no column {missing[0]!r} in {quoted(', '.join(cells))}: {expected}")


def _reads_as_prose(words: Sequence[str], known: int) -> bool:
    """A title such as "The onset and offset of each label" names the columns too."""
    return len([word for word in words if word]) > known + 1


def _places(cells: Sequence[str], names: Mapping[str, str]) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for place, cell in enumerate(cells):
        if column := names.get(_key(cell)) or names.get(_key(_UNIT.sub("", cell.casefold()[:100]))):
            places.setdefault(column, []).append(place)
    return places


def _key(name: str) -> str:
    return _PUNCTUATION.sub("", name.casefold())
